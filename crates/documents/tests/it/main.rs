#![allow(clippy::unwrap_used)]

mod addressee;
mod content;
mod en16931;
mod json;
mod received;
mod xml;

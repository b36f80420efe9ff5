#![allow(clippy::unwrap_used)]

mod content;
mod en16931;
mod json;
mod received;
mod xml;

#![allow(clippy::unwrap_used)]

mod en16931;
mod json;
mod xml;

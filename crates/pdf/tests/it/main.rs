#![allow(clippy::unwrap_used)]

mod completeness;
mod en16931;
mod input;
mod poppler;
mod printed;

const PLAIN: &str = include_str!("../documents/plain.xml");

#![allow(clippy::unwrap_used)]

mod xml;

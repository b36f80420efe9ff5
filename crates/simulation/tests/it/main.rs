#![allow(clippy::unwrap_used)]

mod both_engines;

#![allow(clippy::unwrap_used)]

mod both_engines;
mod seeds;
mod volume;

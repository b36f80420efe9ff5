#![allow(clippy::unwrap_used)]

mod both_engines;
mod delivery;
mod seeds;
mod volume;

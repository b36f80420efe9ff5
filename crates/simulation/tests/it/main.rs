#![allow(clippy::unwrap_used)]

mod both_engines;
mod delivery;
mod faults;
mod ksef;
mod ops;
mod seeds;
mod volume;

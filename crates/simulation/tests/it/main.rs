#![allow(clippy::unwrap_used)]

mod anaf;
mod as4;
mod books;
mod both_engines;
mod copies;
mod decisions;
mod delivery;
mod faults;
mod fr_pa;
mod inbox;
mod ksef;
mod leaving;
mod ops;
mod pace;
mod payments;
mod receiving;
mod routes;
mod seeds;
mod store;
mod stripe;
mod tenants;
mod volume;
mod watched_folders;

//! The real engine, store and connectors against the sandbox, in virtual time.
//!
//! A [`World`] needs a runtime of one thread with its time paused. Nothing in it does real I/O,
//! so the clock jumps whenever every task waits, and a seed replays a run exactly.

// This crate is tests and benchmarks only, where a panic is the report.
#![allow(clippy::unwrap_used)]

pub mod french;
mod invoices;
pub mod peppol;
pub mod romanian;
pub mod sales;
pub mod seeds;
mod sources;
mod trade;
pub mod volume;
mod world;

pub use invoices::{fa3, invented_ksef_number, nip, offline_pem, token_credential};
pub use sources::Detour;
pub use trade::{Trade, Way};
use world::in_virtual_time;
pub use world::{Node, SELLER, Setup, World};

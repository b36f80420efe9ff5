//! Getting invoices through their network.
//!
//! `worker` leases accounts that are due and gives each a `turn`, as far as `seats` allows. A turn does a bounded amount of
//! each kind of work, the most urgent first: `follow`, `filing_checks`, `corrections`, `send`, `budget`,
//! `responses`, `receipts` and `lifecycle`. `outcomes` turns what a connector reports into states, and `ports` is how
//! a connector reaches the store.

mod at_once;
mod budget;
pub(crate) mod corrections;
mod credential;
mod defer;
mod filing_checks;
mod follow;
mod in_flight;
mod keychain;
mod late_outcomes;
mod lifecycle;
mod lookup;
mod outcomes;
mod ports;
mod receipts;
mod responses;
pub(crate) mod restore;
pub(crate) mod review;
pub(crate) mod rivals;
mod seats;
mod send;
mod together;
mod turn;
mod width;
mod worker;

pub(crate) use credential::record_test;
pub(crate) use ports::AccountPorts;
pub(crate) use seats::{CallsUnderWay, Seats};
pub(crate) use width::Widths;
pub use worker::Role;

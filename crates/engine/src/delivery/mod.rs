//! Getting invoices through their network.
//!
//! `worker` leases accounts that are due and gives each a `turn`. A turn does a bounded amount of
//! each kind of work, the most urgent first: `follow`, `corrections`, `send`, `budget`, `receipts`,
//! `lifecycle`. `outcomes` turns what a connector reports into states, and `desk` is the ports that it is lent.
//! `sync` fetches the account's inbox beside all that.

mod aside;
mod budget;
mod corrections;
mod credential;
mod desk;
mod follow;
mod keychain;
mod lifecycle;
mod outcomes;
mod receipts;
mod send;
mod sync;
mod turn;
mod worker;

pub(crate) use credential::record_test;
pub(crate) use desk::Desk;
pub use worker::Role;

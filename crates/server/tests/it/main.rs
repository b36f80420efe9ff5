//! The API over real HTTP, on a real engine and store, with the sandbox behind them.

#![allow(clippy::unwrap_used)]

mod admin;
mod books;
mod budgets;
mod bulk;
mod changes;
mod connections;
mod console;
mod copies;
mod credentials;
mod export_coverage;
mod inbox;
mod intake;
mod invoices;
mod leaving;
mod operations;
mod participants;
mod payments;
mod problems;
mod receiving;
mod reference;
mod rig;
mod routing;
mod stripe_settings;
mod walls;
mod watched_folders;
mod webhook_changes;
mod write_walls;

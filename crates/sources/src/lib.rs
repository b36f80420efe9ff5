//! What brings invoices into Kwit: Stripe, and the exchange rates that its invoices need.
//!
//! A source reads and decides about tax. It keeps nothing: the engine stores its events, its
//! settings and what became of each document.

mod client;
mod nbp;
mod stripe;

pub use client::ServiceClient;
pub use stripe::{Stripe, StripeAddresses};

use kwit_core::{Problem, billing::Stop};

type Result<T, E = Stop> = std::result::Result<T, E>;

fn person(code: &str, message: impl Into<String>, next_step: impl Into<String>) -> Stop {
    Stop::Person(Box::new(Problem::new(code, message, next_step)))
}

//! Two access points that take invoices over REST: phoss AP, and Peppyrus.
//!
//! Neither detects a copy. A company is the key that it calls with, and any key works.

mod handler;
mod message;
mod peppyrus;
mod phoss;

pub(crate) use handler::{Handler, resolve};
pub use message::{AccessPoint, HandOff, HandOffEffect, HandOffOutcome};
pub(crate) use message::{count_messages, invoice_number, messages};

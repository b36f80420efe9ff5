//! A mail relay that passes nothing on. It has no TLS, and takes any login or none.
//!
//! A `session` speaks SMTP and turns each step into a call like any other, so the same faults
//! reach it and the same ledger lists it. A call's status is then the SMTP reply code.

mod handler;
mod mail;
mod session;

pub(crate) use handler::{Handler, resolve};
pub use mail::{Attachment, Mail};
pub(crate) use mail::{count_mails, mails};

/// No HTTP client sends it.
const METHOD: &str = "SMTP";
const MAX_BYTES: usize = 25_000_000;

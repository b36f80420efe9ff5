//! A French approved platform, as the Flow Service 1.2.0 of AFNOR XP Z12-013 describes it.
//!
//! A company is the `Organization-Id` of a call or, without one, its client id. It sees only its
//! own flows, while an invoice's number is unique across all companies.

mod cdar;
mod document;
mod flow;
mod handler;
mod read;
mod tokens;
mod upload;

pub use flow::{FlowCopy, FlowOutcome, StatusSent};
pub(crate) use flow::{copies, count_copies};
pub(crate) use handler::{Handler, resolve};

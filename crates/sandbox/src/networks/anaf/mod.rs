//! RO e-Factura, Romania's national e-invoice system, under `/anaf/`.
//!
//! Its texts are ANAF's own, typing errors included, wherever the contract has one.

mod archive;
mod document;
mod effect;
mod handler;
mod limiter;
mod lists;
mod messages;
mod oauth;
mod reply;
mod upload;

pub use effect::AnafEffect;
pub(crate) use handler::{Handler, resolve};
pub use upload::{AnafOutcome, AnafUpload};
pub(crate) use upload::{count_uploads, uploads};

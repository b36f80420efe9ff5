//! RO e-Factura, Romania's national e-invoice system, under `/anaf/`.
//!
//! Its texts are ANAF's own, typing errors included, wherever the contract has one.

mod archive;
mod document;
mod effect;
mod limiter;
mod lists;
mod messages;
mod oauth;
mod reply;
mod upload;
mod visit;

pub use effect::AnafEffect;
pub use upload::{AnafOutcome, AnafUpload};
pub(crate) use upload::{count_uploads, uploads};
pub(crate) use visit::{Visit, resolve};

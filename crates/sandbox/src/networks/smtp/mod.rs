//! A mail relay that delivers only to the sandbox's own mailboxes. It has no TLS, and takes any login or none.
//!
//! A `session` speaks SMTP and turns each step into a call like any other, so the same faults
//! reach it and the same ledger lists it. A call's status is then the SMTP reply code.

mod effect;
mod handler;
mod ledger;
pub(super) mod mail;
pub(super) mod oauth;
mod routes;
mod session;

pub use effect::SmtpEffect;
pub use ledger::{Attachment, Mail};
pub use routes::SmtpRoute;

use handler::Handler;

use crate::error::Result;
use crate::moment::Moment;
use crate::simulator::{BoxedHandler, Simulator};
use crate::store::Tx;
use crate::wire::Incoming;

/// The method of the calls that a session makes. No HTTP client sends it.
const METHOD: &str = "SMTP";
const MAX_BYTES: usize = 25_000_000;

#[derive(Default)]
pub(super) struct Smtp;

impl Simulator for Smtp {
    fn schema(&self) -> &'static str {
        include_str!("schema.sql")
    }

    fn handler<'a>(
        &'a self,
        tx: &'a Tx<'a>,
        now: Moment,
        request: &'a Incoming,
    ) -> Result<Option<BoxedHandler<'a>>> {
        let Some(route) = routes::resolve(request) else { return Ok(None) };
        Ok(Some(Box::new(Handler::new(tx, now, request, route)?)))
    }
}

//! KSeF 2.0, Poland's national e-invoice system, as its API 2.9.0 describes it.

mod archive;
mod attachments;
mod auth;
mod batch;
mod calendar;
mod certificates;
mod collective;
mod control;
mod crypto;
mod descriptions;
mod document;
mod effect;
mod export;
mod handler;
mod ids;
mod intake;
mod invoice;
mod keys;
mod ksef_tokens;
mod latarnia;
mod ledger;
mod limiter;
mod links;
mod online;
mod packing;
mod permissions;
mod query;
mod rate_limits;
mod refusal;
mod routes;
mod session;
mod session_limits;
mod status;
mod subject;
mod suppliers;
mod tokens;
mod upo;
mod xades;

pub use effect::{KsefEffect, OriginalSession};
pub use latarnia::{Announcement, Outage};
pub use ledger::{DocumentCopy, Outcome, SessionKind};
pub use permissions::{Grant, Permission};
pub use rate_limits::Group;
pub use routes::KsefRoute;

use handler::Handler;
use keys::Keyring;

use crate::error::Result;
use crate::moment::Moment;
use crate::simulator::{BoxedHandler, Simulator};
use crate::store::Tx;
use crate::wire::{Incoming, Reply};

#[derive(Default)]
pub(super) struct Ksef {
    keyring: Keyring,
}

impl Simulator for Ksef {
    fn schema(&self) -> &'static str {
        include_str!("schema.sql")
    }

    fn supply(&self, tx: &Tx, network: crate::Network, at: Moment, document: &[u8]) -> Option<Result<()>> {
        (network == crate::Network::KSEF).then(|| suppliers::supply(tx, at, document))
    }

    fn handler<'a>(
        &'a self,
        tx: &'a Tx<'a>,
        now: Moment,
        request: &'a Incoming,
    ) -> Result<Option<BoxedHandler<'a>>> {
        let Some(target) = routes::resolve(request) else { return Ok(None) };
        Ok(Some(Box::new(Handler::new(tx, &self.keyring, now, request, target)?)))
    }

    fn control(&self, tx: &Tx, now: Moment, path: &str, request: &Incoming) -> Result<Option<Reply>> {
        control::answer(tx, now, path, request)
    }
}

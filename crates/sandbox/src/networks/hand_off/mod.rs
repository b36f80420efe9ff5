//! Two access points that take and deliver invoices over REST: phoss AP, and Peppyrus.
//!
//! Neither detects a duplicate. A company is identified by its API key, and any key works.

mod effect;
mod handler;
pub(super) mod inbound;
mod ledger;
mod message;
mod peppyrus;
mod phoss;
mod routes;

pub use effect::HandOffEffect;
pub use ledger::{AccessPoint, HandOff, HandOffOutcome};
pub use routes::HandOffRoute;

use handler::Handler;

use crate::error::Result;
use crate::moment::Moment;
use crate::simulator::{BoxedHandler, Simulator};
use crate::store::Tx;
use crate::wire::Incoming;

#[derive(Default)]
pub(super) struct HandOffs;

impl Simulator for HandOffs {
    fn schema(&self) -> &'static str {
        include_str!("schema.sql")
    }

    fn control(
        &self,
        tx: &Tx,
        now: Moment,
        path: &str,
        request: &Incoming,
    ) -> Result<Option<crate::wire::Reply>> {
        (request.method == "POST" && path == "phoss/next")
            .then(|| inbound::next_to_forward(tx, now))
            .transpose()
    }

    fn supply(&self, tx: &Tx, network: crate::Network, at: Moment, document: &[u8]) -> Option<Result<()>> {
        ([crate::Network::PEPPYRUS, crate::Network::PHOSS].contains(&network))
            .then(|| inbound::supply(tx, at, document))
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

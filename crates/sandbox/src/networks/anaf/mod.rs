//! RO e-Factura, Romania's national e-invoice system, under `/anaf/`.
//!
//! Its texts are ANAF's own, typing errors included, wherever the contract has one.

mod archive;
mod document;
mod effect;
mod handler;
mod ledger;
mod limiter;
mod lists;
mod messages;
mod oauth;
mod reply;
mod routes;
mod upload;

pub use effect::AnafEffect;
pub use ledger::{AnafOutcome, AnafUpload};
pub use routes::AnafRoute;

use handler::Handler;

use crate::error::Result;
use crate::moment::Moment;
use crate::simulator::{BoxedHandler, Simulator};
use crate::store::Tx;
use crate::wire::Incoming;

#[derive(Default)]
pub(super) struct Anaf;

impl Simulator for Anaf {
    fn schema(&self) -> &'static str {
        include_str!("schema.sql")
    }

    fn supply(&self, tx: &Tx, network: crate::Network, at: Moment, document: &[u8]) -> Option<Result<()>> {
        (network == crate::Network::ANAF).then(|| upload::supply(tx, at, document))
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

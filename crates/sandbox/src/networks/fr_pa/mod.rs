//! A French approved platform, as the Flow Service 1.2.0 of AFNOR XP Z12-013 describes it.
//!
//! A company is the `Organization-Id` of a call or, without one, its client id. It sees only its
//! own flows, while an invoice's number is unique across all companies. What is addressed to a SIREN is shown to
//! the company of that name, and to every company whose name is no SIREN, as to an accounting office.

mod cdar;
mod document;
mod effect;
mod flow;
mod handler;
mod incoming;
mod ledger;
mod read;
mod refusal;
mod routes;
mod tokens;
mod upload;

pub use effect::FrPaEffect;
pub use ledger::{FlowCopy, FlowOutcome, StatusGiven, StatusSent};
pub use routes::FrPaRoute;

use handler::Handler;

use crate::error::Result;
use crate::moment::Moment;
use crate::simulator::{BoxedHandler, Simulator};
use crate::store::Tx;
use crate::wire::Incoming;

#[derive(Default)]
pub(super) struct FrPa;

impl Simulator for FrPa {
    fn schema(&self) -> &'static str {
        include_str!("schema.sql")
    }

    fn supply(&self, tx: &Tx, network: crate::Network, at: Moment, document: &[u8]) -> Option<Result<()>> {
        (network == crate::Network::FR_PA).then(|| incoming::supply(tx, at, document))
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

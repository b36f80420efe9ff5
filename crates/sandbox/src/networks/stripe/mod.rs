//! As much of Stripe as filing its invoices takes: one account, whose objects are put in whole
//! through the control route and served in the shape in which they came.

mod control;
mod handler;
mod objects;
mod routes;

pub use objects::StripeEvent;
pub use routes::StripeRoute;

use handler::Handler;

use crate::error::Result;
use crate::moment::Moment;
use crate::simulator::{BoxedHandler, Simulator};
use crate::store::Tx;
use crate::wire::{Incoming, Reply};

#[derive(Default)]
pub(super) struct Stripe;

impl Simulator for Stripe {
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

    fn control(&self, tx: &Tx, now: Moment, path: &str, request: &Incoming) -> Result<Option<Reply>> {
        control::answer(tx, now, path, request)
    }
}

//! The National Bank of Poland's table A, with made-up rates that show their day: the currency's
//! base plus the day of the year in ten-thousandths.

mod handler;
mod routes;

pub use routes::NbpRoute;

use handler::Handler;

use crate::error::Result;
use crate::moment::Moment;
use crate::simulator::{BoxedHandler, Simulator};
use crate::store::Tx;
use crate::wire::Incoming;

#[derive(Default)]
pub(super) struct Nbp;

impl Simulator for Nbp {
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

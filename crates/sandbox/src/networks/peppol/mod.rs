//! Peppol's four-corner network as a sender meets it: the SML's DNS, one SMP and one access point.
//!
//! Every participant is registered and takes the usual invoices, but for [`UNREGISTERED`].

mod access_point;
mod dns;
mod effect;
mod envelope;
mod handler;
mod ledger;
mod pki;
mod routes;
mod signal;
mod smp;

pub use effect::PeppolEffect;
pub use ledger::PeppolMessage;
pub use pki::PeppolCa;
pub use routes::PeppolRoute;

use handler::Handler;

use crate::error::Result;
use crate::moment::Moment;
use crate::simulator::{BoxedHandler, Simulator};
use crate::store::Tx;
use crate::wire::Incoming;

const UNREGISTERED: &str = "0088:0000000000000";

const DS: &str = "http://www.w3.org/2000/09/xmldsig#";
const EB: &str = "http://docs.oasis-open.org/ebxml-msg/ebms/v3.0/ns/core/200704/";
const SOAP: &str = "http://www.w3.org/2003/05/soap-envelope";
const EXCLUSIVE: &str = "http://www.w3.org/2001/10/xml-exc-c14n#";
const PARTICIPANTS: &str = "iso6523-actorid-upis";

/// Text as canonical XML writes it.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// An attribute's value, likewise.
fn quote(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

#[derive(Default)]
pub(super) struct Peppol;

impl Simulator for Peppol {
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

//! Peppol's four-corner network as a sender meets it: the SML's DNS, one SMP and one access point.
//!
//! Every participant is registered and takes the usual invoices, but for [`UNREGISTERED`].

mod access_point;
mod dns;
mod effect;
mod envelope;
mod handler;
mod pki;
mod signal;
mod smp;

pub use access_point::PeppolMessage;
pub(crate) use access_point::{count_messages, messages};
pub use effect::PeppolEffect;
pub(crate) use handler::{Handler, resolve};
pub use pki::PeppolCa;

pub(crate) const UNREGISTERED: &str = "0088:0000000000000";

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

//! KSeF 2.0, Poland's national e-invoice system, as its API 2.9.0 describes it.

mod archive;
mod auth;
mod batch;
mod calendar;
mod crypto;
mod document;
mod ids;
mod intake;
mod invoice;
mod keys;
mod latarnia;
mod limiter;
mod limits;
mod links;
mod online;
mod query;
mod refusal;
mod routes;
mod session;
mod status;
mod tokens;
mod upo;
mod visit;
mod words;
mod xades;

pub(crate) use batch::MAX_ENCRYPTED_PART;
pub(crate) use invoice::{copies, count_copies};
pub(crate) use keys::Keyring;
pub(crate) use latarnia::announce;
pub use latarnia::{Announcement, Outage};
pub use limits::Group;
pub(crate) use routes::resolve;
pub(crate) use visit::Visit;

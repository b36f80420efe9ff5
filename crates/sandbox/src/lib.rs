//! Simulated e-invoice networks, written from their contracts and sharing no code with Kwit.
//!
//! A [`Sandbox`] answers over real HTTP ([`Sandbox::serve`]) or in-process ([`Sandbox::call`]).
//! [`Fault`]s make it misbehave, and its [`Ledger`] tells what really happened.
//!
//! Each call is one SQLite transaction. Nothing runs in the background: a verdict is settled when
//! the document is taken in, and shows once the clock has reached it.

mod control;
mod dispatch;
mod error;
mod faults;
mod ledger;
mod moment;
mod networks;
mod route;
mod sandbox;
mod server;
mod store;
mod wire;

pub use error::Error;
pub use faults::{Effect, Fault, FaultId, FaultRecord, OriginalSession};
pub use ledger::{
    Call, DocumentCopy, Exchange, Ledger, Outcome, SessionKind, Throttle, ThrottleCause, Totals,
};
pub use networks::anaf::{AnafEffect, AnafOutcome, AnafUpload};
pub use networks::fr_pa::{FlowCopy, FlowOutcome, StatusSent};
pub use networks::hand_off::{AccessPoint, HandOff, HandOffEffect, HandOffOutcome};
pub use networks::ksef::{Announcement, Group, Outage, Supply};
pub use networks::peppol::{PeppolCa, PeppolEffect, PeppolMessage};
pub use networks::smtp::{Attachment, Mail};
pub use networks::stripe::StripeEvent;
pub use route::{Network, Route};
pub use sandbox::{Clock, Options, Sandbox};
pub use wire::Dropped;

//! Simulated e-invoice networks, written from their contracts and sharing no code with Kwit.
//!
//! A [`Sandbox`] answers over real HTTP ([`Sandbox::serve`]) or in-process ([`Sandbox::call`]).
//! [`Fault`]s make it misbehave, and its [`Ledger`] tells what really happened.
//!
//! Each call is one SQLite transaction. Nothing runs in the background: a verdict is settled when
//! the document is taken in, and shows once the clock has reached it.

mod anaf;
mod control;
mod dispatch;
mod error;
mod faults;
mod fr_pa;
mod hand_off;
mod ksef;
mod ledger;
mod moment;
mod nbp;
mod peppol;
mod route;
mod sandbox;
mod server;
mod smtp;
mod store;
mod stripe;
mod wire;

pub use anaf::{AnafEffect, AnafOutcome, AnafUpload};
pub use error::Error;
pub use faults::{Effect, Fault, FaultId, FaultRecord, OriginalSession};
pub use fr_pa::{FlowCopy, FlowOutcome, StatusSent};
pub use hand_off::{AccessPoint, HandOff, HandOffEffect, HandOffOutcome};
pub use ksef::{Announcement, Group, Outage, Supply};
pub use ledger::{
    Call, DocumentCopy, Exchange, Ledger, Outcome, SessionKind, Throttle, ThrottleCause, Totals,
};
pub use peppol::{PeppolCa, PeppolEffect, PeppolMessage};
pub use route::{Network, Route};
pub use sandbox::{Clock, Options, Sandbox};
pub use smtp::{Attachment, Mail};
pub use stripe::StripeEvent;
pub use wire::Dropped;

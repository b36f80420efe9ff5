//! Simulated e-invoice networks, written from their contracts and sharing no code with Kwit.
//!
//! A [`Sandbox`] answers over real HTTP ([`Sandbox::serve`]) or in-process ([`Sandbox::call`]).
//! [`Fault`]s make it misbehave, and its [`Ledger`] tells what really happened.
//!
//! Each call is one SQLite transaction. Nothing runs in the background: a verdict is settled when
//! the document is taken in, and shows once the clock has reached it.
//!
//! Each network lives in one folder under `networks`, which explains how to add another.

mod control;
mod dispatch;
mod error;
mod faults;
mod invoice_xml;
mod ledger;
mod merged_enum;
mod moment;
mod networks;
mod registry;
mod route;
mod sandbox;
mod server;
mod simulator;
mod store;
mod supply;
mod wire;

pub use error::Error;
pub use faults::{Effect, EffectType, Fault, FaultId, FaultRecord};
pub use ledger::{Call, Exchange, Throttle, ThrottleCause, Totals};
pub use networks::*;
pub use route::Network;
pub use sandbox::{Clock, Options, Sandbox};
pub use supply::Supply;
pub use wire::Dropped;

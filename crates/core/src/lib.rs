//! Kwit's domain: states, outcomes, quota windows, calendars, the description of a channel and the
//! connector's ports.
//!
//! Nothing here does I/O or reads a clock. Time and randomness are passed in, which is what lets
//! the simulation replay a run from its seed.

#[macro_use]
mod words;

pub mod billing;
pub mod breaker;
pub mod connector;
pub mod deadline;
pub mod mail;
pub mod quota;
pub mod settings;
pub mod spec;
pub mod waits;

mod amounts;
mod attempt;
mod booking;
mod care;
mod cell;
mod channel;
mod copy;
mod doubt;
mod email;
mod facts;
mod finding;
mod ids;
mod invoice;
mod language;
mod money;
mod month;
mod problem;
mod replaced;
mod response;
mod secret;
mod state;
mod supplier;
mod system;

pub use amounts::{Amounts, Figures, RateAmounts, VatCategory};
pub use attempt::{AttemptOutcome, AttemptReason};
pub use booking::{BookedRate, BookedSums, Booking, Conversion};
pub use care::{CareForecast, CareKind};
pub use cell::Cell;
pub use channel::{Channel, Environment};
pub use copy::{CopyState, InvoiceCopy};
pub use doubt::{Allow, Doubt};
pub use email::{BadEmailAddress, CopyRecipient, EmailAddress};
pub use facts::{Corrected, Facts, Party};
pub use finding::{Finding, Severity};
pub use ids::{BadId, ClientId, Id, InvoiceId, Sha256, TaxId};
pub use invoice::{FilingCheck, Invoice, Metadata, Mode, Proof, Qr};
pub use language::{Language, Locale};
pub use money::{Amount, BadAmount};
pub use month::{BadMonth, Month};
pub use problem::Problem;
pub use replaced::Replaced;
pub use response::{BuyerAnswer, InvoiceResponse, ResponseAttempt, ResponseState};
pub use secret::Secret;
pub use state::State;
pub use supplier::{SupplierHistory, plain_account};
pub use system::{Clock, Random, Uptime};
pub use words::UnknownWord;

//! Kwit's store, on SQLite or PostgreSQL.
//!
//! A transaction is a plain closure over a [`Tx`], whose methods are the queries, one module for
//! each kind of record. Each query is written once; `sql` holds all that differs by engine.
//!
//! SQLite has one writer. On PostgreSQL, whoever changes an invoice first locks its account, and
//! locks are taken in this order: accounts, seller, credential, quota, circuit, events.

#[macro_use]
mod sql;

mod accounts;
mod announcements;
mod budgets;
mod clients;
mod credentials;
mod error;
mod events;
mod history;
mod idempotency;
mod invoices;
mod keys;
mod migrations;
mod nodes;
mod page;
mod quotas;
mod receipts;
mod shipments;
mod store;
#[cfg(feature = "testing")]
pub mod testing;
mod tx;
mod vault;

pub use accounts::{AccountKey, AccountName, AccountRecord, Lease};
pub use budgets::CallLog;
pub use clients::Client;
pub use credentials::{Credential, CredentialRecord, CredentialStatus};
pub use error::{Error, Result};
pub use events::EventKind;
pub use history::{Action, Change, HistoryEntry};
pub use invoices::{Delivery, Hold, InvoiceFilter, InvoiceKey, InvoiceRecord, Tally};
pub use keys::{ApiKey, Scope};
pub use page::{Page, Paging};
pub use quotas::{CircuitName, QuotaName, QuotaRecord};
pub use shipments::{Attempt, AttemptOutcome, AttemptReason, ShipmentKey, ShipmentRecord};
pub use store::{Location, Store};
pub use tx::Tx;
pub use vault::SecretKey;

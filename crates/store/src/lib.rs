//! Kwit's store, on SQLite or PostgreSQL.
//!
//! A transaction is a plain closure over a [`Tx`], whose methods are the queries, one module for
//! each kind of record. Each query is written once; `sql` holds all that differs by engine.
//!
//! SQLite has one writer. On PostgreSQL, whoever changes an invoice first locks its account, and
//! locks are taken in this order: source link, accounts, seller, credential, keychain, cap, quota, circuit, events.

#[macro_use]
mod sql;

mod accounts;
mod alerts;
mod announcements;
mod answers;
mod backups;
mod budgets;
mod caps;
mod care;
mod clients;
mod credentials;
mod duties;
mod error;
mod events;
mod history;
mod idempotency;
mod inbox;
mod invoices;
mod keychains;
mod keys;
mod lifecycle;
mod migrations;
mod nodes;
mod page;
mod queues;
mod quotas;
mod receipts;
mod retention;
mod sessions;
mod shipments;
mod sources;
mod store;
pub mod testing;
mod throughput;
mod tx;
mod undelivered;
mod vault;
mod webhooks;

pub use accounts::{AccountKey, AccountName, AccountRecord, Lease};
pub use alerts::{Alert, AlertFilter, AlertGroup, AlertKind, AlertSeverity, AlertSubject};
pub use announcements::Outage;
pub use budgets::CallLog;
pub use care::{CareFilter, CareKind, CareRecord, CareSubject};
pub use clients::Client;
pub use credentials::{Credential, CredentialRecord, CredentialStatus};
pub use error::{Error, Result};
pub use events::{Event, EventFilter, EventKind, EventPage};
pub use history::{Action, Change, HistoryEntry};
pub use inbox::{Course, InboxFeed, InboxFeedKey, InboxFilter, ReceivedInvoice, SyncRequest, SyncRun};
pub use invoices::{Delivery, Hold, InvoiceFilter, InvoiceKey, InvoiceRecord, Tally};
pub use keys::{ApiKey, Scope};
pub use lifecycle::{Feed, NoticeKey, WaitingNotice};
pub use page::{Page, Paging};
pub use queues::Queue;
pub use quotas::{CircuitName, QuotaName, QuotaRecord};
pub use shipments::{Attempt, AttemptOutcome, AttemptReason, ShipmentKey, ShipmentRecord};
pub use sources::{
    LinkName, LinkRecord, SourceAlarm, SourceDocument, SourceFilter, SourceRecord, SourceState,
};
pub use store::{Location, Store};
pub use throughput::THROUGHPUT_SLOT;
pub use tx::Tx;
pub use undelivered::Watched;
pub use vault::SecretKey;
pub use webhooks::{
    Audience, DeliveryState, DeliveryTry, DueDelivery, Webhook, WebhookDelivery, WebhookKey, WebhookRecord,
};

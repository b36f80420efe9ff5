//! Kwit's intake, workers, quota, alerts and webhooks.
//!
//! The engine names no country and holds no SQL: it is handed a store and its connectors. All
//! that the API, the console and the command line can do is a method of [`Engine`].

mod admin;
mod alerts;
mod budgets;
mod caps;
mod care;
mod config;
mod decisions;
mod delivery;
mod duties;
mod engine;
mod error;
mod events;
mod holds;
mod inbox;
mod intake;
mod invoices;
mod limiter;
mod lookup;
mod metrics;
mod outages;
mod overview;
mod papers;
mod pdf;
mod probe;
mod reach;
mod restore;
mod sources;
mod standing;
mod system;
mod webhooks;

pub use admin::{ClientSettings, NewCredential, NewKey, ShownKey};
pub use budgets::{Budget, Spent};
pub use care::{CareCounts, CareEntry, CareReferences, CareRetried};
pub use config::Config;
pub use decisions::{Decision, Resolution};
pub use delivery::Role;
pub use engine::{Engine, Networks};
pub use error::{Error, Result};
pub use inbox::{SyncStanding, SyncState};
pub use intake::{Archive, ArchiveLimits, Entry, EntryResult, Results};
pub use intake::{CheckedChunk, Format, Intake, Submission, Taken, Upload, Validation, check_alone};
pub use invoices::{InvoiceDetail, Watch};
pub use kwit_core::{AttemptOutcome, AttemptReason, CareKind};
pub use kwit_documents::{Draft, SellerDefaults, json_schema};
pub use kwit_documents::{IntakeOptions, Route};
pub use kwit_pdf::Language;
pub use kwit_store::{
    Action, ApiKey, Attempt, Client, Credential, CredentialStatus, HistoryEntry, InvoiceFilter, Page, Paging,
    Scope,
};
pub use kwit_store::{
    Alert, AlertFilter, AlertKind, AlertSeverity, AlertSubject, CareFilter, Event, EventFilter, EventKind,
    EventPage, Outage,
};
pub use kwit_store::{Audience, DeliveryState, DeliveryTry, Webhook, WebhookDelivery};
pub use kwit_store::{InboxFilter, ReceivedInvoice};
pub use kwit_store::{SourceDocument, SourceFilter, SourceState};
pub use overview::{Throughput, ThroughputInterval};
pub use papers::{Evidence, Export, ExportFormat, document_extension, receipt_extension, received_file_stem};
pub use reach::Reach;
pub use sources::{CatchUp, CaughtUp};
pub use standing::{BacklogStanding, BreakerStanding, QuotaStanding, Standing, Summary, WindowStanding};
pub use system::{SystemClock, SystemRandom};
pub use webhooks::{Letter, Post, PostReply, Replay, Replayed, ShownWebhook, WebhookSettings};

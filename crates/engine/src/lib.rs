//! Kwit's intake, workers, quota, alerts and webhooks.
//!
//! The engine names no country and holds no SQL: it is handed a store and its connectors.
//!
//! The API, the console and the command line work through views. A view covers one subject for one
//! tenant, as in `engine.invoices(&tenant).cancel(..)`, and cannot see another tenant's objects.

mod delivery;
mod error;
mod folders;
mod inbox;
mod intake;
mod invoices;
mod leaving;
mod monitoring;
mod patch;
mod payments;
mod quota;
mod responses;
mod runtime;
mod sources;
mod tenants;
mod webhooks;

pub use delivery::Role;
pub use error::{Error, Result};
pub use folders::*;
pub use inbox::{
    Added, Forwarded, Inbox, NewMarks, SyncGap, SyncOptions, SyncState, SyncStatus, received_file_stem,
};
pub use intake::{
    Archive, ArchiveLimits, CheckedChunk, Entry, EntryResult, Format, Intake, InvoiceIntake, OLD_READERS,
    Results, Submission, Taken, Upload, Validation, check_alone,
};
pub use invoices::export::{Coverage, LeftOut, Period, table};
pub use invoices::{
    Choices, Decision, Evidence, Export, ExportFormat, InvoiceDetail, Invoices, Resolution, SeenInvoice,
    VerdictWatch, WaitReason, Waiting, document_extension, receipt_extension,
};
pub use kwit_core::{AttemptOutcome, AttemptReason, CareKind};
pub use kwit_documents::{
    Draft, IntakeOptions, InvoiceContent, Route, SellerDefaults, json_schema,
    received::{Attachment, MAX_BYTES as MAX_RECEIVED_BYTES},
};
pub use kwit_pdf::Language;
pub use kwit_store::{
    Action, AddedBy, Alert, AlertFilter, AlertKind, AlertSeverity, AlertSubject, ApiKey, Attempt, Audience,
    CareFilter, Client, ConnectionShare, Credential, CredentialStatus, DeliveryState, DeliveryTry,
    Enrollment, EnrollmentStatus, Event, EventFilter, EventKind, EventPage, HistoryEntry, InboxFilter,
    InvoiceFilter, InvoiceWithStatus, Marks, Outage, Page, Paging, ReceivedInvoice, Replacement,
    ReplacementStatus, ResponseFilter, Scope, SourceDocument, SourceFilter, SourceState, Webhook,
    WebhookDelivery,
};
pub use leaving::*;
pub use monitoring::{
    BacklogStatus, BreakerStatus, CareCounts, CareEntry, CareList, CareReferences, CareRetried, Monitoring,
    QuotaStatus, SendingStatus, Summary, Throughput, ThroughputInterval, WindowStatus,
};
pub use patch::null_as_default;
pub use payments::*;
pub use responses::{NewAnswer, NewPayment, ResponseOutcome, Responses};
pub use runtime::{
    BySize, ClosedKey, Config, Engine, FairSemaphore, Networks, Share, SystemClock, SystemRandom,
};
pub use sources::{CatchUp, CaughtUp, Sources};
pub use tenants::{
    ApiBudget, ApiKeys, BudgetSpent, ClientSettings, Clients, Credentials, EnrollmentOptions, NewCredential,
    NewKey, ShownKey, TenantScope,
};
pub use webhooks::{
    Replay, Replayed, ShownWebhook, WebhookChanges, WebhookRequest, WebhookResponse, WebhookSettings,
    WebhookTransport, Webhooks,
};

//! Kwit's store, on SQLite or PostgreSQL.
//!
//! A transaction is a plain closure over a [`Tx`], whose methods are the queries. They are sorted
//! into the same folders as the engine's code. Each query is written once, and `db` has all that
//! differs between the two databases.
//!
//! SQLite has one writer. On PostgreSQL, whoever changes an invoice first locks its account, and
//! locks are taken in this order: source link, accounts, copies, idempotency keys, inbox, seller, credential, keychain, subject
//! limit, quota, circuit, events, the clock's mark.

#[macro_use]
mod db;

mod books;
mod copies;
mod delivery;
mod error;
mod folders;
mod inbox;
mod invoices;
mod leaving;
mod list_totals;
mod monitoring;
mod payments;
mod quota;
mod responses;
mod runtime;
mod sources;
mod store;
mod tenants;
pub mod testing;
mod tx;
mod webhooks;

pub use books::{ClientMonth, ForeignFiling, MonthEndNote, NotedItem, Purchase, RowPlace, Twin, UsedNumber};
pub use copies::{CopyFilter, CopyRecord, CopyTrouble, Lane, LaneLease, LaneName};
pub use db::{
    ConnectionShare, Contents, Moved, MovedTable, OldInvoice, Packed, Page, Paging, Readers, SecretKey,
    Upgrade, back_up, has_store, move_store, survey,
};
pub use delivery::{
    AccountKey, AccountName, AccountRecord, Attempt, Claimable, Feed, InvoiceWithStatus, Lease, NoticeKey,
    Picked, Schedule, ShipmentKey, ShipmentRecord, WaitingNotice,
};
pub use error::{Error, Result};
pub use folders::{
    Area, DroppedFile, FileAlarm, FileFilter, FileRecord, FileState, FolderRecord, IgnoredFile, IgnoredFiles,
    Slot, Successor, TrackedFile, WatchedFile, WatchedFolder, Written,
};
pub use inbox::{
    Delivered, InboxFeed, InboxFeedKey, InboxFilter, ItemRecord, ItemState, ItemTally, Marks,
    ReceivedInvoice, Recipient, SyncPosition, SyncRequest, SyncRun,
};
pub use invoices::{
    Action, BlockReason, Change, Delivery, ExportCounts, HistoryEntry, InvoiceFilter, InvoiceKey,
    InvoiceRecord, PendingCheck, Tally,
};
pub use leaving::{FREE_OF_CLIENTS, Holdings, Piece, SessionName, UnderWay, Unscrubbed, erased_tables};
pub use list_totals::ListTotals;
pub use monitoring::{
    Alert, AlertFilter, AlertGroup, AlertKind, AlertRecipient, AlertSeverity, AlertSubject, CareFilter,
    CareRecord, CareSubject, ContextUse, Outage, OwedAlerts, Queue, QuotaUse, THROUGHPUT_SLOT,
    UndeliveredInvoice,
};
pub use payments::{
    IdentifiedInvoice, IdentifierRequest, PayableDocument, Payment, PaymentCounts, PaymentFilter,
    PaymentIdentifier, PaymentState, Transfer, VatTransfer,
};
pub use quota::{CircuitName, QuotaName, QuotaRecord};
pub use responses::{ResponseFilter, ResponseRecord, ResponseTrouble};
pub use sources::{
    LinkName, LinkRecord, SourceAlarm, SourceDocument, SourceFilter, SourceRecord, SourceState,
};
pub use store::{Location, Store};
pub use tenants::{
    AddedBy, ApiKey, CallLog, Client, ClientMail, Credential, CredentialRecord, CredentialStatus, Enrollment,
    EnrollmentStatus, Replacement, ReplacementLogin, ReplacementStatus, Scope, UpkeepLock,
};
pub use tx::Tx;
pub use webhooks::{
    Audience, DeliveryState, DeliveryTry, DueDelivery, Event, EventFilter, EventKind, EventPage, Webhook,
    WebhookDelivery, WebhookKey, WebhookRecord,
};

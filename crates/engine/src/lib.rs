//! Kwit's intake, workers, quota, alerts and webhooks.
//!
//! The engine names no country and holds no SQL: it is handed a store and its connectors.
//!
//! The API, the console and the command line work through views. A view covers one subject for one
//! tenant, as in `engine.invoices(&tenant).cancel(..)`, and cannot see another tenant's objects.

mod books;
mod copies;
mod delivery;
mod error;
mod folders;
mod inbox;
mod intake;
mod invoices;
mod leaving;
mod monitoring;
mod pages;
mod patch;
mod payments;
mod quota;
mod responses;
mod runtime;
mod sources;
mod tables;
mod tenants;
mod webhooks;

pub use books::{
    Acceptance, Apart, Books, FiledElsewhere, FilingsCheck, MonthEnd, MonthEndCounts, NumberGap, Omissions,
    Origin, RateSums, RegisterBreakdown, RegisterEntry, RegisterPage, RegisterQuery, RegisterTotals, Sums,
    Undelivered, UndeliveredKind, Unfetched,
};
pub use copies::{Copies, CopyOutcome, NewCopy};
pub use delivery::Role;
pub use error::{Error, Result};
pub use folders::{
    FileEntry, FileFacts, FileOutcome, FileProgress, FolderLedger, FolderReport, Folders, OwedResults,
    Placement, ResultKind, not_this_folders,
};
pub use inbox::{
    Added, Forwarded, Inbox, NewMarks, SyncGap, SyncOptions, SyncState, SyncStatus, received_file_stem,
};
pub use intake::{
    Archive, ArchiveLimits, CheckedChunk, Entry, EntryResult, Format, Intake, InvoiceIntake, OLD_READERS,
    Results, Submission, Taken, Upload, Validation, check_alone, faults_in_options,
};
pub use invoices::export::{Coverage, LeftOut, Period};
pub use invoices::{
    Choices, Decision, Evidence, Export, ExportFormat, InvoiceDetail, Invoices, Related, Resolution,
    SeenInvoice, VerdictWatch, WaitReason, Waiting, document_extension, receipt_extension,
};
pub use kwit_core::{AttemptOutcome, AttemptReason, CareKind};
pub use kwit_documents::{
    Draft, IntakeOptions, InvoiceContent, OutputFormat, Route, SellerDefaults,
    books::Side,
    example_json, json_schema,
    received::{Attachment, MAX_BYTES as MAX_RECEIVED_BYTES},
};
pub use kwit_pdf::{Language, Logo};
pub use kwit_store::{
    Action, AddedBy, Alert, AlertFilter, AlertKind, AlertSeverity, AlertSubject, ApiKey, Area, Attempt,
    Audience, CareFilter, Client, ClientMail, ConnectionShare, CopyFilter, Credential, CredentialStatus,
    DeliveryState, DeliveryTry, DroppedFile, Enrollment, EnrollmentStatus, Event, EventFilter, EventKind,
    EventPage, FileFilter, FileRecord, FileState, HistoryEntry, Holdings, IdentifiedInvoice, IgnoredFile,
    IgnoredFiles, InboxFilter, InvoiceFilter, InvoiceWithStatus, ListTotals, Marks, MonthEndNote, Outage,
    Page, Paging, Payment, PaymentCounts, PaymentFilter, PaymentIdentifier, PaymentState, ReceivedInvoice,
    Replacement, ReplacementStatus, ResponseFilter, Scope, Slot, SourceDocument, SourceFilter, SourceState,
    TrackedFile, Transfer, VatTransfer, WatchedFile, WatchedFolder, Webhook, WebhookDelivery,
};
pub use leaving::{ClientExport, EraseRequest, Erasure, ErasurePlan, ExportSummary, FilePart, Missing};
pub use monitoring::{
    BacklogStatus, BreakerStatus, CareCounts, CareEntry, CareList, CareReferences, CareRetried, Monitoring,
    QuotaStatus, SendingStatus, SideTroubles, Summary, TestMail, Throughput, ThroughputInterval,
    WindowStatus,
};
pub use pages::all_pages;
pub use patch::{null_as_default, without_value};
pub use payments::{BulkMarks, Marked, PaymentList, Payments, QuotedInvoice};
pub use responses::{NewAnswer, NewPayment, ResponseOutcome, Responses};
pub use runtime::{
    BySize, ClosedKey, Config, Engine, FairSemaphore, Networks, Share, SystemClock, SystemRandom,
};
pub use sources::{CatchUp, CaughtUp, Sources};
pub use tables::{Column, TableFile, TableFormat, TablePart, TableRow};
pub use tenants::{
    ApiBudget, ApiKeys, BudgetSpent, ClientSettings, Clients, Credentials, EnrollmentOptions, NewCredential,
    NewKey, ShownKey, TenantScope,
};
pub use webhooks::{
    Replay, Replayed, ShownWebhook, WebhookChanges, WebhookRequest, WebhookResponse, WebhookSettings,
    WebhookTransport, Webhooks,
};

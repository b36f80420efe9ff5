//! What has happened to an invoice, one row for each version.

use jiff::Timestamp;
use kwit_core::{
    Problem, State,
    connector::{NetworkStatus, Notice},
    words,
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{InvoiceKey, InvoiceRecord, Result, Tx, db::Json};

words! {
    /// What changed an invoice.
    pub enum Action {
        Received = "received",
        /// A correction's XML was made, now that its original has a number.
        Completed = "completed",
        Attempted = "attempted",
        /// An attempt had an outcome.
        Answered = "answered",
        Held = "held",
        /// What it was blocked on has cleared.
        Resumed = "resumed",
        ReceiptArchived = "receipt_archived",
        /// The network reported a status after its verdict.
        StatusReported = "status_reported",
        DeadlineExtended = "deadline_extended",
        Retried = "retried",
        Cancelled = "cancelled",
        Resolved = "resolved",
        /// A person's word was taken back.
        Reopened = "reopened",
        /// It was given its QR codes after intake.
        IssuedOffline = "issued_offline",
        /// The network was asked about the number that a person gave.
        Checked = "checked",
        /// A technical correction took its place.
        Replaced = "replaced",
    }
}
stored_as_text!(Action);

/// An action and, for a person's decision, who took it and why.
#[derive(Debug, Clone)]
pub struct Change {
    pub action: Action,
    pub actor: Option<String>,
    pub note: Option<String>,
}

impl From<Action> for Change {
    fn from(action: Action) -> Self {
        Self { action, actor: None, note: None }
    }
}

/// One step in an invoice's life.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct HistoryEntry {
    pub version: u32,
    pub at: Timestamp,
    /// The state that the step left it in.
    pub state: State,
    pub action: Action,
    pub problem: Option<Problem>,
    /// What the network reported, on a `status_reported` step.
    pub status: Option<NetworkStatus>,
    /// Who decided, where a person did.
    pub actor: Option<String>,
    pub note: Option<String>,
}

impl Tx<'_> {
    pub(crate) fn add_history(&mut self, record: &InvoiceRecord, change: &Change) -> Result<()> {
        let it = &record.invoice;
        self.run(
            "INSERT INTO history VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            params![
                record.key,
                it.version,
                self.now(),
                it.state,
                change.action,
                Json(&it.problem),
                change.actor,
                change.note
            ],
        )
    }

    pub fn history(&mut self, invoice: InvoiceKey) -> Result<Vec<HistoryEntry>> {
        let sql = "SELECT version, at, state, action, problem, notice, actor, note
            FROM history LEFT JOIN lifecycle_notices USING (invoice, version)
            WHERE history.invoice = ?1 ORDER BY version";
        self.rows(sql, params![invoice], |row| {
            Ok(HistoryEntry {
                version: row.take()?,
                at: row.take()?,
                state: row.take()?,
                action: row.take()?,
                problem: row.json()?,
                status: row.json::<Option<Notice>>()?.map(|notice| notice.status),
                actor: row.take()?,
                note: row.take()?,
            })
        })
    }
}

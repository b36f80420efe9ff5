//! What has happened to an invoice, one step for each version.
//!
//! The usual steps have no row. Its arrival in the queue is read from the invoice, and what it went
//! through together with its shipment is read from the shipment.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use kwit_core::{
    Problem, State,
    connector::{NetworkStatus, Notice},
    words,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::STATES;
use crate::{
    InvoiceKey, InvoiceRecord, Result, Tx,
    db::{Json, List},
};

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

/// What a shipment's members may go through together, in order.
const SHIPMENT_STEPS: [(State, Action); 3] = [
    (State::Sending, Action::Attempted),
    (State::Submitted, Action::Answered),
    (State::Accepted, Action::Answered),
];

impl Tx<'_> {
    pub(crate) fn add_history(&mut self, record: &InvoiceRecord, change: &Change) -> Result<()> {
        let it = &record.invoice;
        if change.action == Action::Received && it.state == State::Queued && it.problem.is_none() {
            return Ok(());
        }
        self.append(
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
        let mut steps = self.rows(sql, params![invoice], |row| {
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
        })?;
        let stored: BTreeSet<u32> = steps.iter().map(|step| step.version).collect();
        let sql = format!(
            "SELECT i.created_at, COALESCE(o.version, v.version) FROM invoices i {STATES} WHERE i.key = ?1"
        );
        let Some((created_at, latest)) =
            self.row(&sql, params![invoice], |row| Ok((row.take()?, row.take()?)))?
        else {
            return Ok(steps);
        };
        let mut runs = self.rows(
            "SELECT version, dispatched_at, submitted_at, accepted_at FROM attempts JOIN shipments ON key = shipment
             WHERE invoice = ?1 AND version IS NOT NULL",
            params![invoice],
            |row| {
                let first: u32 = row.take()?;
                let mut run = Vec::new();
                for (state, action) in SHIPMENT_STEPS {
                    run.extend(row.take::<Option<Timestamp>>()?.map(|at| (at, state, action)));
                }
                Ok((first, run))
            },
        )?;
        runs.push((1, vec![(created_at, State::Queued, Action::Received)]));
        for (first, run) in runs {
            // From its first stored step on, it has gone its own way.
            let taken = (first..=latest).zip(run).take_while(|(version, _)| !stored.contains(version));
            steps.extend(taken.map(|(version, (at, state, action))| HistoryEntry {
                version,
                at,
                state,
                action,
                problem: None,
                status: None,
                actor: None,
                note: None,
            }));
        }
        steps.sort_by_key(|step| step.version);
        Ok(steps)
    }

    /// Those of `keys` whose latest decision by a person has been taken back.
    pub fn reopened_among(&mut self, keys: &[InvoiceKey]) -> Result<BTreeSet<InvoiceKey>> {
        let decisions: Vec<(InvoiceKey, Action)> = self.rows(
            "SELECT invoice, action FROM history WHERE invoice {in ?1} AND action IN (?2, ?3, ?4) ORDER BY invoice, version",
            params![List(keys), Action::Reopened, Action::Retried, Action::Resolved],
            |row| Ok((row.take()?, row.take()?)),
        )?;
        let mut latest = BTreeMap::new();
        latest.extend(decisions);
        Ok(latest.into_iter().filter(|&(_, action)| action == Action::Reopened).map(|(key, _)| key).collect())
    }
}

//! A source's documents: one row for each, however many events tell of it.

use jiff::{Timestamp, civil::Date};
use kwit_core::{
    ClientId, InvoiceId, Problem,
    billing::{DocumentNotice, SourceKind},
    words,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::LinkName;
use crate::{
    Page, Paging, Result, Tx,
    db::{Json, Value},
};

words! {
    /// How far a source's document has got.
    pub enum SourceState {
        /// Kwit has yet to read it.
        Pending = "pending",
        /// A credit note whose original comes first.
        Waiting = "waiting",
        /// It has become an invoice, which has a state of its own.
        Taken = "taken",
        /// It is not to be filed.
        Skipped = "skipped",
        /// Only a person can tell what to do.
        Blocked = "blocked",
        /// A person dealt with it outside Kwit.
        Resolved = "resolved",
    }
}
stored_as_text!(SourceState, SourceKind);

/// An invoice or credit note in a billing system, and what became of it.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct SourceDocument {
    /// The source's own id, such as `in_…`.
    pub id: String,
    pub client: ClientId,
    /// Such as `stripe`.
    pub source: String,
    pub kind: SourceKind,
    /// The source's id for the invoice that a credit note corrects.
    pub original: Option<String>,
    pub state: SourceState,
    pub number: Option<String>,
    pub issue_date: Option<Date>,
    pub voided: bool,
    /// Why it is skipped or held up.
    pub problem: Option<Problem>,
    pub invoice_id: Option<InvoiceId>,
    /// Whether the source has been told the network's number.
    pub written_back: bool,
    /// Who last had it run again or resolved it, and why.
    pub decided_by: Option<String>,
    pub note: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// A document with its bookkeeping.
#[derive(Debug, Clone)]
pub struct SourceRecord {
    pub key: i64,
    /// Grows with each save. Work that began on an earlier one is thrown away.
    pub version: i64,
    pub document: SourceDocument,
    /// What its corrections need to know.
    pub memo: Option<serde_json::Value>,
    /// Passing faults in a row.
    pub failures: u32,
    pub due_at: Option<Timestamp>,
    /// It is on the care list from then on.
    pub care_at: Option<Timestamp>,
    pub deadline_at: Option<Timestamp>,
}

/// Which documents a list shows.
#[derive(Debug, Clone, Default)]
pub struct SourceFilter {
    pub client: Option<ClientId>,
    pub state: Option<SourceState>,
}

impl SourceDocument {
    /// One that has just been heard of.
    pub fn new(name: &LinkName, notice: &DocumentNotice, now: Timestamp) -> Self {
        Self {
            id: notice.document.clone(),
            client: name.client.clone(),
            source: name.source.clone(),
            kind: notice.kind,
            original: notice.original.clone(),
            state: SourceState::Pending,
            number: notice.number.clone(),
            issue_date: notice.issue_date,
            voided: notice.voided,
            problem: None,
            invoice_id: None,
            written_back: false,
            decided_by: None,
            note: None,
            created_at: now,
            updated_at: now,
        }
    }

    pub fn link(&self) -> LinkName {
        LinkName { client: self.client.clone(), source: self.source.clone() }
    }

    /// What the care list files it under.
    pub fn code(&self) -> &str {
        self.problem.as_ref().map_or("undecided", |problem| &problem.code)
    }
}

impl Tx<'_> {
    /// A bare row, to be saved in the same transaction.
    pub fn add_source_document(&mut self, document: SourceDocument) -> Result<SourceRecord> {
        let it = &document;
        let key = self.sure_value(
            "INSERT INTO source_documents (client, source, id, kind, original, created_at, updated_at, state,
                 version, voided, written_back, failures, code, told)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7, 0, 0, 0, 0, '', 0) RETURNING key",
            params![it.client, it.source, it.id, it.kind, it.original, it.created_at, it.state],
        )?;
        let (due_at, care_at, deadline_at) = (None, None, None);
        Ok(SourceRecord { key, version: 0, document, memo: None, failures: 0, due_at, care_at, deadline_at })
    }

    pub fn save_source_document(&mut self, record: &mut SourceRecord) -> Result<()> {
        (record.version, record.document.updated_at) = (record.version + 1, self.now());
        let (r, it) = (&*record, &record.document);
        // Once it has left the care list, coming back is news again.
        let in_care = r.care_at.is_some_and(|at| at <= self.now());
        self.run(
            "UPDATE source_documents SET version = ?2, state = ?3, number = ?4, issue_date = ?5, voided = ?6,
                 problem = ?7, invoice = ?8, memo = ?9, written_back = ?10, decided_by = ?11, note = ?12,
                 updated_at = ?13, failures = ?14, due_at = ?15, care_at = ?16, code = ?17, deadline_at = ?18,
                 told = told * ?19
             WHERE key = ?1",
            params![
                r.key,
                r.version,
                it.state,
                it.number,
                it.issue_date,
                it.voided,
                Json(&it.problem),
                it.invoice_id,
                Json(&r.memo),
                it.written_back,
                it.decided_by,
                it.note,
                it.updated_at,
                r.failures,
                r.due_at,
                r.care_at,
                it.code(),
                r.deadline_at,
                in_care,
            ],
        )
    }

    pub fn source_document(&mut self, name: &LinkName, id: &str) -> Result<Option<SourceRecord>> {
        let condition = "client = ?1 AND source = ?2 AND id = ?3";
        Ok(self.source_records(condition, params![name.client, name.source, id])?.pop())
    }

    /// The one that has become this invoice.
    pub fn source_document_of(&mut self, invoice: InvoiceId) -> Result<Option<SourceDocument>> {
        Ok(self.source_records("invoice = ?1", params![invoice])?.pop().map(|record| record.document))
    }

    /// Newest first.
    pub fn source_documents(
        &mut self,
        source: &str,
        filter: &SourceFilter,
        paging: &Paging,
    ) -> Result<Page<SourceDocument>> {
        // Spelled out where a value is given, so that the index serves.
        let client = if filter.client.is_some() { "?2" } else { "COALESCE(?2, client)" };
        let state = if filter.state.is_some() { "?3" } else { "COALESCE(?3, state)" };
        let found = self.source_records(
            &format!("source = ?1 AND client = {client} AND state = {state} AND key < ?4 ORDER BY key DESC LIMIT ?5"),
            params![source, filter.client, filter.state, paging.key()?.unwrap_or(i64::MAX), paging.rows()],
        )?;
        Ok(paging.page(found, |record| record.key.to_string()).map(|record| record.document))
    }

    pub fn due_source_document(&mut self, name: &LinkName) -> Result<Option<SourceRecord>> {
        let condition = "client = ?1 AND source = ?2 AND due_at <= ?3 ORDER BY due_at, key LIMIT 1";
        Ok(self.source_records(condition, params![name.client, name.source, self.now()])?.pop())
    }

    /// Whether any is due, or unread with fewer than `failures` tries behind it.
    pub fn has_source_work(&mut self, name: &LinkName, failures: u32) -> Result<bool> {
        self.any(
            "SELECT 1 FROM source_documents WHERE client = ?1 AND source = ?2 AND due_at IS NOT NULL
             AND (due_at <= ?3 OR state = 'pending' AND failures < ?4) LIMIT 1",
            params![name.client, name.source, self.now(), failures],
        )
    }

    /// Makes all that waits for its time due now.
    pub fn hasten_source_documents(&mut self, name: &LinkName) -> Result<()> {
        self.run(
            "UPDATE source_documents SET due_at = ?3 WHERE client = ?1 AND source = ?2 AND due_at > ?3",
            params![name.client, name.source, self.now()],
        )
    }

    pub fn source_corrections(&mut self, name: &LinkName, original: &str) -> Result<Vec<SourceRecord>> {
        self.source_records(
            "original = ?3 AND client = ?1 AND source = ?2 ORDER BY key",
            params![name.client, name.source, original],
        )
    }

    /// Those that are unread or held up, or whose invoices still have to get through.
    pub fn unfinished_source_documents(&mut self, name: &LinkName) -> Result<Vec<SourceDocument>> {
        let found = self.source_records(
            "client = ?1 AND source = ?2 AND key IN (
                 SELECT key FROM source_documents WHERE care_at IS NOT NULL
                 UNION SELECT d.key FROM outbox u JOIN invoices i ON i.key = u.invoice
                     JOIN source_documents d ON d.invoice = i.id WHERE u.client = ?1
             ) ORDER BY key",
            params![name.client, name.source],
        )?;
        Ok(found.into_iter().map(|record| record.document).collect())
    }

    /// The invoices made from a link's documents that still have to get through.
    pub fn undelivered_of_source(&mut self, name: &LinkName) -> Result<Vec<InvoiceId>> {
        self.column(
            "SELECT i.id FROM outbox u JOIN invoices i ON i.key = u.invoice
             WHERE u.client = ?1 AND EXISTS (SELECT 1 FROM source_documents d WHERE d.invoice = i.id AND d.source = ?2)",
            params![name.client, name.source],
        )
    }

    /// A repeat is dropped.
    pub fn add_source_event(&mut self, document: i64, id: &str, body: &[u8]) -> Result<()> {
        self.run(
            "INSERT INTO source_events (document, id, body) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
            params![document, id, body],
        )
    }

    /// As they came, oldest first.
    pub fn source_events(&mut self, document: i64) -> Result<Vec<Vec<u8>>> {
        self.column("SELECT body FROM source_events WHERE document = ?1 ORDER BY key", params![document])
    }

    pub(crate) fn source_records(
        &mut self,
        condition: &str,
        params: &[Value<'_>],
    ) -> Result<Vec<SourceRecord>> {
        let sql = format!(
            "SELECT key, version, id, client, source, kind, original, state, number, issue_date, voided, problem,
                 invoice, written_back, decided_by, note, created_at, updated_at, memo, failures, due_at, care_at,
                 deadline_at
             FROM source_documents WHERE {condition}"
        );
        self.rows(&sql, params, |row| {
            Ok(SourceRecord {
                key: row.take()?,
                version: row.take()?,
                document: SourceDocument {
                    id: row.take()?,
                    client: row.take()?,
                    source: row.take()?,
                    kind: row.take()?,
                    original: row.take()?,
                    state: row.take()?,
                    number: row.take()?,
                    issue_date: row.take()?,
                    voided: row.take()?,
                    problem: row.json()?,
                    invoice_id: row.take()?,
                    written_back: row.take()?,
                    decided_by: row.take()?,
                    note: row.take()?,
                    created_at: row.take()?,
                    updated_at: row.take()?,
                },
                memo: row.json()?,
                failures: row.take()?,
                due_at: row.take()?,
                care_at: row.take()?,
                deadline_at: row.take()?,
            })
        })
    }
}

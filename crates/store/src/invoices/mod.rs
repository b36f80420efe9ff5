//! Invoices: their rows, documents, history and receipts.
//!
//! [`Tx::change_invoice`] and [`Tx::overrule_decision`] are the only ways to change a state, so the
//! state, its history row and its event always commit together.

mod export_counts;
mod filing_checks;
mod history;
mod idempotency;
mod list;
mod receipts;
mod record;
mod references;
mod tallies;

use bytes::Bytes;
use jiff::Timestamp;
use jiff::civil::Date;
use kwit_core::{InvoiceId, Sha256, State, TaxId, connector::Lot};

use self::record::{Details, SELECT, read};
pub use self::{
    export_counts::ExportCounts,
    filing_checks::PendingCheck,
    history::{Action, Change, HistoryEntry},
    list::InvoiceFilter,
    record::{BlockReason, Delivery, InvoiceKey, InvoiceRecord},
    tallies::Tally,
};
use crate::{
    AccountKey, Error, EventKind, Result, Tx,
    db::{Json, Value},
};

impl Tx<'_> {
    /// Stores a new invoice and gives `record` its key. Its account must be locked.
    pub fn add_invoice(
        &mut self,
        record: &mut InvoiceRecord,
        bytes: Option<&[u8]>,
        source: Option<&[u8]>,
    ) -> Result<()> {
        let InvoiceRecord { invoice: it, delivery, .. } = &*record;
        let seller = it.seller.tax_id.as_ref().map_or("", TaxId::as_str);
        record.key.0 = self.connection.insert(
            "INSERT INTO invoices (id, account, client, channel, seller, kind, number, issue_date, external_id,
                 upload_id, lot, content_hash, deadline_at, created_at, sha256, size, details, state, problem,
                 extended_deadline_at, hold, awaits, updated_at, version, marked_offline, receipt_ready, attempts,
                 failures, unsent_rounds, maybe_filed, holds_number, superseded)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20,
                 ?21, ?22, ?14, 1, 0, 0, 0, 0, 0, 0, 1, 0)",
            params![
                it.id, record.account, it.client, it.channel, seller, it.kind, it.number, it.issue_date,
                it.external_id, it.upload_id, record.lot, record.content_hash, it.deadline_at, it.created_at,
                it.sha256, record.size, Json(Details::of(record)), it.state, Json(&it.problem),
                it.extended_deadline_at, delivery.block_reason, delivery.awaits,
            ],
        )?;
        self.run("INSERT INTO documents VALUES (?1, ?2, ?3)", params![record.key, bytes, source])?;
        self.add_references(record.account, record.key, &record.invoice.corrects)?;
        record.invoice.replaces_sha256.map_or(Ok(()), |hash| self.add_replacement(record, hash))?;
        self.tally(record, record.invoice.state, 1);
        self.track(record)?;
        self.record_change(record, &Action::Received.into(), true)
    }

    /// Moves the invoice to `state` and saves it with its history row and its event. Its account
    /// must have been locked before it was read.
    pub fn change_invoice(
        &mut self,
        record: &mut InvoiceRecord,
        state: State,
        change: impl Into<Change>,
    ) -> Result<()> {
        let from = record.invoice.state;
        if from != state && !from.may_become(state) {
            return Err(Error::IllegalMove(from, state));
        }
        self.enter_state(record, state)?;
        self.record_change(record, &change.into(), from != state)
    }

    /// Like [`Tx::change_invoice`], for an invoice that is `accepted` or `resolved` and may now enter any
    /// state. Its event is published even if the state stays the same, since its number may be new.
    pub fn overrule_decision(
        &mut self,
        record: &mut InvoiceRecord,
        state: State,
        change: impl Into<Change>,
    ) -> Result<()> {
        let is_decided = |state| matches!(state, State::Accepted | State::Resolved);
        if !is_decided(record.invoice.state) {
            return Err(Error::IllegalMove(record.invoice.state, state));
        }
        self.enter_state(record, state)?;
        if !is_decided(state) {
            let it = &record.invoice;
            let id = format!("{}-{}-reopened", it.id, it.version);
            self.publish(id, Some(&it.client), EventKind::InvoiceReopened, it)?;
        }
        self.record_change(record, &change.into(), true)
    }

    fn enter_state(&mut self, record: &mut InvoiceRecord, state: State) -> Result<()> {
        let from = record.invoice.state;
        // What belongs to one state only is dropped here, so that no caller can leave it behind.
        let InvoiceRecord { invoice, delivery, .. } = record;
        invoice.state = state;
        invoice.version += 1;
        invoice.updated_at = self.now();
        invoice.late = invoice.is_late(self.now());
        invoice.next_attempt_at = invoice.next_attempt_at.filter(|_| state == State::Queued);
        delivery.block_reason = delivery.block_reason.filter(|_| state == State::Blocked);
        delivery.awaits = delivery.awaits.filter(|_| matches!(state, State::Queued | State::Blocked));
        delivery.trouble_since = delivery.trouble_since.filter(|_| state.is_under_way());
        delivery.owns_number &= !matches!(state, State::Rejected | State::Cancelled);
        self.save_invoice(record)?;
        self.tally(record, from, -1);
        self.tally(record, state, 1);
        Ok(())
    }

    /// Saves bookkeeping that is no change of state and needs no history.
    pub fn save_invoice(&mut self, record: &InvoiceRecord) -> Result<()> {
        let InvoiceRecord { invoice: it, delivery: d, .. } = record;
        self.run(
            "UPDATE invoices SET state = ?2, version = ?3, network_id = ?4, proof = ?5, accepted_at = ?6,
                 marked_offline = ?7, receipt_ready = ?8, extended_deadline_at = ?9, problem = ?10,
                 next_attempt_at = ?11, updated_at = ?12, hold = ?13, awaits = ?14, shipment = ?15, session = ?16,
                 attempts = ?17, failures = ?18, unsent_rounds = ?19, handed_at = ?20, trouble_since = ?21,
                 maybe_filed = ?22, holds_number = ?23, superseded = ?24
             WHERE key = ?1",
            params![
                record.key, it.state, it.version, it.network_id, it.proof, it.accepted_at, it.marked_offline,
                it.receipt_ready, it.extended_deadline_at, Json(&it.problem), it.next_attempt_at, it.updated_at,
                d.block_reason, d.awaits, d.shipment, d.session, d.attempts, d.failures, d.unsent_rounds, d.handed_at,
                d.trouble_since, d.maybe_filed, d.owns_number, d.superseded,
            ],
        )?;
        self.track(record)
    }

    /// Saves its warnings, QR links and filing check, which [`Tx::save_invoice`] leaves out.
    pub fn save_details(&mut self, record: &InvoiceRecord) -> Result<()> {
        self.run(
            "UPDATE invoices SET details = ?2 WHERE key = ?1",
            params![record.key, Json(Details::of(record))],
        )
    }

    /// Has the invoice's attempts flagged as offline from now on.
    pub fn flag_offline(&mut self, record: &mut InvoiceRecord) -> Result<()> {
        self.tally(record, record.invoice.state, -1);
        (record.lot.offline, record.invoice.issued_offline) = (true, true);
        self.tally(record, record.invoice.state, 1);
        self.run("UPDATE invoices SET lot = ?2 WHERE key = ?1", params![record.key, record.lot])?;
        self.run("UPDATE undelivered SET lot = ?2 WHERE invoice = ?1", params![record.key, record.lot])
    }

    /// Stores the bytes of a correction that has waited for its original. They never change again.
    pub fn freeze_document(&mut self, record: &InvoiceRecord, bytes: &[u8]) -> Result<()> {
        self.run(
            "UPDATE invoices SET sha256 = ?2, size = ?3, details = ?4 WHERE key = ?1 AND sha256 IS NULL",
            params![record.key, record.invoice.sha256, record.size, Json(Details::of(record))],
        )?;
        self.run(
            "UPDATE documents SET bytes = ?2 WHERE invoice = ?1 AND bytes IS NULL",
            params![record.key, bytes],
        )
    }

    fn record_change(&mut self, record: &InvoiceRecord, change: &Change, entered: bool) -> Result<()> {
        self.add_history(record, change)?;
        let announced = match record.invoice.state {
            _ if change.action == Action::ReceiptArchived => Some(EventKind::InvoiceReceiptReady),
            _ if !entered => None,
            State::Accepted => Some(EventKind::InvoiceAccepted),
            State::Rejected => Some(EventKind::InvoiceRejected),
            State::Blocked => Some(EventKind::InvoiceBlocked),
            State::DeadLetter => Some(EventKind::InvoiceDeadLetter),
            State::Cancelled => Some(EventKind::InvoiceCancelled),
            State::Resolved => Some(EventKind::InvoiceResolved),
            State::Queued | State::Sending | State::Submitted | State::Reconciling => None,
        };
        let it = &record.invoice;
        announced.map_or(Ok(()), |kind| {
            self.publish(format!("{}-{}", it.id, it.version), Some(&it.client), kind, it)
        })
    }

    /// The invoices that the end of a `SELECT`, from its condition on, picks.
    pub(crate) fn invoices_where(
        &mut self,
        condition: &str,
        params: &[Value<'_>],
    ) -> Result<Vec<InvoiceRecord>> {
        let now = self.now();
        self.rows(&format!("{SELECT} WHERE {condition}"), params, |row| read(row, now))
    }

    pub fn invoice(&mut self, id: InvoiceId) -> Result<Option<InvoiceRecord>> {
        Ok(self.invoices_where("id = ?1", params![id])?.pop())
    }

    pub fn invoice_at(&mut self, key: InvoiceKey) -> Result<InvoiceRecord> {
        self.invoices_where("key = ?1", params![key])?.pop().ok_or(Error::Corrupt("an invoice's key"))
    }

    /// Locks the invoice's account, and then reads it.
    pub fn lock_invoice(&mut self, id: InvoiceId) -> Result<Option<InvoiceRecord>> {
        self.any(
            "SELECT 1 FROM accounts WHERE key = (SELECT account FROM invoices WHERE id = ?1) {lock}",
            params![id],
        )?;
        self.invoice(id)
    }

    pub fn lock_invoice_at(&mut self, key: InvoiceKey) -> Result<InvoiceRecord> {
        let id = self.invoice_id(key)?;
        self.lock_invoice(id)?.ok_or(Error::Corrupt("an invoice's key"))
    }

    /// The account's invoices under one number, of any type, oldest first.
    pub fn invoices_numbered(&mut self, account: AccountKey, number: &str) -> Result<Vec<InvoiceRecord>> {
        self.invoices_where("number = ?1 AND account = ?2 ORDER BY key", params![number, account])
    }

    /// When the latest attempt began that another client has under way for this seller and number.
    pub fn rival_attempt_at(&mut self, key: InvoiceKey) -> Result<Option<Timestamp>> {
        self.value(
            "SELECT MAX(other.handed_at) FROM invoices own JOIN invoices other ON other.number = own.number
             WHERE own.key = ?1 AND other.account <> own.account
                 AND other.state IN ('sending', 'submitted', 'reconciling')
                 AND other.kind = own.kind AND other.channel = own.channel AND other.account IN (
                     SELECT key FROM accounts WHERE seller = own.seller AND channel = own.channel)",
            params![key],
        )
    }

    /// The account's latest invoice with these bytes. No index holds the hash, so it scans the undelivered
    /// invoices of all accounts and those of `likely_day`, and is for rare events only. `+ 0` keeps it on
    /// their indexes.
    pub fn invoice_with_hash(
        &mut self,
        account: AccountKey,
        hash: Sha256,
        likely_day: Date,
    ) -> Result<Option<InvoiceRecord>> {
        let same = "account + 0 = ?1 AND sha256 = ?2";
        let mut found =
            self.invoices_where(&format!("state <> 'accepted' AND {same}"), params![account, hash])?;
        found.extend(
            self.invoices_where(&format!("issue_date = ?3 AND {same}"), params![account, hash, likely_day])?,
        );
        Ok(found.into_iter().max_by_key(|it| it.key))
    }

    /// The bytes that are sent, once they exist.
    pub fn document(&mut self, id: InvoiceId) -> Result<Option<Bytes>> {
        let sql = "SELECT bytes FROM documents WHERE invoice = (SELECT key FROM invoices WHERE id = ?1)";
        Ok(self.value::<Vec<u8>>(sql, params![id])?.map(Bytes::from))
    }

    /// The JSON that the invoice was made from, if it was.
    pub fn json_source(&mut self, key: InvoiceKey) -> Result<Option<Vec<u8>>> {
        self.value("SELECT source FROM documents WHERE invoice = ?1", params![key])
    }

    pub fn invoice_keys(&mut self, ids: &[InvoiceId]) -> Result<Vec<InvoiceKey>> {
        ids.iter().map(|id| self.sure_value("SELECT key FROM invoices WHERE id = ?1", params![id])).collect()
    }

    /// Those of `keys` that are queued.
    pub fn still_queued(&mut self, keys: &[InvoiceKey]) -> Result<Vec<InvoiceKey>> {
        self.those_where("SELECT key FROM invoices WHERE key = ?1 AND state = 'queued'", keys)
    }

    /// Whether the invoice is queued, and still of the lot that it was picked for.
    pub fn is_queued_in(&mut self, key: InvoiceKey, lot: Lot) -> Result<bool> {
        self.any("SELECT 1 FROM invoices WHERE key = ?1 AND state = 'queued' AND lot = ?2", params![key, lot])
    }

    /// Those of `keys` that are under way or, `with_receipts`, whose receipt is still to fetch.
    pub fn unfinished(&mut self, keys: &[InvoiceKey], with_receipts: bool) -> Result<Vec<InvoiceKey>> {
        let receipts =
            if with_receipts { "OR EXISTS (SELECT 1 FROM wanted_receipts WHERE invoice = ?1)" } else { "" };
        let sql = format!(
            "SELECT key FROM invoices WHERE key = ?1
             AND (state IN ('queued', 'sending', 'submitted', 'reconciling') {receipts})"
        );
        self.those_where(&sql, keys)
    }

    fn those_where(&mut self, sql: &str, keys: &[InvoiceKey]) -> Result<Vec<InvoiceKey>> {
        keys.iter().filter_map(|key| self.value(sql, params![key]).transpose()).collect()
    }
}

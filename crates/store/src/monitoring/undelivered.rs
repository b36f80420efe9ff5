//! The invoices that still have to get through: their deadlines, and the alerts that they are owed.

use std::ops::Range;

use jiff::{Timestamp, civil::Date};
use kwit_core::{CareKind, Channel, ClientId, connector::Lot};

use crate::{AccountKey, AccountName, InvoiceKey, InvoiceRecord, Result, Tx};

/// An undelivered invoice as the alerts see it.
#[derive(Debug, Clone)]
pub struct UndeliveredInvoice {
    pub key: InvoiceKey,
    pub client: ClientId,
    pub channel: Channel,
    pub issue_date: Date,
    /// The extended one, if there is one.
    pub deadline_at: Option<Timestamp>,
    /// The kind of care that it needs from `care_at` on.
    pub kind: CareKind,
    pub code: Option<String>,
    pub care_at: Option<Timestamp>,
    /// How many of the stages of this deadline have been alerted on or skipped.
    pub stage_told: usize,
    pub care_told: bool,
}

impl Tx<'_> {
    pub fn next_check(&mut self) -> Result<Option<Timestamp>> {
        self.value("SELECT MIN(look_at) FROM outbox", &[])
    }

    /// Locks some of the invoices that may need an alert now. It skips those that a worker has locked.
    pub fn lock_due_for_alerts(&mut self, limit: usize) -> Result<Vec<UndeliveredInvoice>> {
        self.rows(
            "SELECT invoice, client, channel, issue_date, open_deadline_at, care_kind, care_code, care_at, stage_told, care_told
             FROM outbox WHERE look_at <= ?1 ORDER BY look_at LIMIT ?2 {skip_locked}",
            params![self.now(), limit],
            |row| {
                Ok(UndeliveredInvoice {
                    key: row.take()?,
                    client: row.take()?,
                    channel: row.take()?,
                    issue_date: row.take()?,
                    deadline_at: row.take()?,
                    kind: row.take()?,
                    code: row.take()?,
                    care_at: row.take()?,
                    stage_told: row.take()?,
                    care_told: row.take()?,
                })
            },
        )
    }

    pub fn save_alert_progress(&mut self, it: &UndeliveredInvoice, look_at: Option<Timestamp>) -> Result<()> {
        self.run(
            "UPDATE outbox SET look_at = ?2, stage_told = ?3, care_told = ?4 WHERE invoice = ?1",
            params![it.key, look_at, it.stage_told, it.care_told],
        )
    }

    /// Earliest deadline first, so those that are late lead.
    pub fn nearest_deadlines(&mut self, only: Option<&ClientId>, limit: usize) -> Result<Vec<InvoiceRecord>> {
        let keys: Vec<InvoiceKey> = self.column(
            "SELECT invoice FROM outbox WHERE open_deadline_at IS NOT NULL AND client = COALESCE(?1, client)
             ORDER BY open_deadline_at, invoice LIMIT ?2",
            params![only, limit],
        )?;
        keys.into_iter().map(|key| self.invoice_at(key)).collect()
    }

    /// The first deadline that is still to come.
    pub fn next_deadline(&mut self) -> Result<Option<Timestamp>> {
        self.value(
            "SELECT MIN(open_deadline_at) FROM outbox WHERE open_deadline_at > ?1",
            params![self.now()],
        )
    }

    /// How many have each deadline up to `until`.
    pub fn deadlines_until(&mut self, until: Timestamp) -> Result<Vec<(Channel, Timestamp, u64)>> {
        self.rows(
            "SELECT channel, open_deadline_at, COUNT(*) FROM outbox WHERE open_deadline_at <= ?1 GROUP BY open_deadline_at, channel",
            params![until],
            |row| Ok((row.take()?, row.take()?, row.take()?)),
        )
    }

    /// The account's queued invoices by deadline and lot, earliest first. Empty unless some
    /// deadline is still to come by `until`, which is the usual case and costs next to nothing.
    pub fn queued_by_deadline(
        &mut self,
        name: &AccountName,
        until: Timestamp,
    ) -> Result<Vec<(Timestamp, Lot, u64)>> {
        const QUEUED: &str = "FROM outbox WHERE open_deadline_at <= ?1 AND care_kind = 'late'
            AND account = (SELECT key FROM accounts WHERE seller = ?2 AND channel = ?3 AND client = ?4)";
        let coming = format!("SELECT 1 {QUEUED} AND open_deadline_at > ?5 LIMIT 1");
        if !self.any(&coming, params![until, name.seller, name.channel, name.client, self.now()])? {
            return Ok(Vec::new());
        }
        self.rows(
            &format!(
                "SELECT open_deadline_at, lot, COUNT(*) {QUEUED} GROUP BY open_deadline_at, lot ORDER BY 1, 2"
            ),
            params![until, name.seller, name.channel, name.client],
            |row| Ok((row.take()?, row.take()?, row.take()?)),
        )
    }

    /// The issue dates of the invoices whose extension matters: the undelivered, and those that
    /// were accepted after their original deadline.
    pub fn extensible_dates(&mut self, channel: Channel) -> Result<Vec<Date>> {
        self.column(
            "SELECT issue_date FROM outbox WHERE channel = ?1
             UNION SELECT late_issue_date FROM verdicts CROSS JOIN invoices
                 WHERE late_issue_date IS NOT NULL AND key = invoice AND channel = ?1
             ORDER BY 1",
            params![channel],
        )
    }

    /// Those of them, of one issue date and `taken` in within this span, whose extension is not `extended`. By account.
    pub fn wrongly_extended(
        &mut self,
        channel: Channel,
        issue_date: Date,
        taken: Range<Timestamp>,
        extended: Option<Timestamp>,
    ) -> Result<Vec<(AccountKey, InvoiceKey)>> {
        self.rows(
            "SELECT account, invoice FROM outbox
                 WHERE channel = ?1 AND issue_date = ?2 AND extended_deadline_at IS DISTINCT FROM ?3
                     AND created_at >= ?4 AND created_at < ?5
             UNION SELECT account, invoice FROM verdicts CROSS JOIN invoices
                 WHERE late_issue_date = ?2 AND extended_deadline_at IS DISTINCT FROM ?3 AND key = invoice AND channel = ?1
                     AND created_at >= ?4 AND created_at < ?5
             ORDER BY 1, 2",
            params![channel, issue_date, extended, taken.start, taken.end],
            |row| Ok((row.take()?, row.take()?)),
        )
    }
}

//! The invoices that still have to get through: their deadlines, and the alerts that they are owed.

use jiff::{Timestamp, civil::Date};
use kwit_core::{CareForecast, CareKind, Channel, ClientId, InvoiceId, connector::Lot};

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
    /// Updates the invoice's row here after the invoice has changed. When its cause or its deadline
    /// is new, the record of which alerts were raised is reset, so that they are raised again.
    pub(crate) fn track(&mut self, record: &InvoiceRecord) -> Result<()> {
        let InvoiceRecord { invoice: it, delivery, .. } = record;
        let deadline_at = it.open_deadline();
        let forecast = CareForecast::of(it, delivery.handed_at, delivery.superseded, self.now());
        let Some(CareForecast { kind, code, care_at, check_at }) = forecast else {
            return self.run("DELETE FROM undelivered WHERE invoice = ?1", params![record.key]);
        };
        self.run(
            "INSERT INTO undelivered AS was VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, 0, 0)
             ON CONFLICT (invoice) DO UPDATE SET deadline_at = ?7, extended = ?8, kind = ?9, code = ?10,
                 care_at = CASE WHEN was.kind = ?9 AND was.code = ?10 THEN was.care_at ELSE ?11 END,
                 look_at = CASE
                     WHEN was.deadline_at IS DISTINCT FROM ?7 THEN ?12
                     WHEN was.look_at <= ?11 OR ?11 IS NULL THEN was.look_at
                     WHEN ?11 > ?12 THEN ?11 ELSE ?12 END,
                 stage_told = CASE WHEN was.deadline_at = ?7 THEN was.stage_told ELSE 0 END,
                 care_told = CASE WHEN was.kind = ?9 AND was.code IS NOT DISTINCT FROM ?10 THEN was.care_told ELSE 0 END
             WHERE was.kind <> ?9 OR was.code IS DISTINCT FROM ?10 OR was.deadline_at IS DISTINCT FROM ?7",
            params![
                record.key, record.account, it.client, it.channel, record.lot, it.issue_date, deadline_at,
                it.extended_deadline_at.is_some(), kind, code, care_at, check_at,
            ],
        )
    }

    pub fn next_check(&mut self) -> Result<Option<Timestamp>> {
        self.value("SELECT MIN(look_at) FROM undelivered", &[])
    }

    /// Locks some of the invoices that may need an alert now. It skips those that a worker has locked.
    pub fn lock_due_for_alerts(&mut self, limit: usize) -> Result<Vec<UndeliveredInvoice>> {
        self.rows(
            "SELECT invoice, client, channel, issue_date, deadline_at, kind, code, care_at, stage_told, care_told
             FROM undelivered WHERE look_at <= ?1 ORDER BY look_at LIMIT ?2 {skip_locked}",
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
            "UPDATE undelivered SET look_at = ?2, stage_told = ?3, care_told = ?4 WHERE invoice = ?1",
            params![it.key, look_at, it.stage_told, it.care_told],
        )
    }

    pub fn invoice_id(&mut self, key: InvoiceKey) -> Result<InvoiceId> {
        self.sure_value("SELECT id FROM invoices WHERE key = ?1", params![key])
    }

    /// Earliest deadline first, so those that are late lead.
    pub fn nearest_deadlines(&mut self, only: Option<&ClientId>, limit: usize) -> Result<Vec<InvoiceRecord>> {
        let keys: Vec<InvoiceKey> = self.column(
            "SELECT invoice FROM undelivered WHERE deadline_at IS NOT NULL AND client = COALESCE(?1, client)
             ORDER BY deadline_at, invoice LIMIT ?2",
            params![only, limit],
        )?;
        keys.into_iter().map(|key| self.invoice_at(key)).collect()
    }

    /// How many have each deadline up to `until`.
    pub fn deadlines_until(&mut self, until: Timestamp) -> Result<Vec<(Channel, Timestamp, u64)>> {
        self.rows(
            "SELECT channel, deadline_at, COUNT(*) FROM undelivered WHERE deadline_at <= ?1 GROUP BY deadline_at, channel",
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
        const QUEUED: &str = "FROM undelivered WHERE deadline_at <= ?1 AND kind = 'late'
            AND account = (SELECT key FROM accounts WHERE seller = ?2 AND channel = ?3 AND client = ?4)";
        let coming = format!("SELECT 1 {QUEUED} AND deadline_at > ?5 LIMIT 1");
        if !self.any(&coming, params![until, name.seller, name.channel, name.client, self.now()])? {
            return Ok(Vec::new());
        }
        self.rows(
            &format!("SELECT deadline_at, lot, COUNT(*) {QUEUED} GROUP BY deadline_at, lot ORDER BY 1, 2"),
            params![until, name.seller, name.channel, name.client],
            |row| Ok((row.take()?, row.take()?, row.take()?)),
        )
    }

    /// The issue dates of the invoices whose extension matters: the undelivered, and those that
    /// were accepted after their original deadline.
    pub fn extensible_dates(&mut self, channel: Channel) -> Result<Vec<Date>> {
        self.column(
            "SELECT issue_date FROM undelivered WHERE channel = ?1
             UNION SELECT issue_date FROM invoices WHERE channel = ?1 AND accepted_at >= deadline_at ORDER BY 1",
            params![channel],
        )
    }

    /// Those of them, of one issue date, whose extension is not `extended`. By account.
    pub fn wrongly_extended(
        &mut self,
        channel: Channel,
        issue_date: Date,
        extended: Option<Timestamp>,
    ) -> Result<Vec<(AccountKey, InvoiceKey)>> {
        self.rows(
            "SELECT account, invoice FROM undelivered WHERE channel = ?1 AND issue_date = ?2
                 AND CASE WHEN extended = 1 THEN deadline_at END IS DISTINCT FROM ?3
             UNION SELECT account, key FROM invoices WHERE channel = ?1 AND issue_date = ?2
                 AND accepted_at >= deadline_at AND extended_deadline_at IS DISTINCT FROM ?3
             ORDER BY 1, 2",
            params![channel, issue_date, extended],
            |row| Ok((row.take()?, row.take()?)),
        )
    }
}

//! The marker by which a restored backup knows that it is behind the networks.
//!
//! The "gap" is the time from the backup until the replaced store stopped. Whatever that store sent
//! in the gap is unknown here.

use jiff::Timestamp;

use crate::{InvoiceKey, Result, Tx};

impl Tx<'_> {
    /// Notes that another store went on from this one at `backed_up_at`, and so may have sent
    /// whatever is still to be sent here.
    pub fn mark_restored(&mut self, backed_up_at: Timestamp) -> Result<()> {
        self.add_restore(backed_up_at)?;
        self.run("UPDATE invoice_responses SET maybe_sent = 1 WHERE state IN ('queued', 'sending', 'submitted', 'reconciling', 'blocked', 'rejected')", &[])?;
        self.run("UPDATE copies SET maybe_sent = 1 WHERE state IN ('waiting', 'queued', 'sending', 'blocked') AND delivery IS NULL", &[])?;
        self.run("UPDATE outbox SET maybe_filed = 1 WHERE state NOT IN ('accepted', 'rejected')", &[])
    }

    /// The same for a copy that nobody has called a backup. Its original may well have stopped for good, so it
    /// gets no gap: nothing is held up but what it had yet to send.
    pub(crate) fn mark_copied(&mut self) -> Result<()> {
        self.mark_restored(self.now())?;
        self.end_gap(Timestamp::UNIX_EPOCH)
    }

    pub(crate) fn add_restore(&mut self, backed_up_at: Timestamp) -> Result<()> {
        self.run(
            "INSERT INTO restores (backed_up_at, last_invoice)
             VALUES (?1, (SELECT COALESCE(MAX(key), 0) FROM invoices))",
            params![backed_up_at],
        )
    }

    /// An instant at which the store was surely still in use, so that no copy of it is older.
    pub fn last_activity(&mut self) -> Result<Option<Timestamp>> {
        let heartbeat: Option<Timestamp> = self.value("SELECT MAX(seen_at) FROM nodes", &[])?;
        let changed = self.value("SELECT MAX(updated_at) FROM outbox", &[])?;
        Ok(heartbeat.max(changed).max(self.value("SELECT MAX(updated_at) FROM verdicts", &[])?))
    }

    /// Notes when the store that this one replaces had stopped, unless that is known already.
    pub fn end_gap(&mut self, at: Timestamp) -> Result<()> {
        self.run("UPDATE restores SET gap_ended_at = ?1 WHERE gap_ended_at IS NULL", params![at])
    }

    /// When the backup was made, if this store is one and has not delivered since.
    pub fn unused_backup(&mut self) -> Result<Option<Timestamp>> {
        self.value("SELECT MIN(backed_up_at) FROM restores WHERE gap_ended_at IS NULL", &[])
    }

    /// From when to when calls may have been made that the log lacks, if that ended after `since`.
    pub fn gap_after(&mut self, since: Timestamp) -> Result<Option<(Timestamp, Timestamp)>> {
        let sql = "SELECT MIN(backed_up_at), MAX(gap_ended_at) FROM restores WHERE gap_ended_at > ?1";
        let gap = self.row(sql, params![since], |row| {
            Ok(row.take::<Option<Timestamp>>()?.zip(row.take::<Option<Timestamp>>()?))
        });
        Ok(gap?.flatten())
    }

    /// Whether a store that this one replaces may have been at work at some time in this span.
    pub fn has_gap_between(&mut self, from: Timestamp, to: Timestamp) -> Result<bool> {
        let sql = "SELECT 1 FROM restores WHERE backed_up_at <= ?2 AND COALESCE(gap_ended_at, ?1) >= ?1";
        self.any(sql, params![from, to])
    }

    /// When the latest store that this one replaces stopped, if it worked on after its backup.
    pub fn end_of_last_gap(&mut self) -> Result<Option<Timestamp>> {
        let sql = "SELECT MAX(COALESCE(gap_ended_at, ?1)) FROM restores
            WHERE gap_ended_at IS NULL OR gap_ended_at > backed_up_at";
        self.value(sql, params![self.now()])
    }

    pub fn was_ever_restored(&mut self) -> Result<bool> {
        self.any("SELECT 1 FROM restores LIMIT 1", &[])
    }

    /// Whether the invoice was in a backup that this store has been restored from.
    pub fn was_backed_up(&mut self, invoice: InvoiceKey) -> Result<bool> {
        self.any("SELECT 1 FROM restores WHERE last_invoice >= ?1", params![invoice])
    }
}

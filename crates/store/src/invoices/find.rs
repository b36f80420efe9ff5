//! Reading invoices by their keys, ids, numbers and hashes.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{Timestamp, civil::Date};
use kwit_core::{Channel, InvoiceId, Sha256};

use super::{COLUMNS, InvoiceKey, InvoiceRecord, STATES, read};
use crate::{
    AccountKey, Error, Result, Tx,
    db::{List, Value},
};

/// The invoices that a transaction is about to read one by one.
#[derive(Default)]
pub(crate) struct ReadAhead {
    /// In ascending order.
    coming: Vec<InvoiceKey>,
    loaded: BTreeMap<InvoiceKey, InvoiceRecord>,
}

impl ReadAhead {
    const CHUNK: usize = 250;

    /// For an invoice that is changed, so that it is read afresh.
    pub(super) fn forget(&mut self, key: InvoiceKey) {
        self.loaded.remove(&key);
    }
}

impl Tx<'_> {
    /// The invoices that the end of a `SELECT`, from its condition on, picks. `i` is `invoices`.
    pub(crate) fn invoices_where(
        &mut self,
        condition: &str,
        params: &[Value<'_>],
    ) -> Result<Vec<InvoiceRecord>> {
        let (now, sql) =
            (self.now(), format!("SELECT {} FROM invoices i {STATES} WHERE {condition}", *COLUMNS));
        let mut records = self.rows(&sql, params, |row| read(row, now))?;
        self.fill_in_copies(&mut records).map(|()| records)
    }

    /// Like [`Tx::invoices_where`], for a condition on `outbox`. They come in the order of their keys.
    pub(crate) fn outbox_where(
        &mut self,
        condition: &str,
        params: &[Value<'_>],
    ) -> Result<Vec<InvoiceRecord>> {
        self.invoices_where(
            &format!("i.key IN (SELECT invoice FROM outbox WHERE {condition}) ORDER BY i.key"),
            params,
        )
    }

    pub fn invoice(&mut self, id: InvoiceId) -> Result<Option<InvoiceRecord>> {
        Ok(self.invoices_where("i.id = ?1", params![id])?.pop())
    }

    /// Those that exist, in no particular order.
    pub fn invoices_with_ids(&mut self, ids: &[InvoiceId]) -> Result<Vec<InvoiceRecord>> {
        self.invoices_where("i.id {in ?1}", params![List(ids)])
    }

    /// Has [`Tx::invoice_at`] fetch these a chunk at a time, when they are asked for in ascending order.
    /// Their account must be locked.
    pub fn read_ahead(&mut self, keys: impl IntoIterator<Item = InvoiceKey>) {
        self.read_ahead = ReadAhead { coming: keys.into_iter().collect(), loaded: BTreeMap::new() };
        self.read_ahead.coming.sort_unstable();
    }

    pub fn invoice_at(&mut self, key: InvoiceKey) -> Result<InvoiceRecord> {
        if let Ok(place) = self.read_ahead.coming.binary_search(&key) {
            let end = self.read_ahead.coming.len().min(place + ReadAhead::CHUNK);
            let chunk: Vec<_> = self.read_ahead.coming.drain(place..end).collect();
            let mut loaded = self.invoices_at(&chunk)?;
            self.read_ahead.loaded.append(&mut loaded);
        }
        match self.read_ahead.loaded.remove(&key) {
            Some(record) => Ok(record),
            None => self
                .invoices_where("i.key = ?1", params![key])?
                .pop()
                .ok_or(Error::Corrupt("an invoice's key")),
        }
    }

    pub(crate) fn invoices_at(&mut self, keys: &[InvoiceKey]) -> Result<BTreeMap<InvoiceKey, InvoiceRecord>> {
        let records = self.invoices_where("i.key {in ?1}", params![List(keys)])?;
        Ok(records.into_iter().map(|record| (record.key, record)).collect())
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
        self.invoices_where("i.number = ?1 AND i.account = ?2 ORDER BY i.key", params![number, account])
    }

    /// Those of `numbers` that an invoice of the account has.
    pub fn numbers_in_use(&mut self, account: AccountKey, numbers: &[&str]) -> Result<BTreeSet<String>> {
        let sql = "SELECT number FROM invoices WHERE number {in ?1} AND account = ?2";
        Ok(self.column(sql, params![List(numbers), account])?.into_iter().collect())
    }

    /// For those of `keys` whose seller and number another client has under way: when its latest attempt began.
    pub fn rival_attempts(&mut self, keys: &[InvoiceKey]) -> Result<BTreeMap<InvoiceKey, Timestamp>> {
        let found = self.rows(
            "SELECT own.key, MAX(handed_at) FROM invoices own
                 CROSS JOIN invoices other {outbox_of other.key}
             WHERE own.key {in ?1} AND other.number = own.number
                 AND other.account <> own.account AND state IN ('sending', 'submitted', 'reconciling')
                 AND other.kind = own.kind AND other.account IN (
                     SELECT key FROM accounts WHERE seller = own.seller AND channel = own.channel)
                 AND handed_at IS NOT NULL
             GROUP BY own.key",
            params![List(keys)],
            |row| Ok((row.take()?, row.take()?)),
        )?;
        Ok(found.into_iter().collect())
    }

    /// The account's latest invoice with these bytes. No index holds the hash, so it scans the invoices of all
    /// accounts that are not accepted and those of `likely_day`, and is for rare events only.
    pub fn invoice_with_hash(
        &mut self,
        account: AccountKey,
        hash: Sha256,
        likely_day: Date,
    ) -> Result<Option<InvoiceRecord>> {
        let found = self.invoices_where(
            "i.key IN (
                 SELECT invoice FROM outbox WHERE account = ?1
                 UNION ALL SELECT invoice FROM verdicts WHERE state <> 'accepted'
                 UNION ALL SELECT key FROM invoices WHERE issue_date = ?3
             ) AND i.account + 0 = ?1 AND i.sha256 = ?2",
            params![account, hash, likely_day],
        )?;
        Ok(found.into_iter().max_by_key(|it| it.key))
    }

    pub fn invoice_id(&mut self, key: InvoiceKey) -> Result<InvoiceId> {
        self.sure_value("SELECT id FROM invoices WHERE key = ?1", params![key])
    }

    /// In no particular order.
    pub fn invoice_keys(&mut self, ids: &[InvoiceId]) -> Result<Vec<InvoiceKey>> {
        self.column("SELECT key FROM invoices WHERE id {in ?1}", params![List(ids)])
    }

    /// Those of `keys` that are under way, have a copy under way or, on the channels `with_receipts`, whose receipt is
    /// still to fetch. The oldest is last.
    pub fn unfinished(&mut self, keys: &[InvoiceKey], with_receipts: &[Channel]) -> Result<Vec<InvoiceKey>> {
        self.column(
            "SELECT invoice FROM outbox WHERE invoice {in ?1} AND state IN ('queued', 'sending', 'submitted', 'reconciling')
             UNION SELECT invoice FROM copies WHERE invoice {in ?1} AND state || '' IN ('queued', 'sending')
             UNION SELECT invoice FROM wanted_receipts WHERE invoice {in ?1}
                 AND (SELECT channel FROM accounts WHERE key = account) {in ?2}
             ORDER BY 1 DESC",
            params![List(keys), List(with_receipts)],
        )
    }
}

//! The queries that workers pick invoices with.
//!
//! Each repeats the condition of its partial index word for word, even where that looks redundant,
//! because the query planner would not use the index otherwise.

use jiff::Timestamp;
use kwit_core::connector::{Load, Pile};

use crate::{AccountKey, BlockReason, InvoiceKey, InvoiceRecord, Result, Tx};

const READY: &str =
    "account = ?1 AND lot = ?2 AND state = 'queued' AND next_attempt_at IS NULL AND awaits IS NULL
    ORDER BY deadline_at, key LIMIT ?3";

impl Tx<'_> {
    /// Makes the invoices whose retry wait is over ready to go again.
    pub fn end_retry_waits(&mut self, account: AccountKey) -> Result<()> {
        self.run(
            "UPDATE invoices SET next_attempt_at = NULL WHERE account = ?1 AND next_attempt_at <= ?2",
            params![account, self.now()],
        )
    }

    pub fn next_retry_at(&mut self, account: AccountKey) -> Result<Option<Timestamp>> {
        let sql =
            "SELECT MIN(next_attempt_at) FROM invoices WHERE account = ?1 AND next_attempt_at IS NOT NULL";
        self.value(sql, params![account])
    }

    /// What is ready to go, earliest deadline first.
    pub fn piles(&mut self, account: AccountKey) -> Result<Vec<Pile>> {
        let sql = format!("SELECT deadline_at, issue_date, created_at FROM invoices WHERE {READY}");
        let mut piles = Vec::new();
        for lot in self.queued_lots(account)? {
            let each = self.rows(&sql, params![account, lot, Pile::COUNTED], |row| {
                Ok(Pile {
                    lot,
                    count: 1,
                    deadline_at: row.take()?,
                    issue_date: row.take()?,
                    waiting_since: row.take()?,
                })
            })?;
            piles.extend(each.into_iter().reduce(|first, next| Pile {
                count: first.count + 1,
                waiting_since: first.waiting_since.min(next.waiting_since),
                ..first
            }));
        }
        piles.sort_by_key(|pile| (pile.deadline_at, pile.waiting_since));
        Ok(piles)
    }

    /// The invoices that make up a load, in the order of their keys.
    pub fn pick(&mut self, account: AccountKey, load: &Load) -> Result<Vec<InvoiceKey>> {
        let sql = format!("SELECT deadline_at, key, size FROM invoices WHERE {READY}");
        let mut line: Vec<(Option<Timestamp>, InvoiceKey, u64)> = Vec::new();
        for lot in &load.lots {
            let params = params![account, lot, load.max_invoices];
            line.extend(self.rows(&sql, params, |row| Ok((row.take()?, row.take()?, row.take()?)))?);
        }
        line.sort_unstable();
        line.dedup();
        let mut bytes = 0;
        let fitting =
            line.iter().take(load.max_invoices as usize).enumerate().take_while(|&(place, &(.., size))| {
                bytes += size;
                place == 0 || bytes <= load.max_bytes
            });
        let mut keys: Vec<_> = fitting.map(|(_, &(_, key, _))| key).collect();
        keys.sort_unstable();
        Ok(keys)
    }

    /// Some of the account's invoices that Kwit is still working on. It scans the undelivered
    /// invoices of all accounts, so it is for rare events only. `+ 0` keeps it on their index.
    pub fn invoices_under_way(&mut self, account: AccountKey, limit: u32) -> Result<Vec<InvoiceRecord>> {
        self.invoices_where(
            "state IN ('queued', 'sending', 'submitted', 'reconciling') AND state <> 'accepted'
                 AND account + 0 = ?1 LIMIT ?2",
            params![account, limit],
        )
    }

    pub fn blocked_invoices(
        &mut self,
        account: AccountKey,
        block_reason: BlockReason,
        limit: u32,
    ) -> Result<Vec<InvoiceRecord>> {
        self.invoices_where(
            "account = ?1 AND hold = ?2 ORDER BY key LIMIT ?3",
            params![account, block_reason, limit],
        )
    }

    /// Those whose trouble began at or before `since`.
    pub fn troubled_invoices(&mut self, account: AccountKey, since: Timestamp) -> Result<Vec<InvoiceRecord>> {
        self.invoices_where(
            "account = ?1 AND trouble_since <= ?2 ORDER BY trouble_since, key",
            params![account, since],
        )
    }

    /// The earliest trouble that began after `since`.
    pub fn next_trouble(&mut self, account: AccountKey, since: Timestamp) -> Result<Option<Timestamp>> {
        self.value(
            "SELECT MIN(trouble_since) FROM invoices WHERE account = ?1 AND trouble_since > ?2",
            params![account, since],
        )
    }

    /// Queued corrections whose original will not change without a person, oldest first. `+ 0` keeps
    /// the planner on the index of those that wait.
    pub fn corrections_to_settle(&mut self, account: AccountKey, limit: u32) -> Result<Vec<InvoiceRecord>> {
        self.invoices_where(
            "account = ?1 AND awaits IS NOT NULL AND hold IS NULL AND EXISTS (
                 SELECT 1 FROM invoices original WHERE original.key = invoices.awaits
                 AND original.state IN ('accepted', 'rejected', 'cancelled', 'resolved')
                 AND NOT EXISTS (SELECT 1 FROM filing_checks WHERE invoice = original.key)
             ) ORDER BY key + 0 LIMIT ?2",
            params![account, limit],
        )
    }

    pub fn corrections_awaiting(&mut self, original: &InvoiceRecord) -> Result<Vec<InvoiceRecord>> {
        self.invoices_where("account = ?1 AND awaits = ?2", params![original.account, original.key])
    }
}

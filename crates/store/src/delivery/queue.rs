//! The queries that workers pick invoices with.
//!
//! Each repeats the condition of its partial index word for word, even where that looks redundant,
//! because the query planner would not use the index otherwise.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kwit_core::{
    InvoiceId, Sha256,
    connector::{Load, Lot, Pile},
};

use crate::{AccountKey, BlockReason, InvoiceKey, InvoiceRecord, Result, Tx, db::List};

pub(crate) const IS_READY: &str = "state = 'queued' AND next_attempt_at IS NULL AND awaits IS NULL";

/// The first `?3` of account `?1` and lot `?2` that are ready.
fn first_ready() -> String {
    format!("account = ?1 AND lot = ?2 AND {IS_READY} ORDER BY deadline_at, invoice LIMIT ?3")
}

/// An invoice that is next in line.
#[derive(Debug, Clone, Copy)]
pub struct Picked {
    pub key: InvoiceKey,
    pub id: InvoiceId,
    pub sha256: Sha256,
    pub size: u32,
    pub lot: Lot,
    /// Nothing has happened to it since it arrived, and it stems from no backup.
    pub is_fresh: bool,
}

impl Tx<'_> {
    /// Makes the invoices whose retry wait is over ready to go again.
    pub fn end_retry_waits(&mut self, account: AccountKey) -> Result<()> {
        self.run(
            "UPDATE outbox SET next_attempt_at = NULL WHERE account = ?1 AND next_attempt_at <= ?2",
            params![account, self.now()],
        )
    }

    pub fn next_retry_at(&mut self, account: AccountKey) -> Result<Option<Timestamp>> {
        let sql =
            "SELECT MIN(next_attempt_at) FROM outbox WHERE account = ?1 AND next_attempt_at IS NOT NULL";
        self.value(sql, params![account])
    }

    /// What is ready to go, earliest deadline first.
    pub fn piles(&mut self, account: AccountKey) -> Result<Vec<Pile>> {
        let sql = format!("SELECT deadline_at, issue_date, created_at FROM outbox WHERE {}", first_ready());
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

    /// The invoices that make up a load, in the order of their keys. Those that are `taken` are passed over.
    pub fn pick(&mut self, account: AccountKey, load: &Load, taken: &[InvoiceKey]) -> Result<Vec<Picked>> {
        let sql = format!(
            "SELECT ready.deadline_at, key, id, sha256, size, CASE WHEN version = 1 AND maybe_filed = 0 THEN 1 ELSE 0 END
             FROM (SELECT invoice, deadline_at, version, maybe_filed FROM outbox WHERE {}) ready
             JOIN invoices ON key = invoice",
            first_ready()
        );
        let mut line: Vec<(Option<Timestamp>, Picked)> = Vec::new();
        let limit = load.max_invoices.saturating_add(taken.len() as u32);
        for &lot in &load.lots {
            line.extend(self.rows(&sql, params![account, lot, limit], |row| {
                let (deadline_at, key, id, sha256) = (row.take()?, row.take()?, row.take()?, row.take()?);
                Ok((deadline_at, Picked { key, id, sha256, size: row.take()?, lot, is_fresh: row.take()? }))
            })?);
        }
        line.retain(|(_, it)| !taken.contains(&it.key));
        line.sort_unstable_by_key(|(deadline_at, it)| (*deadline_at, it.key));
        line.dedup_by_key(|(_, it)| it.key);
        let mut bytes = 0;
        let fitting =
            line.iter().take(load.max_invoices as usize).enumerate().take_while(|(place, (_, it))| {
                bytes += u64::from(it.size);
                *place == 0 || bytes <= load.max_bytes
            });
        let mut picked: Vec<_> = fitting.map(|(_, (_, it))| *it).collect();
        picked.sort_unstable_by_key(|it| it.key);
        Ok(picked)
    }

    /// The lot of each of `keys` that is queued.
    pub fn still_queued(&mut self, keys: &[InvoiceKey]) -> Result<BTreeMap<InvoiceKey, Lot>> {
        let sql = "SELECT invoice, lot FROM outbox WHERE invoice {in ?1} AND state = 'queued'";
        Ok(self.rows(sql, params![List(keys)], |row| Ok((row.take()?, row.take()?)))?.into_iter().collect())
    }

    /// Some of the account's invoices that Kwit is still working on, from those after `after`. It scans the
    /// undelivered invoices of all accounts, so it is for rare events only.
    pub fn invoices_under_way(
        &mut self,
        account: AccountKey,
        after: InvoiceKey,
        limit: u32,
    ) -> Result<Vec<InvoiceRecord>> {
        self.outbox_where(
            "state IN ('queued', 'sending', 'submitted', 'reconciling') AND account = ?1 AND invoice > ?2
             ORDER BY invoice LIMIT ?3",
            params![account, after, limit],
        )
    }

    pub fn blocked_invoices(
        &mut self,
        account: AccountKey,
        block_reason: BlockReason,
        limit: u32,
    ) -> Result<Vec<InvoiceRecord>> {
        self.outbox_where(
            "account = ?1 AND block_reason = ?2 ORDER BY invoice LIMIT ?3",
            params![account, block_reason, limit],
        )
    }

    /// Those whose trouble began at or before `since` and that are not blocked yet. The queued ones count only if asked for.
    pub fn troubled_invoices(
        &mut self,
        account: AccountKey,
        since: Timestamp,
        queued_too: bool,
    ) -> Result<Vec<InvoiceKey>> {
        self.column(
            "SELECT invoice FROM outbox WHERE account = ?1 AND trouble_since <= ?2
                 AND (state = 'reconciling' OR state = 'queued' AND CAST(?3 AS BIGINT) = 1) ORDER BY invoice",
            params![account, since, queued_too],
        )
    }

    /// Those that are blocked on the network and have no shipment to ask about.
    pub fn blocked_and_unsent(&mut self, account: AccountKey, limit: u32) -> Result<Vec<InvoiceRecord>> {
        self.outbox_where(
            "account = ?1 AND block_reason = 'network' AND shipment IS NULL ORDER BY invoice LIMIT ?2",
            params![account, limit],
        )
    }

    pub fn count_under_way(&mut self, account: AccountKey) -> Result<u32> {
        self.write_tallies()?;
        self.sure_value(
            "SELECT CAST(COALESCE(SUM(invoices), 0) AS BIGINT) FROM tallies
             WHERE account = ?1 AND state IN ('queued', 'sending', 'submitted', 'reconciling')",
            params![account],
        )
    }

    /// The earliest trouble that began after `since`.
    pub fn next_trouble(&mut self, account: AccountKey, since: Timestamp) -> Result<Option<Timestamp>> {
        self.value(
            "SELECT MIN(trouble_since) FROM outbox WHERE account = ?1 AND trouble_since > ?2",
            params![account, since],
        )
    }

    /// Queued corrections whose original will not change without a person, oldest first. `+ 0` keeps
    /// the planner on the index of those that wait.
    pub fn corrections_to_settle(&mut self, account: AccountKey, limit: u32) -> Result<Vec<InvoiceRecord>> {
        self.outbox_where(
            "account = ?1 AND awaits IS NOT NULL AND block_reason IS NULL
             AND COALESCE((SELECT state FROM outbox original WHERE original.invoice = outbox.awaits), 'accepted')
                 IN ('accepted', 'rejected')
             AND NOT EXISTS (SELECT 1 FROM filing_checks WHERE invoice = outbox.awaits)
             ORDER BY invoice + 0 LIMIT ?2",
            params![account, limit],
        )
    }

    pub fn corrections_awaiting(&mut self, original: &InvoiceRecord) -> Result<Vec<InvoiceRecord>> {
        self.outbox_where("account = ?1 AND awaits = ?2", params![original.account, original.key])
    }
}

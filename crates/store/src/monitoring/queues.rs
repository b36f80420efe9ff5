//! How long each line of work is, and since when its first has waited.

use jiff::Timestamp;

use crate::{AccountName, Result, Tx, invoices::STATES};

/// One line of work.
#[derive(Debug, Clone, Copy, Default)]
pub struct Queue {
    pub length: u64,
    pub waiting_since: Option<Timestamp>,
}

impl Tx<'_> {
    pub fn send_queue(&mut self) -> Result<Queue> {
        self.queue(
            "SELECT CAST(COALESCE(SUM(invoices), 0) AS BIGINT), (
                 SELECT created_at FROM outbox WHERE state = 'queued' ORDER BY invoice LIMIT 1
             ) FROM tallies WHERE state = 'queued'",
        )
    }

    pub fn status_queue(&mut self) -> Result<Queue> {
        self.queue(
            "SELECT CAST(COALESCE(SUM(invoices), 0) AS BIGINT), (
                 SELECT MIN(dispatched_at) FROM shipments WHERE due_at IS NOT NULL
             ) FROM tallies WHERE state IN ('sending', 'submitted', 'reconciling')",
        )
    }

    pub fn receipt_queue(&mut self) -> Result<Queue> {
        self.queue(&format!(
            "SELECT COUNT(*), (
                 SELECT COALESCE(o.accepted_at, v.accepted_at) FROM invoices i {STATES}
                 WHERE i.key = (SELECT MIN(invoice) FROM wanted_receipts)
             ) FROM wanted_receipts"
        ))
    }

    /// Less what waits for a webhook that is disabled.
    pub fn webhook_queue(&mut self) -> Result<Queue> {
        self.queue(
            "SELECT COUNT(*), MIN(queued_at) FROM deliveries
             WHERE due_at IS NOT NULL AND webhook IN (SELECT key FROM webhooks WHERE disabled = 0)",
        )
    }

    fn queue(&mut self, sql: &str) -> Result<Queue> {
        let queue =
            self.row(sql, &[], |row| Ok(Queue { length: row.take()?, waiting_since: row.take()? }))?;
        Ok(queue.filter(|queue| queue.length > 0).unwrap_or_default())
    }

    /// The accounts that have at least `shipments` from before `since` with no verdict yet.
    pub fn accounts_awaiting_verdicts(
        &mut self,
        since: Timestamp,
        shipments: u32,
    ) -> Result<Vec<AccountName>> {
        self.rows(
            "SELECT client, channel, seller FROM accounts WHERE key IN (
                 SELECT account FROM shipments WHERE due_at IS NOT NULL AND dispatched_at <= ?1
                 GROUP BY account HAVING COUNT(*) >= ?2
             ) ORDER BY key",
            params![since, shipments],
            |row| Ok(AccountName { client: row.take()?, channel: row.take()?, seller: row.take()? }),
        )
    }
}

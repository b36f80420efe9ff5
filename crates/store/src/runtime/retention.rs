//! Deleting what is of use only for a while. Invoices, their documents and their receipts are kept for
//! good.

use std::time::Duration;

use kwit_core::waits::before;

use crate::{Result, Tx};

const DAY: u64 = 24 * 3600;
const EVENTS_KEPT: Duration = Duration::from_secs(30 * DAY);
const ALERTS_KEPT: Duration = Duration::from_secs(90 * DAY);
const THROUGHPUT_KEPT: Duration = Duration::from_secs(2 * DAY);
const GROUPS_KEPT: Duration = Duration::from_secs(DAY);

/// Events go this many at a time, so that no other writer waits long.
const CHUNK: usize = 2000;

impl Tx<'_> {
    /// Forgets some old events with their deliveries, and says whether there may be more.
    pub fn forget_old_events(&mut self) -> Result<bool> {
        let last: Option<i64> = self.value(
            "SELECT MAX(key) FROM (SELECT key, at FROM events ORDER BY key LIMIT ?1) oldest WHERE at < ?2",
            params![CHUNK, before(self.now(), EVENTS_KEPT)],
        )?;
        let Some(last) = last else { return Ok(false) };
        self.run(
            "DELETE FROM deliveries WHERE webhook IN (SELECT key FROM webhooks) AND event <= ?1",
            params![last],
        )?;
        self.run("DELETE FROM events WHERE key <= ?1", params![last])?;
        Ok(true)
    }

    pub fn forget_old_alerts(&mut self) -> Result<()> {
        let now = self.now();
        self.run("DELETE FROM alerts WHERE raised_at < ?1", params![before(now, ALERTS_KEPT)])?;
        self.run(
            "DELETE FROM alert_groups WHERE gathered IS NULL AND quiet_until < ?1",
            params![before(now, GROUPS_KEPT)],
        )?;
        self.run("DELETE FROM signs WHERE counted_until < ?1", params![before(now, GROUPS_KEPT)])
    }

    pub fn forget_old_throughput(&mut self) -> Result<()> {
        self.run("DELETE FROM throughput WHERE slot < ?1", params![before(self.now(), THROUGHPUT_KEPT)])
    }
}

//! How many invoices were accepted when, kept in step so that a chart never counts rows.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::ClientId;

use crate::{AccountKey, Result, Tx};

/// The length of one slot.
pub const THROUGHPUT_SLOT: Duration = Duration::from_secs(900);

impl Tx<'_> {
    /// The start of the slot that is running.
    pub fn throughput_slot(&self) -> Timestamp {
        let second = self.now().as_second();
        Timestamp::from_second(second - second.rem_euclid(THROUGHPUT_SLOT.as_secs() as i64))
            .unwrap_or(self.now())
    }

    pub(crate) fn add_throughput(&mut self, account: AccountKey, accepted: i64) -> Result<()> {
        self.run(
            "INSERT INTO throughput VALUES (?1, ?2, ?3)
             ON CONFLICT (slot, account) DO UPDATE SET accepted = throughput.accepted + ?3",
            params![self.throughput_slot(), account, accepted],
        )
    }

    /// The slots from `since` on in which anything was accepted.
    pub fn throughput(&mut self, only: Option<&ClientId>, since: Timestamp) -> Result<Vec<(Timestamp, u64)>> {
        self.rows(
            "SELECT slot, CAST(SUM(accepted) AS BIGINT) FROM throughput JOIN accounts ON key = account
             WHERE slot >= ?1 AND client = COALESCE(?2, client) GROUP BY slot",
            params![since, only],
            |row| Ok((row.take()?, row.take()?)),
        )
    }
}

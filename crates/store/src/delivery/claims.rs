//! Which account gets the next turn: one that is due, or one that is called from a line.
//!
//! An account is in line while it waits for the quota that all sellers behind the address share. It is then
//! not due, so that a crowd costs nothing until there is room for it.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Channel, ClientId, Secret,
    waits::{after, before},
};

use super::accounts::PURPOSE;
use crate::{
    AccountKey, AccountName, AccountRecord, Error, Lease, Result, Tx,
    db::{FromValue, List},
};

/// A taxpayer moves to another address only after every node at its own has been gone this long.
const EGRESS_KEPT: Duration = Duration::from_secs(300);

/// An account that was called from the line within this goes to its end, so that a backlog cannot keep the front.
const CALLED_LATELY: Duration = Duration::from_secs(600);
const END_OF_LINE: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// Which accounts a node may take now.
#[derive(Debug, Clone, Default)]
pub struct Claimable {
    pub egress: String,
    pub full_channels: Vec<Channel>,
    /// These take no more accounts that have never logged in.
    pub full_for_newcomers: Vec<Channel>,
    pub full_clients: Vec<(Channel, ClientId)>,
}

/// How an account stands with the workers.
#[derive(Debug, Clone, Copy)]
pub struct Schedule {
    pub is_leased: bool,
    pub is_in_line: bool,
    pub due_at: Option<Timestamp>,
    /// No sending before this, after a fault.
    pub send_at: Option<Timestamp>,
}

impl Tx<'_> {
    /// When the next account is due, or its lease runs out.
    pub fn next_account_due(&mut self, may: &Claimable) -> Result<Option<Timestamp>> {
        self.first_claimable("due_at", may, "due_at <= ?6 ORDER BY due_at LIMIT 1", Timestamp::MAX)
    }

    /// Leases the account that has been due the longest, so that taxpayers take turns.
    pub fn claim_due_account(&mut self, may: &Claimable, lease: Duration) -> Result<Option<AccountRecord>> {
        let rest = "due_at <= ?6 ORDER BY due_at, key LIMIT 1 {skip_locked}";
        let due = self.first_claimable("key", may, rest, self.now())?;
        due.map(|account| self.claim(account, &may.egress, lease)).transpose()
    }

    pub fn has_any_line(&mut self) -> Result<bool> {
        self.any("SELECT 1 FROM accounts WHERE place IS NOT NULL ORDER BY channel, place LIMIT 1", &[])
    }

    /// Whether the channel's line has an account that this node may take.
    pub fn has_line(&mut self, channel: Channel, may: &Claimable) -> Result<bool> {
        let rest = "channel = ?6 AND place IS NOT NULL ORDER BY place LIMIT 1";
        Ok(self.first_claimable::<AccountKey>("key", may, rest, channel)?.is_some())
    }

    /// Leases the first in the channel's line.
    pub fn call_from_line(
        &mut self,
        channel: Channel,
        may: &Claimable,
        lease: Duration,
    ) -> Result<Option<AccountRecord>> {
        let rest = "channel = ?6 AND place IS NOT NULL ORDER BY place, key LIMIT 1 {skip_locked}";
        let Some(account) = self.first_claimable("key", may, rest, channel)? else { return Ok(None) };
        self.run("UPDATE accounts SET called_at = ?2 WHERE key = ?1", params![account, self.now()])?;
        self.claim(account, &may.egress, lease).map(Some)
    }

    /// Puts an account that has just been released in line, by its nearest deadline. One with nothing to
    /// send has verdicts to fetch, and those come first.
    pub fn join_line(&mut self, account: AccountKey) -> Result<()> {
        let now = self.now();
        let deadline = self.piles(account)?.first().and_then(|pile| pile.deadline_at).unwrap_or(now);
        self.run(
            "UPDATE accounts SET place = CASE WHEN called_at > ?2 THEN CAST(?3 AS BIGINT) ELSE ?4 END WHERE key = ?1",
            params![account, before(now, CALLED_LATELY), after(now, END_OF_LINE), deadline],
        )
    }

    pub fn schedule(&mut self, account: AccountKey) -> Result<Schedule> {
        let sql = "SELECT leased, place, due_at, send_at FROM accounts WHERE key = ?1";
        let schedule = self.row(sql, params![account], |row| {
            let (is_leased, place): (_, Option<Timestamp>) = (row.take()?, row.take()?);
            Ok(Schedule { is_leased, is_in_line: place.is_some(), due_at: row.take()?, send_at: row.take()? })
        });
        schedule?.ok_or(Error::Corrupt("an account"))
    }

    /// `rest` ends the query, and has `value` as `?6`.
    fn first_claimable<T: FromValue>(
        &mut self,
        column: &str,
        may: &Claimable,
        rest: &str,
        value: impl crate::db::ToValue,
    ) -> Result<Option<T>> {
        let clients: Vec<_> =
            may.full_clients.iter().map(|(channel, client)| format!("{channel} {client}")).collect();
        self.value(
            &format!(
                "SELECT {column} FROM accounts
                 WHERE NOT channel {{in ?1}} AND NOT channel || ' ' || client {{in ?2}}
                     AND NOT (channel {{in ?3}} AND state IS NULL)
                     AND (egress IS NULL OR egress = ?4 OR egress NOT IN (SELECT egress FROM nodes WHERE seen_at > ?5))
                     AND {rest}"
            ),
            params![
                List(&may.full_channels),
                List(&clients),
                List(&may.full_for_newcomers),
                may.egress,
                before(self.now(), EGRESS_KEPT),
                value
            ],
        )
    }

    fn claim(&mut self, account: AccountKey, egress: &str, lease: Duration) -> Result<AccountRecord> {
        let vault = self.vault;
        let record = self.row(
            "UPDATE accounts SET lease = lease + 1, leased = 1, due_at = ?2, woken_at = NULL, place = NULL, egress = ?3
             WHERE key = ?1 RETURNING lease, client, channel, seller, state, faults, send_at, probe_at",
            params![account, after(self.now(), lease), egress],
            |row| {
                Ok(AccountRecord {
                    lease: Lease { account, number: row.take()? },
                    name: AccountName { client: row.take()?, channel: row.take()?, seller: row.take()? },
                    state: match row.take()? {
                        Some(sealed) => vault.open(PURPOSE, sealed)?,
                        None => Secret::new(Vec::new()),
                    },
                    faults: row.take()?,
                    send_at: row.take()?,
                    probe_at: row.take()?,
                })
            },
        )?;
        let record = record.ok_or(Error::LeaseLost)?;
        // The network counts by taxpayer, so other clients' accounts for this seller follow. One
        // that is locked is left for next time, since waiting for it could deadlock.
        let others: Vec<AccountKey> = self.column(
            "SELECT key FROM accounts WHERE seller = ?1 AND channel = ?2 AND COALESCE(egress, '') <> ?3 {skip_locked}",
            params![record.name.seller, record.name.channel, egress],
        )?;
        for other in others {
            self.run("UPDATE accounts SET egress = ?2 WHERE key = ?1", params![other, egress])?;
        }
        Ok(record)
    }
}

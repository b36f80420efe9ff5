//! Accounts: what workers lease, and what a writer locks before it changes an invoice.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Channel, ClientId, Secret, TaxId,
    waits::{after, before},
};

use crate::{Error, Result, Tx};

row_key! {
    /// An account's row.
    AccountKey
}

/// One client's dealings for one seller on one network. Accounts are locked in this type's order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct AccountName {
    pub client: ClientId,
    pub channel: Channel,
    pub seller: TaxId,
}

/// The right to work on an account. It lasts until another worker claims the account, which that worker
/// may do once the lease has gone unrenewed. Checking a lease compares numbers and never reads a clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lease {
    pub account: AccountKey,
    number: i64,
}

/// An account as its leaseholder sees it.
#[derive(Debug, Clone)]
pub struct AccountRecord {
    pub lease: Lease,
    pub name: AccountName,
    /// The connector's.
    pub state: Secret<Vec<u8>>,
    /// Transient faults in a row while planning or preparing.
    pub faults: u32,
    /// No sending before this, after such a fault.
    pub send_at: Option<Timestamp>,
    /// When to see whether the network answers again, for invoices whose budget is spent.
    pub probe_at: Option<Timestamp>,
}

/// A taxpayer moves to another address only after every node at its own has been gone this long.
const EGRESS_KEPT: Duration = Duration::from_secs(300);

/// `?1` is the node's egress and `?2` the instant since which a node counts as there.
const CLAIMABLE: &str = "due_at IS NOT NULL
    AND (egress IS NULL OR egress = ?1 OR egress NOT IN (SELECT egress FROM nodes WHERE seen_at > ?2))";

const PURPOSE: &str = "account state";

impl Tx<'_> {
    /// Locks the account, creating it if need be.
    pub fn lock_account(&mut self, name: &AccountName) -> Result<AccountKey> {
        const FIND: &str =
            "SELECT key FROM accounts WHERE seller = ?1 AND channel = ?2 AND client = ?3 {lock}";
        let params = params![name.seller, name.channel, name.client];
        if let Some(key) = self.value(FIND, params)? {
            return Ok(key);
        }
        self.run(
            "INSERT INTO accounts (seller, channel, client, egress)
             VALUES (?1, ?2, ?3, (SELECT MAX(egress) FROM accounts WHERE seller = ?1 AND channel = ?2))
             ON CONFLICT DO NOTHING",
            params,
        )?;
        self.sure_value(FIND, params)
    }

    pub fn account_key(&mut self, name: &AccountName) -> Result<Option<AccountKey>> {
        self.value(
            "SELECT key FROM accounts WHERE seller = ?1 AND channel = ?2 AND client = ?3",
            params![name.seller, name.channel, name.client],
        )
    }

    pub fn lock_account_at(&mut self, account: AccountKey) -> Result<()> {
        self.any("SELECT 1 FROM accounts WHERE key = ?1 {lock}", params![account]).map(drop)
    }

    pub fn account_client(&mut self, account: AccountKey) -> Result<Option<ClientId>> {
        self.value("SELECT client FROM accounts WHERE key = ?1", params![account])
    }

    /// Makes the account due by `at`.
    pub fn wake_account(&mut self, account: AccountKey, at: Timestamp) -> Result<()> {
        self.run(
            "UPDATE accounts SET
                 due_at = CASE WHEN leased = 1 OR due_at < ?2 THEN due_at ELSE ?2 END,
                 woken_at = CASE WHEN leased = 0 OR woken_at < ?2 THEN woken_at ELSE ?2 END
             WHERE key = ?1",
            params![account, at],
        )
    }

    pub fn note_arrival(&mut self, account: AccountKey) -> Result<()> {
        self.run("UPDATE accounts SET last_arrival = ?2 WHERE key = ?1", params![account, self.now()])
    }

    /// Says that no more is coming for now, so that the planner does not wait for it.
    pub fn end_arrivals(&mut self, account: AccountKey) -> Result<()> {
        let long_ago = Timestamp::UNIX_EPOCH;
        self.run("UPDATE accounts SET last_arrival = ?2 WHERE key = ?1", params![account, long_ago])
    }

    pub fn last_arrival(&mut self, account: AccountKey) -> Result<Timestamp> {
        self.sure_value("SELECT last_arrival FROM accounts WHERE key = ?1", params![account])
    }

    /// When the next account is due, or its lease runs out.
    pub fn next_account_due(&mut self, egress: &str) -> Result<Option<Timestamp>> {
        let sql = format!("SELECT due_at FROM accounts WHERE {CLAIMABLE} ORDER BY due_at LIMIT 1");
        self.value(&sql, params![egress, before(self.now(), EGRESS_KEPT)])
    }

    /// Leases the account that has been due the longest, so that taxpayers take turns.
    pub fn claim_due_account(&mut self, egress: &str, lease: Duration) -> Result<Option<AccountRecord>> {
        let sql = format!(
            "SELECT key FROM accounts WHERE {CLAIMABLE} AND due_at <= ?3 ORDER BY due_at, key LIMIT 1 {{skip_locked}}"
        );
        let due = self.value(&sql, params![egress, before(self.now(), EGRESS_KEPT), self.now()])?;
        due.map(|account| self.claim(account, egress, lease)).transpose()
    }

    fn claim(&mut self, account: AccountKey, egress: &str, lease: Duration) -> Result<AccountRecord> {
        let vault = self.vault;
        let record = self.row(
            "UPDATE accounts SET lease = lease + 1, leased = 1, due_at = ?2, woken_at = NULL, egress = ?3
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

    /// Locks the account, and fails with [`Error::LeaseLost`] if it has changed hands.
    pub fn check_lease(&mut self, lease: Lease) -> Result<()> {
        let sql = "SELECT 1 FROM accounts WHERE key = ?1 AND lease = ?2 AND leased = 1 {lock}";
        self.any(sql, params![lease.account, lease.number])?.then_some(()).ok_or(Error::LeaseLost)
    }

    pub fn renew(&mut self, lease: Lease, length: Duration) -> Result<()> {
        self.check_lease(lease)?;
        self.run(
            "UPDATE accounts SET due_at = ?2 WHERE key = ?1",
            params![lease.account, after(self.now(), length)],
        )
    }

    /// When work that has arrived under the present lease is due.
    pub fn woken_at(&mut self, account: AccountKey) -> Result<Option<Timestamp>> {
        self.value("SELECT woken_at FROM accounts WHERE key = ?1", params![account])
    }

    /// Begins another turn under the same lease, and gives the connector's state.
    pub fn reclaim(&mut self, lease: Lease) -> Result<Secret<Vec<u8>>> {
        self.check_lease(lease)?;
        let sql = "UPDATE accounts SET woken_at = NULL WHERE key = ?1 RETURNING state";
        let sealed = self.value(sql, params![lease.account])?;
        sealed.map_or(Ok(Secret::new(Vec::new())), |sealed| self.vault.open(PURPOSE, sealed))
    }

    pub fn save_account_state(&mut self, account: AccountKey, state: &Secret<Vec<u8>>) -> Result<()> {
        let sealed = self.vault.seal(PURPOSE, state.expose())?;
        self.run("UPDATE accounts SET state = ?2 WHERE key = ?1", params![account, sealed])
    }

    /// Gives the account back. It is due at `due_at`, or sooner if work arrived meanwhile.
    pub fn release(&mut self, account: &AccountRecord, due_at: Option<Timestamp>) -> Result<()> {
        let key = account.lease.account;
        self.check_lease(account.lease)?;
        let woken_at = self.woken_at(key)?;
        // Never in the past, or a busy account would always be first in line.
        let due_at = due_at.into_iter().chain(woken_at).min().map(|at| at.max(self.now()));
        self.run(
            "UPDATE accounts SET leased = 0, due_at = ?2, woken_at = NULL, faults = ?3, send_at = ?4, probe_at = ?5
             WHERE key = ?1",
            params![key, due_at, account.faults, account.send_at, account.probe_at],
        )
    }

    /// Whether another client files for this seller too. Either way, other clients' writers for
    /// the seller now wait for this transaction.
    pub fn lock_seller(&mut self, name: &AccountName) -> Result<bool> {
        self.connection.exclude(&format!("{} {}", name.channel, name.seller))?;
        self.any(
            "SELECT 1 FROM accounts WHERE seller = ?1 AND channel = ?2 AND client <> ?3 LIMIT 1",
            params![name.seller, name.channel, name.client],
        )
    }
}

//! Accounts: what workers lease, and what a writer locks before it changes an invoice.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{Channel, ClientId, Facts, Secret, TaxId, waits::after};

use crate::{BlockReason, Error, Result, Tx};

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

impl AccountName {
    /// The account through which `client` sends the document that has these facts.
    pub fn of(client: &ClientId, facts: &Facts) -> Self {
        Self { client: client.clone(), channel: facts.channel, seller: facts.seller.clone() }
    }
}

/// The right to work on an account. It lasts until another worker claims the account, which that worker
/// may do once the lease has gone unrenewed. Checking a lease compares numbers and never reads a clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lease {
    pub account: AccountKey,
    pub(super) number: i64,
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

pub(super) const PURPOSE: &str = "account state";

impl Tx<'_> {
    /// Locks the account, creating it if need be. That of a client that is being erased is refused.
    pub fn lock_account(&mut self, name: &AccountName) -> Result<AccountKey> {
        const FIND: &str = "SELECT key FROM accounts WHERE seller = ?1 AND channel = ?2 AND client = ?3
            AND (SELECT erasing FROM clients WHERE name = ?3) = 0 {lock}";
        let params = params![name.seller, name.channel, name.client];
        if let Some(key) = self.value(FIND, params)? {
            return Ok(key);
        }
        self.check_not_erased(&name.client)?;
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

    pub fn account_name(&mut self, account: AccountKey) -> Result<AccountName> {
        let name = self.row(
            "SELECT client, channel, seller FROM accounts WHERE key = ?1",
            params![account],
            |row| Ok(AccountName { client: row.take()?, channel: row.take()?, seller: row.take()? }),
        );
        name?.ok_or(Error::Corrupt("an account"))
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

    /// Notes that a cause has cleared on which more invoices are blocked than one transaction may resume.
    pub fn set_resuming(&mut self, account: AccountKey, cause: Option<BlockReason>) -> Result<()> {
        self.run("UPDATE accounts SET resuming = ?2 WHERE key = ?1", params![account, cause])
    }

    pub fn resuming(&mut self, account: AccountKey) -> Result<Option<BlockReason>> {
        self.value("SELECT resuming FROM accounts WHERE key = ?1", params![account])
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

//! How far each account has got in fetching the invoices of each role.

use jiff::Timestamp;
use kwit_core::{
    ClientId, Problem, Secret,
    connector::{Gap, InboxRole, InboxSource},
};
use serde::{Deserialize, Serialize};

use crate::{
    AccountKey, AccountName, Error, Page, Paging, Result, Tx,
    db::{Json, Value},
};

row_key! {
    /// A feed's row.
    InboxFeedKey
}
stored_as_text!(InboxRole, InboxSource);

/// One account's invoices in one role, from one source. Whoever changes it first locks the account.
#[derive(Debug, Clone)]
pub struct InboxFeed {
    pub key: InboxFeedKey,
    pub account: AccountKey,
    pub name: AccountName,
    pub role: InboxRole,
    pub source: InboxSource,
    /// Whether the credential asks for it.
    pub active: bool,
    pub position: SyncPosition,
    /// The connector's.
    pub progress: Option<Secret<Vec<u8>>>,
    /// `None` while it is not active, or waits for a person.
    pub due_at: Option<Timestamp>,
    /// When the items that it has listed are next due.
    pub collect_at: Option<Timestamp>,
}

impl InboxFeed {
    pub fn next_step_at(&self) -> Option<Timestamp> {
        self.due_at.into_iter().chain(self.collect_at).min()
    }
}

/// The engine's bookkeeping for one feed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncPosition {
    /// All that the network stored before this has been fetched or listed, apart from any gap.
    pub cursor: Option<Timestamp>,
    /// Nothing older has been asked for.
    pub start: Option<Timestamp>,
    /// The connector's place in its list.
    pub bookmark: Option<String>,
    pub items_listed: u64,
    /// Steps in a row that have collected nothing but faults.
    pub collect_faults: u32,
    pub run: Option<SyncRun>,
    /// A person's request to synchronise, kept until a run begins for it.
    pub request: Option<SyncRequest>,
    pub finished_at: Option<Timestamp>,
    /// How many invoices were new in the last run that finished.
    pub received: u64,
    pub swept_at: Option<Timestamp>,
    pub gap: Option<Gap>,
    /// Sweeps in a row that have ended with a gap.
    pub failed_sweeps: u32,
    /// Faults since the last complete download.
    pub faults: u32,
    pub problem: Option<Problem>,
    /// The problem is not expected to pass by itself.
    pub stalled: bool,
}

/// A walk from some instant up to the network's present.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SyncRun {
    pub place: Timestamp,
    /// It began before the cursor and before any gap.
    pub sweeps: bool,
    pub urgent: bool,
    pub received: u64,
    pub gap: Option<Gap>,
    /// The network's last answer said that there is more after `place`.
    #[serde(default)]
    pub more: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SyncRequest {
    /// How far back to reach, if further than usual.
    pub since: Option<Timestamp>,
    /// It came during a run, whose new invoices then count as its own.
    #[serde(default)]
    pub waited: bool,
}

const PROGRESS: &str = "inbox progress";
const STATE: &str = "inbox state";

impl Tx<'_> {
    /// All of the account's feeds, active or not, after adding any of `wanted` that it lacks.
    pub fn ensure_inbox_feeds(
        &mut self,
        account: AccountKey,
        wanted: &[(InboxRole, InboxSource)],
    ) -> Result<Vec<InboxFeed>> {
        for (role, source) in wanted {
            self.run(
                "INSERT INTO inbox_feeds (account, role, source, active, course) VALUES (?1, ?2, ?3, 0, '{}')
                 ON CONFLICT DO NOTHING",
                params![account, role, source],
            )?;
        }
        self.inbox_feeds_where("account = ?1 ORDER BY feed.key", params![account])
    }

    pub fn inbox_feed(&mut self, key: InboxFeedKey) -> Result<InboxFeed> {
        self.inbox_feeds_where("feed.key = ?1", params![key])?.pop().ok_or(Error::Corrupt("an inbox feed"))
    }

    /// The account's feed that is due first.
    pub fn next_inbox_feed(&mut self, account: AccountKey) -> Result<Option<InboxFeed>> {
        let feeds =
            self.inbox_feeds_where("account = ?1 AND active = 1 ORDER BY feed.key", params![account])?;
        Ok(feeds.into_iter().filter(|it| it.next_step_at().is_some()).min_by_key(InboxFeed::next_step_at))
    }

    /// The one that reads what the network holds under the account's seller, once it has been asked for.
    pub fn filings_feed(&mut self, account: AccountKey) -> Result<Option<InboxFeed>> {
        Ok(self
            .inbox_feeds_where("account = ?1 AND source = ?2", params![account, InboxSource::Filings])?
            .pop())
    }

    /// Those that fill an inbox.
    pub fn active_inbox_feeds(
        &mut self,
        only: Option<&ClientId>,
        paging: &Paging,
    ) -> Result<Page<InboxFeed>> {
        let feeds = self.inbox_feeds_where(
            "active = 1 AND source <> ?4 AND client = COALESCE(?1, client) AND feed.key > ?2 ORDER BY feed.key LIMIT ?3",
            params![only, paging.key()?.unwrap_or(0), paging.rows(), InboxSource::Filings],
        )?;
        Ok(paging.page(feeds, |feed| feed.key.0.to_string()))
    }

    /// Whether any of them is stalled, or has a problem or a gap in what it has downloaded.
    pub fn has_troubled_feed(&mut self, only: Option<&ClientId>) -> Result<bool> {
        let sql = "SELECT course FROM inbox_feeds JOIN accounts ON accounts.key = account JOIN clients ON name = client
                   WHERE active = 1 AND source <> ?2 AND disabled = 0 AND client = COALESCE(?1, client)";
        let positions: Vec<SyncPosition> =
            self.rows(sql, params![only, InboxSource::Filings], |row| row.json())?;
        Ok(positions.iter().any(|it| it.stalled || it.problem.is_some() || it.gap.is_some()))
    }

    fn inbox_feeds_where(&mut self, condition: &str, params: &[Value<'_>]) -> Result<Vec<InboxFeed>> {
        let vault = self.vault;
        let sql = format!(
            "SELECT feed.key, account, client, channel, seller, role, source, active, course, progress, feed.due_at, collect_at
             FROM inbox_feeds feed JOIN accounts ON accounts.key = account WHERE {condition}"
        );
        self.rows(&sql, params, |row| {
            Ok(InboxFeed {
                key: row.take()?,
                account: row.take()?,
                name: AccountName { client: row.take()?, channel: row.take()?, seller: row.take()? },
                role: row.take()?,
                source: row.take()?,
                active: row.take()?,
                position: row.json()?,
                progress: row.take::<Option<_>>()?.map(|sealed| vault.open(PROGRESS, sealed)).transpose()?,
                due_at: row.take()?,
                collect_at: row.take()?,
            })
        })
    }

    pub fn save_inbox_feed(&mut self, it: &InboxFeed) -> Result<()> {
        let sealed = it.progress.as_ref().map(|it| self.vault.seal(PROGRESS, it.expose())).transpose()?;
        self.run(
            "UPDATE inbox_feeds SET active = ?2, course = ?3, progress = ?4, due_at = ?5, collect_at = ?6 WHERE key = ?1",
            params![it.key, it.active, Json(&it.position), sealed, it.due_at.filter(|_| it.active), it.collect_at.filter(|_| it.active)],
        )
    }

    /// The connector's state for fetching, which is apart from its state for sending.
    pub fn inbox_state(&mut self, account: AccountKey) -> Result<Secret<Vec<u8>>> {
        let sealed = self.value("SELECT inbox_state FROM accounts WHERE key = ?1", params![account])?;
        sealed.map_or(Ok(Secret::new(Vec::new())), |sealed| self.vault.open(STATE, sealed))
    }

    pub fn save_inbox_state(&mut self, account: AccountKey, state: &Secret<Vec<u8>>) -> Result<()> {
        let sealed = self.vault.seal(STATE, state.expose())?;
        self.run("UPDATE accounts SET inbox_state = ?2 WHERE key = ?1", params![account, sealed])
    }
}

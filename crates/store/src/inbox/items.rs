//! The messages and mails that a feed has listed, and what has become of each.

use jiff::Timestamp;
use kwit_core::{ClientId, Problem, connector::Item, words};

use super::InboxFeedKey;
use crate::{
    Result, Tx,
    db::{Json, Value},
};

words! {
    /// What has become of an item.
    pub enum ItemState {
        Wanted = "wanted",
        /// Stored, and the network is yet to be told.
        Confirming = "confirming",
        Done = "done",
        /// It held nothing for this taxpayer.
        Skipped = "skipped",
        /// It was asked for, and is not to be had.
        Lost = "lost",
        /// It could never be asked for.
        Missed = "missed",
        /// A person has dealt with its absence.
        Waived = "waived",
    }
}
stored_as_text!(ItemState);

/// Those that keep the inbox from being complete.
const OPEN: &str = "feed = ?1 AND state IN ('wanted', 'lost', 'missed')";
/// Those of them that a person is told of. `?2` is since when one that is wanted must have been failing.
const IS_GAP: &str = "(state <> 'wanted' OR failing_since <= ?2)";

#[derive(Debug, Clone)]
pub struct ItemRecord {
    pub item: Item,
    pub state: ItemState,
    pub tries: u32,
    pub due_at: Option<Timestamp>,
    pub failing_since: Option<Timestamp>,
    pub problem: Option<Problem>,
}

/// A feed's items that are not in the inbox.
#[derive(Debug, Clone, Copy)]
pub struct ItemTally {
    /// Gaps are among them.
    pub open: u64,
    pub gaps: u64,
    pub oldest: Option<Timestamp>,
}

impl Tx<'_> {
    /// Says whether it is new. With a `problem`, it is missed from the start.
    pub fn add_item(&mut self, feed: InboxFeedKey, item: &Item, problem: Option<&Problem>) -> Result<bool> {
        let (state, due_at) =
            if problem.is_some() { (ItemState::Missed, None) } else { (ItemState::Wanted, Some(self.now())) };
        self.any(
            "INSERT INTO inbox_items (feed, id, at, note, state, tries, due_at, problem) VALUES (?1, ?2, ?3, ?4, ?5, 0, ?6, ?7)
             ON CONFLICT DO NOTHING RETURNING feed",
            params![feed, item.id, item.at, item.note, state, due_at, Json(problem)],
        )
    }

    /// Those that have failed least go first, so that bad ones hold up no other, and then the oldest.
    pub fn due_items(&mut self, feed: InboxFeedKey, limit: u32) -> Result<Vec<ItemRecord>> {
        self.items_where(
            "feed = ?1 AND due_at <= ?2 ORDER BY tries, at, id LIMIT ?3",
            params![feed, self.now(), limit],
        )
    }

    pub fn next_item_due(&mut self, feed: InboxFeedKey) -> Result<Option<Timestamp>> {
        if !self.due_items(feed, 1)?.is_empty() {
            return Ok(Some(self.now()));
        }
        self.value(
            "SELECT MIN(due_at) FROM inbox_items WHERE feed = ?1 AND due_at IS NOT NULL",
            params![feed],
        )
    }

    /// One that a person has waived meanwhile stays so, unless it has come after all.
    pub fn save_item(&mut self, feed: InboxFeedKey, it: &ItemRecord) -> Result<()> {
        self.run(
            "UPDATE inbox_items SET state = ?3, tries = ?4, due_at = ?5, failing_since = ?6, problem = ?7
             WHERE feed = ?1 AND id = ?2 AND (state <> 'waived' OR ?3 NOT IN ('wanted', 'lost'))",
            params![feed, it.item.id, it.state, it.tries, it.due_at, it.failing_since, Json(&it.problem)],
        )
    }

    pub fn item_tally(&mut self, feed: InboxFeedKey, failing_before: Timestamp) -> Result<ItemTally> {
        let sql = format!(
            "SELECT COUNT(*), COUNT(CASE WHEN {IS_GAP} THEN 1 END), MIN(at) FROM inbox_items WHERE {OPEN}"
        );
        let tally = self.row(&sql, params![feed, failing_before], |row| {
            Ok(ItemTally { open: row.take()?, gaps: row.take()?, oldest: row.take()? })
        });
        tally?.ok_or(crate::Error::Corrupt("a count"))
    }

    pub fn has_inbox_gaps(&mut self, only: Option<&ClientId>, failing_before: Timestamp) -> Result<bool> {
        let of_feed = OPEN.replace("?1", "feeds.key");
        let sql = format!(
            "SELECT 1 FROM inbox_feeds feeds JOIN accounts ON accounts.key = account JOIN clients ON name = client
             WHERE active = 1 AND disabled = 0 AND client = COALESCE(?1, client)
                 AND EXISTS (SELECT 1 FROM inbox_items WHERE {of_feed} AND {IS_GAP}) LIMIT 1"
        );
        self.any(&sql, params![only, failing_before])
    }

    /// Oldest first.
    pub fn gaps(
        &mut self,
        feed: InboxFeedKey,
        failing_before: Timestamp,
        limit: u32,
    ) -> Result<Vec<ItemRecord>> {
        self.items_where(
            &format!("{OPEN} AND {IS_GAP} ORDER BY at LIMIT ?3"),
            params![feed, failing_before, limit],
        )
    }

    pub fn waive_gaps(&mut self, feed: InboxFeedKey, failing_before: Timestamp) -> Result<()> {
        let sql = format!("UPDATE inbox_items SET state = 'waived', due_at = NULL WHERE {OPEN} AND {IS_GAP}");
        self.run(&sql, params![feed, failing_before])
    }

    /// Has those that brought nothing looked at again.
    pub fn reopen_items(&mut self, feed: InboxFeedKey, since: Timestamp) -> Result<()> {
        self.run(
            "UPDATE inbox_items SET state = 'wanted', tries = 0, due_at = ?3, failing_since = NULL
             WHERE feed = ?1 AND at >= ?2 AND state IN ('skipped', 'lost')",
            params![feed, since, self.now()],
        )
    }

    /// Ends the waits of those that have failed.
    pub fn hasten_items(&mut self, feed: InboxFeedKey) -> Result<()> {
        self.run(
            "UPDATE inbox_items SET due_at = ?2 WHERE feed = ?1 AND due_at > ?2",
            params![feed, self.now()],
        )
    }

    fn items_where(&mut self, condition: &str, params: &[Value<'_>]) -> Result<Vec<ItemRecord>> {
        let sql = format!(
            "SELECT id, at, note, state, tries, due_at, failing_since, problem FROM inbox_items WHERE {condition}"
        );
        self.rows(&sql, params, |row| {
            Ok(ItemRecord {
                item: Item { id: row.take()?, at: row.take()?, note: row.take()? },
                state: row.take()?,
                tries: row.take()?,
                due_at: row.take()?,
                failing_since: row.take()?,
                problem: row.json()?,
            })
        })
    }
}

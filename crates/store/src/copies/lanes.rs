//! Whose copies a worker takes next. A lease only keeps a client to one mail at a time: what guards a copy
//! against going twice is its version.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{ClientId, waits::after, words};

use super::CopyRecord;
use crate::{Result, Tx};

words! {
    /// A relay that is down holds up no copy for a second channel.
    pub enum Lane {
        Mail = "mail",
        Channel = "channel",
    }
}
stored_as_text!(Lane);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LaneName {
    pub client: ClientId,
    pub lane: Lane,
}

#[derive(Debug, Clone)]
pub struct LaneLease {
    pub name: LaneName,
    number: i64,
    /// Of its relay, in a row.
    pub faults: u32,
}

const DUE: &str = "client = ?1 AND lane = ?2 AND due_at IS NOT NULL AND due_at <= ?3";

impl Tx<'_> {
    pub(super) fn add_lane(&mut self, name: &LaneName) -> Result<()> {
        self.run(
            "INSERT INTO copy_lanes VALUES (?1, ?2, 0, 0, 0, 0) ON CONFLICT DO NOTHING",
            params![name.client, name.lane],
        )
    }

    /// When any copy is next due. It does not ask whether that copy's lane is free.
    pub fn next_copy_due(&mut self) -> Result<Option<Timestamp>> {
        self.value("SELECT MIN(due_at) FROM copies WHERE due_at IS NOT NULL", &[])
    }

    /// Each lane that has a copy to look at, with the instant at which its work can start. The soonest comes first, so one
    /// that has just had a turn comes last.
    pub fn open_lanes(&mut self) -> Result<Vec<(LaneName, Timestamp)>> {
        // It hops from client to client in the index, and so costs nothing for those that have no open copy.
        let lanes = self.rows(
            "WITH RECURSIVE busy (client) AS (
                 SELECT MIN(client) FROM copies WHERE due_at IS NOT NULL
                 UNION ALL
                 SELECT (SELECT MIN(c.client) FROM copies c WHERE c.due_at IS NOT NULL AND c.client > busy.client)
                 FROM busy WHERE busy.client IS NOT NULL
             )
             SELECT l.client, l.lane, l.free_at, (
                 SELECT MIN(due_at) FROM copies c WHERE c.client = l.client AND c.lane = l.lane AND due_at IS NOT NULL
             ) FROM busy JOIN copy_lanes l ON l.client = busy.client ORDER BY l.client, l.lane",
            &[],
            |row| {
                let (name, free_at) = (LaneName { client: row.take()?, lane: row.take()? }, row.take::<Timestamp>()?);
                Ok(row.take::<Option<Timestamp>>()?.map(|due_at| (name, due_at.max(free_at))))
            },
        )?;
        let mut lanes: Vec<_> = lanes.into_iter().flatten().collect();
        lanes.sort_by_key(|&(_, at)| at);
        Ok(lanes)
    }

    /// `None` if it is taken or paused.
    pub fn lease_lane(&mut self, name: &LaneName, length: Duration) -> Result<Option<LaneLease>> {
        self.row(
            "UPDATE copy_lanes SET lease = lease + 1, leased = 1, free_at = ?4
             WHERE client = ?1 AND lane = ?2 AND free_at <= ?3 RETURNING lease, faults",
            params![name.client, name.lane, self.now(), after(self.now(), length)],
            |row| Ok(LaneLease { name: name.clone(), number: row.take()?, faults: row.take()? }),
        )
    }

    pub fn renew_lane(&mut self, lease: &LaneLease, length: Duration) -> Result<()> {
        self.run(
            "UPDATE copy_lanes SET free_at = ?4 WHERE client = ?1 AND lane = ?2 AND lease = ?3 AND leased = 1",
            params![lease.name.client, lease.name.lane, lease.number, after(self.now(), length)],
        )
    }

    /// Saves its faults. Nobody takes it before `pause` has passed.
    pub fn release_lane(&mut self, lease: &LaneLease, pause: Duration) -> Result<()> {
        self.run(
            "UPDATE copy_lanes SET leased = 0, free_at = ?4, faults = ?5 WHERE client = ?1 AND lane = ?2 AND lease = ?3",
            params![lease.name.client, lease.name.lane, lease.number, after(self.now(), pause), lease.faults],
        )
    }

    /// Ends the pause that its relay's faults have earned it.
    pub fn unpause_lane(&mut self, name: &LaneName) -> Result<()> {
        self.run(
            "UPDATE copy_lanes SET free_at = ?3, faults = 0 WHERE client = ?1 AND lane = ?2 AND leased = 0",
            params![name.client, name.lane, self.now()],
        )
    }

    pub fn due_copy(&mut self, name: &LaneName) -> Result<Option<CopyRecord>> {
        let condition = format!("{DUE} ORDER BY due_at, key LIMIT 1");
        Ok(self.copies_where(&condition, params![name.client, name.lane, self.now()])?.pop())
    }

    /// The keys of the copies that are due. With `unless`, those that have that problem are left out.
    pub fn due_copies(&mut self, name: &LaneName, unless: Option<&str>) -> Result<Vec<i64>> {
        let sql = format!(
            "SELECT key FROM copies WHERE {DUE} AND state <> 'sending' AND COALESCE(code <> ?4, TRUE)"
        );
        self.column(&sql, params![name.client, name.lane, self.now(), unless])
    }

    /// The keys of the client's oldest copies that go by themselves once it can send mail.
    pub fn copies_awaiting_setup(&mut self, client: &ClientId, limit: usize) -> Result<Vec<i64>> {
        self.column(
            "SELECT key FROM copies WHERE awaits_setup = 1 AND client = ?1 ORDER BY key LIMIT ?2",
            params![client, limit],
        )
    }

    /// Has the oldest of those tried at `at`, for them all.
    pub fn try_setup_at(&mut self, client: &ClientId, at: Timestamp) -> Result<()> {
        let oldest = self.copies_awaiting_setup(client, 1)?;
        let mut waiting = self.lock_free_copies(&oldest)?.into_iter().filter(|it| it.awaits_setup);
        waiting.try_for_each(|it| self.postpone_copy(it.key, Some(at)))
    }

    pub fn clients_awaiting_setup(&mut self) -> Result<Vec<ClientId>> {
        self.column("SELECT DISTINCT client FROM copies WHERE awaits_setup = 1 ORDER BY client", &[])
    }
}

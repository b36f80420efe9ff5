//! Quotas: the calls that were granted under each, its pause, and the limits that its network reports.

use jiff::Timestamp;
use kwit_core::{Channel, ClientId, connector::Limits, quota::Window};

use crate::{
    Error, Result, Tx,
    db::{Json, Row},
};

/// Names one counter at a network. It has no environment, since a store belongs to only one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct QuotaName {
    pub channel: Channel,
    /// The taxpayer, or empty for a counter per address.
    pub context: String,
    pub egress: String,
    pub group: String,
}

#[derive(Debug, Clone)]
pub struct QuotaRecord {
    pub key: i64,
    pub name: QuotaName,
    /// The fallback for when the network has not reported its limits.
    pub published: Vec<Window>,
    pub paused_until: Option<Timestamp>,
}

const SELECT: &str = "SELECT key, channel, context, egress, name, published, paused_until FROM quotas";
const NAMED: &str = "WHERE channel = ?1 AND context = ?2 AND egress = ?3 AND name = ?4";
fn read(row: &mut Row<'_>) -> Result<QuotaRecord> {
    Ok(QuotaRecord {
        key: row.take()?,
        name: QuotaName {
            channel: row.take()?,
            context: row.take()?,
            egress: row.take()?,
            group: row.take()?,
        },
        published: row.json()?,
        paused_until: row.take()?,
    })
}

impl Tx<'_> {
    pub fn quota(&mut self, name: &QuotaName) -> Result<Option<QuotaRecord>> {
        self.row(
            &format!("{SELECT} {NAMED}"),
            params![name.channel, name.context, name.egress, name.group],
            read,
        )
    }

    /// Locks the quota, creating it if need be.
    pub fn lock_quota(&mut self, name: &QuotaName, published: &[Window]) -> Result<QuotaRecord> {
        let sql = format!("{SELECT} {NAMED} {{lock}}");
        let named = params![name.channel, name.context, name.egress, name.group];
        if let Some(record) = self.row(&sql, named, read)?.filter(|record| record.published == published) {
            return Ok(record);
        }
        self.take_back_quotas(name.channel, &name.context)?;
        self.run(
            "INSERT INTO quotas (channel, context, egress, name, published) VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT (channel, context, egress, name) DO UPDATE SET published = ?5",
            params![name.channel, name.context, name.egress, name.group, Json(published)],
        )?;
        self.row(&sql, named, read)?.ok_or(Error::Corrupt("a quota"))
    }

    /// The times at which the quota's calls were answered, after `since` and in ascending order.
    pub fn answered_since(&mut self, quota: i64, since: Timestamp) -> Result<Vec<Timestamp>> {
        let sql = "SELECT answered_at FROM grants WHERE quota = ?1 AND answered_at > ?2 ORDER BY answered_at";
        self.column(sql, params![quota, since])
    }

    /// Logs a grant. Until its call ends, it counts as answered at `answered_by`, the latest possible
    /// time. Grants from before `forget_until` are deleted.
    pub fn add_grant(
        &mut self,
        quota: i64,
        client: Option<&ClientId>,
        answered_by: Timestamp,
        forget_until: Timestamp,
    ) -> Result<i64> {
        self.run("DELETE FROM grants WHERE quota = ?1 AND answered_at <= ?2", params![quota, forget_until])?;
        self.sure_value(
            "INSERT INTO grants (quota, client, answered_at) VALUES (?1, ?2, ?3) RETURNING key",
            params![quota, client, answered_by],
        )
    }

    /// The times that the client's calls count from, in ascending order. Those with no answer yet lie ahead.
    pub fn clients_calls(
        &mut self,
        quota: i64,
        client: &ClientId,
        since: Timestamp,
    ) -> Result<Vec<Timestamp>> {
        self.column(
            "SELECT answered_at FROM grants WHERE quota = ?1 AND answered_at > ?2 AND client = ?3 ORDER BY answered_at",
            params![quota, since, client],
        )
    }

    pub fn answer_grant(&mut self, grant: i64) -> Result<()> {
        self.run("UPDATE grants SET answered_at = ?2 WHERE key = ?1", params![grant, self.now()])
    }

    /// Frees the grant of a call that was never sent.
    pub fn return_grant(&mut self, grant: i64) -> Result<()> {
        self.run("DELETE FROM grants WHERE key = ?1", params![grant])
    }

    pub fn pause_quota(&mut self, quota: i64, until: Timestamp) -> Result<()> {
        self.run("UPDATE quotas SET paused_until = ?2 WHERE key = ?1", params![quota, until])
    }

    /// The end of the longest `Retry-After` that is running for the context, or for the whole address.
    pub fn paused_until(
        &mut self,
        channel: Channel,
        context: &str,
        egress: &str,
    ) -> Result<Option<Timestamp>> {
        self.value(
            "SELECT MAX(paused_until) FROM quotas
             WHERE channel = ?1 AND context IN (?2, '') AND egress = ?3 AND paused_until > ?4",
            params![channel, context, egress, self.now()],
        )
    }

    pub fn network_limits(&mut self, channel: Channel, context: &str) -> Result<Limits> {
        let sql = "SELECT limits FROM network_limits WHERE channel = ?1 AND context = ?2";
        Ok(self.row(sql, params![channel, context], |row| row.json())?.unwrap_or_default())
    }

    /// When they were read, and whether a 429 has cast doubt on them since.
    pub fn network_limits_read(
        &mut self,
        channel: Channel,
        context: &str,
    ) -> Result<Option<(Timestamp, bool)>> {
        let sql = "SELECT read_at, doubted FROM network_limits WHERE channel = ?1 AND context = ?2";
        self.row(sql, params![channel, context], |row| Ok((row.take()?, row.take()?)))
    }

    pub fn set_network_limits(&mut self, channel: Channel, context: &str, limits: &Limits) -> Result<()> {
        self.run(
            "INSERT INTO network_limits VALUES (?1, ?2, ?3, ?4, 0)
             ON CONFLICT (channel, context) DO UPDATE SET limits = ?3, read_at = ?4, doubted = 0",
            params![channel, context, Json(limits), self.now()],
        )
    }

    pub fn doubt_network_limits(&mut self, channel: Channel, context: &str) -> Result<()> {
        self.run(
            "UPDATE network_limits SET doubted = 1 WHERE channel = ?1 AND context = ?2",
            params![channel, context],
        )
    }
}

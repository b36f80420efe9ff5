//! The limiter's log, the networks' limits and the breakers, shared by every worker.

use jiff::Timestamp;
use kwit_core::{
    Channel,
    breaker::{Access, Circuit},
    connector::Limits,
    quota::Window,
};

use crate::{
    Error, Result, Tx,
    sql::{Json, Row},
};

/// One counter at a network. The store's environment completes the key.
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

/// One circuit of a network's breaker, as seen from one address.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CircuitName {
    pub channel: Channel,
    pub egress: String,
    pub access: Access,
}

const SELECT: &str = "SELECT key, channel, context, egress, name, published, paused_until FROM quotas";
const NAMED: &str = "WHERE channel = ?1 AND context = ?2 AND egress = ?3 AND name = ?4";
const CIRCUIT: &str =
    "SELECT faults, probe_at FROM circuits WHERE channel = ?1 AND egress = ?2 AND access = ?3";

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

fn read_circuit(row: &mut Row<'_>) -> Result<Circuit> {
    Ok(Circuit { faults: row.take()?, probe_at: row.take()? })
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
        self.run(
            "INSERT INTO quotas (channel, context, egress, name, published) VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT (channel, context, egress, name) DO UPDATE SET published = ?5",
            params![name.channel, name.context, name.egress, name.group, Json(published)],
        )?;
        self.row(&sql, named, read)?.ok_or(Error::Corrupt("a quota"))
    }

    /// Every quota that has been used.
    pub fn quotas(&mut self) -> Result<Vec<QuotaRecord>> {
        self.rows(&format!("{SELECT} ORDER BY channel, context, egress, name"), &[], read)
    }

    /// When the grants that were answered after `since` were, in ascending order.
    pub fn answered_since(&mut self, quota: i64, since: Timestamp) -> Result<Vec<Timestamp>> {
        let sql = "SELECT answered_at FROM grants WHERE quota = ?1 AND answered_at > ?2 ORDER BY answered_at";
        self.column(sql, params![quota, since])
    }

    /// Logs a grant as answered at its worst case, and drops those from before `forget_until`.
    pub fn add_grant(&mut self, quota: i64, answered_by: Timestamp, forget_until: Timestamp) -> Result<i64> {
        self.run("DELETE FROM grants WHERE quota = ?1 AND answered_at <= ?2", params![quota, forget_until])?;
        self.sure_value(
            "INSERT INTO grants (quota, answered_at) VALUES (?1, ?2) RETURNING key",
            params![quota, answered_by],
        )
    }

    pub fn answer_grant(&mut self, grant: i64) -> Result<()> {
        self.run("UPDATE grants SET answered_at = ?2 WHERE key = ?1", params![grant, self.now()])
    }

    /// For a call that was never written.
    pub fn return_grant(&mut self, grant: i64) -> Result<()> {
        self.run("DELETE FROM grants WHERE key = ?1", params![grant])
    }

    pub fn pause_quota(&mut self, quota: i64, until: Timestamp) -> Result<()> {
        self.run("UPDATE quotas SET paused_until = ?2 WHERE key = ?1", params![quota, until])
    }

    /// Whether a `Retry-After` is running for the context, or for the whole address.
    pub fn is_paused(&mut self, channel: Channel, context: &str, egress: &str) -> Result<bool> {
        self.any(
            "SELECT 1 FROM quotas WHERE channel = ?1 AND context IN (?2, '') AND egress = ?3 AND paused_until > ?4 LIMIT 1",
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

    pub fn circuit(&mut self, name: &CircuitName) -> Result<Circuit> {
        Ok(self
            .row(CIRCUIT, params![name.channel, name.egress, name.access], read_circuit)?
            .unwrap_or_default())
    }

    /// Changes the circuit under a lock, and gives it as it was before.
    pub fn change_circuit(
        &mut self,
        name: &CircuitName,
        change: impl FnOnce(Circuit) -> Circuit,
    ) -> Result<Circuit> {
        let named = params![name.channel, name.egress, name.access];
        self.run("INSERT INTO circuits VALUES (?1, ?2, ?3, 0, NULL) ON CONFLICT DO NOTHING", named)?;
        let before = self.row(&format!("{CIRCUIT} {{lock}}"), named, read_circuit)?.unwrap_or_default();
        let Circuit { faults, probe_at } = change(before);
        self.run(
            "UPDATE circuits SET faults = ?4, probe_at = ?5 WHERE channel = ?1 AND egress = ?2 AND access = ?3",
            params![name.channel, name.egress, name.access, faults, probe_at],
        )?;
        Ok(before)
    }

    /// Every circuit that has ever met a fault.
    pub fn circuits(&mut self) -> Result<Vec<(CircuitName, Circuit)>> {
        self.rows(
            "SELECT channel, egress, access, faults, probe_at FROM circuits ORDER BY 1, 2, 3",
            &[],
            |row| {
                Ok((
                    CircuitName { channel: row.take()?, egress: row.take()?, access: row.take()? },
                    read_circuit(row)?,
                ))
            },
        )
    }
}

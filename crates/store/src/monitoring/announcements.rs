//! Announced outages. The feeds forget them after a month; deadlines need them for longer.

use kwit_core::{Channel, deadline::Announcement};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Result, Tx, db::Json};

/// An outage that a network's authority has announced.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct Outage {
    pub channel: Channel,
    /// Whether it moves deadlines in this environment.
    pub binding: bool,
    #[serde(flatten)]
    pub announcement: Announcement,
}

impl Tx<'_> {
    /// Those that have legal effect in this environment.
    pub fn binding_announcements(&mut self, channel: Channel) -> Result<Vec<Announcement>> {
        let sql = "SELECT announcement FROM announcements WHERE channel = ?1 AND binding = 1 ORDER BY id";
        self.rows(sql, params![channel], |row| row.json())
    }

    /// The latest to start first.
    pub fn outages(&mut self) -> Result<Vec<Outage>> {
        let sql = "SELECT channel, binding, announcement FROM announcements ORDER BY channel, id";
        let mut outages = self.rows(sql, &[], |row| {
            Ok(Outage { channel: row.take()?, binding: row.take()?, announcement: row.json()? })
        })?;
        outages.sort_by_key(|outage| std::cmp::Reverse(outage.announcement.start));
        Ok(outages)
    }

    pub fn put_outage(&mut self, it: &Outage) -> Result<()> {
        self.run(
            "INSERT INTO announcements VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (channel, id) DO UPDATE SET binding = ?3, announcement = ?4",
            params![it.channel, it.announcement.id, it.binding, Json(&it.announcement)],
        )
    }

    pub fn remove_outage(&mut self, it: &Outage) -> Result<()> {
        self.run(
            "DELETE FROM announcements WHERE channel = ?1 AND id = ?2",
            params![it.channel, it.announcement.id],
        )
    }
}

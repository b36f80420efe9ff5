//! Announced outages. The feeds forget them after a month; deadlines need them for longer.

use kwit_core::{Channel, deadline::Announcement};

use crate::{Result, Tx};

impl Tx<'_> {
    /// Those that have legal effect in this environment.
    pub fn binding_announcements(&mut self, channel: Channel) -> Result<Vec<Announcement>> {
        let sql = "SELECT announcement FROM announcements WHERE channel = ?1 AND binding = 1 ORDER BY id";
        self.rows(sql, params![channel], |row| row.json())
    }
}

//! The processes that work on this store, and the outgoing address of each.

use std::time::Duration;

use kwit_core::{Id, waits::before};

use crate::{Result, Tx};

const FORGOTTEN_AFTER: Duration = Duration::from_secs(3600);

impl Tx<'_> {
    /// `serves` says that the node stays to deliver whatever is queued.
    pub fn note_node(&mut self, id: Id, egress: &str, serves: bool) -> Result<()> {
        self.run("DELETE FROM nodes WHERE seen_at < ?1", params![before(self.now(), FORGOTTEN_AFTER)])?;
        self.run(
            "INSERT INTO nodes VALUES (?1, ?2, ?3, ?4) ON CONFLICT (id) DO UPDATE SET serves = ?3, seen_at = ?4",
            params![id, egress, serves, self.now()],
        )
    }

    pub fn server_seen_within(&mut self, span: Duration) -> Result<bool> {
        self.any("SELECT 1 FROM nodes WHERE serves = 1 AND seen_at > ?1", params![before(self.now(), span)])
    }
}

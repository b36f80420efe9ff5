//! Which node runs each background job. These leases only save work: a job that runs twice does no harm.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{Id, waits::after};

use crate::{Result, Tx};

impl Tx<'_> {
    /// Which node has the lease, and until when.
    pub fn job_lease(&mut self, name: &str) -> Result<Option<(Id, Timestamp)>> {
        self.row(
            "SELECT node, held_until FROM duties WHERE name = ?1 AND held_until > ?2",
            params![name, self.now()],
            |row| Ok((row.take()?, row.take()?)),
        )
    }

    /// Takes or renews the lease, unless another node has it.
    pub fn lease_job(&mut self, name: &str, node: Id, length: Duration) -> Result<bool> {
        self.any(
            "INSERT INTO duties AS was VALUES (?1, ?2, ?3) ON CONFLICT (name) DO UPDATE SET node = ?2, held_until = ?3
             WHERE was.node = ?2 OR was.held_until <= ?4 RETURNING name",
            params![name, node, after(self.now(), length), self.now()],
        )
    }

    pub fn release_jobs(&mut self, node: Id) -> Result<()> {
        self.run("DELETE FROM duties WHERE node = ?1", params![node])
    }
}

//! The circuit breaker's state.

use kwit_core::{
    Channel,
    breaker::{Access, Circuit},
};

use crate::{Result, Tx, db::Row};

/// One circuit of a network's breaker, as seen from one address.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CircuitName {
    pub channel: Channel,
    pub egress: String,
    pub access: Access,
}

const CIRCUIT: &str =
    "SELECT faults, probe_at FROM circuits WHERE channel = ?1 AND egress = ?2 AND access = ?3";

fn read_circuit(row: &mut Row<'_>) -> Result<Circuit> {
    Ok(Circuit { faults: row.take()?, probe_at: row.take()? })
}

impl Tx<'_> {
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

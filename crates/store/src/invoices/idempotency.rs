//! What each `Idempotency-Key` was first used for.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use kwit_core::{ClientId, Sha256, waits::before};

use crate::{InvoiceKey, Result, Tx, db::List};

const KEPT: Duration = Duration::from_secs(7 * 24 * 3600);

impl Tx<'_> {
    /// The content and invoice of the first use of each key that has had one. Another use of any of the
    /// keys waits for this transaction.
    pub fn first_uses(
        &mut self,
        client: &ClientId,
        names: BTreeSet<&str>,
    ) -> Result<BTreeMap<String, (Sha256, InvoiceKey)>> {
        if names.is_empty() {
            return Ok(BTreeMap::new());
        }
        // In one order, so that two transactions cannot deadlock.
        names.iter().try_for_each(|name| self.connection.exclude(&format!("{client} {name}")))?;
        let found = self.rows(
            "SELECT name, content_hash, invoice FROM idempotency_keys WHERE client = ?1 AND name {in ?2}",
            params![client, List(&Vec::from_iter(names))],
            |row| Ok((row.take()?, (row.take()?, row.take()?))),
        )?;
        Ok(found.into_iter().collect())
    }

    pub fn note_first_use(
        &mut self,
        client: &ClientId,
        name: &str,
        content: Sha256,
        invoice: InvoiceKey,
    ) -> Result<()> {
        self.append(
            "INSERT INTO idempotency_keys VALUES (?1, ?2, ?3, ?4, ?5)",
            params![client, name, content, invoice, self.now()],
        )
    }

    pub fn forget_old_idempotency_keys(&mut self) -> Result<()> {
        self.run("DELETE FROM idempotency_keys WHERE created_at < ?1", params![before(self.now(), KEPT)])
    }
}

//! What each `Idempotency-Key` was first used for.

use std::time::Duration;

use kwit_core::{ClientId, Sha256, waits::before};

use crate::{InvoiceKey, Result, Tx};

const KEPT: Duration = Duration::from_secs(7 * 24 * 3600);

impl Tx<'_> {
    /// The content and invoice of the key's first use. Another use of it waits for this transaction.
    pub fn first_use(&mut self, client: &ClientId, name: &str) -> Result<Option<(Sha256, InvoiceKey)>> {
        self.connection.exclude(&format!("{client} {name}"))?;
        self.row(
            "SELECT content_hash, invoice FROM idempotency_keys WHERE client = ?1 AND name = ?2",
            params![client, name],
            |row| Ok((row.take()?, row.take()?)),
        )
    }

    pub fn note_first_use(
        &mut self,
        client: &ClientId,
        name: &str,
        content: Sha256,
        invoice: InvoiceKey,
    ) -> Result<()> {
        self.run(
            "INSERT INTO idempotency_keys VALUES (?1, ?2, ?3, ?4, ?5)",
            params![client, name, content, invoice, self.now()],
        )
    }

    pub fn forget_old_idempotency_keys(&mut self) -> Result<()> {
        self.run("DELETE FROM idempotency_keys WHERE created_at < ?1", params![before(self.now(), KEPT)])
    }
}

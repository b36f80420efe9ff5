//! The invoices whose number, as a person gave it, is still to be checked with the network.

use jiff::Timestamp;

use crate::{AccountKey, InvoiceKey, InvoiceRecord, Result, Tx};

#[derive(Debug, Clone, Copy)]
pub struct PendingCheck {
    pub invoice: InvoiceKey,
    /// How often the network has failed to answer.
    pub tries: u32,
    pub due_at: Timestamp,
}

impl Tx<'_> {
    pub fn schedule_filing_check(&mut self, record: &InvoiceRecord, at: Timestamp, tries: u32) -> Result<()> {
        self.run(
            "INSERT INTO filing_checks VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (invoice) DO UPDATE SET tries = ?3, due_at = ?4",
            params![record.key, record.account, tries, at],
        )
    }

    pub fn end_filing_check(&mut self, invoice: InvoiceKey) -> Result<()> {
        self.run("DELETE FROM filing_checks WHERE invoice = ?1", params![invoice])
    }

    /// The account's earliest, whether or not it is due.
    pub fn next_filing_check(&mut self, account: AccountKey) -> Result<Option<PendingCheck>> {
        self.row(
            "SELECT invoice, tries, due_at FROM filing_checks WHERE account = ?1 ORDER BY due_at, invoice LIMIT 1",
            params![account],
            |row| Ok(PendingCheck { invoice: row.take()?, tries: row.take()?, due_at: row.take()? }),
        )
    }
}

//! What a client has, counted and in the order in which it is exported.

use kwit_core::{ClientId, Id, connector::Receipt};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{AccountKey, InvoiceKey, Result, Tx, db::Unpacked};

/// How much a client has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Holdings {
    /// The invoices that it has handed in, in any state.
    pub sent: u64,
    pub received: u64,
    /// Answers and payments.
    pub responses: u64,
}

/// A session at a network. Sessions are listed in this type's order.
#[derive(Debug, Clone, Default)]
pub struct SessionName {
    pub account: AccountKey,
    pub reference: String,
}

impl Tx<'_> {
    pub fn holdings(&mut self, client: &ClientId) -> Result<Holdings> {
        let mut count = |rows: &str| {
            self.sure_value(&format!("SELECT COUNT(*) FROM {rows} client = ?1"), params![client])
        };
        Ok(Holdings {
            sent: count(&format!("invoices WHERE {} AND", crate::invoices::is_no_copy("invoices")))?,
            received: count("inbox WHERE")?,
            responses: count("invoice_responses WHERE")?,
        })
    }

    /// How many of its invoices have a verdict, and still need a person.
    pub fn decided_in_care(&mut self, client: &ClientId) -> Result<u64> {
        let sql = "SELECT COUNT(*) FROM outbox WHERE client = ?1 AND state IN ('accepted', 'rejected')";
        self.sure_value(sql, params![client])
    }

    /// The client's next invoices, oldest first.
    pub fn sent_after(&mut self, client: &ClientId, after: InvoiceKey, most: u32) -> Result<Vec<InvoiceKey>> {
        let sql = "SELECT key FROM invoices WHERE client = ?1 AND key > ?2 ORDER BY key LIMIT ?3";
        self.column(sql, params![client, after, most])
    }

    /// The client's next received invoices, oldest first, each with its place.
    pub fn received_after(&mut self, client: &ClientId, after: i64, most: u32) -> Result<Vec<(i64, Id)>> {
        let sql = "SELECT key, id FROM inbox WHERE client = ?1 AND key > ?2 ORDER BY key LIMIT ?3";
        self.rows(sql, params![client, after, most], |row| Ok((row.take()?, row.take()?)))
    }

    /// The client's next sessions that have a receipt.
    pub fn sessions_after(
        &mut self,
        client: &ClientId,
        after: &SessionName,
        most: u32,
    ) -> Result<Vec<SessionName>> {
        self.rows(
            "SELECT account, session FROM session_receipts
             WHERE account IN (SELECT key FROM accounts WHERE client = ?1 AND key >= ?2) AND (account, session) > (?2, ?3)
             ORDER BY account, session LIMIT ?4",
            params![client, after.account, after.reference, most],
            |row| Ok(SessionName { account: row.take()?, reference: row.take()? }),
        )
    }

    pub fn receipt_of_session(&mut self, session: &SessionName) -> Result<Option<Receipt>> {
        self.row(
            "SELECT media_type, bytes FROM session_receipts WHERE account = ?1 AND session = ?2",
            params![session.account, session.reference],
            |row| Ok(Receipt { media_type: row.take()?, bytes: row.take::<Unpacked>()?.0.into() }),
        )
    }

    /// Whether Kwit is still asking the network for the invoice's receipt.
    pub fn is_receipt_wanted(&mut self, invoice: InvoiceKey) -> Result<bool> {
        self.any("SELECT 1 FROM wanted_receipts WHERE invoice = ?1", params![invoice])
    }
}

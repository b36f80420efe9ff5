//! The networks' proofs, and the list of those still to fetch.

use jiff::Timestamp;
use kwit_core::{
    Secret,
    connector::{Receipt, WantedReceipt},
};

use super::{STATES, references::filed_as};
use crate::{
    AccountKey, InvoiceKey, InvoiceRecord, Packed, Result, Tx,
    db::{Row, Unpacked},
};

const PURPOSE: &str = "receipt hint";

/// Receipts are fetched in the order of `due_at`. These two times are long past, so they put a
/// receipt ahead of all others: first one that a caller waits for, then one whose place is known.
const DUE_FIRST: Timestamp = Timestamp::UNIX_EPOCH;
const DUE_SECOND: Timestamp = Timestamp::constant(0, 1000);

fn read(row: &mut Row<'_>) -> Result<Receipt> {
    Ok(Receipt { media_type: row.take()?, bytes: row.take::<Unpacked>()?.0.into() })
}

impl Tx<'_> {
    pub(super) fn add_receipt(&mut self, invoice: InvoiceKey, receipt: &Receipt) -> Result<()> {
        self.stop_wanting_receipt(invoice)?;
        self.run(
            "INSERT INTO receipts VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
            params![invoice, receipt.media_type, Packed::of(&receipt.bytes)?],
        )
    }

    pub fn replace_receipt(&mut self, invoice: InvoiceKey, receipt: &Receipt) -> Result<()> {
        self.run("DELETE FROM receipts WHERE invoice = ?1", params![invoice])?;
        self.add_receipt(invoice, receipt)
    }

    pub fn receipt(&mut self, invoice: InvoiceKey) -> Result<Option<Receipt>> {
        self.row("SELECT media_type, bytes FROM receipts WHERE invoice = ?1", params![invoice], read)
    }

    pub fn add_session_receipt(
        &mut self,
        account: AccountKey,
        session: &str,
        media_type: &str,
        receipt: &Packed,
    ) -> Result<()> {
        self.run(
            "INSERT INTO session_receipts VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
            params![account, session, media_type, receipt],
        )
    }

    /// Of the session that holds the invoice.
    pub fn session_receipt(&mut self, record: &InvoiceRecord) -> Result<Option<Receipt>> {
        let sql = "SELECT media_type, bytes FROM session_receipts WHERE account = ?1 AND session = ?2";
        self.row(sql, params![record.account, record.delivery.session], read)
    }

    pub fn has_session_receipt(&mut self, record: &InvoiceRecord) -> Result<bool> {
        let sql = "SELECT 1 FROM session_receipts WHERE account = ?1 AND session = ?2";
        self.any(sql, params![record.account, record.delivery.session])
    }

    pub fn want_receipt(
        &mut self,
        account: AccountKey,
        invoice: InvoiceKey,
        hint: Option<&Secret<String>>,
        at: Timestamp,
    ) -> Result<()> {
        let sealed = hint.map(|hint| self.vault.seal(PURPOSE, hint.expose().as_bytes())).transpose()?;
        self.append(
            "INSERT INTO wanted_receipts VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING",
            params![invoice, account, sealed, 0_u32, at],
        )
    }

    pub fn stop_wanting_receipt(&mut self, invoice: InvoiceKey) -> Result<()> {
        self.run("DELETE FROM wanted_receipts WHERE invoice = ?1", params![invoice])
    }

    /// Those that are due, the longest due first.
    pub fn wanted_receipts(
        &mut self,
        account: AccountKey,
        limit: u32,
    ) -> Result<Vec<(InvoiceKey, WantedReceipt)>> {
        let vault = self.vault;
        self.rows(
            &format!(
                "SELECT i.key, i.id, sha256, COALESCE(o.network_id, v.network_id), COALESCE(o.session, v.session), hint, tries
                 FROM (
                     SELECT * FROM wanted_receipts WHERE account = ?1 AND due_at <= ?2 ORDER BY due_at, invoice LIMIT ?3
                 ) wanted JOIN invoices i ON i.key = wanted.invoice {STATES} ORDER BY due_at, i.key"
            ),
            params![account, self.now(), limit],
            |row| {
                let open = |sealed| vault.open(PURPOSE, sealed);
                let text = |hint: Secret<Vec<u8>>| Secret::new(String::from_utf8_lossy(hint.expose()).into_owned());
                let key = row.take()?;
                let wanted = WantedReceipt {
                    id: row.take()?,
                    sha256: row.take()?,
                    network_id: row.take()?,
                    session: row.take()?,
                    hint: row.take::<Option<Vec<u8>>>()?.map(open).transpose()?.map(text),
                    tries: row.take()?,
                };
                Ok((key, wanted))
            },
        )
    }

    pub fn next_receipt_due(&mut self, account: AccountKey) -> Result<Option<Timestamp>> {
        self.value("SELECT MIN(due_at) FROM wanted_receipts WHERE account = ?1", params![account])
    }

    pub fn postpone_receipt(&mut self, invoice: InvoiceKey, until: Timestamp, tries: u32) -> Result<()> {
        self.run(
            "UPDATE wanted_receipts SET due_at = ?2, tries = ?3 WHERE invoice = ?1",
            params![invoice, until, tries],
        )
    }

    /// Notes where the receipt of the invoice with this network number is.
    pub fn hint_receipt(
        &mut self,
        account: AccountKey,
        network_id: &str,
        hint: &Secret<String>,
    ) -> Result<()> {
        let sealed = self.vault.seal(PURPOSE, hint.expose().as_bytes())?;
        // It goes ahead of those with no hint, which would each cost a call to look up.
        // With `IN`, PostgreSQL may read all of `wanted_receipts` for each hint, if it last saw that table empty.
        let invoice = format!(
            "SELECT MAX(f.invoice) FROM ({}) f WHERE (SELECT account FROM invoices WHERE key = f.invoice) = ?1",
            filed_as("?2")
        );
        self.run(
            &format!("UPDATE wanted_receipts SET hint = ?3, due_at = ?4 WHERE invoice = ({invoice})"),
            params![account, network_id, sealed, DUE_SECOND],
        )
    }

    /// Puts it first in line, and says whether it is wanted at all.
    pub fn hasten_receipt(&mut self, invoice: InvoiceKey) -> Result<bool> {
        self.any(
            "UPDATE wanted_receipts SET due_at = ?2 WHERE invoice = ?1 RETURNING invoice",
            params![invoice, DUE_FIRST],
        )
    }
}

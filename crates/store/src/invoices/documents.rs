//! The bytes that are sent, and the JSON that they were made from.

use std::collections::HashMap;

use bytes::Bytes;
use kwit_core::InvoiceId;

use super::{InvoiceKey, InvoiceRecord};
use crate::{
    Packed, Result, Tx,
    db::{List, Unpacked},
};

impl Tx<'_> {
    /// Stores the bytes of a correction that has waited for its original. They never change again.
    pub fn freeze_document(&mut self, record: &InvoiceRecord, document: &Packed) -> Result<()> {
        self.save_details(record)?;
        self.add_references(record.account, record.key, &record.invoice.corrects)?;
        self.run(
            "UPDATE invoices SET sha256 = ?2, size = ?3 WHERE key = ?1 AND sha256 IS NULL",
            params![record.key, record.invoice.sha256, record.size],
        )?;
        self.run(
            "UPDATE documents SET bytes = ?2 WHERE invoice = ?1 AND bytes IS NULL",
            params![record.key, document],
        )
    }

    /// The bytes that are sent, once they exist.
    pub fn document(&mut self, id: InvoiceId) -> Result<Option<Bytes>> {
        Ok(self.documents(&[id])?.remove(&id))
    }

    /// Of those that have their bytes.
    pub fn documents(&mut self, ids: &[InvoiceId]) -> Result<HashMap<InvoiceId, Bytes>> {
        let found = self.rows(
            "SELECT id, bytes FROM invoices JOIN documents ON invoice = key WHERE id {in ?1} AND bytes IS NOT NULL",
            params![List(ids)],
            |row| Ok((row.take()?, row.take::<Unpacked>()?.0.into())),
        )?;
        Ok(found.into_iter().collect())
    }

    /// An invoice's document and its JSON, each as it is stored.
    pub fn packed_files(&mut self, key: InvoiceKey) -> Result<[Option<Packed>; 2]> {
        let sql = "SELECT bytes, source FROM documents WHERE invoice = ?1";
        Ok(self.row(sql, params![key], |row| Ok([row.take()?, row.take()?]))?.unwrap_or_default())
    }

    /// The JSON that the invoice was made from, if it was.
    pub fn json_source(&mut self, key: InvoiceKey) -> Result<Option<Vec<u8>>> {
        Ok(self
            .value::<Unpacked>("SELECT source FROM documents WHERE invoice = ?1", params![key])?
            .map(|it| it.0))
    }
}

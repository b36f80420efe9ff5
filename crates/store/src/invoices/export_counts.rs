//! The counts by which an export says what it leaves out.

use jiff::civil::Date;
use kwit_core::ClientId;

use super::{InvoiceFilter, search::Search};
use crate::{
    Result, Tx,
    db::{Conditions, ToValue},
};

/// Of the invoices that match a filter.
#[derive(Debug, Clone, Copy, Default)]
pub struct ExportCounts {
    pub invoices: u64,
    pub without_document: u64,
    /// Those that are accepted or may yet be. The others never get a receipt.
    pub without_receipt: u64,
}

impl Tx<'_> {
    /// `filter` must have no `text`, whose searches overlap.
    pub fn export_counts(&mut self, filter: &InvoiceFilter) -> Result<ExportCounts> {
        let mut counts = ExportCounts::default();
        for Search { source, conditions } in self.searches(filter)? {
            let (state, receipt_ready) = (source.column("state"), source.column("receipt_ready"));
            let sql = format!(
                "SELECT COUNT(*), COUNT(CASE WHEN sha256 IS NULL THEN 1 END),
                     COUNT(CASE WHEN {receipt_ready} = 0 AND {state} NOT IN ('rejected', 'cancelled', 'resolved') THEN 1 END)
                 FROM {} WHERE {}",
                source.tables(),
                conditions.sql()
            );
            self.rows(&sql, &conditions.params, |row| {
                counts.invoices += row.take::<u64>()?;
                counts.without_document += row.take::<u64>()?;
                counts.without_receipt += row.take::<u64>()?;
                Ok(())
            })?;
        }
        Ok(counts)
    }

    pub fn received_count(
        &mut self,
        client: Option<&ClientId>,
        issued_from: Option<Date>,
        issued_to: Option<Date>,
    ) -> Result<u64> {
        let mut conditions = Conditions::default();
        for (term, value) in [
            ("client = ?", client.map(ToValue::to_value)),
            ("issue_date >= ?", issued_from.as_ref().map(ToValue::to_value)),
            ("issue_date <= ?", issued_to.as_ref().map(ToValue::to_value)),
        ] {
            value.into_iter().for_each(|value| conditions.add(term, [value]));
        }
        let sql = format!("SELECT COUNT(*) FROM inbox WHERE {}", conditions.sql());
        self.sure_value(&sql, &conditions.params)
    }
}

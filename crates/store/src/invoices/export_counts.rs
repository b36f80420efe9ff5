//! The counts by which an export says what it leaves out.

use jiff::civil::Date;
use kwit_core::ClientId;

use super::InvoiceFilter;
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
    pub fn export_counts(&mut self, filter: &InvoiceFilter) -> Result<ExportCounts> {
        let Some(mut conditions) = self.filter_conditions(filter)? else {
            return Ok(ExportCounts::default());
        };
        conditions.add("1 = 1", []);
        let sql = format!(
            "SELECT COUNT(*), COUNT(CASE WHEN sha256 IS NULL THEN 1 END),
                 COUNT(CASE WHEN receipt_ready = 0 AND state NOT IN ('rejected', 'cancelled', 'resolved') THEN 1 END)
             FROM invoices WHERE {}",
            conditions.terms.join(" AND ")
        );
        let counts = self.row(&sql, &conditions.params, |row| {
            Ok(ExportCounts {
                invoices: row.take()?,
                without_document: row.take()?,
                without_receipt: row.take()?,
            })
        })?;
        Ok(counts.unwrap_or_default())
    }

    pub fn received_count(
        &mut self,
        client: Option<&ClientId>,
        issued_from: Option<Date>,
        issued_to: Option<Date>,
    ) -> Result<u64> {
        let mut conditions = Conditions::default();
        conditions.add("1 = 1", []);
        for (term, value) in [
            ("client = ?", client.map(ToValue::to_value)),
            ("issue_date >= ?", issued_from.as_ref().map(ToValue::to_value)),
            ("issue_date <= ?", issued_to.as_ref().map(ToValue::to_value)),
        ] {
            value.into_iter().for_each(|value| conditions.add(term, [value]));
        }
        let sql = format!("SELECT COUNT(*) FROM inbox WHERE {}", conditions.terms.join(" AND "));
        self.sure_value(&sql, &conditions.params)
    }
}

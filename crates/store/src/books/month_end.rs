//! What stands between a client and the close of its month.

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::Date};
use kwit_core::{ClientId, Month, TaxId};
use serde::Serialize;
use utoipa::ToSchema;

use super::{ClientMonth, in_month};
use crate::{
    AccountKey, InvoiceRecord, Page, Result, SourceDocument, Tx, WatchedFile,
    invoices::{STATES, is_no_copy},
};

stored_as_text!(Month);

/// Who has said that something is in order, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct MonthEndNote {
    pub note: String,
    pub by: String,
    pub at: Timestamp,
}

/// A note, with what it is about.
#[derive(Debug, Clone, Serialize)]
pub struct NotedItem {
    pub month: Month,
    pub item: String,
    #[serde(flatten)]
    pub note: MonthEndNote,
}

/// A number that a seller has given to an invoice.
pub struct UsedNumber {
    pub seller: TaxId,
    pub number: String,
    pub issue_date: Date,
}

impl Tx<'_> {
    /// How many of the month's invoices are undelivered, and the first `limit` of them. With those come all
    /// accepted ones that have a problem, or whose number the network has yet to confirm.
    pub fn open_invoices(&mut self, of: &ClientMonth, limit: usize) -> Result<(u64, Vec<InvoiceRecord>)> {
        let sales = format!("FROM outbox u WHERE {} AND {}", in_month("u"), is_no_copy("u"));
        let undelivered = format!("{sales} AND u.state <> 'accepted'");
        let count = self.sure_value(&format!("SELECT COUNT(*) {undelivered}"), &of.params())?;
        let condition = format!(
            "i.key IN (
                 SELECT invoice FROM (SELECT invoice {undelivered} ORDER BY invoice + 0 LIMIT ?4) oldest
                 UNION SELECT invoice {sales} AND u.state = 'accepted'
                 UNION SELECT invoice FROM filing_checks c JOIN invoices p ON p.key = c.invoice
                     WHERE p.client || '' = ?1 AND p.issue_date || '' BETWEEN ?2 AND ?3 AND {}
             ) ORDER BY i.key",
            is_no_copy("p")
        );
        Ok((count, self.invoices_where(&condition, &of.params_and(params![limit]))?))
    }

    /// How many are accepted, and how many of those by a mail relay.
    pub fn count_accepted_invoices(&mut self, of: &ClientMonth) -> Result<(u64, u64)> {
        let sql = format!(
            "SELECT COUNT(*), COUNT(CASE WHEN COALESCE(o.proof, v.proof) = 'mail_relay' THEN 1 END)
             FROM invoices i {STATES} WHERE {} AND {} AND COALESCE(o.state, v.state) = 'accepted'",
            in_month("i"),
            is_no_copy("i")
        );
        Ok(self.row(&sql, &of.params(), |row| Ok((row.take()?, row.take()?)))?.unwrap_or_default())
    }

    pub fn count_wanted_receipts(&mut self, of: &ClientMonth, account: AccountKey) -> Result<u64> {
        let sql = "SELECT COUNT(*) FROM wanted_receipts w JOIN invoices i ON i.key = w.invoice
            WHERE w.account = ?4 AND i.client || '' = ?1 AND i.issue_date || '' BETWEEN ?2 AND ?3";
        self.sure_value(sql, &of.params_and(params![account]))
    }

    /// The documents of a billing system that are not invoices yet. One with no date could be of any month.
    pub fn open_source_documents(&mut self, of: &ClientMonth) -> Result<Vec<SourceDocument>> {
        let found = self.source_records(
            "client = ?1 AND state IN ('pending', 'waiting', 'blocked')
             AND (issue_date IS NULL OR issue_date BETWEEN ?2 AND ?3) ORDER BY key",
            &of.params(),
        )?;
        Ok(found.into_iter().map(|record| record.document).collect())
    }

    /// How many of a billing system's documents of the month were skipped or resolved, by source and code. One
    /// whose number has been filed in another way is in the registers, and does not count.
    pub fn skipped_source_documents(&mut self, of: &ClientMonth) -> Result<Vec<(String, String, u64)>> {
        let sql = format!(
            "SELECT source, code, COUNT(*) FROM source_documents d
             WHERE {} AND state IN ('skipped', 'resolved') AND voided = 0 AND invoice IS NULL
                 AND NOT EXISTS (SELECT 1 FROM invoices i WHERE i.number = d.number AND i.client || '' = d.client)
                 AND NOT EXISTS (SELECT 1 FROM filed_elsewhere f WHERE f.client = d.client AND f.number = d.number)
             GROUP BY source, code",
            in_month("d")
        );
        self.rows(&sql, &of.params(), |row| Ok((row.take()?, row.take()?, row.take()?)))
    }

    /// How many dropped files are refused or waiting, and the first `limit` of them. One with no date could be of
    /// any month.
    pub fn open_files(&mut self, of: &ClientMonth, limit: usize) -> Result<(u64, Vec<WatchedFile>)> {
        // `|| ''` keeps the planner on the few files in care.
        const OPEN: &str = "care_at IS NOT NULL AND client || '' = ?1 AND (issue_date IS NULL OR issue_date BETWEEN ?2 AND ?3)";
        let count =
            self.sure_value(&format!("SELECT COUNT(*) FROM watched_files WHERE {OPEN}"), &of.params())?;
        let first =
            self.files_where(&format!("{OPEN} ORDER BY key + 0 LIMIT ?4"), &of.params_and(params![limit]))?;
        Ok((count, first.into_iter().map(|record| record.file).collect()))
    }

    /// From the month before to the month after, whoever has filed them. A withdrawn invoice uses none.
    pub fn used_numbers(&mut self, of: &ClientMonth) -> Result<Vec<UsedNumber>> {
        let sql = format!(
            "SELECT i.seller, i.number, i.issue_date FROM invoices i {STATES}
             WHERE {} AND COALESCE(o.state, v.state) <> 'cancelled' AND COALESCE(o.superseded, v.superseded) = 0
             UNION ALL SELECT a.seller, f.number, f.issue_date FROM filed_elsewhere f JOIN accounts a ON a.key = f.account
             WHERE {} AND f.number IS NOT NULL",
            in_month("i"),
            in_month("f")
        );
        let (first, last) = (of.month.previous().first_day(), of.month.next().last_day());
        self.rows(&sql, params![of.client, first, last], |row| {
            Ok(UsedNumber { seller: row.take()?, number: row.take()?, issue_date: row.take()? })
        })
    }

    /// By their subjects.
    pub fn month_end_notes(&mut self, of: &ClientMonth) -> Result<BTreeMap<String, MonthEndNote>> {
        let notes = self.rows(
            "SELECT subject, note, actor, created_at FROM month_end_notes WHERE client = ?1 AND month = ?2",
            params![of.client, of.month],
            |row| Ok((row.take()?, MonthEndNote { note: row.take()?, by: row.take()?, at: row.take()? })),
        )?;
        Ok(notes.into_iter().collect())
    }

    /// Of every month. People write them, so they fit on one page.
    pub fn month_end_notes_of(&mut self, client: &ClientId) -> Result<Page<NotedItem>> {
        let sql = "SELECT month, item, note, actor, created_at FROM month_end_notes WHERE client = ?1 ORDER BY 1, 2";
        let items = self.rows(sql, params![client], |row| {
            let (month, item) = (row.take()?, row.take()?);
            Ok(NotedItem {
                month,
                item,
                note: MonthEndNote { note: row.take()?, by: row.take()?, at: row.take()? },
            })
        })?;
        Ok(Page { items, next: None })
    }

    pub fn save_month_end_note(
        &mut self,
        of: &ClientMonth,
        subject: &str,
        item: &str,
        it: &MonthEndNote,
    ) -> Result<()> {
        self.run(
            "INSERT INTO month_end_notes VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
             ON CONFLICT (client, month, subject) DO UPDATE SET note = ?5, actor = ?6, created_at = ?7",
            params![of.client, of.month, subject, item, it.note, it.by, it.at],
        )
    }

    pub fn remove_month_end_note(&mut self, of: &ClientMonth, subject: &str) -> Result<()> {
        let sql = "DELETE FROM month_end_notes WHERE client = ?1 AND month = ?2 AND subject = ?3";
        self.run(sql, params![of.client, of.month, subject])
    }
}

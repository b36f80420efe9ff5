//! The invoices that a network holds under a client's seller, and that Kwit did not send.

use std::{collections::BTreeSet, sync::LazyLock};

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use kwit_core::{
    Channel, ClientId, TaxId,
    connector::{Arrival, Particulars},
};
use serde::Serialize;

use super::{ClientMonth, RowPlace, in_month, registers::with_booking, rest_of_month};
use crate::{
    AccountKey, AccountName, Page, Paging, Result, Tx,
    db::{Json, List, Value},
    invoices::STATES,
};

/// Whether the row `f` is still none of Kwit's. The network may show an invoice before Kwit has its verdict,
/// and a person may hand the same file in later, so this is asked anew each time.
pub(super) static IS_FOREIGN: LazyLock<String> = LazyLock::new(|| {
    format!(
        "NOT EXISTS (SELECT 1 FROM invoices i {STATES} WHERE i.number = f.number AND i.account = f.account AND (
             COALESCE(o.state, v.state) = 'accepted'
                 AND (i.sha256 = f.sha256 OR COALESCE(o.network_id, v.network_id) = f.network_id)
             OR i.sha256 = f.sha256 AND o.state <> 'rejected' AND (o.shipment IS NOT NULL OR o.maybe_filed = 1)))"
    )
});

/// Joins a person's note on the row `f`, as `n`. The month is `?4`.
const NOTE: &str =
    "LEFT JOIN month_end_notes n ON n.client = f.client AND n.month = ?4 AND n.subject = f.network_id";

#[derive(Debug, Clone, Serialize)]
pub struct ForeignFiling {
    #[serde(skip)]
    pub key: i64,
    pub channel: Channel,
    #[serde(skip)]
    pub seller: TaxId,
    pub network_id: String,
    #[serde(skip)]
    pub issue_date: Date,
    #[serde(flatten)]
    pub particulars: Particulars,
}

impl Tx<'_> {
    /// Keeps those of the seller's invoices that Kwit has not filed. One that the network took after
    /// `alerts_from` is owed an alert. The account must be locked.
    pub fn note_filings(
        &mut self,
        (account, client): (AccountKey, &ClientId),
        held: &[Arrival],
        alerts_from: Timestamp,
    ) -> Result<()> {
        let numbers: Vec<_> = held.iter().map(|it| it.network_id.to_lowercase()).collect();
        // A person's word can be taken back, and the network's invoice must not be forgotten by then.
        let own: BTreeSet<String> = self
            .column(
                "SELECT LOWER(network_id) FROM verdicts WHERE network_id IS NOT NULL AND LOWER(network_id) {in ?1}
                     AND proof <> 'operator' AND (SELECT account FROM invoices WHERE key = invoice) = ?2",
                params![List(&numbers), account],
            )?
            .into_iter()
            .collect();
        for (it, _) in held.iter().zip(&numbers).filter(|(_, number)| !own.contains(*number)) {
            let Particulars { number, issue_date, accepted_at, booking, .. } = &it.particulars;
            let accepted_at = accepted_at.unwrap_or(self.now());
            let day = issue_date.unwrap_or_else(|| TimeZone::UTC.to_datetime(accepted_at).date());
            self.run(
                "INSERT INTO filed_elsewhere
                     (account, client, network_id, sha256, number, issue_date, particulars, booking, owes_alert)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO NOTHING",
                params![
                    account, client, it.network_id, it.sha256, number, day, Json(&it.particulars), Json(booking),
                    accepted_at >= alerts_from,
                ],
            )?;
        }
        Ok(())
    }

    /// The issue dates of those that are owed an alert, which they then no longer are.
    pub fn take_untold_filings(&mut self, account: AccountKey) -> Result<Vec<Date>> {
        let sql = format!(
            "UPDATE filed_elsewhere SET owes_alert = 0
             WHERE key IN (SELECT key FROM filed_elsewhere f WHERE account = ?1 AND owes_alert = 1 AND {})
             RETURNING issue_date",
            *IS_FOREIGN
        );
        self.column(&sql, params![account])
    }

    pub fn accounts_on(&mut self, channel: Channel) -> Result<Vec<AccountName>> {
        self.rows(
            "SELECT client, seller FROM accounts WHERE channel = ?1 ORDER BY key",
            params![channel],
            |row| Ok(AccountName { client: row.take()?, channel, seller: row.take()? }),
        )
    }

    pub fn has_other_software(&mut self, client: &ClientId) -> Result<bool> {
        self.any("SELECT 1 FROM clients WHERE name = ?1 AND other_software = 1", params![client])
    }

    pub fn month_of_foreign_filings(
        &mut self,
        of: &ClientMonth,
        after: RowPlace,
        limit: usize,
    ) -> Result<Vec<ForeignFiling>> {
        let condition = format!("WHERE {} AND {}", *IS_FOREIGN, rest_of_month("f"));
        self.foreign_filings(&condition, params![of.client, after.0, of.month.last_day(), after.1, limit])
    }

    /// Of every month, in the order in which they were found.
    pub fn foreign_filings_of(&mut self, client: &ClientId, paging: &Paging) -> Result<Page<ForeignFiling>> {
        let condition =
            format!("WHERE f.client || '' = ?1 AND f.key > ?2 AND {} ORDER BY f.key LIMIT ?3", *IS_FOREIGN);
        let found =
            self.foreign_filings(&condition, params![client, paging.key()?.unwrap_or(0), paging.rows()])?;
        Ok(paging.page(found, |it| it.key.to_string()))
    }

    /// Those without a person's note come first.
    pub fn first_foreign_filings(&mut self, of: &ClientMonth, limit: usize) -> Result<Vec<ForeignFiling>> {
        let condition = format!(
            "{NOTE} WHERE {} AND {} ORDER BY CASE WHEN n.subject IS NULL THEN 0 ELSE 1 END, f.issue_date, f.key LIMIT ?5",
            in_month("f"),
            *IS_FOREIGN
        );
        self.foreign_filings(&condition, &of.params_and(params![of.month, limit]))
    }

    /// How many there are, and how many of them have a person's note.
    pub fn count_foreign_filings(&mut self, of: &ClientMonth) -> Result<(u64, u64)> {
        let sql = format!(
            "SELECT COUNT(*), COUNT(n.subject) FROM filed_elsewhere f {NOTE} WHERE {} AND {}",
            in_month("f"),
            *IS_FOREIGN
        );
        Ok(self
            .row(&sql, &of.params_and(params![of.month]), |row| Ok((row.take()?, row.take()?)))?
            .unwrap_or_default())
    }

    pub fn has_foreign_filing(&mut self, of: &ClientMonth, network_id: &str) -> Result<bool> {
        let sql = format!(
            "SELECT 1 FROM filed_elsewhere f WHERE {} AND f.network_id = ?4
                 AND f.account IN (SELECT key FROM accounts WHERE client = ?1)",
            in_month("f")
        );
        self.any(&sql, &of.params_and(params![network_id]))
    }

    fn foreign_filings(&mut self, condition: &str, params: &[Value<'_>]) -> Result<Vec<ForeignFiling>> {
        let sql = format!(
            "SELECT f.key, a.channel, a.seller, f.network_id, f.issue_date, f.particulars, f.booking
             FROM filed_elsewhere f JOIN accounts a ON a.key = f.account {condition}"
        );
        self.rows(&sql, params, |row| {
            Ok(ForeignFiling {
                key: row.take()?,
                channel: row.take()?,
                seller: row.take()?,
                network_id: row.take()?,
                issue_date: row.take()?,
                particulars: with_booking(row)?,
            })
        })
    }
}

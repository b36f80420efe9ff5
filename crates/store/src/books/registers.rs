//! The rows of a register, a few at a time, in the order of their issue dates.

use std::collections::BTreeSet;

use jiff::civil::Date;
use kwit_core::{
    BuyerAnswer, Channel, Id, TaxId,
    connector::{InboxRole, Particulars},
};

use super::{ClientMonth, RowPlace, filed_elsewhere::IS_FOREIGN, in_month, rest_of_month};
use crate::{
    InvoiceRecord, Result, Tx,
    db::{Json, List, Row, Value},
    inbox::bit,
    invoices::{STATES, is_no_copy},
};

/// A received invoice, as far as a register needs it.
#[derive(Debug, Clone)]
pub struct Purchase {
    pub key: i64,
    pub id: Id,
    pub channel: Option<Channel>,
    pub network_id: Option<String>,
    pub taxpayer: Option<TaxId>,
    /// Its own or, if it has none, the day on which it came.
    pub issue_date: Date,
    pub is_buyer: bool,
    pub booked: bool,
    pub paid: bool,
    pub answer: Option<BuyerAnswer>,
    pub particulars: Particulars,
}

/// Another row that may be the same invoice as the row `of`.
#[derive(Debug, Clone)]
pub struct Twin {
    pub of: i64,
    pub key: i64,
    /// Its id or, of one that was filed elsewhere, the network's number.
    pub name: String,
    pub channel: Option<Channel>,
    /// Of a sale only.
    pub seller: Option<TaxId>,
}

impl Tx<'_> {
    /// In any state.
    pub fn month_of_sales(
        &mut self,
        of: &ClientMonth,
        after: RowPlace,
        limit: usize,
    ) -> Result<Vec<InvoiceRecord>> {
        self.invoices_where(
            &format!("{} AND {}", is_no_copy("i"), rest_of_month("i")),
            params![of.client, after.0, of.month.last_day(), after.1, limit],
        )
    }

    /// All of the inbox but the client's own sales.
    pub fn month_of_purchases(
        &mut self,
        of: &ClientMonth,
        after: RowPlace,
        limit: usize,
    ) -> Result<Vec<Purchase>> {
        self.purchases_where(
            &rest_of_month("i"),
            params![of.client, after.0, of.month.last_day(), after.1, limit],
        )
    }

    /// These purchases with all that they correct or are corrected by, at any remove and in any month. Each
    /// follows the keys of those that it corrects.
    pub fn purchase_families(&mut self, keys: &[i64]) -> Result<Vec<(Vec<i64>, Purchase)>> {
        let (mut seen, mut new) = (BTreeSet::from_iter(keys.iter().copied()), keys.to_vec());
        let mut links = BTreeSet::<(i64, i64)>::new();
        while !new.is_empty() {
            // Nobody corrects another supplier's invoice.
            let found: Vec<(i64, i64)> = self.rows(
                "SELECT correction, original FROM (
                     SELECT correction, original, supplier FROM inbox_corrections WHERE correction {in ?1}
                     UNION SELECT correction, original, supplier FROM inbox_corrections WHERE original {in ?1}) links
                 WHERE supplier = (SELECT supplier FROM inbox WHERE key = original)",
                params![List(&new)],
                |row| Ok((row.take()?, row.take()?)),
            )?;
            new = found
                .iter()
                .flat_map(|&link| <[i64; 2]>::from(link))
                .filter(|key| seen.insert(*key))
                .collect();
            links.extend(found);
        }
        let all = self.purchases_where("key {in ?1} ORDER BY key", params![List(&Vec::from_iter(seen))])?;
        let originals = |key| links.range((key, i64::MIN)..=(key, i64::MAX)).map(|link| link.1).collect();
        Ok(all.into_iter().map(|it| (originals(it.key), it)).collect())
    }

    fn purchases_where(&mut self, condition: &str, params: &[Value<'_>]) -> Result<Vec<Purchase>> {
        let sql = format!(
            "SELECT key, id, channel, network_id, taxpayer, issue_date, roles, booked, paid, answer, particulars, booking
             FROM inbox i WHERE {} AND {condition}",
            no_own_sale(),
        );
        self.rows(&sql, params, |row| {
            let (key, id, channel) = (row.take()?, row.take()?, row.take::<String>()?.parse().ok());
            Ok(Purchase {
                key,
                id,
                channel,
                network_id: Some(row.take()?).filter(|_| channel.is_some()),
                taxpayer: row.take()?,
                issue_date: row.take()?,
                is_buyer: row.take::<i64>()? & bit(InboxRole::Buyer) != 0,
                booked: row.take()?,
                paid: row.take()?,
                answer: row.take()?,
                particulars: with_booking(row)?,
            })
        })
    }

    /// The channels and sellers that the month has sales of.
    pub fn selling_taxpayers(&mut self, of: &ClientMonth) -> Result<Vec<(Channel, TaxId)>> {
        let sql = format!(
            "SELECT channel, seller FROM accounts WHERE key IN (
                 SELECT account FROM invoices i WHERE {} UNION SELECT account FROM filed_elsewhere f WHERE {})
             ORDER BY key",
            in_month("i"),
            in_month("f")
        );
        self.rows(&sql, &of.params(), |row| Ok((row.take()?, row.take()?)))
    }

    /// The same for purchases. Neither is known of every one.
    pub fn buying_taxpayers(&mut self, of: &ClientMonth) -> Result<Vec<(Option<Channel>, Option<TaxId>)>> {
        let sql = format!(
            "SELECT DISTINCT channel, taxpayer FROM inbox i WHERE {} AND {}",
            in_month("i"),
            no_own_sale()
        );
        self.rows(&sql, &of.params(), |row| Ok((row.take::<String>()?.parse().ok(), row.take()?)))
    }

    /// The client's delivered invoices on other channels that have the number and the date of one of these.
    pub fn twins_of_sales(&mut self, keys: &[i64]) -> Result<Vec<Twin>> {
        let sql = format!(
            "SELECT own.key, i.key, i.id, i.channel, i.seller FROM invoices own
                 JOIN invoices i ON i.number = own.number AND i.client || '' = own.client
                     AND i.issue_date || '' = own.issue_date AND i.channel <> own.channel {STATES}
             WHERE own.key {{in ?1}} AND COALESCE(o.state, v.state) = 'accepted'
             UNION ALL
             SELECT own.key, 0, f.network_id, a.channel, a.seller FROM invoices own
                 JOIN filed_elsewhere f ON f.client = own.client AND f.number = own.number
                     AND f.issue_date || '' = own.issue_date
                 JOIN accounts a ON a.key = f.account AND a.channel <> own.channel
             WHERE own.key {{in ?1}} AND {}",
            *IS_FOREIGN
        );
        self.rows(&sql, params![List(keys)], twin)
    }

    /// The purchases that have the supplier, number, date and total of one of these, and were not refused.
    pub fn twins_of_purchases(&mut self, keys: &[i64]) -> Result<Vec<Twin>> {
        self.rows(
            "SELECT own.key, i.key, i.id, i.channel, NULL FROM inbox own
                 JOIN inbox i ON i.client = own.client AND i.supplier = own.supplier AND i.number = own.number
                     AND i.issue_date || '' = own.issue_date AND i.hundredths = own.hundredths AND i.key <> own.key
             WHERE own.key {in ?1} AND i.roles & ?2 <> 0 AND i.answer IS DISTINCT FROM ?3
                 AND COALESCE(i.buyer, own.buyer, '') = COALESCE(own.buyer, i.buyer, '')",
            params![List(keys), bit(InboxRole::Buyer), Some(BuyerAnswer::Refused)],
            twin,
        )
    }
}

fn no_own_sale() -> String {
    format!("(roles & {} <> 0 OR roles & {} = 0)", bit(InboxRole::Buyer), bit(InboxRole::Seller))
}

/// Reads the columns `particulars` and `booking`.
pub(super) fn with_booking(row: &mut Row<'_>) -> Result<Particulars> {
    let (particulars, booking): (Particulars, Option<Json<_>>) = (row.json()?, row.take()?);
    Ok(Particulars { booking: booking.map(|it| it.0).unwrap_or_default(), ..particulars })
}

fn twin(row: &mut Row<'_>) -> Result<Twin> {
    Ok(Twin {
        of: row.take()?,
        key: row.take()?,
        name: row.take()?,
        channel: row.take::<String>()?.parse().ok(),
        seller: row.take()?,
    })
}

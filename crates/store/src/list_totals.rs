//! How long a list of invoices is, and what it adds up to.

use std::collections::BTreeMap;

use kwit_core::{Amount, State};
use serde::Deserialize;

use crate::{InboxFilter, InvoiceFilter, InvoiceKey, Payment, PaymentFilter, Result, Tx, invoices::Search};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ListTotals {
    pub count: u64,
    /// Those of them that are left out of the sums.
    pub not_summed: u64,
    /// By currency.
    pub sums: BTreeMap<String, Amount>,
}

/// What both a sent invoice's details and a received one's particulars have.
#[derive(Deserialize)]
struct Money {
    currency: Option<String>,
    total: Option<Amount>,
    #[serde(default)]
    warnings: Vec<Warning>,
}

#[derive(Deserialize)]
struct Warning {
    rule: String,
}

impl ListTotals {
    /// A list that is longer has no totals, so that a page costs the same at any size.
    pub const MOST: usize = 10_000;

    fn of(invoices: impl ExactSizeIterator<Item = Option<Money>>) -> Option<Self> {
        let mut totals = (invoices.len() <= Self::MOST).then(Self::default)?;
        for money in invoices {
            totals.count += 1;
            match money.and_then(|it| it.currency.zip(it.total)) {
                Some((currency, total)) => {
                    let sum = totals.sums.entry(currency).or_default();
                    *sum = *sum + total;
                }
                None => totals.not_summed += 1,
            }
        }
        Some(totals)
    }
}

impl Tx<'_> {
    /// An invoice that Kwit will not file is not summed, so a rejected one and its corrected copy count once.
    pub fn invoice_totals(&mut self, filter: &InvoiceFilter) -> Result<Option<ListTotals>> {
        let mut found = BTreeMap::<InvoiceKey, _>::new();
        for Search { source, conditions } in self.searches(filter)? {
            let (state, tables, most) = (source.column("state"), source.tables(), ListTotals::MOST + 1);
            let sql = format!(
                "SELECT i.key, {state}, i.details FROM {tables} WHERE {} LIMIT {most}",
                conditions.sql()
            );
            found.extend(self.rows(&sql, &conditions.params, |row| {
                let (key, state, money): (_, State, _) = (row.take()?, row.take()?, row.json()?);
                Ok((key, Some(money).filter(|_| !state.is_given_up())))
            })?);
        }
        Ok(ListTotals::of(found.into_values()))
    }

    /// An invoice that came twice is summed once.
    pub fn inbox_totals(&mut self, filter: &InboxFilter) -> Result<Option<ListTotals>> {
        let (conditions, most) = (filter.conditions(None), ListTotals::MOST + 1);
        let sql = format!("SELECT particulars FROM inbox WHERE {} LIMIT {most}", conditions.sql());
        let is_first = |it: &Money| it.warnings.iter().all(|it| it.rule != "same-invoice-twice");
        let found: Vec<Money> = self.rows(&sql, &conditions.params, |row| row.json())?;
        Ok(ListTotals::of(found.into_iter().map(|it| Some(it).filter(is_first))))
    }

    pub fn payment_totals(&mut self, filter: &PaymentFilter) -> Result<Option<ListTotals>> {
        let (conditions, most) = (filter.conditions(filter.state), ListTotals::MOST + 1);
        let sql = format!("SELECT payment FROM payments WHERE {} LIMIT {most}", conditions.sql());
        let found: Vec<Payment> = self.rows(&sql, &conditions.params, |row| row.json())?;
        let money = |it: Payment| {
            Some(Money { currency: it.transfer.currency, total: it.transfer.amount, warnings: Vec::new() })
        };
        Ok(ListTotals::of(found.into_iter().map(money)))
    }
}

//! Finding received invoices.

use jiff::{Timestamp, civil::Date};
use kwit_core::{Amount, ClientId, TaxId, connector::InboxRole};

use super::{COLUMNS, ReceivedInvoice, bit, read};
use crate::{
    Page, Paging, Result, Tx,
    db::{Conditions, SearchedId, ToValue, Value, folded},
};

/// Which received invoices a list shows. All that is given must match.
#[derive(Debug, Clone, Default)]
pub struct InboxFilter {
    pub client: Option<ClientId>,
    pub role: Option<InboxRole>,
    pub seller: Option<TaxId>,
    pub buyer: Option<TaxId>,
    pub number: Option<String>,
    pub network_id: Option<String>,
    /// Part of the number or of the seller's name, or the whole network id or seller's tax id.
    pub text: Option<String>,
    pub issued_from: Option<Date>,
    pub issued_to: Option<Date>,
    pub total_from: Option<Amount>,
    pub total_to: Option<Amount>,
    pub received_since: Option<Timestamp>,
}

impl Tx<'_> {
    /// The last to be received is first.
    pub fn inbox(&mut self, filter: &InboxFilter, paging: &Paging) -> Result<Page<ReceivedInvoice>> {
        let text = |typed: &str| typed.to_value().into_owned();
        let terms = [
            ("client = ?", filter.client.as_ref().map(ToValue::to_value)),
            ("roles & ? <> 0", filter.role.map(|role| Value::Int(bit(role)))),
            ("seller = ?", filter.seller.as_ref().map(|id| text(id.national()))),
            ("number = ?", filter.number.as_deref().map(|number| text(&folded(number)))),
            ("network_id = ?", filter.network_id.as_deref().map(|id| text(&id.trim().to_uppercase()))),
            ("issue_date >= ?", filter.issued_from.as_ref().map(ToValue::to_value)),
            ("issue_date <= ?", filter.issued_to.as_ref().map(ToValue::to_value)),
            ("hundredths >= ?", filter.total_from.map(|total| Value::Int(hundredths(total)))),
            ("hundredths <= ?", filter.total_to.map(|total| Value::Int(hundredths(total)))),
            ("received_at >= ?", filter.received_since.as_ref().map(ToValue::to_value)),
            ("key < ?", Some(Value::Int(paging.key()?.unwrap_or(i64::MAX)))),
        ];
        let mut conditions = Conditions::default();
        for (term, value) in terms {
            value.into_iter().for_each(|value| conditions.add(term, [value]));
        }
        if filter.buyer.is_some() {
            SearchedId::of(filter.buyer.as_ref()).require("buyer", true, &mut conditions);
        }
        if let Some(typed) = &filter.text {
            let escaped = folded(typed).replace('!', "!!").replace('%', "!%").replace('_', "!_");
            let part = text(&format!("%{escaped}%"));
            conditions.add(
                "(number LIKE ? ESCAPE '!' OR seller_name LIKE ? ESCAPE '!' OR network_id = ? OR seller = ?)",
                [part.clone(), part, text(&typed.trim().to_uppercase()), text(TaxId::new(typed).national())],
            );
        }

        conditions.params.push(Value::Int(paging.rows() as i64));
        let sql = format!(
            "SELECT key, {COLUMNS} FROM inbox WHERE {} ORDER BY key DESC LIMIT ?{}",
            conditions.sql(),
            conditions.params.len()
        );
        let found = self.rows(&sql, &conditions.params, |row| Ok((row.take::<i64>()?, read(row)?)))?;
        Ok(paging.page(found, |(key, _)| key.to_string()).map(|(_, invoice)| invoice))
    }
}

pub(super) fn hundredths(amount: Amount) -> i64 {
    let rounded = amount.value().round_dp(2);
    let hundredths = rounded.mantissa() * 10_i128.pow(2 - rounded.scale());
    hundredths.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

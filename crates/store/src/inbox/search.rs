//! Finding received invoices.

use jiff::{Timestamp, civil::Date};
use kwit_core::{Amount, Channel, ClientId, TaxId, connector::InboxRole};

use super::{ReceivedInvoice, bit};
use crate::{
    Page, Paging, Result, Tx,
    db::{Conditions, SearchedId, ToValue, Value, folded},
};

/// Which received invoices a list shows. All that is given must match.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct InboxFilter {
    pub client: Option<ClientId>,
    pub channel: Option<Channel>,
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
    pub booked: Option<bool>,
    pub paid: Option<bool>,
    /// Part of it.
    pub note: Option<String>,
}

impl InboxFilter {
    /// Whether it asks for anything but a client.
    pub fn narrows_a_client(&self) -> bool {
        *self != Self { client: self.client.clone(), ..Self::default() }
    }

    /// `before` is a key, from a cursor.
    pub(crate) fn conditions(&self, before: Option<i64>) -> Conditions<'_> {
        let text = |typed: &str| typed.to_value().into_owned();
        let part = |typed: &str| {
            text(&format!("%{}%", folded(typed).replace('!', "!!").replace('%', "!%").replace('_', "!_")))
        };
        // Each network writes its ids in one case, whichever was typed.
        let spellings = |id: &str| {
            [id.trim().to_owned(), id.trim().to_uppercase(), id.trim().to_lowercase()].map(|it| text(&it))
        };
        let terms = [
            ("client = ?", self.client.as_ref().map(ToValue::to_value)),
            ("roles & ? <> 0", self.role.map(|role| Value::Int(bit(role)))),
            ("number = ?", self.number.as_deref().map(|number| text(&folded(number)))),
            ("channel = ?", self.channel.as_ref().map(ToValue::to_value)),
            ("booked = ?", self.booked.as_ref().map(ToValue::to_value)),
            ("paid = ?", self.paid.as_ref().map(ToValue::to_value)),
            ("folded_note LIKE ? ESCAPE '!'", self.note.as_deref().map(part)),
            ("issue_date >= ?", self.issued_from.as_ref().map(ToValue::to_value)),
            ("issue_date <= ?", self.issued_to.as_ref().map(ToValue::to_value)),
            ("hundredths >= ?", self.total_from.map(|total| Value::Int(hundredths(total)))),
            ("hundredths <= ?", self.total_to.map(|total| Value::Int(hundredths(total)))),
            ("received_at >= ?", self.received_since.as_ref().map(ToValue::to_value)),
            ("key < ?", before.map(Value::Int)),
        ];
        let mut conditions = Conditions::default();
        for (term, value) in terms {
            value.into_iter().for_each(|value| conditions.add(term, [value]));
        }
        if let Some(id) = &self.seller {
            conditions.add("(seller = ? OR supplier = ?)", [text(id.national()), text(&id.essence())]);
        }
        if let Some((siren, vat_id)) = self.buyer.as_ref().and_then(french_spellings) {
            conditions.add("buyer IN (?, ?)", [text(&siren), text(&vat_id)]);
        } else if self.buyer.is_some() {
            SearchedId::of(self.buyer.as_ref()).require("buyer", true, &mut conditions);
        }
        if let Some(id) = &self.network_id {
            conditions.add("network_id IN (?, ?, ?)", spellings(id));
        }
        if let Some(typed) = &self.text {
            let id = TaxId::new(typed);
            conditions.add(
                "(number LIKE ? ESCAPE '!' OR seller_name LIKE ? ESCAPE '!' OR seller = ? OR supplier = ?
                  OR network_id IN (?, ?, ?))",
                [part(typed), part(typed), text(id.national()), text(&id.essence())]
                    .into_iter()
                    .chain(spellings(typed))
                    .collect::<Vec<_>>(),
            );
        }
        conditions
    }
}

impl Tx<'_> {
    /// The last to be received is first.
    pub fn inbox(&mut self, filter: &InboxFilter, paging: &Paging) -> Result<Page<ReceivedInvoice>> {
        let mut conditions = filter.conditions(Some(paging.key()?.unwrap_or(i64::MAX)));
        conditions.params.push(Value::Int(paging.rows() as i64));
        let condition = format!("{} ORDER BY key DESC LIMIT ?{}", conditions.sql(), conditions.params.len());
        let found = self.received_where(&condition, &conditions.params)?;
        Ok(paging.page(found, |(key, _)| key.0.to_string()).map(|(_, invoice)| invoice))
    }
}

/// A French company goes by its SIREN, and its invoices by the VAT id that has two check digits before that.
fn french_spellings(id: &TaxId) -> Option<(String, String)> {
    let siren = id.essence();
    let is_french = siren.len() == 9 && (id.as_str().starts_with("FR") || id.as_str() == siren);
    let check = (12 + 3 * (siren.parse::<u32>().ok().filter(|_| is_french)? % 97)) % 97;
    Some((siren.clone(), format!("{check:02}{siren}")))
}

pub(super) fn hundredths(amount: Amount) -> i64 {
    let rounded = amount.value().round_dp(2);
    let hundredths = rounded.mantissa() * 10_i128.pow(2 - rounded.scale());
    hundredths.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

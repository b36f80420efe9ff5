//! The payment list as a table.

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use kwit_core::{Amount, plain_account};
use kwit_store::{Paging, Payment, PaymentFilter};

use super::{PaymentList, Payments};
use crate::{
    Result,
    invoices::export::table::{self, Column, text},
};

const PAYMENTS_A_PAGE: u32 = 500;

const COLUMNS: &[Column<Payment>] = &[
    ("id", |it| text(Some(it.id))),
    ("client", |it| text(Some(&it.client))),
    ("state", |it| text(Some(it.state))),
    ("due_date", |it| text(it.due_date)),
    ("payee", |it| text(it.payee.as_ref())),
    ("account", |it| text(it.account.as_deref().map(account))),
    ("amount", |it| number(it.transfer.amount)),
    ("currency", |it| text(it.transfer.currency.as_ref())),
    ("title", |it| text(it.transfer.title.as_ref())),
    ("split_payment", |it| text(Some(it.transfer.split_payment))),
    ("due", |it| number(it.transfer.due)),
    ("vat", |it| number(it.transfer.vat)),
    ("split_title", |it| text(it.transfer.split_title.as_ref())),
    ("vat_transfer_amount", |it| number(it.transfer.vat_transfer.as_ref().map(|vat| vat.amount))),
    ("vat_transfer_currency", |it| text(it.transfer.vat_transfer.as_ref().map(|vat| &vat.currency))),
    ("vat_transfer_title", |it| text(it.transfer.vat_transfer.as_ref().map(|vat| &vat.title))),
    ("number", |it| text(it.number.as_ref())),
    ("issue_date", |it| text(it.issue_date)),
    ("seller_tax_id", |it| text(it.seller.tax_id.as_ref())),
    ("seller_name", |it| text(it.seller.name.as_ref())),
    ("buyer_tax_id", |it| text(it.buyer.tax_id.as_ref())),
    ("network_id", |it| text(it.network_id.as_ref())),
    ("identifier", |it| text(it.identifier.as_ref())),
    ("settles", |it| it.settles.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")),
    ("warnings", |it| it.warnings.iter().map(|it| &*it.rule).collect::<Vec<_>>().join(" ")),
];

/// Not `text`, since a negative amount must stay a number.
fn number(amount: Option<Amount>) -> String {
    amount.map(String::from).unwrap_or_default()
}

/// A spreadsheet would round an account of digits alone, so it is written as its IBAN where that is known.
fn account(number: &str) -> String {
    if number.bytes().all(|byte| byte.is_ascii_digit()) { plain_account(number) } else { number.to_owned() }
}

impl Payments<'_> {
    /// A CSV, in pieces. The first page is read at once, so that most faults show before anything
    /// has been sent. After an error it ends, and what came before is not the whole.
    pub async fn table(
        self,
        filter: PaymentFilter,
    ) -> Result<impl Stream<Item = Result<Bytes>> + Send + use<>> {
        let (engine, tenant) = (self.engine.clone(), self.tenant.clone());
        let piece = move |cursor: Option<String>| {
            let (engine, tenant, filter) = (engine.clone(), tenant.clone(), filter.clone());
            async move {
                let is_first = cursor.is_none();
                let paging = Paging { cursor, limit: Some(PAYMENTS_A_PAGE) };
                let PaymentList { items, next, .. } = engine.payments(&tenant).list(filter, paging).await?;
                table::write(COLUMNS, items.iter(), is_first).map(|rows| (Bytes::from(rows), next))
            }
        };
        let (first, next) = piece(None).await?;
        let rest = stream::try_unfold(next, move |cursor| {
            let coming = cursor.map(|cursor| piece(Some(cursor)));
            async move {
                match coming {
                    Some(coming) => coming.await.map(Some),
                    None => Ok(None),
                }
            }
        });
        Ok(stream::iter([Ok(first)]).chain(rest))
    }
}

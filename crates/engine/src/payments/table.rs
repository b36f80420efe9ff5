//! The payment list as a table.

use jiff::tz::TimeZone;
use kwit_core::{Cell, plain_account};
use kwit_store::{Paging, Payment, PaymentFilter};

use super::{PaymentList, Payments};
use crate::{Column, Result, TableFile, TableFormat, TablePart, tables::paged};

const COLUMNS: &[Column<Payment>] = &[
    ("id", |it| Cell::text(Some(it.id))),
    ("client", |it| Cell::text(Some(&it.client))),
    ("state", |it| Cell::text(Some(it.state))),
    ("due_date", |it| it.due_date.into()),
    ("payee", |it| Cell::text(it.payee.as_ref())),
    ("account", |it| Cell::text(it.account.as_deref().map(account))),
    ("amount", |it| it.transfer.amount.into()),
    ("currency", |it| Cell::text(it.transfer.currency.as_ref())),
    ("title", |it| Cell::text(it.transfer.title.as_ref())),
    ("split_payment", |it| it.transfer.split_payment.into()),
    ("due", |it| it.transfer.due.into()),
    ("vat", |it| it.transfer.vat.into()),
    ("split_title", |it| Cell::text(it.transfer.split_title.as_ref())),
    ("vat_transfer_amount", |it| it.transfer.vat_transfer.as_ref().map(|vat| vat.amount).into()),
    ("vat_transfer_currency", |it| Cell::text(it.transfer.vat_transfer.as_ref().map(|vat| &vat.currency))),
    ("vat_transfer_title", |it| Cell::text(it.transfer.vat_transfer.as_ref().map(|vat| &vat.title))),
    ("number", |it| Cell::text(it.number.as_ref())),
    ("issue_date", |it| it.issue_date.into()),
    ("seller_tax_id", |it| Cell::text(it.seller.tax_id.as_ref())),
    ("seller_name", |it| Cell::text(it.seller.name.as_ref())),
    ("buyer_tax_id", |it| Cell::text(it.buyer.tax_id.as_ref())),
    ("network_id", |it| Cell::text(it.network_id.as_ref())),
    ("identifier", |it| Cell::text(it.identifier.as_ref())),
    ("settles", |it| Cell::list(&it.settles, " ")),
    ("warnings", |it| Cell::list(it.warnings.iter().map(|it| &it.rule), " ")),
];

/// A spreadsheet would round an account of digits alone, so it is written as its IBAN where that is known.
fn account(number: &str) -> String {
    if number.bytes().all(|byte| byte.is_ascii_digit()) { plain_account(number) } else { number.to_owned() }
}

impl Payments<'_> {
    pub async fn table(self, filter: PaymentFilter, format: TableFormat) -> Result<TableFile> {
        let (engine, tenant) = (self.engine.clone(), self.tenant.clone());
        let of = tenant.acting_for(filter.client.as_ref());
        let client = filter.client.as_ref().map(|client| format!("_{client}")).unwrap_or_default();
        let stem = format!("payments{client}_{}", filter.state);
        let page = move |paging: Paging| {
            let (engine, tenant, filter) = (engine.clone(), tenant.clone(), filter.clone());
            async move {
                let PaymentList { items, next, .. } = engine.payments(&tenant).list(filter, paging).await?;
                Ok((TablePart::rows(COLUMNS, &items, |_| TimeZone::UTC), next))
            }
        };
        self.engine.table_file(of, (&stem, format), paged(TablePart::sheet("Payments", COLUMNS), page).await?)
    }
}

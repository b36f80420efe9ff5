//! Received invoices as a table, and the names of their files.

use kwit_core::{Cell, Channel};
use kwit_store::{InboxFilter, Page, Paging, ReceivedInvoice};

use super::Inbox;
use crate::{
    Column, Coverage, Result, TableFile, TableFormat, TablePart, invoices::export::plain, tables::paged,
};

/// Programs may count on the order, so new ones go at the end.
const COLUMNS: &[Column<ReceivedInvoice>] = &[
    ("id", |it| Cell::text(Some(it.id))),
    ("client", |it| it.client.as_str().into()),
    ("channel", |it| Cell::text(it.channel)),
    ("roles", |it| Cell::list(&it.roles, " ")),
    ("number", |it| it.particulars.number.as_deref().into()),
    ("type", |it| it.particulars.kind.as_deref().into()),
    ("issue_date", |it| it.particulars.issue_date.into()),
    ("seller_tax_id", |it| Cell::text(it.particulars.seller.tax_id.as_ref())),
    ("seller_name", |it| it.particulars.seller.name.as_deref().into()),
    ("buyer_tax_id", |it| Cell::text(it.particulars.buyer.tax_id.as_ref())),
    ("buyer_name", |it| it.particulars.buyer.name.as_deref().into()),
    ("currency", |it| it.particulars.currency.as_deref().into()),
    ("total", |it| it.particulars.total.into()),
    ("network_id", |it| it.network_id.as_deref().into()),
    ("accepted_at", |it| it.particulars.accepted_at.into()),
    ("form", |it| it.particulars.form.as_deref().into()),
    ("sha256", |it| Cell::text(Some(it.sha256))),
    ("received_at", |it| it.received_at.into()),
    ("booked", |it| it.marks.booked.into()),
    ("paid", |it| it.marks.paid.into()),
    ("note", |it| it.marks.note.as_deref().into()),
    ("answer", |it| Cell::text(it.answer)),
    ("warnings", |it| Cell::list(it.particulars.warnings.iter().map(|it| &it.rule), " ")),
    ("net", |it| it.particulars.amounts.as_ref().and_then(|sums| sums.net).into()),
    ("vat", |it| it.particulars.amounts.as_ref().and_then(|sums| sums.vat).into()),
    ("gross", |it| it.particulars.amounts.as_ref().map(|sums| sums.gross).into()),
    ("due", |it| it.particulars.amounts.as_ref().map(|sums| sums.due).into()),
    ("due_date", |it| it.particulars.due_date.into()),
    ("exchange_rate", |it| it.particulars.amounts.as_ref().and_then(|sums| sums.exchange_rate).into()),
    ("vat_currency", |it| {
        it.particulars.amounts.as_ref().and_then(|sums| sums.vat_currency.as_deref()).into()
    }),
    ("converted_vat", |it| it.particulars.amounts.as_ref().and_then(|sums| sums.converted_vat).into()),
];

impl Inbox<'_> {
    /// What an export of the invoices that match would leave out.
    pub async fn coverage(self, mut filter: InboxFilter) -> Result<Coverage> {
        filter.client = self.tenant.narrow(filter.client)?;
        self.engine.read(move |_, tx| Coverage::of_received(tx, &filter)).await
    }

    pub async fn table(self, filter: InboxFilter, format: TableFormat) -> Result<TableFile> {
        let (engine, tenant) = (self.engine.clone(), self.tenant.clone());
        let of = tenant.acting_for(filter.client.as_ref());
        let page = move |paging: Paging| {
            let (engine, tenant, filter) = (engine.clone(), tenant.clone(), filter.clone());
            async move {
                let Page { items, next } = engine.inbox(&tenant).list(filter, paging).await?;
                Ok((TablePart::rows(COLUMNS, &items, |it| engine.time_zone(it.channel)), next))
            }
        };
        self.engine.table_file(of, ("inbox", format), paged(TablePart::sheet("Inbox", COLUMNS), page).await?)
    }
}

/// A file name without its extension that every system takes. It never changes, and no two of a
/// client's invoices share one.
pub fn received_file_stem(invoice: &ReceivedInvoice) -> String {
    let day = invoice.particulars.issue_date.map_or("undated".to_owned(), |day| day.to_string());
    let number = invoice.particulars.number.as_deref().unwrap_or_default();
    // Only a KSeF number is sure to be unique as a file's name. Other ids are chosen by senders, or per channel.
    let unique = invoice.network_id.clone().filter(|_| invoice.channel == Some(Channel::PlKsef));
    format!("{day}_{}_{}", plain(number), plain(&unique.unwrap_or_else(|| invoice.id.to_string())))
}

//! Received invoices as a table, and the names of their files.

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use kwit_core::Channel;
use kwit_store::{InboxFilter, Page, Paging, ReceivedInvoice};

use super::Inbox;
use crate::{
    Coverage, Result,
    invoices::export::{
        plain,
        table::{self, Column, text},
    },
};

const INVOICES_A_PAGE: u32 = 500;

const COLUMNS: &[Column<ReceivedInvoice>] = &[
    ("id", |it| text(Some(it.id))),
    ("client", |it| text(Some(&it.client))),
    ("channel", |it| text(it.channel)),
    ("roles", |it| it.roles.iter().map(|role| role.as_str()).collect::<Vec<_>>().join(" ")),
    ("number", |it| text(it.particulars.number.as_ref())),
    ("type", |it| text(it.particulars.kind.as_ref())),
    ("issue_date", |it| text(it.particulars.issue_date)),
    ("seller_tax_id", |it| text(it.particulars.seller.tax_id.as_ref())),
    ("seller_name", |it| text(it.particulars.seller.name.as_ref())),
    ("buyer_tax_id", |it| text(it.particulars.buyer.tax_id.as_ref())),
    ("buyer_name", |it| text(it.particulars.buyer.name.as_ref())),
    ("currency", |it| text(it.particulars.currency.as_ref())),
    // Not `text`, since a negative total must stay a number.
    ("total", |it| it.particulars.total.map(String::from).unwrap_or_default()),
    ("network_id", |it| text(it.network_id.as_ref())),
    ("accepted_at", |it| text(it.particulars.accepted_at)),
    ("form", |it| text(it.particulars.form.as_ref())),
    ("sha256", |it| text(Some(it.sha256))),
    ("received_at", |it| text(Some(it.received_at))),
    ("booked", |it| text(Some(it.marks.booked))),
    ("paid", |it| text(Some(it.marks.paid))),
    ("note", |it| text(it.marks.note.as_ref())),
    ("answer", |it| text(it.answer)),
    ("warnings", |it| it.particulars.warnings.iter().map(|it| &*it.rule).collect::<Vec<_>>().join(" ")),
];

impl Inbox<'_> {
    /// What an export of the invoices that match would leave out.
    pub async fn coverage(self, mut filter: InboxFilter) -> Result<Coverage> {
        filter.client = self.tenant.narrow(filter.client)?;
        self.engine.read(move |_, tx| Coverage::of_received(tx, &filter)).await
    }

    /// A CSV, in pieces. The first page is read at once, so that most faults show before anything
    /// has been sent. After an error it ends, and what came before is not the whole.
    pub async fn table(
        self,
        filter: InboxFilter,
    ) -> Result<impl Stream<Item = Result<Bytes>> + Send + use<>> {
        let (engine, tenant) = (self.engine.clone(), self.tenant.clone());
        let piece = move |cursor: Option<String>| {
            let (engine, tenant, filter) = (engine.clone(), tenant.clone(), filter.clone());
            async move {
                let is_first = cursor.is_none();
                let paging = Paging { cursor, limit: Some(INVOICES_A_PAGE) };
                let Page { items, next } = engine.inbox(&tenant).list(filter, paging).await?;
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

/// A file name without its extension that every system takes. It never changes, and no two of a
/// client's invoices share one.
pub fn received_file_stem(invoice: &ReceivedInvoice) -> String {
    let day = invoice.particulars.issue_date.map_or("undated".to_owned(), |day| day.to_string());
    let number = invoice.particulars.number.as_deref().unwrap_or_default();
    // Only a KSeF number is sure to be unique as a file's name. Other ids are chosen by senders, or per channel.
    let unique = invoice.network_id.clone().filter(|_| invoice.channel == Some(Channel::PlKsef));
    format!("{day}_{}_{}", plain(number), plain(&unique.unwrap_or_else(|| invoice.id.to_string())))
}

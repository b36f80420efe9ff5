//! Finding and marking received invoices. No route here calls a network: all that is read comes from the store.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use jiff::{Timestamp, civil::Date};
use kwit_core::{Amount, Channel, ClientId, Id, TaxId, connector::InboxRole};
use kwit_engine::{BulkMarks, InboxFilter, Marked, NewMarks, Page, ReceivedInvoice, TableFormat};
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        Reply,
        body::Fields,
        caller::{Caller, Export, Read, Submit},
        download::table,
        query::{OfClient, Pages, PathId},
    },
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_inbox))
        .routes(routes!(get_received_invoice, mark_received_invoice))
        .routes(routes!(mark_received_invoices))
        .routes(routes!(export_inbox))
}

text_parameters!(Amount, InboxRole);

query! {
    struct Filters {
        /// With the operator's key: only this client's. Without it, all clients'.
        client: Option<ClientId>,
        channel: Option<Channel>,
        role: Option<InboxRole>,
        /// A tax id, with or without its country.
        seller: Option<TaxId>,
        /// A tax id, with or without its country.
        buyer: Option<TaxId>,
        /// The whole number, in any case.
        number: Option<String>,
        network_id: Option<String>,
        /// Part of the number or of the seller's name, or the whole network id or seller's tax id. Case and
        /// accents make no difference.
        q: Option<String>,
        /// The first issue date.
        issued_from: Option<Date>,
        /// The last issue date.
        issued_to: Option<Date>,
        /// The lowest total, in the invoice's own currency.
        total_from: Option<Amount>,
        /// The highest total.
        total_to: Option<Amount>,
        /// Stored by Kwit at or after this instant.
        received_since: Option<Timestamp>,
        booked: Option<bool>,
        paid: Option<bool>,
        /// Part of the note.
        note: Option<String>,
    }
}

impl From<Filters> for InboxFilter {
    fn from(it: Filters) -> Self {
        Self {
            client: it.client,
            role: it.role,
            seller: it.seller,
            buyer: it.buyer,
            number: it.number,
            network_id: it.network_id,
            text: it.q,
            issued_from: it.issued_from,
            issued_to: it.issued_to,
            total_from: it.total_from,
            total_to: it.total_to,
            received_since: it.received_since,
            channel: it.channel,
            booked: it.booked,
            paid: it.paid,
            note: it.note,
        }
    }
}

/// List received invoices
///
/// The last to be received is first.
#[utoipa::path(
    get, path = "/inbox", tag = "Inbox", security(("key" = ["read"])), params(Filters, Pages),
    responses((status = 200, description = "A page of those that match every filter.", body = Page<ReceivedInvoice>)),
)]
async fn list_inbox(
    State(app): State<App>,
    caller: Caller<Read, (Filters, Pages)>,
) -> Reply<Json<Page<ReceivedInvoice>>> {
    let (filters, pages) = caller.query;
    Ok(Json(app.engine.inbox(&caller.tenant).list(filters.into(), pages.into()).await?))
}

/// Read a received invoice
#[utoipa::path(
    get, path = "/inbox/{id}", tag = "Inbox", security(("key" = ["read"])), params(("id" = Id, Path), OfClient),
    responses((status = 200, description = "What is known of it.", body = ReceivedInvoice)),
)]
async fn get_received_invoice(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<Id>,
) -> Reply<Json<ReceivedInvoice>> {
    Ok(Json(app.engine.inbox(&caller.within()?).get(id).await?))
}

/// Mark a received invoice
///
/// Nothing is sent to the supplier. To tell it, give an answer.
#[utoipa::path(
    patch, path = "/inbox/{id}", tag = "Inbox", security(("key" = ["submit"])),
    params(("id" = Id, Path), OfClient), request_body = Option<NewMarks>,
    responses(
        (status = 200, description = "The invoice with its new marks.", body = ReceivedInvoice),
        (status = 409, description = "`settles-more`: the balance that is to be marked as paid includes a document that is not named."),
    ),
)]
async fn mark_received_invoice(
    State(app): State<App>,
    caller: Caller<Submit, (OfClient, ())>,
    PathId(id): PathId<Id>,
    Fields(marks): Fields<NewMarks>,
) -> Reply<Json<ReceivedInvoice>> {
    Ok(Json(app.engine.inbox(&caller.within()?).mark(id, marks).await?))
}

/// Mark many received invoices
///
/// Name them in `ids`, or send `all` with the list's filters in the query. Nothing is sent to the suppliers.
#[utoipa::path(
    post, path = "/inbox/marks", tag = "Inbox", security(("key" = ["submit"])),
    params(Filters), request_body = BulkMarks,
    responses(
        (status = 200, description = "How many were marked, and which were not found.", body = Marked),
        (status = 409, description = "`settles-more`: the balance that is to be marked as paid includes a document that is not named."),
    ),
)]
async fn mark_received_invoices(
    State(app): State<App>,
    caller: Caller<Submit, Filters>,
    Fields(marks): Fields<BulkMarks>,
) -> Reply<Json<Marked>> {
    Ok(Json(app.engine.payments(&caller.tenant).mark(marks, caller.query.into()).await?))
}

query! {
    struct Shape {
        /// `csv` is the default, and `xlsx` the same table as a workbook.
        #[param(inline)]
        format: Option<TableFormat>,
    }
}

/// Export the inbox
///
/// A table, with the list's filters. It is streamed, and if it fails midway the connection is cut
/// before the last chunk.
#[utoipa::path(
    get, path = "/inbox/export", tag = "Inbox", security(("key" = ["read"])), params(Shape, Filters),
    responses(
        (
            status = 200, description = "The received invoices that match.",
            content(("text/csv"), ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")),
            headers(
                ("Kwit-Empty" = bool, description = "Whether it holds no invoice at all."),
                ("Kwit-Left-Out-Sent" = u64, description = "The client's sent invoices of the period. `GET /export` has them."),
            ),
        ),
        (status = 422, description = "`unknown-client`: there is no such client."),
    ),
)]
async fn export_inbox(State(app): State<App>, caller: Caller<Export, (Shape, Filters)>) -> Reply<Response> {
    let (Shape { format }, filters) = caller.query;
    let (inbox, filter) = (app.engine.inbox(&caller.tenant), InboxFilter::from(filters));
    let coverage = inbox.coverage(filter.clone()).await?;
    let headers = [
        ("kwit-empty", coverage.is_empty.to_string()),
        ("kwit-left-out-sent", coverage.left_out.sent.to_string()),
    ];
    Ok((headers, table(inbox.table(filter, format.unwrap_or_default()).await?)).into_response())
}

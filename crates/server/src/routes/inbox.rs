//! Invoices fetched from a network. No route here calls one: all that is read comes from the store.

use axum::{
    Json,
    body::Body,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use futures_util::TryStreamExt;
use jiff::{Timestamp, civil::Date};
use kwit_core::{Amount, ClientId, Id, TaxId, connector::InboxRole};
use kwit_engine::{InboxFilter, Page, ReceivedInvoice, SyncStatus, received_file_stem};
use utoipa_axum::routes;

use super::{Routes, files::Wording};
use crate::{
    App,
    http::{
        Reply,
        caller::{Admin, Caller, Export, Read},
        download::attachment,
        query::{OfClient, Pages, PathId},
    },
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_inbox))
        .routes(routes!(get_received_invoice))
        .routes(routes!(get_received_document))
        .routes(routes!(get_received_pdf))
        .routes(routes!(export_inbox))
        .routes(routes!(list_syncs, sync_inbox))
}

text_parameters!(Amount, InboxRole);

query! {
    struct Filters {
        /// With the operator's key: only this client's. Without it, all clients'.
        client: Option<ClientId>,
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
        }
    }
}

query! {
    struct Since {
        /// Goes over all that the network has stored since this day. Nothing is stored twice.
        since: Option<Date>,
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

/// Get a received document
#[utoipa::path(
    get, path = "/inbox/{id}/document", tag = "Inbox", security(("key" = ["read"])),
    params(("id" = Id, Path), OfClient),
    responses((status = 200, description = "The bytes, as they came.", content(("application/xml")))),
)]
async fn get_received_document(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<Id>,
) -> Reply<Response> {
    let (invoice, bytes) = app.engine.inbox(&caller.within()?).document(id).await?;
    Ok(attachment(&format!("{}.xml", received_file_stem(&invoice)), "application/xml", bytes))
}

/// Get a received invoice as a PDF
#[utoipa::path(
    get, path = "/inbox/{id}/pdf", tag = "Inbox", security(("key" = ["read"])),
    params(("id" = Id, Path), Wording, OfClient),
    responses(
        (status = 200, description = "A readable copy.", content(("application/pdf"))),
        (status = 409, description = "`no-readable-copy`: Kwit cannot draw a document of this form."),
    ),
)]
async fn get_received_pdf(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, Wording)>,
    PathId(id): PathId<Id>,
) -> Reply<Response> {
    let (invoice, pdf) = app.engine.inbox(&caller.within()?).pdf(id, caller.query.1.lang).await?;
    Ok(attachment(&format!("{}.pdf", received_file_stem(&invoice)), "application/pdf", pdf))
}

/// Export the inbox
///
/// A table, with the list's filters. It is streamed, and if it fails midway the connection is cut
/// before the last chunk.
#[utoipa::path(
    get, path = "/inbox/export", tag = "Inbox", security(("key" = ["read"])), params(Filters),
    responses(
        (
            status = 200, description = "The received invoices that match.", content(("text/csv")),
            headers(
                ("Kwit-Empty" = bool, description = "Whether it holds no invoice at all."),
                ("Kwit-Left-Out-Sent" = u64, description = "The client's sent invoices of the period. `GET /export` has them."),
            ),
        ),
        (status = 422, description = "`unknown-client`: there is no such client."),
    ),
)]
async fn export_inbox(State(app): State<App>, caller: Caller<Export, Filters>) -> Reply<Response> {
    let (inbox, filter) = (app.engine.inbox(&caller.tenant), InboxFilter::from(caller.query));
    let coverage = inbox.coverage(filter.clone()).await?;
    let headers = [
        ("kwit-empty", coverage.is_empty.to_string()),
        ("kwit-left-out-sent", coverage.left_out.sent.to_string()),
    ];
    let pieces = inbox.table(filter).await?;
    let pieces = pieces.inspect_err(|error| tracing::error!(%error, "an export was cut short"));
    Ok((headers, attachment("inbox.csv", "text/csv; charset=utf-8", Body::from_stream(pieces)))
        .into_response())
}

/// See how the syncs stand
#[utoipa::path(
    get, path = "/inbox/sync", tag = "Inbox", security(("key" = ["read"])), params(OfClient, Pages),
    responses((status = 200, description = "One for each taxpayer and role.", body = Page<SyncStatus>)),
)]
async fn list_syncs(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, Pages)>,
) -> Reply<Json<Page<SyncStatus>>> {
    let (OfClient { client }, pages) = caller.query;
    Ok(Json(app.engine.inbox(&caller.tenant).sync_statuses(client, pages.into()).await?))
}

/// Sync now
///
/// Each sync runs as soon as quota allows. It is done once its `state` is no longer `running`.
#[utoipa::path(
    post, path = "/inbox/sync", tag = "Inbox", security(("key" = ["admin"])), params(OfClient, Since),
    responses(
        (status = 202, description = "All the syncs that were asked for.", body = Page<SyncStatus>),
        (status = 409, description = "`nothing-to-sync`: no credential has `sync`."),
        (status = 422, description = "`invalid-date`: `since` is before 2020. `client-disabled`: the client that is named is disabled."),
    ),
)]
async fn sync_inbox(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, Since)>,
) -> Reply<(StatusCode, Json<Page<SyncStatus>>)> {
    let (OfClient { client }, Since { since }) = caller.query;
    let items = app.engine.inbox(&caller.tenant).sync_now(client, since).await?;
    Ok((StatusCode::ACCEPTED, Json(Page { items, next: None })))
}

//! Stripe: a client's `settings`, its webhook, and what became of each document.

mod settings;

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode},
};
use kwit_core::ClientId;
use kwit_engine::{Error, Page, SourceDocument, SourceFilter, SourceState};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        ApiError, Reply,
        body::{Fields, Payload},
        caller::{Admin, Read, Unnamed},
        query::{Pages, PathId},
    },
};

const STRIPE: &str = "stripe";

pub fn routes() -> Routes {
    Routes::new()
        .merge(settings::routes())
        .routes(routes!(receive_stripe_event))
        .routes(routes!(list_stripe_documents))
        .routes(routes!(get_stripe_document))
        .routes(routes!(retry_stripe_document))
        .routes(routes!(resolve_stripe_document))
}

/// The answer to an event.
#[derive(Serialize, ToSchema)]
struct EventReceived {
    /// False for a type of event that Kwit has no use for.
    stored: bool,
}

/// A document, and the events that told of it.
#[derive(Serialize, ToSchema)]
struct SourceDetail {
    #[serde(flatten)]
    document: SourceDocument,
    /// As they came, oldest first.
    #[schema(value_type = Vec<Object>)]
    events: Vec<Box<RawValue>>,
}

/// Why a person decided so.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SourceNote {
    #[schema(max_length = 2000)]
    note: Option<String>,
}

text_parameters!(SourceState);

query! {
    struct Filters {
        state: Option<SourceState>,
    }
}

/// Take an event from Stripe
///
/// The address of the client's webhook endpoint. It needs Stripe's signature, and no key.
#[utoipa::path(
    post, path = "/stripe/{client}", tag = "Stripe", request_body = Object,
    params(("client" = ClientId, Path), ("Stripe-Signature" = String, Header)),
    responses(
        (status = 200, description = "The event is on disk, or of no use. The work happens later.", body = EventReceived),
        (status = 400, description = "`bad-signature` or `bad-event`. Nothing was stored."),
        (status = 503, description = "The store is down or the server is busy. Stripe sends the event again."),
    ),
)]
async fn receive_stripe_event(
    State(app): State<App>,
    PathId(client): PathId<ClientId>,
    headers: HeaderMap,
    body: Payload,
) -> Reply<Json<EventReceived>> {
    let signature = headers.get("stripe-signature").and_then(|it| it.to_str().ok()).unwrap_or_default();
    match app.engine.receive_event(client, STRIPE, signature, &body.bytes).await {
        Ok(stored) => Ok(Json(EventReceived { stored })),
        Err(Error::Invalid { slug, message }) => Err(ApiError::new(StatusCode::BAD_REQUEST, slug, message)),
        Err(error) => Err(error.into()),
    }
}

/// List a client's Stripe documents
///
/// Newest first. One that is skipped or held up has the reason as its `problem`.
#[utoipa::path(
    get, path = "/clients/{id}/stripe/documents", tag = "Stripe", security(("key" = ["read"])),
    params(("id" = ClientId, Path), Filters, Pages),
    responses((status = 200, description = "A page of invoices and credit notes.", body = Page<SourceDocument>)),
)]
async fn list_stripe_documents(
    State(app): State<App>,
    caller: Unnamed<Read, (Filters, Pages)>,
    PathId(id): PathId<ClientId>,
) -> Reply<Json<Page<SourceDocument>>> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    let (client, (Filters { state }, pages)) =
        (app.engine.clients(&caller.tenant).get(id).await?, caller.query);
    let filter = SourceFilter { client: Some(client.name), state };
    Ok(Json(app.engine.sources(&caller.tenant).documents(STRIPE, filter, pages.into()).await?))
}

/// Read a Stripe document
#[utoipa::path(
    get, path = "/clients/{id}/stripe/documents/{document}", tag = "Stripe", security(("key" = ["read"])),
    params(("id" = ClientId, Path), ("document" = String, Path, description = "Stripe's id.")),
    responses((status = 200, description = "The document and its events.", body = SourceDetail)),
)]
async fn get_stripe_document(
    State(app): State<App>,
    caller: Unnamed<Read>,
    PathId((id, document)): PathId<(ClientId, String)>,
) -> Reply<Json<SourceDetail>> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    let (document, events) = app.engine.sources(&caller.tenant).document(id, STRIPE, document).await?;
    let events = events.iter().filter_map(|body| serde_json::from_slice(body).ok()).collect();
    Ok(Json(SourceDetail { document, events }))
}

/// Run a Stripe document again
///
/// Under today's settings and metadata. One whose invoice stands is never filed again.
#[utoipa::path(
    post, path = "/clients/{id}/stripe/documents/{document}/retry", tag = "Stripe", security(("key" = ["admin"])),
    params(("id" = ClientId, Path), ("document" = String, Path, description = "Stripe's id.")),
    request_body = Option<SourceNote>,
    responses(
        (status = 200, description = "It is due.", body = SourceDocument),
        (status = 409, description = "`not-retryable`: it is resolved, or the client is disconnected."),
    ),
)]
async fn retry_stripe_document(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId((id, document)): PathId<(ClientId, String)>,
    Fields(body): Fields<SourceNote>,
) -> Reply<Json<SourceDocument>> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    Ok(Json(
        app.engine.sources(&caller.tenant).retry(id, STRIPE, document, caller.decision(body.note)).await?,
    ))
}

/// Resolve a Stripe document
///
/// Records that it has been dealt with outside Kwit. It cannot be undone.
#[utoipa::path(
    post, path = "/clients/{id}/stripe/documents/{document}/resolve", tag = "Stripe", security(("key" = ["admin"])),
    params(("id" = ClientId, Path), ("document" = String, Path, description = "Stripe's id.")),
    request_body = Option<SourceNote>,
    responses(
        (status = 200, description = "It is resolved.", body = SourceDocument),
        (status = 409, description = "`not-resolvable`: it has become an invoice, and nothing holds it up."),
    ),
)]
async fn resolve_stripe_document(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId((id, document)): PathId<(ClientId, String)>,
    Fields(body): Fields<SourceNote>,
) -> Reply<Json<SourceDocument>> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    Ok(Json(
        app.engine.sources(&caller.tenant).resolve(id, STRIPE, document, caller.decision(body.note)).await?,
    ))
}

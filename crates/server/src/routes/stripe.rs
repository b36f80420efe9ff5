//! Stripe: a client's settings, its webhook, and what became of each document.

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode},
};
use jiff::civil::Date;
use kwit_core::{ClientId, Secret};
use kwit_engine::{Error, Page, SellerDefaults, SourceDocument, SourceFilter, SourceState};
use serde::{Deserialize, Serialize};
use serde_json::{json, value::RawValue};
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
        .routes(routes!(connect_stripe, get_stripe, disconnect_stripe))
        .routes(routes!(receive_stripe_event))
        .routes(routes!(list_stripe_documents))
        .routes(routes!(get_stripe_document))
        .routes(routes!(retry_stripe_document))
        .routes(routes!(resolve_stripe_document))
}

/// A client's Stripe settings. A secret that is left out stays as it was, and is never shown.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct StripeSettings {
    /// The webhook endpoint's, `whsec_…`. Without one, every event is refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, write_only)]
    signing_secret: Option<Secret<String>>,
    /// A restricted key, `rk_…`. It is required the first time.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, write_only)]
    api_key: Option<Secret<String>>,
    /// If left out, a copy of the client's seller defaults.
    seller: Option<SellerDefaults>,
    /// What was issued before this day is skipped.
    #[schema(required = true, nullable = false)]
    start_date: Option<Date>,
    /// There is no default. Until it is set, a sale under the reverse charge is held up.
    sells: Option<Sells>,
    /// Whether to file invoices to consumers. The default is not to.
    file_consumers: Option<bool>,
    /// Whether to file documents whose total is zero. The default is not to.
    file_zero_totals: Option<bool>,
    /// The metadata key that keeps a document from being filed. The default is `kwit_skip`.
    opt_out_key: Option<String>,
    /// Whether to write the KSeF number into the metadata, as `ksef_number`. The default is not to.
    write_back: Option<bool>,
    untaxed: Option<Untaxed>,
}

/// A client's Stripe settings as they are stored: with the defaults filled in, and without the secrets.
#[derive(Serialize, Deserialize, ToSchema)]
struct StoredStripeSettings {
    seller: SellerDefaults,
    start_date: Date,
    sells: Option<Sells>,
    file_consumers: bool,
    file_zero_totals: bool,
    opt_out_key: String,
    write_back: bool,
    // A copy of the schema, since a reply has all its fields and a request need not.
    #[schema(inline)]
    untaxed: Untaxed,
}

/// What the seller sells, which decides how a sale under the reverse charge is filed.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Sells {
    Services,
    Goods,
}

/// The `vat_category` of a line on which Stripe worked out no tax, by where its buyer is.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Untaxed {
    poland: Option<String>,
    eu_business: Option<String>,
    eu_consumer: Option<String>,
    outside_eu: Option<String>,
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

fn shown(settings: serde_json::Value) -> Reply<Json<StoredStripeSettings>> {
    Ok(Json(
        serde_json::from_value(settings).map_err(|_| Error::Internal("Stripe's settings cannot be read"))?,
    ))
}

/// Connect a client to Stripe
///
/// The key is tried first. Documents that were held up are run again; skipped ones stay so.
#[utoipa::path(
    put, path = "/clients/{id}/stripe", tag = "Stripe", security(("key" = ["admin"])),
    params(("id" = ClientId, Path)), request_body = StripeSettings,
    responses((status = 200, description = "The settings, without the secrets.", body = StoredStripeSettings)),
)]
async fn connect_stripe(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<ClientId>,
    Fields(body): Fields<StripeSettings>,
) -> Reply<Json<StoredStripeSettings>> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    shown(app.engine.sources(&caller.tenant).connect(id, STRIPE, json!(body)).await?)
}

/// Read a client's Stripe settings
#[utoipa::path(
    get, path = "/clients/{id}/stripe", tag = "Stripe", security(("key" = ["admin"])), params(("id" = ClientId, Path)),
    responses((status = 200, description = "The settings, without the secrets.", body = StoredStripeSettings)),
)]
async fn get_stripe(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<ClientId>,
) -> Reply<Json<StoredStripeSettings>> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    shown(app.engine.sources(&caller.tenant).settings(id, STRIPE).await?)
}

/// Disconnect a client from Stripe
///
/// Its documents are remembered, so that connecting again files none twice.
#[utoipa::path(
    delete, path = "/clients/{id}/stripe", tag = "Stripe", security(("key" = ["admin"])), params(("id" = ClientId, Path)),
    responses((status = 204, description = "The settings and secrets are gone.")),
)]
async fn disconnect_stripe(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<ClientId>,
) -> Reply<StatusCode> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    app.engine.sources(&caller.tenant).disconnect(id, STRIPE).await?;
    Ok(StatusCode::NO_CONTENT)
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

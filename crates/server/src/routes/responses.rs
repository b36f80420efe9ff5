//! Answers to received invoices, and payments for sent ones.

use axum::{Json, extract::State, response::Response};
use kwit_core::{Id, InvoiceId, InvoiceResponse, ResponseState};
use kwit_engine::{NewAnswer, NewPayment, Page, ResponseFilter, ResponseOutcome};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Created, Routes, added};
use crate::{
    App,
    http::{
        Reply,
        body::Fields,
        caller::{Admin, Caller, Read, Submit},
        download::download,
        query::{OfClient, Pages, PathId},
    },
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(answer_invoice, list_answers))
        .routes(routes!(add_payment, list_payments))
        .routes(routes!(list_responses))
        .routes(routes!(get_response))
        .routes(routes!(get_response_document))
        .routes(routes!(retry_response))
        .routes(routes!(resolve_response))
}

text_parameters!(ResponseState);

query! {
    struct InState {
        state: Option<ResponseState>,
    }
}

/// Why a person retries a response, and on which version of it.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ResponseRetry {
    #[schema(max_length = 2000)]
    note: Option<String>,
    /// Its `version` as the person saw it. If it has changed since, the reply is 409 `changed-meanwhile`.
    version: Option<u32>,
}

/// What a person has found out about a response.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ResponseResolution {
    outcome: ResponseOutcome,
    #[schema(max_length = 2000)]
    note: Option<String>,
    /// Its `version` as the person saw it. If it has changed since, the reply is 409 `changed-meanwhile`.
    version: Option<u32>,
}

/// Answer a received invoice
///
/// It is sent as a French status or a Peppol Invoice Response, and cannot be taken back. Where the invoice
/// came by a way that has neither, it is only recorded. `paid` also marks the invoice as paid.
#[utoipa::path(
    post, path = "/inbox/{id}/responses", tag = "Answers and payments", security(("key" = ["submit"])),
    params(("id" = Id, Path), OfClient), request_body = NewAnswer,
    responses(
        (status = 201, description = "The answer, `queued` or `recorded`.", body = InvoiceResponse),
        (status = 200, description = "The same as the latest answer, which is not given twice.", body = InvoiceResponse),
        (status = 409, description = "`already-answered`: it may not follow the last answer. Or `not-answerable`, `no-credential`, `settles-more` or `changed-meanwhile`."),
    ),
)]
async fn answer_invoice(
    State(app): State<App>,
    caller: Caller<Submit, (OfClient, ())>,
    PathId(id): PathId<Id>,
    Fields(new): Fields<NewAnswer>,
) -> Created<InvoiceResponse> {
    added(app.engine.responses(&caller.within()?).answer(id, new, &caller.decision(None).actor).await?)
}

/// List an invoice's answers
#[utoipa::path(
    get, path = "/inbox/{id}/responses", tag = "Answers and payments", security(("key" = ["read"])),
    params(("id" = Id, Path), OfClient),
    responses(
        (status = 200, description = "All of them, oldest first.", body = Page<InvoiceResponse>),
    ),
)]
async fn list_answers(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<Id>,
) -> Reply<Json<Page<InvoiceResponse>>> {
    Ok(Json(Page { items: app.engine.responses(&caller.within()?).answers(id).await?, next: None }))
}

/// Report a payment
///
/// Money that has come for a sent invoice. In France it is reported as the status 212, once the invoice is
/// accepted. On other channels it is only recorded.
#[utoipa::path(
    post, path = "/invoices/{id}/payments", tag = "Answers and payments", security(("key" = ["submit"])),
    params(("id" = InvoiceId, Path), OfClient), request_body = NewPayment,
    responses(
        (status = 201, description = "The payment, `queued` or `recorded`.", body = InvoiceResponse),
        (status = 200, description = "The invoice has this payment already.", body = InvoiceResponse),
        (status = 409, description = "`duplicate-reference`: the reference has another amount or date. Or `not-payable`, `not-answerable`, `document-pending`, `no-credential` or `changed-meanwhile`."),
        (status = 422, description = "`payment-exceeds-total`: the payments would add up to more than the invoice, or to less than nothing."),
    ),
)]
async fn add_payment(
    State(app): State<App>,
    caller: Caller<Submit, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
    Fields(new): Fields<NewPayment>,
) -> Created<InvoiceResponse> {
    added(app.engine.responses(&caller.within()?).add_payment(id, new, &caller.decision(None).actor).await?)
}

/// List an invoice's payments
#[utoipa::path(
    get, path = "/invoices/{id}/payments", tag = "Answers and payments", security(("key" = ["read"])),
    params(("id" = InvoiceId, Path), OfClient),
    responses(
        (status = 200, description = "All of them, oldest first.", body = Page<InvoiceResponse>),
    ),
)]
async fn list_payments(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
) -> Reply<Json<Page<InvoiceResponse>>> {
    Ok(Json(Page { items: app.engine.responses(&caller.within()?).payments(id).await?, next: None }))
}

/// List answers and payments
///
/// Newest first.
#[utoipa::path(
    get, path = "/responses", tag = "Answers and payments", security(("key" = ["read"])), params(OfClient, InState, Pages),
    responses((status = 200, description = "A page of them.", body = Page<InvoiceResponse>)),
)]
async fn list_responses(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, (InState, Pages))>,
) -> Reply<Json<Page<InvoiceResponse>>> {
    let (OfClient { client }, (InState { state }, pages)) = caller.query;
    Ok(Json(app.engine.responses(&caller.tenant).list(ResponseFilter { client, state }, pages.into()).await?))
}

/// Read an answer or a payment
#[utoipa::path(
    get, path = "/responses/{id}", tag = "Answers and payments", security(("key" = ["read"])),
    params(("id" = Id, Path), OfClient),
    responses(
        (status = 200, description = "It, with its attempts.", body = InvoiceResponse),
    ),
)]
async fn get_response(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<Id>,
) -> Reply<Json<InvoiceResponse>> {
    Ok(Json(app.engine.responses(&caller.within()?).get(id).await?))
}

/// Get its message
///
/// One that is only recorded has none: 404.
#[utoipa::path(
    get, path = "/responses/{id}/document", tag = "Answers and payments", security(("key" = ["read"])),
    params(("id" = Id, Path), OfClient),
    responses(
        (status = 200, description = "The bytes that are sent.", content(("application/xml"))),
    ),
)]
async fn get_response_document(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<Id>,
) -> Reply<Response> {
    Ok(download(
        &format!("response-{id}"),
        "xml",
        "application/xml",
        app.engine.responses(&caller.within()?).document(id).await?,
    ))
}

/// Retry an answer or a payment
///
/// If an attempt is unsettled, the network is only asked about that.
#[utoipa::path(
    post, path = "/responses/{id}/retry", tag = "Answers and payments", security(("key" = ["admin"])),
    params(("id" = Id, Path), OfClient), request_body = Option<ResponseRetry>,
    responses(
        (status = 200, description = "It, under way again.", body = InvoiceResponse),
        (status = 409, description = "`not-retryable` in its state, `superseded` by a later one, or `changed-meanwhile`."),
    ),
)]
async fn retry_response(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, ())>,
    PathId(id): PathId<Id>,
    Fields(body): Fields<ResponseRetry>,
) -> Reply<Json<InvoiceResponse>> {
    Ok(Json(
        app.engine.responses(&caller.within()?).retry(id, body.version, caller.decision(body.note)).await?,
    ))
}

/// Resolve an answer or a payment
///
/// A person's word. After `not_sent`, Kwit looks once more and then sends it again, so a wrong one can make
/// a payment count twice.
#[utoipa::path(
    post, path = "/responses/{id}/resolve", tag = "Answers and payments", security(("key" = ["admin"])),
    params(("id" = Id, Path), OfClient), request_body = ResponseResolution,
    responses(
        (status = 200, description = "It, in its new state.", body = InvoiceResponse),
        (status = 409, description = "`not-resolvable` in its state, `superseded` by a later one, or `changed-meanwhile`."),
    ),
)]
async fn resolve_response(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, ())>,
    PathId(id): PathId<Id>,
    Fields(body): Fields<ResponseResolution>,
) -> Reply<Json<InvoiceResponse>> {
    Ok(Json(
        app.engine
            .responses(&caller.within()?)
            .resolve(id, body.version, body.outcome, caller.decision(body.note))
            .await?,
    ))
}

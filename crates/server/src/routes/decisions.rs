//! A person's decisions about an invoice.

use axum::{Json, extract::State};
use kwit_core::{Invoice, InvoiceId, words};
use kwit_engine::{Resolution, SeenInvoice};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        ApiError, Reply,
        body::Fields,
        caller::{Admin, Caller, Submit},
        query::{OfClient, PathId},
    },
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(cancel_invoice))
        .routes(routes!(retry_invoice))
        .routes(routes!(resolve_invoice))
        .routes(routes!(reopen_invoice))
        .routes(routes!(issue_offline))
}

/// Why a person decided so, and on which version of the invoice.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Note {
    /// Goes into the invoice's history.
    #[schema(max_length = 2000)]
    note: Option<String>,
    /// The invoice's `version` as the person saw it. If it has changed since, the reply is 409
    /// `changed-meanwhile` and nothing is done.
    version: Option<u32>,
}

words! {
    /// `filed`: the network has it, so it becomes `accepted`. `not_filed`: it does not, so it is
    /// sent again. `elsewhere`: it was dealt with outside Kwit, so it becomes `resolved`.
    enum ResolutionOutcome {
        Filed = "filed",
        NotFiled = "not_filed",
        Elsewhere = "elsewhere",
    }
}

/// What a person has found out about an invoice.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewResolution {
    outcome: ResolutionOutcome,
    /// With `filed`, and only then: the number that the network gave it.
    network_id: Option<String>,
    /// Goes into the invoice's history.
    #[schema(max_length = 2000)]
    note: Option<String>,
    /// The invoice's `version` as the person saw it. If it has changed since, the reply is 409
    /// `changed-meanwhile` and nothing is done.
    version: Option<u32>,
}

/// Cancel an invoice
///
/// Only while nothing can have reached the network. Its number is then free again.
#[utoipa::path(
    post, path = "/invoices/{id}/cancel", tag = "Decisions", security(("key" = ["submit"])),
    params(("id" = InvoiceId, Path), OfClient), request_body = Option<Note>,
    responses(
        (status = 200, description = "The invoice, `cancelled`.", body = Invoice),
        (status = 409, description = "`not-cancellable`: it may have reached the network. Or `changed-meanwhile`."),
    ),
)]
async fn cancel_invoice(
    State(app): State<App>,
    caller: Caller<Submit, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
    Fields(body): Fields<Note>,
) -> Reply<Json<Invoice>> {
    let seen = SeenInvoice { id, version: body.version };
    Ok(Json(app.engine.invoices(&caller.within()?).cancel(seen, caller.decision(body.note)).await?))
}

/// Retry an invoice
///
/// Sets it going now, with all its tries. If an attempt is unsettled, the network is asked first. One
/// that only waits for its turn comes back unchanged.
#[utoipa::path(
    post, path = "/invoices/{id}/retry", tag = "Decisions", security(("key" = ["admin"])),
    params(("id" = InvoiceId, Path), OfClient), request_body = Option<Note>,
    responses(
        (status = 200, description = "The invoice, under way again.", body = Invoice),
        (status = 409, description = "`not-retryable` where a retry cannot help, `no-credential` for its seller, or `changed-meanwhile`."),
    ),
)]
async fn retry_invoice(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
    Fields(body): Fields<Note>,
) -> Reply<Json<Invoice>> {
    let seen = SeenInvoice { id, version: body.version };
    Ok(Json(app.engine.invoices(&caller.within()?).retry(seen, caller.decision(body.note)).await?))
}

/// Resolve an invoice
///
/// A person's word, which may replace an earlier one. A wrong `not_filed` sends a second copy. The number
/// given with `filed` is checked with the network. After `filed` or `elsewhere`, Kwit keeps asking about an
/// unsettled attempt, and puts the invoice on the care list if that attempt files it a second time.
#[utoipa::path(
    post, path = "/invoices/{id}/resolve", tag = "Decisions", security(("key" = ["admin"])),
    params(("id" = InvoiceId, Path), OfClient), request_body = NewResolution,
    responses(
        (status = 200, description = "The invoice in its new state.", body = Invoice),
        (status = 409, description = "`not-resolvable` in its state, or `changed-meanwhile`."),
        (status = 422, description = "`wrong-network-id`: the number has the wrong form, or is not this invoice's."),
    ),
)]
async fn resolve_invoice(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
    Fields(body): Fields<NewResolution>,
) -> Reply<Json<Invoice>> {
    let resolution = match (body.outcome, body.network_id) {
        (ResolutionOutcome::Filed, given) => Resolution::Filed { network_id: given.unwrap_or_default() },
        (ResolutionOutcome::NotFiled, None) => Resolution::NotFiled,
        (ResolutionOutcome::Elsewhere, None) => Resolution::Elsewhere,
        (_, Some(_)) => return Err(ApiError::bad_field("`network_id` goes with the outcome `filed` only.")),
    };
    let (seen, decision) = (SeenInvoice { id, version: body.version }, caller.decision(body.note));
    Ok(Json(app.engine.invoices(&caller.within()?).resolve(seen, resolution, decision).await?))
}

/// Take a resolution back
///
/// Undoes `filed` or `elsewhere`. It sends nothing: an unsettled attempt is asked about, and any other
/// invoice waits for the next decision.
#[utoipa::path(
    post, path = "/invoices/{id}/reopen", tag = "Decisions", security(("key" = ["admin"])),
    params(("id" = InvoiceId, Path), OfClient), request_body = Option<Note>,
    responses(
        (status = 200, description = "The invoice, as the network left it.", body = Invoice),
        (status = 409, description = "`not-reopenable`: its state is not a person's word alone. Or `changed-meanwhile`."),
    ),
)]
async fn reopen_invoice(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
    Fields(body): Fields<Note>,
) -> Reply<Json<Invoice>> {
    let seen = SeenInvoice { id, version: body.version };
    Ok(Json(app.engine.invoices(&caller.within()?).reopen(seen, caller.decision(body.note)).await?))
}

/// Issue an invoice offline
///
/// Gives a KSeF invoice with no verdict yet both its QR codes, so that it can go to the buyer during an
/// outage. Any attempt from now on is flagged as offline. It calls no one, and is safe to repeat.
#[utoipa::path(
    post, path = "/invoices/{id}/offline", tag = "Decisions", security(("key" = ["submit"])),
    params(("id" = InvoiceId, Path), OfClient), request_body = Option<Note>,
    responses(
        (status = 200, description = "The invoice with its `qr` links. A warning says if the second is missing.", body = Invoice),
        (
            status = 409,
            description = "`no-offline-codes` on its channel or in its state, `document-pending` while a correction \
                waits for its original's number, or `changed-meanwhile`.",
        ),
    ),
)]
async fn issue_offline(
    State(app): State<App>,
    caller: Caller<Submit, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
    Fields(body): Fields<Note>,
) -> Reply<Json<Invoice>> {
    let seen = SeenInvoice { id, version: body.version };
    Ok(Json(app.engine.invoices(&caller.within()?).issue_offline(seen, caller.decision(body.note)).await?))
}

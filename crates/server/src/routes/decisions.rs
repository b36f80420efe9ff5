//! A person's decisions about an invoice.

use axum::{Json, extract::State};
use kwit_core::{Invoice, InvoiceId, words};
use kwit_engine::Resolution;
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
}

/// Why a person decided so.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Note {
    /// Goes into the invoice's history.
    #[schema(max_length = 2000)]
    note: Option<String>,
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
}

/// Cancel an invoice
///
/// Only while nothing can have reached the network. Its number is then free again.
#[utoipa::path(
    post, path = "/invoices/{id}/cancel", tag = "Decisions", security(("key" = ["submit"])),
    params(("id" = InvoiceId, Path), OfClient), request_body = Option<Note>,
    responses(
        (status = 200, description = "The invoice, `cancelled`.", body = Invoice),
        (status = 409, description = "`not-cancellable`: it may have reached the network."),
    ),
)]
async fn cancel_invoice(
    State(app): State<App>,
    caller: Caller<Submit, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
    Fields(body): Fields<Note>,
) -> Reply<Json<Invoice>> {
    Ok(Json(app.engine.invoices(&caller.within()?).cancel(id, caller.decision(body.note)).await?))
}

/// Retry an invoice
///
/// Sets it going now, with all its tries. If an attempt is unsettled, the network is asked first.
#[utoipa::path(
    post, path = "/invoices/{id}/retry", tag = "Decisions", security(("key" = ["admin"])),
    params(("id" = InvoiceId, Path), OfClient), request_body = Option<Note>,
    responses(
        (status = 200, description = "The invoice, under way again.", body = Invoice),
        (status = 409, description = "`not-retryable` in its state, or `no-credential` for its seller."),
    ),
)]
async fn retry_invoice(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
    Fields(body): Fields<Note>,
) -> Reply<Json<Invoice>> {
    Ok(Json(app.engine.invoices(&caller.within()?).retry(id, caller.decision(body.note)).await?))
}

/// Resolve an invoice
///
/// A person's word, which overrides an unsettled attempt. A wrong `not_filed` sends a second copy.
#[utoipa::path(
    post, path = "/invoices/{id}/resolve", tag = "Decisions", security(("key" = ["admin"])),
    params(("id" = InvoiceId, Path), OfClient), request_body = NewResolution,
    responses(
        (status = 200, description = "The invoice in its new state.", body = Invoice),
        (status = 409, description = "`not-resolvable` in its state."),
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
    Ok(Json(
        app.engine.invoices(&caller.within()?).resolve(id, resolution, caller.decision(body.note)).await?,
    ))
}

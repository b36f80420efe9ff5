//! Copies of invoices for their buyers.

use axum::{Json, extract::State};
use kwit_core::{CopyState, EmailAddress, Id, InvoiceCopy, InvoiceId};
use kwit_engine::{CopyFilter, CopyOutcome, NewCopy, Page};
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
        query::{OfClient, Pages, PathId},
    },
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(request_copy))
        .routes(routes!(list_copies))
        .routes(routes!(get_copy))
        .routes(routes!(retry_copy))
        .routes(routes!(resolve_copy))
}

text_parameters!(CopyState);

query! {
    struct InState {
        state: Option<CopyState>,
    }
}

/// Why a person retries a copy, and on which version of it.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CopyRetry {
    /// Another address, to which a new copy goes. This one is cancelled or, if it is `sent`, marked as `wrong-address`.
    email: Option<EmailAddress>,
    #[schema(max_length = 2000)]
    note: Option<String>,
    /// Its `version` as the person saw it. If it has changed since, the reply is 409 `changed-meanwhile`.
    version: Option<u32>,
}

/// What a person has found out or decided about a copy.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CopyResolution {
    outcome: CopyOutcome,
    #[schema(max_length = 2000)]
    note: Option<String>,
    /// Its `version` as the person saw it. If it has changed since, the reply is 409 `changed-meanwhile`.
    version: Option<u32>,
}

/// Mail a copy
///
/// For an invoice that Kwit has already. It goes once the invoice is accepted, and cannot be taken back.
#[utoipa::path(
    post, path = "/invoices/{id}/copies", tag = "Copies", security(("key" = ["submit"])),
    params(("id" = InvoiceId, Path), OfClient), request_body = NewCopy,
    responses(
        (status = 201, description = "The copy, `waiting` or `queued`.", body = InvoiceCopy),
        (status = 200, description = "The invoice has a copy to that address already.", body = InvoiceCopy),
        (status = 409, description = "`not-copyable`: the invoice is rejected, cancelled or resolved. `already-mailed`: it is a PDF that goes to that address itself, and `again` is not set. Or `document-pending`."),
        (status = 422, description = "`no-address`: `buyer` is asked for, and the invoice has no address for it."),
    ),
)]
async fn request_copy(
    State(app): State<App>,
    caller: Caller<Submit, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
    Fields(new): Fields<NewCopy>,
) -> Created<InvoiceCopy> {
    added(app.engine.copies(&caller.within()?).request(id, new, caller.decision(None)).await?)
}

/// List copies
///
/// Newest first.
#[utoipa::path(
    get, path = "/copies", tag = "Copies", security(("key" = ["read"])), params(OfClient, InState, Pages),
    responses((status = 200, description = "A page of them.", body = Page<InvoiceCopy>)),
)]
async fn list_copies(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, (InState, Pages))>,
) -> Reply<Json<Page<InvoiceCopy>>> {
    let (OfClient { client }, (InState { state }, pages)) = caller.query;
    Ok(Json(app.engine.copies(&caller.tenant).list(CopyFilter { client, state }, pages.into()).await?))
}

/// Read a copy
#[utoipa::path(
    get, path = "/copies/{id}", tag = "Copies", security(("key" = ["read"])), params(("id" = Id, Path), OfClient),
    responses((status = 200, description = "The copy.", body = InvoiceCopy)),
)]
async fn get_copy(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<Id>,
) -> Reply<Json<InvoiceCopy>> {
    Ok(Json(app.engine.copies(&caller.within()?).get(id).await?))
}

/// Retry a copy
///
/// One that has a `delivery` is retried as that invoice.
#[utoipa::path(
    post, path = "/copies/{id}/retry", tag = "Copies", security(("key" = ["admin"])),
    params(("id" = Id, Path), OfClient), request_body = Option<CopyRetry>,
    responses(
        (status = 200, description = "It, or the new copy that takes its place.", body = InvoiceCopy),
        (status = 409, description = "`not-retryable` in its state, as when it may have been sent. Or `changed-meanwhile`."),
    ),
)]
async fn retry_copy(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, ())>,
    PathId(id): PathId<Id>,
    Fields(CopyRetry { email, note, version }): Fields<CopyRetry>,
) -> Reply<Json<InvoiceCopy>> {
    Ok(Json(app.engine.copies(&caller.within()?).retry((id, version), email, caller.decision(note)).await?))
}

/// Resolve or cancel a copy
///
/// A person's word. After a wrong `not_sent`, the buyer gets the mail twice.
#[utoipa::path(
    post, path = "/copies/{id}/resolve", tag = "Copies", security(("key" = ["admin"])),
    params(("id" = Id, Path), OfClient), request_body = CopyResolution,
    responses(
        (status = 200, description = "It, in its new state.", body = InvoiceCopy),
        (status = 409, description = "`not-resolvable` in its state, or `changed-meanwhile`."),
    ),
)]
async fn resolve_copy(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, ())>,
    PathId(id): PathId<Id>,
    Fields(CopyResolution { outcome, note, version }): Fields<CopyResolution>,
) -> Reply<Json<InvoiceCopy>> {
    Ok(Json(
        app.engine.copies(&caller.within()?).resolve((id, version), outcome, caller.decision(note)).await?,
    ))
}

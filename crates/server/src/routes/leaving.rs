//! A client's whole export, and its erasure.

use std::time::Duration;

use axum::{Json, body::Body, extract::State, http::StatusCode, response::Response};
use futures_util::TryStreamExt;
use kwit_core::ClientId;
use kwit_engine::{EraseRequest, ErasurePlan, Holdings, Scope};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        Reply,
        body::Fields,
        caller::{Admin, Export, Unnamed},
        download::attachment,
        query::PathId,
    },
};

/// A request waits this long for an erasure to end.
const PATIENCE: Duration = Duration::from_secs(20);

pub fn routes() -> Routes {
    Routes::new().routes(routes!(export_client)).routes(routes!(get_erasure)).routes(routes!(erase_client))
}

/// What an erasure removes.
#[derive(Serialize, ToSchema)]
struct Erased {
    client: ClientId,
    #[serde(flatten)]
    holdings: Holdings,
    /// Otherwise it goes on by itself.
    finished: bool,
}

/// Export a client
///
/// All that it has, sent and received, as one streamed ZIP. That includes its settings, so the key needs `admin` as well as
/// `read`. If it fails midway, the connection is cut before the ZIP's directory, so that a part cannot be taken for the whole.
#[utoipa::path(
    get, path = "/clients/{id}/export", tag = "Clients", security(("key" = ["read", "admin"])), params(("id" = ClientId, Path)),
    responses(
        (
            status = 200, content(("application/zip")),
            description = "Its documents, receipts, records, tables and settings, with `SHA256SUMS`. One that lacks anything says so in `LEFT-OUT.txt`.",
        ),
        (status = 409, description = "`client-erased`: its erasure has begun."),
    ),
)]
async fn export_client(
    State(app): State<App>,
    caller: Unnamed<Export>,
    PathId(id): PathId<ClientId>,
) -> Reply<Response> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    caller.require(Scope::Admin)?;
    let export = app.engine.clients(&caller.tenant).export(id).await?;
    let name = export.zip_name();
    let pieces = export.into_zip().inspect_err(|error| tracing::error!(%error, "an export was cut short"));
    Ok(attachment(&name, "application/zip", Body::from_stream(pieces)))
}

/// See what erasing a client would do
///
/// Needs the operator's key.
#[utoipa::path(
    get, path = "/clients/{id}/erasure", tag = "Clients", security(("key" = ["admin"])), params(("id" = ClientId, Path)),
    responses(
        (status = 200, description = "What would be removed, and what stands in the way.", body = ErasurePlan),
        (status = 409, description = "`client-in-use`: `local` cannot be erased."),
    ),
)]
async fn get_erasure(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<ClientId>,
) -> Reply<Json<ErasurePlan>> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    Ok(Json(app.engine.clients(&caller.tenant).erasure_plan(id).await?))
}

/// Erase a client
///
/// Removes all that it has from the store, for good. Needs the operator's key. Asking again finishes an erasure that was cut short.
#[utoipa::path(
    post, path = "/clients/{id}/erase", tag = "Clients", security(("key" = ["admin"])),
    params(("id" = ClientId, Path)), request_body = EraseRequest,
    responses(
        (status = 200, description = "It is gone.", body = Erased),
        (status = 202, description = "It can no longer be used, and the rest goes on by itself. `GET /clients/{id}/erasure` answers 404 once that has ended.", body = Erased),
        (status = 409, description = "`work-under-way`: nothing was erased, and `detail` names each thing with its next step. `client-in-use`: it is `local`."),
        (status = 422, description = "`not-confirmed`: `confirm` is not the client's name."),
    ),
)]
async fn erase_client(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<ClientId>,
    Fields(request): Fields<EraseRequest>,
) -> Reply<(StatusCode, Json<Erased>)> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    let erasure = app.engine.clients(&caller.tenant).begin_erasure(id.clone(), request).await?;
    let (holdings, finished) = (erasure.holdings, erasure.finish_in_background(PATIENCE).await?);
    let status = if finished { StatusCode::OK } else { StatusCode::ACCEPTED };
    Ok((status, Json(Erased { client: id, holdings, finished })))
}

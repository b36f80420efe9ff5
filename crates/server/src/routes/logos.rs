//! A client's logo.

use axum::{Json, extract::State, response::Response};
use kwit_core::ClientId;
use kwit_engine::Client;
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        Reply,
        body::Payload,
        caller::{Admin, Unnamed},
        download::download,
        query::PathId,
    },
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(set_logo, get_logo, remove_logo))
}

/// Set a client's logo
///
/// The body is a PNG or a JPEG as it is, and not a form. Every PDF that Kwit draws for the client from now on bears it.
#[utoipa::path(
    put, path = "/clients/{id}/logo", tag = "Clients", security(("key" = ["admin"])), params(("id" = ClientId, Path)),
    request_body(content(("application/octet-stream"))),
    responses(
        (status = 200, description = "The client.", body = Client),
        (status = 422, description = "`invalid-logo`: it is no such image, or too large."),
    ),
)]
async fn set_logo(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<ClientId>,
    payload: Payload,
) -> Reply<Json<Client>> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    Ok(Json(app.engine.clients(&caller.tenant).set_logo(id, Some(payload.bytes.clone().into())).await?))
}

/// Get a client's logo
#[utoipa::path(
    get, path = "/clients/{id}/logo", tag = "Clients", security(("key" = ["admin"])), params(("id" = ClientId, Path)),
    responses((status = 200, description = "The file as it was given.", content(("image/png"), ("image/jpeg")))),
)]
async fn get_logo(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<ClientId>,
) -> Reply<Response> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    let logo = app.engine.clients(&caller.tenant).logo(id).await?;
    Ok(download(
        "logo",
        logo.media_type().trim_start_matches("image/"),
        logo.media_type(),
        logo.bytes().to_vec(),
    ))
}

/// Remove a client's logo
#[utoipa::path(
    delete, path = "/clients/{id}/logo", tag = "Clients", security(("key" = ["admin"])), params(("id" = ClientId, Path)),
    responses((status = 200, description = "The client.", body = Client)),
)]
async fn remove_logo(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<ClientId>,
) -> Reply<Json<Client>> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    Ok(Json(app.engine.clients(&caller.tenant).set_logo(id, None).await?))
}

//! Credentials for the networks. The schema of an uploaded one is made in `reference/credentials.rs`.

use axum::{Json, extract::State, http::StatusCode};
use kwit_core::Id;
use kwit_engine::{Credential, NewCredential, Page};
use utoipa_axum::routes;

use super::{Created, Routes};
use crate::{
    App,
    http::{
        Reply,
        body::Fields,
        caller::{Admin, Caller, Unnamed},
        query::{OfClient, Pages, PathId},
    },
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_credential, list_credentials))
        .routes(routes!(get_credential, replace_credential, remove_credential))
        .routes(routes!(test_credential))
}

/// Add a credential
///
/// It is tried at once: one that the network refuses gets 422 `credential-refused`, and if the
/// network is down it is stored as `untested`. It replaces the one that the client has for the same
/// taxpayer, and invoices that were blocked for want of it go.
#[utoipa::path(
    post, path = "/credentials", tag = "Credentials", security(("key" = ["admin"])),
    request_body(content = ref("#/components/schemas/CredentialFields"), content_type = "application/json"),
    responses(
        (status = 201, description = "The credential, without its secrets.", body = Credential),
        (status = 409, description = "`credential-in-use`: one that lends its certificate cannot borrow."),
    ),
)]
async fn create_credential(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    Fields(new): Fields<NewCredential>,
) -> Created<Credential> {
    let caller = caller.naming(&app, || new.client.clone()).await?;
    Ok((StatusCode::CREATED, Json(app.engine.credentials(&caller.tenant).put(None, new).await?)))
}

/// List credentials
#[utoipa::path(
    get, path = "/credentials", tag = "Credentials", security(("key" = ["admin"])), params(OfClient, Pages),
    responses((status = 200, description = "A page of credentials, without their secrets.", body = Page<Credential>)),
)]
async fn list_credentials(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, Pages)>,
) -> Reply<Json<Page<Credential>>> {
    let (OfClient { client }, pages) = caller.query;
    Ok(Json(app.engine.credentials(&caller.tenant).list(client, pages.into()).await?))
}

/// Read a credential
#[utoipa::path(
    get, path = "/credentials/{id}", tag = "Credentials", security(("key" = ["admin"])), params(("id" = Id, Path)),
    responses((status = 200, description = "The credential, without its secrets.", body = Credential)),
)]
async fn get_credential(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
) -> Reply<Json<Credential>> {
    Ok(Json(app.engine.credentials(&caller.tenant).get(id).await?))
}

/// Replace a credential
///
/// The new one must be for the same client, channel and taxpayer. If it is refused, the old one stays.
#[utoipa::path(
    put, path = "/credentials/{id}", tag = "Credentials", security(("key" = ["admin"])),
    params(("id" = Id, Path)),
    request_body(content = ref("#/components/schemas/CredentialFields"), content_type = "application/json"),
    responses(
        (status = 200, description = "The credential, without its secrets.", body = Credential),
        (status = 409, description = "`credential-in-use`: one that lends its certificate cannot borrow."),
    ),
)]
async fn replace_credential(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<Id>,
    Fields(new): Fields<NewCredential>,
) -> Reply<Json<Credential>> {
    let caller = caller.naming(&app, || new.client.clone()).await?;
    Ok(Json(app.engine.credentials(&caller.tenant).put(Some(id), new).await?))
}

/// Remove a credential
///
/// Its seller's invoices are blocked until there is another.
#[utoipa::path(
    delete, path = "/credentials/{id}", tag = "Credentials", security(("key" = ["admin"])), params(("id" = Id, Path)),
    responses(
        (status = 204, description = "It is gone."),
        (status = 409, description = "`credential-in-use`: others borrow its certificate."),
    ),
)]
async fn remove_credential(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
) -> Reply<StatusCode> {
    app.engine.credentials(&caller.tenant).remove(id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Test a credential
///
/// Logs in with it now. If the network gives no answer, the reply is 503 `network-unavailable`.
#[utoipa::path(
    post, path = "/credentials/{id}/test", tag = "Credentials", security(("key" = ["admin"])), params(("id" = Id, Path)),
    responses((status = 200, description = "The credential. Its `status` says how it went.", body = Credential)),
)]
async fn test_credential(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
) -> Reply<Json<Credential>> {
    Ok(Json(app.engine.credentials(&caller.tenant).test(id).await?))
}

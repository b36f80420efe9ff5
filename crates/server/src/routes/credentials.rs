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
/// network is down it is stored as `untested`. Invoices that were blocked for want of it go. If the
/// client has one for the same taxpayer, that one is changed as by `PUT /credentials/{id}`, so the login may
/// then be left out.
#[utoipa::path(
    post, path = "/credentials", tag = "Credentials", security(("key" = ["admin"])),
    request_body(content = ref("#/components/schemas/CredentialFields"), content_type = "application/json"),
    responses(
        (status = 201, description = "The credential, without its secrets.", body = Credential),
        (status = 409, description = "`credential-in-use`: one that lends its certificate cannot borrow. `changed-meanwhile`: others kept changing it."),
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

/// Change a credential
///
/// What is left out stays as it is, and `null` clears it. The client, channel and taxpayer cannot change.
/// Options take effect at once. A new login is tried first, also for those who borrow it: if it is refused,
/// nothing is stored, and if it cannot be tested, it waits as `replacement` while the old one works. Only
/// the operator's key may change what other clients borrow.
#[utoipa::path(
    put, path = "/credentials/{id}", tag = "Credentials", security(("key" = ["admin"])),
    params(("id" = Id, Path)),
    request_body(content = ref("#/components/schemas/CredentialChanges"), content_type = "application/json"),
    responses(
        (status = 200, description = "The credential, without its secrets.", body = Credential),
        (status = 409, description = "`credential-in-use`: one that lends its certificate cannot borrow. `changed-meanwhile`: others kept changing it."),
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
/// Logs in with it now. A `replacement` is tried first, and takes over if it works. If the network gives no answer,
/// the reply is 503 `network-unavailable`.
#[utoipa::path(
    post, path = "/credentials/{id}/test", tag = "Credentials", security(("key" = ["admin"])), params(("id" = Id, Path)),
    responses(
        (status = 200, description = "The credential. Its `status` says how it went.", body = Credential),
        (status = 422, description = "`invalid-credential`: it does not fit the credential that it borrows from. `unsupported-channel`."),
    ),
)]
async fn test_credential(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
) -> Reply<Json<Credential>> {
    Ok(Json(app.engine.credentials(&caller.tenant).test(id).await?))
}

//! API keys.

use axum::{Json, extract::State, http::StatusCode};
use kwit_core::Id;
use kwit_engine::{ApiKey, NewKey, Page, ShownKey};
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
    Routes::new().routes(routes!(create_key, list_keys)).routes(routes!(remove_key))
}

/// Create a key
#[utoipa::path(
    post, path = "/keys", tag = "Keys", security(("key" = ["admin"])), request_body = NewKey,
    responses((status = 201, description = "The key, which is shown this once.", body = ShownKey)),
)]
async fn create_key(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    Fields(new): Fields<NewKey>,
) -> Created<ShownKey> {
    let caller = caller.naming(&app, || new.client.clone()).await?;
    Ok((StatusCode::CREATED, Json(app.engine.keys(&caller.tenant).create(new).await?)))
}

/// List keys
#[utoipa::path(
    get, path = "/keys", tag = "Keys", security(("key" = ["admin"])), params(OfClient, Pages),
    responses((status = 200, description = "A page of keys, without their secrets.", body = Page<ApiKey>)),
)]
async fn list_keys(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, Pages)>,
) -> Reply<Json<Page<ApiKey>>> {
    let (OfClient { client }, pages) = caller.query;
    Ok(Json(app.engine.keys(&caller.tenant).list(client, pages.into()).await?))
}

/// Remove a key
///
/// It stops working at once, on every node.
#[utoipa::path(
    delete, path = "/keys/{id}", tag = "Keys", security(("key" = ["admin"])), params(("id" = Id, Path)),
    responses((status = 204, description = "It is gone.")),
)]
async fn remove_key(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
) -> Reply<StatusCode> {
    app.engine.keys(&caller.tenant).remove(id).await?;
    Ok(StatusCode::NO_CONTENT)
}

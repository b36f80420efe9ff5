//! Watched folders, and the files that were dropped into them. The settings say which folders are watched.

use axum::{Json, extract::State, http::StatusCode};
use kwit_core::{ClientId, Id};
use kwit_engine::{FileFilter, FileState, Page, WatchedFile, WatchedFolder};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        Reply,
        body::Fields,
        caller::{Admin, Caller, Read},
        query::{OfClient, Pages, PathId},
    },
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_watched_folders))
        .routes(routes!(forget_watched_folder))
        .routes(routes!(list_watched_files))
        .routes(routes!(get_watched_file))
        .routes(routes!(retry_watched_file))
        .routes(routes!(dismiss_watched_file))
}

text_parameters!(FileState);

query! {
    struct Filters {
        /// With the operator's key: only this client's. Without it, all clients'.
        client: Option<ClientId>,
        /// The id of a watched folder.
        folder: Option<Id>,
        state: Option<FileState>,
    }
}

/// Why a person decided so.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct FileNote {
    #[schema(max_length = 2000)]
    note: Option<String>,
}

/// List the watched folders
///
/// Those of `[[watch]]` in the servers' settings, as they were last found.
#[utoipa::path(
    get, path = "/folders", tag = "Operations", security(("key" = ["read"])), params(OfClient, Pages),
    responses((status = 200, description = "One that does not work has a `problem`.", body = Page<WatchedFolder>)),
)]
async fn list_watched_folders(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, Pages)>,
) -> Reply<Json<Page<WatchedFolder>>> {
    let (OfClient { client }, pages) = caller.query;
    Ok(Json(app.engine.folders(&caller.tenant).list(client, pages.into()).await?))
}

/// Forget a watched folder
///
/// Takes a folder that is no longer watched off this list and the care list. It needs the operator's key. No file is
/// touched, and a folder that a server still watches comes back.
#[utoipa::path(
    delete, path = "/folders/{id}", tag = "Operations", security(("key" = ["admin"])), params(("id" = Id, Path)),
    responses((status = 204, description = "It is forgotten.")),
)]
async fn forget_watched_folder(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
) -> Reply<StatusCode> {
    app.engine.folders(&caller.tenant).forget(id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List the files of watched folders
///
/// Newest first, with an item for each entry of an archive. One that needs nothing more is listed for 90 days.
#[utoipa::path(
    get, path = "/folders/files", tag = "Operations", security(("key" = ["read"])), params(Filters, Pages),
    responses((status = 200, description = "A page of files.", body = Page<WatchedFile>)),
)]
async fn list_watched_files(
    State(app): State<App>,
    caller: Caller<Read, (Filters, Pages)>,
) -> Reply<Json<Page<WatchedFile>>> {
    let (Filters { client, folder, state }, pages) = caller.query;
    Ok(Json(
        app.engine.folders(&caller.tenant).files(FileFilter { client, folder, state }, pages.into()).await?,
    ))
}

/// Read a file of a watched folder
#[utoipa::path(
    get, path = "/folders/files/{id}", tag = "Operations", security(("key" = ["read"])), params(("id" = Id, Path)),
    responses((status = 200, description = "What became of it.", body = WatchedFile)),
)]
async fn get_watched_file(
    State(app): State<App>,
    caller: Caller<Read>,
    PathId(id): PathId<Id>,
) -> Reply<Json<WatchedFile>> {
    Ok(Json(app.engine.folders(&caller.tenant).file(id).await?))
}

/// Check a refused file again
///
/// As it is, under today's settings. If nothing stands in its way any more, it is filed.
#[utoipa::path(
    post, path = "/folders/files/{id}/retry", tag = "Decisions", security(("key" = ["admin"])),
    params(("id" = Id, Path)), request_body = Option<FileNote>,
    responses(
        (status = 200, description = "It stays refused until the folder's server has checked it.", body = WatchedFile),
        (status = 409, description = "`not-retryable`: it is not refused."),
    ),
)]
async fn retry_watched_file(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
    Fields(body): Fields<FileNote>,
) -> Reply<Json<WatchedFile>> {
    Ok(Json(app.engine.folders(&caller.tenant).retry(id, caller.decision(body.note)).await?))
}

/// Dismiss a file
///
/// Takes it off the care list. Its invoice stays unfiled, and Kwit stops watching its deadline.
#[utoipa::path(
    post, path = "/folders/files/{id}/dismiss", tag = "Decisions", security(("key" = ["admin"])),
    params(("id" = Id, Path)), request_body = Option<FileNote>,
    responses(
        (status = 200, description = "It is dismissed.", body = WatchedFile),
        (status = 409, description = "`not-dismissable`: it is not on the care list."),
    ),
)]
async fn dismiss_watched_file(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
    Fields(body): Fields<FileNote>,
) -> Reply<Json<WatchedFile>> {
    Ok(Json(app.engine.folders(&caller.tenant).dismiss(id, caller.decision(body.note)).await?))
}

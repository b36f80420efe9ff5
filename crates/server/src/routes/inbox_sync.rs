//! How the fetching of received invoices stands, and asking for it now.

use axum::{Json, extract::State, http::StatusCode};
use jiff::civil::Date;
use kwit_core::Channel;
use kwit_engine::{Page, SyncOptions, SyncStatus};
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        Reply,
        caller::{Admin, Caller, Read},
        query::{OfClient, Pages},
    },
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_syncs, sync_inbox))
}

query! {
    struct Since {
        /// Goes over all that the network has stored since this day. Nothing is stored twice.
        since: Option<Date>,
        /// Says that the present `gaps` have been dealt with, so that they no longer hold `complete_until` back.
        accept_gaps: Option<bool>,
        /// Accept only this channel's gaps.
        channel: Option<Channel>,
    }
}

/// See how the syncs stand
#[utoipa::path(
    get, path = "/inbox/sync", tag = "Inbox", security(("key" = ["read"])), params(OfClient, Pages),
    responses((status = 200, description = "One for each taxpayer, role and source.", body = Page<SyncStatus>)),
)]
async fn list_syncs(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, Pages)>,
) -> Reply<Json<Page<SyncStatus>>> {
    let (OfClient { client }, pages) = caller.query;
    Ok(Json(app.engine.inbox(&caller.tenant).sync_statuses(client, pages.into()).await?))
}

/// Sync now
///
/// Each sync runs as soon as quota allows. It is done once its `state` is no longer `running`.
#[utoipa::path(
    post, path = "/inbox/sync", tag = "Inbox", security(("key" = ["admin"])), params(OfClient, Since),
    responses(
        (status = 202, description = "All the syncs that were asked for.", body = Page<SyncStatus>),
        (status = 409, description = "`nothing-to-sync`: no credential has `sync`."),
        (status = 422, description = "`invalid-date`: `since` is before 2020. `client-disabled`: the client that is named is disabled. `client-required`: `accept_gaps` names no client, and several have gaps."),
    ),
)]
async fn sync_inbox(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, Since)>,
) -> Reply<(StatusCode, Json<Page<SyncStatus>>)> {
    let (OfClient { client }, Since { since, accept_gaps, channel }) = caller.query;
    let items = app
        .engine
        .inbox(&caller.tenant)
        .sync_now(client, SyncOptions { since, accept_gaps: accept_gaps.unwrap_or(false), channel })
        .await?;
    Ok((StatusCode::ACCEPTED, Json(Page { items, next: None })))
}

//! Webhooks, and the log of what was sent to each.

use axum::{Json, extract::State, http::StatusCode};
use kwit_core::Id;
use kwit_engine::{
    DeliveryState, Page, Replay, Replayed, ShownWebhook, Webhook, WebhookChanges, WebhookDelivery,
    WebhookSettings,
};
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
        .routes(routes!(create_webhook, list_webhooks))
        .routes(routes!(get_webhook, replace_webhook, remove_webhook))
        .routes(routes!(rotate_webhook_secret))
        .routes(routes!(list_webhook_deliveries))
        .routes(routes!(replay_webhook))
}

text_parameters!(DeliveryState);

query! {
    struct InState {
        state: Option<DeliveryState>,
    }
}

/// Create a webhook
#[utoipa::path(
    post, path = "/webhooks", tag = "Webhooks", security(("key" = ["admin"])), request_body = WebhookSettings,
    responses(
        (status = 201, description = "The webhook, with its secret, which is shown this once.", body = ShownWebhook),
        (status = 409, description = "`too-many-webhooks` for one client."),
    ),
)]
async fn create_webhook(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    Fields(settings): Fields<WebhookSettings>,
) -> Created<ShownWebhook> {
    let caller = caller.naming(&app, || settings.client.as_ref()?.client().cloned()).await?;
    Ok((StatusCode::CREATED, Json(app.engine.webhooks(&caller.tenant).create(settings).await?)))
}

/// List webhooks
#[utoipa::path(
    get, path = "/webhooks", tag = "Webhooks", security(("key" = ["admin"])), params(OfClient, Pages),
    responses((status = 200, description = "A page of webhooks, without their secrets.", body = Page<Webhook>)),
)]
async fn list_webhooks(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, Pages)>,
) -> Reply<Json<Page<Webhook>>> {
    let (OfClient { client }, pages) = caller.query;
    Ok(Json(app.engine.webhooks(&caller.tenant).list(client, pages.into()).await?))
}

/// Read a webhook
#[utoipa::path(
    get, path = "/webhooks/{id}", tag = "Webhooks", security(("key" = ["admin"])), params(("id" = Id, Path)),
    responses((status = 200, description = "The webhook, without its secret.", body = Webhook)),
)]
async fn get_webhook(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
) -> Reply<Json<Webhook>> {
    Ok(Json(app.engine.webhooks(&caller.tenant).get(id).await?))
}

/// Change a webhook
///
/// What is left out stays as it was. It keeps its secret, and what is pending goes to the new address.
#[utoipa::path(
    put, path = "/webhooks/{id}", tag = "Webhooks", security(("key" = ["admin"])),
    params(("id" = Id, Path)), request_body = Option<WebhookChanges>,
    responses((status = 200, description = "The webhook, without its secret.", body = Webhook)),
)]
async fn replace_webhook(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<Id>,
    Fields(changes): Fields<WebhookChanges>,
) -> Reply<Json<Webhook>> {
    let caller = caller.naming(&app, || changes.client.as_ref()?.client().cloned()).await?;
    Ok(Json(app.engine.webhooks(&caller.tenant).update(id, changes).await?))
}

/// Remove a webhook
#[utoipa::path(
    delete, path = "/webhooks/{id}", tag = "Webhooks", security(("key" = ["admin"])), params(("id" = Id, Path)),
    responses((status = 204, description = "It is gone, with its log.")),
)]
async fn remove_webhook(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
) -> Reply<StatusCode> {
    app.engine.webhooks(&caller.tenant).remove(id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Rotate its secret
///
/// For a day, messages bear the previous secret's signature too.
#[utoipa::path(
    post, path = "/webhooks/{id}/rotate", tag = "Webhooks", security(("key" = ["admin"])), params(("id" = Id, Path)),
    responses((status = 200, description = "The webhook, with its new secret.", body = ShownWebhook)),
)]
async fn rotate_webhook_secret(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
) -> Reply<Json<ShownWebhook>> {
    Ok(Json(app.engine.webhooks(&caller.tenant).rotate_secret(id).await?))
}

/// Read its delivery log
#[utoipa::path(
    get, path = "/webhooks/{id}/deliveries", tag = "Webhooks", security(("key" = ["admin"])),
    params(("id" = Id, Path), InState, Pages),
    responses((status = 200, description = "A page of deliveries, the latest event first.", body = Page<WebhookDelivery>)),
)]
async fn list_webhook_deliveries(
    State(app): State<App>,
    caller: Caller<Admin, (InState, Pages)>,
    PathId(id): PathId<Id>,
) -> Reply<Json<Page<WebhookDelivery>>> {
    let (InState { state }, pages) = caller.query;
    Ok(Json(app.engine.webhooks(&caller.tenant).deliveries(id, state, pages.into()).await?))
}

/// Replay events
///
/// Sends them again now, under their old ids and with all their tries. While the webhook is
/// disabled they are held instead.
#[utoipa::path(
    post, path = "/webhooks/{id}/replay", tag = "Webhooks", security(("key" = ["admin"])),
    params(("id" = Id, Path)), request_body = Option<Replay>,
    responses((status = 200, description = "How many are sent now, and how many are held.", body = Replayed)),
)]
async fn replay_webhook(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
    Fields(replay): Fields<Replay>,
) -> Reply<Json<Replayed>> {
    Ok(Json(app.engine.webhooks(&caller.tenant).replay(id, replay).await?))
}

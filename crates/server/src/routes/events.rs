//! What has happened: events, alerts and announced outages.

use axum::{Json, extract::State};
use kwit_engine::{Alert, AlertFilter, AlertKind, EventFilter, EventKind, EventPage, Outage, Page, TestMail};
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        Reply,
        caller::{Admin, Caller, Read},
        query::{Field, FromQuery, OfClient, Pages, Query},
    },
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_events))
        .routes(routes!(list_alerts))
        .routes(routes!(send_test_alert))
        .routes(routes!(list_outages))
}

text_parameters!(AlertKind, EventKind);

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
struct OfType {
    #[param(rename = "type")]
    kind: Option<EventKind>,
}

impl FromQuery for OfType {
    fn take(query: &mut Query) -> Reply<Self> {
        Ok(Self { kind: Field::take(query, "type")? })
    }
}

query! {
    struct OfKind {
        kind: Option<AlertKind>,
    }
}

/// Follow the events
///
/// The stream that webhooks carry, oldest first. Whoever keeps `cursor` and asks from there misses
/// none and meets none twice.
#[utoipa::path(
    get, path = "/events", tag = "Operations", security(("key" = ["read"])), params(OfType, OfClient, Pages),
    responses((status = 200, description = "A page of events.", body = EventPage)),
)]
async fn list_events(
    State(app): State<App>,
    caller: Caller<Read, (OfType, (OfClient, Pages))>,
) -> Reply<Json<EventPage>> {
    let (OfType { kind }, (OfClient { client }, pages)) = caller.query;
    Ok(Json(app.engine.webhooks(&caller.tenant).events(EventFilter { client, kind }, pages.into()).await?))
}

/// List alerts
#[utoipa::path(
    get, path = "/alerts", tag = "Operations", security(("key" = ["read"])), params(OfKind, OfClient, Pages),
    responses((status = 200, description = "A page of alerts, newest first.", body = Page<Alert>)),
)]
async fn list_alerts(
    State(app): State<App>,
    caller: Caller<Read, (OfKind, (OfClient, Pages))>,
) -> Reply<Json<Page<Alert>>> {
    let (OfKind { kind }, (OfClient { client }, pages)) = caller.query;
    Ok(Json(app.engine.monitoring(&caller.tenant).alerts(AlertFilter { client, kind }, pages.into()).await?))
}

/// Mail a test alert
///
/// To the client's `alert_emails` or, with the operator's key and no `client`, to those in the setting `alerts.emails`.
#[utoipa::path(
    post, path = "/alerts/test", tag = "Operations", security(("key" = ["admin"])), params(OfClient),
    responses(
        (status = 200, description = "What the relay did with each address's mail.", body = Page<TestMail>),
        (status = 409, description = "`no-recipients`: the list is empty. Or `too-many-tests` within an hour."),
    ),
)]
async fn send_test_alert(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, ())>,
) -> Reply<Json<Page<TestMail>>> {
    let (OfClient { client }, ()) = caller.query;
    Ok(Json(Page { items: app.engine.monitoring(&caller.tenant).send_test_mail(client).await?, next: None }))
}

/// List announced outages
#[utoipa::path(
    get, path = "/outages", tag = "Operations", security(("key" = ["read"])),
    responses((status = 200, description = "All in one page, the latest to start first.", body = Page<Outage>)),
)]
async fn list_outages(State(app): State<App>, _: Caller<Read>) -> Reply<Json<Page<Outage>>> {
    Ok(Json(Page { items: app.engine.outages().await?, next: None }))
}

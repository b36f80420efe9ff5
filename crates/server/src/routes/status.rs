//! The present status: counts, quotas and deadlines.

use axum::{Json, extract::State};
use jiff::{Timestamp, civil::Date};
use kwit_core::{Channel, TaxId, words};
use kwit_engine::{SendingStatus, Summary};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        Reply,
        caller::{Caller, Read},
        query::OfClient,
    },
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_summary)).routes(routes!(get_limits)).routes(routes!(get_deadline))
}

words! {
    enum Grouping {
        Client = "client",
    }
}
text_parameters!(Grouping);

query! {
    struct By {
        /// Adds the counts of each client.
        #[param(inline)]
        by: Option<Grouping>,
    }
}

query! {
    struct OfSeller {
        /// Keeps to the quotas and backlogs of this tax id.
        seller: Option<TaxId>,
    }
}

query! {
    struct Issue {
        channel: Channel,
        issue_date: Date,
    }
}

/// When an invoice must have reached its network. Both are null on a channel with no deadline.
#[derive(Serialize, ToSchema)]
struct Deadline {
    /// In the network's own time zone.
    last_day: Option<Date>,
    /// The instant at which that day ends.
    deadline_at: Option<Timestamp>,
}

/// Count invoices by state
#[utoipa::path(
    get, path = "/summary", tag = "Operations", security(("key" = ["read"])), params(By, OfClient),
    responses((status = 200, description = "A count for every state.", body = Summary)),
)]
async fn get_summary(State(app): State<App>, caller: Caller<Read, (By, OfClient)>) -> Reply<Json<Summary>> {
    let (By { by }, OfClient { client }) = caller.query;
    Ok(Json(app.engine.monitoring(&caller.tenant).summary(client, by.is_some()).await?))
}

/// Read the networks' quotas
#[utoipa::path(
    get, path = "/limits", tag = "Operations", security(("key" = ["read"])), params(OfSeller, OfClient),
    responses((
        status = 200, body = SendingStatus,
        description = "Each quota's use and pause, each backlog's time to drain, and the open breakers.",
    )),
)]
async fn get_limits(
    State(app): State<App>,
    caller: Caller<Read, (OfSeller, OfClient)>,
) -> Reply<Json<SendingStatus>> {
    let (OfSeller { seller }, OfClient { client }) = caller.query;
    Ok(Json(app.engine.monitoring(&caller.tenant).seller_status(client, seller).await?))
}

/// Work out a deadline
#[utoipa::path(
    get, path = "/deadline", tag = "Operations", security(("key" = ["read"])), params(Issue),
    responses((status = 200, description = "The statutory deadline, before any outage.", body = Deadline)),
)]
async fn get_deadline(State(app): State<App>, caller: Caller<Read, Issue>) -> Json<Deadline> {
    let found = app.engine.calendar(caller.query.channel).and_then(|it| it.deadline(caller.query.issue_date));
    Json(Deadline { last_day: found.map(|it| it.last_day), deadline_at: found.map(|it| it.deadline_at) })
}

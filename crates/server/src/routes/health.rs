//! Probes, and the way to the console.

use std::time::Duration;

use axum::{Json, extract::State, http::StatusCode, response::Redirect, routing::get};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{ApiError, Reply},
};

/// A probe is answered before its caller gives up, even if the database hangs.
const READY_PATIENCE: Duration = Duration::from_secs(3);

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_health))
        .routes(routes!(get_ready))
        .route("/", get(async || Redirect::to("/console")))
}

/// A node's answer to a probe.
#[derive(Serialize, ToSchema)]
struct Health {
    /// Always `ok`.
    status: &'static str,
}

/// See that the process is up
#[utoipa::path(get, path = "/health", tag = "Probes", responses((status = 200, description = "It is.", body = Health)))]
async fn get_health() -> Json<Health> {
    Json(Health { status: "ok" })
}

/// See that the store answers
///
/// A network that is down does not make a node unready, since invoices can still be taken.
#[utoipa::path(
    get, path = "/ready", tag = "Probes",
    responses(
        (status = 200, description = "It does.", body = Health),
        (status = 503, description = "`store-unavailable`: it does not."),
    ),
)]
async fn get_ready(State(app): State<App>) -> Reply<Json<Health>> {
    tokio::time::timeout(READY_PATIENCE, app.engine.ready()).await.map_err(|_| {
        ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "store-unavailable", "The store is slow to answer.")
            .retry_after(READY_PATIENCE)
    })??;
    Ok(get_health().await)
}

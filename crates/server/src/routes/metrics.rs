//! Metrics for Prometheus.

use axum::{extract::State, http::header, response::IntoResponse};
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        Reply,
        caller::{Caller, Read},
    },
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_metrics))
}

/// Read the metrics
///
/// Needs the operator's key.
#[utoipa::path(
    get, path = "/metrics", tag = "Operations", security(("key" = ["read"])),
    responses((status = 200, description = "In Prometheus's text format.", content((String = "text/plain")))),
)]
async fn get_metrics(State(app): State<App>, caller: Caller<Read>) -> Reply<impl IntoResponse> {
    let text = app.engine.monitoring(&caller.tenant).metrics().await?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}

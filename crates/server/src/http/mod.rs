//! What all routes share.

#[macro_use]
pub mod query;

pub mod body;
pub mod caller;
pub mod connections;
pub mod download;
mod problem;
pub mod shares;
pub mod store_share;

use std::{panic::AssertUnwindSafe, time::Instant};

use axum::{
    extract::{MatchedPath, Request},
    http::{HeaderValue, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures_util::FutureExt;
use kwit_engine::Error;

pub use self::problem::{ApiError, ProblemDetails, Reply};

/// Logs each request, and sets the headers that every reply has. Only the route's template is
/// logged, since a path or query may hold an invoice's number or a key.
pub async fn observe(request: Request, next: Next) -> Response {
    let (started, method) = (Instant::now(), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().cloned();
    let outcome = AssertUnwindSafe(store_share::apply(request, next)).catch_unwind().await;
    let mut response =
        outcome.unwrap_or_else(|_| ApiError::from(Error::Internal("a handler panicked")).into_response());

    let headers = response.headers_mut();
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    let route = route.as_ref().map_or("-", MatchedPath::as_str);
    let (status, ms) = (response.status().as_u16(), started.elapsed().as_micros() as f64 / 1000.0);
    if status == 200 && matches!(route, "/health" | "/ready" | "/metrics") {
        tracing::debug!(%method, route, status, ms, "request");
    } else {
        tracing::info!(%method, route, status, ms, "request");
    }
    response
}

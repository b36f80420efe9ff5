//! The API's description of itself: `/openapi.json`, `/invoice.schema.json` and `/docs`.
//!
//! `openapi` starts from what utoipa derives from the handlers, and runs the steps that add what it
//! cannot derive, one file for each. `page` renders the result for people.

mod credentials;
mod errors;
mod events;
mod examples;
mod files;
mod json;
mod openapi;
mod page;
mod required;
mod schemas;

use axum::{
    Router,
    http::header,
    routing::{MethodRouter, get},
};
use bytes::Bytes;
use kwit_engine::Engine;
use utoipa::openapi::OpenApi;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";

pub fn router(routes: OpenApi, engine: &Engine) -> Router {
    let document = openapi::complete(routes, engine);
    Router::new()
        .route("/docs", fixed("text/html; charset=utf-8", page::render(&document).into_string()))
        .route("/openapi.json", fixed("application/json", format!("{document:#}\n")))
        .route(
            "/invoice.schema.json",
            fixed("application/json", format!("{:#}\n", kwit_engine::json_schema())),
        )
}

fn fixed(media_type: &'static str, text: String) -> MethodRouter {
    let headers = [(header::CONTENT_TYPE, media_type), (header::CONTENT_SECURITY_POLICY, POLICY)];
    get((headers, Bytes::from(text)))
}

//! The console: pages rendered on the server, for the people who look after invoices.
//!
//! A handler takes a [`session::PageRequest`] and answers with a [`ui::Screen`], a [`ui::Done`] or a
//! [`ui::Failure`]. The gate in front of it has checked the session and the form's token, and
//! afterwards puts the frame around the screen. To add a section, merge its routes here and list
//! it in `ui::navigation`.

#[macro_use]
mod reader;

mod admin;
mod alerts;
mod assets;
mod books;
mod care;
mod copies;
mod first_steps;
mod folders;
mod form;
mod inbox;
mod invoices;
mod leaving;
mod left_out;
mod overview;
mod payments;
mod responses;
mod session;
mod spooled;
mod stripe;
mod ui;
mod upload;
mod upload_report;

use axum::{
    Router,
    http::{HeaderName, HeaderValue, header},
    middleware,
    response::{Redirect, Response},
    routing::{any, get, post},
};
use kwit_engine::Error;

use crate::App;

type Result<T> = std::result::Result<T, ui::Failure>;

const HOME: &str = "/console";

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// An id from an address. One that cannot be read names no `kind` of thing.
fn parse_id<T: std::str::FromStr>(text: &str, kind: &'static str) -> Result<T> {
    Ok(text.parse().map_err(|_| kwit_engine::Error::NotFound(kind))?)
}

/// Every route under `/console`.
pub(crate) fn router(app: App) -> Router {
    Router::new()
        .merge(overview::routes())
        .merge(first_steps::routes())
        .merge(invoices::routes())
        .merge(inbox::routes())
        .merge(responses::routes())
        .merge(copies::routes())
        .merge(care::routes())
        .merge(alerts::routes())
        .merge(upload::routes())
        .merge(stripe::routes())
        .merge(books::routes())
        .merge(payments::routes())
        .merge(folders::routes())
        .merge(admin::routes())
        .merge(leaving::routes())
        .route("/console/sign-out", post(session::sign_out))
        .route("/console/{*unknown}", any(async || ui::Failure::from(Error::NotFound("page"))))
        .route_layer(middleware::from_fn_with_state(app.clone(), session::gate))
        .route("/console/", get(async || Redirect::permanent(HOME)))
        .route(session::SIGN_IN, get(session::show_sign_in).post(session::sign_in))
        .route(session::LANGUAGE, get(session::switch_language))
        .route_layer(middleware::from_fn_with_state(app.clone(), session::in_readers_language))
        .merge(assets::routes())
        .route_layer(middleware::map_response(harden))
        .with_state(app)
}

/// Headers that every answer has, unless it has set its own.
async fn harden(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "same-origin"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

//! Choosing the language: by the switch on each page, or else by the browser.

use axum::{
    extract::{RawQuery, Request, State},
    http::{HeaderMap, header},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use kwit_core::Locale;

use super::{
    cookies::{Cookie, CookieJar},
    sign_in::next_page,
};
use crate::{
    App,
    console::{form::Form, reader},
};

pub(in crate::console) const LANGUAGE: &str = "/console/language";

pub(in crate::console) async fn in_readers_language(
    State(app): State<App>,
    request: Request,
    next: Next,
) -> Response {
    let chosen = CookieJar::new(app.engine.config().environment, request.headers()).get(Cookie::Language);
    let locale = chosen.and_then(|it| it.parse().ok()).or_else(|| browsers(request.headers()));
    reader::reading_in(locale.unwrap_or_default(), next.run(request)).await
}

/// It changes nothing but the cookie, so a link will do, and it works before signing in.
pub(in crate::console) async fn switch_language(
    State(app): State<App>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Response {
    let query = Form::decode(query.unwrap_or_default().as_bytes());
    let locale = query.get("to").and_then(|it| it.parse::<Locale>().ok());
    let mut response = Redirect::to(next_page(&query)).into_response();
    CookieJar::new(app.engine.config().environment, &headers).set(
        &mut response,
        Cookie::Language,
        locale.map(Locale::as_str),
    );
    response
}

/// Browsers list their languages from the most wanted to the least.
fn browsers(headers: &HeaderMap) -> Option<Locale> {
    let listed = headers.get(header::ACCEPT_LANGUAGE)?.to_str().ok()?.split(',');
    listed
        .filter_map(|tag| tag.trim().split(['-', ';']).next())
        .find_map(|it| it.to_ascii_lowercase().parse().ok())
}

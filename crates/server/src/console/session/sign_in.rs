//! Trading an API key for a session, and giving the session up.

use axum::{
    extract::{RawQuery, Request, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
};
use kwit_core::Environment;
use kwit_engine::Engine;
use maud::html;

use super::{
    PageRequest,
    cookies::{Cookie, CookieJar},
    gate::refuse_other_sites,
};
use crate::App;
use crate::console::{
    HOME, Result,
    form::Form,
    ui::{self, Failure, Input, Screen},
};

pub(in crate::console) const SIGN_IN: &str = "/console/sign-in";
/// In the query, if a form was sent after its session had ended.
pub(super) const UNSAVED: &str = "unsaved";

/// A key in an address ends up in histories and proxy logs, so only the sandbox takes one there.
pub(in crate::console) async fn show_sign_in(
    State(app): State<App>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Response {
    let environment = app.engine.config().environment;
    let query = Form::decode(query.unwrap_or_default().as_bytes());
    if !query.has("key") {
        return screen(&query).alone(environment, SIGN_IN);
    }
    let outcome = if environment == Environment::Sandbox {
        open(&app.engine, &CookieJar::new(environment, &headers), &query).await
    } else {
        let message = t!("A sign-in link works in the sandbox only. If that was a real key, replace it: \
                       it is now in this browser's history.");
        Err(Failure::new(StatusCode::FORBIDDEN, message))
    };
    outcome.unwrap_or_else(|failure| screen(&query).after(failure).alone(environment, SIGN_IN))
}

pub(in crate::console) async fn sign_in(State(app): State<App>, request: Request) -> Response {
    let environment = app.engine.config().environment;
    let jar = CookieJar::new(environment, request.headers());
    let mut form = Form::default();
    let outcome = async {
        refuse_other_sites(request.headers())?;
        form = Form::receive(request, &app).await?;
        open(&app.engine, &jar, &form).await
    };
    outcome.await.unwrap_or_else(|failure| screen(&form).after(failure).alone(environment, SIGN_IN))
}

pub(in crate::console) async fn sign_out(request: PageRequest, headers: HeaderMap) -> Result<Response> {
    let jar = CookieJar::new(request.engine.config().environment, &headers);
    request.engine.close_session(&jar.get(Cookie::Session).unwrap_or_default()).await?;
    let mut response = Redirect::to(SIGN_IN).into_response();
    jar.set(&mut response, Cookie::Session, None);
    Ok(response)
}

async fn open(engine: &Engine, jar: &CookieJar, form: &Form) -> Result<Response> {
    let typed = form.get("key").unwrap_or_default();
    let Some(key) = engine.authenticate(typed).await? else {
        if let Some(client) = engine.disabled_client_of_key(typed).await? {
            let message = t!(
                "The key is right, but its client {client} is disabled. Ask the operator to enable it.",
                client
            );
            return Err(Failure::new(StatusCode::FORBIDDEN, message));
        }
        let message =
            t!("That key does not work here. It may be incomplete, removed, or from another environment.");
        return Err(Failure::new(StatusCode::UNAUTHORIZED, message));
    };
    if let Some(earlier) = jar.get(Cookie::Session) {
        engine.close_session(&earlier).await?;
    }
    let token = engine.open_session(&key).await?;
    let mut response = Redirect::to(next_page(form)).into_response();
    jar.set(&mut response, Cookie::Session, Some(token.expose()));
    Ok(response)
}

/// It is always one of the console's own.
pub(super) fn next_page(form: &Form) -> &str {
    let within = |next: &&str| next.starts_with("/console/") && next.bytes().all(|it| it.is_ascii_graphic());
    form.get("next").filter(within).unwrap_or(HOME)
}

fn screen(form: &Form) -> Screen {
    let body = html! {
        @if form.has(UNSAVED) {
            div .notice.warn role="alert" {
                (t!("Your session had ended, so what you just sent was not saved. Sign in, and send it again."))
            }
        }
        form .stack method="post" action=(SIGN_IN) {
            input type="hidden" name="next" value=[form.get("next")];
            (Input::new("key", t!("API key")).kind("password").autocomplete("current-password").required())
            button .primary { (t!("Sign in")) }
        }
        p .quiet {
            (ui::sentence(t!("No key yet? Ask your administrator, or run `kwit keys create --scopes submit,read,admin`.")))
        }
    };
    Screen::new(t!("heading::Sign in"), body).at(form.only(["next", UNSAVED]).link(SIGN_IN))
}

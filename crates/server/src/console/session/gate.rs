//! What stands before every page but the sign-in, so that no handler can forget a check.

use axum::{
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, StatusCode, Uri, header, request::Parts},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use kwit_core::ClientId;
use kwit_engine::{ApiBudget, Error, Scope, TenantScope};

use super::{
    PageRequest, SIGN_IN,
    cookies::{Cookie, CookieJar},
    sign_in::UNSAVED,
};
use crate::console::{
    HOME, Result, care,
    form::Form,
    inbox,
    ui::{Done, Failure, Frame, Screen},
    upload,
};
use crate::{
    App,
    http::{caller::spend, store_share},
};

pub(in crate::console) async fn gate(State(app): State<App>, request: Request, next: Next) -> Response {
    let engine = app.engine.clone();
    let environment = engine.config().environment;
    let (mut parts, body) = request.into_parts();
    let jar = CookieJar::new(environment, &parts.headers);
    let session = jar.get(Cookie::Session).unwrap_or_default();
    let mut page_request = match engine.session(&session).await {
        Ok(Some(key)) => PageRequest::new(engine, key, &session),
        Ok(None) => return to_sign_in(&parts),
        Err(error) => return Screen::from(Failure::from(error)).alone(environment, HOME),
    };

    let (for_frame, path, address) =
        (page_request.clone(), parts.uri.path().to_owned(), page_address(&parts));
    let mut response = match admit(&app, &mut page_request, &mut parts, body).await {
        Ok(()) => {
            parts.extensions.insert(page_request);
            next.run(Request::from_parts(parts, Body::empty())).await
        }
        Err(failure) => failure.into_response(),
    };

    if let Some(done) = response.extensions_mut().remove::<Done>() {
        jar.set(&mut response, Cookie::Message, Some(&done.message));
    }
    if let Some(screen) = response.extensions_mut().remove::<Screen>() {
        let message = jar.get(Cookie::Message);
        let waiting = care::waiting(&for_frame).await.unwrap_or_default();
        response = screen.framed(&Frame {
            request: &for_frame,
            path: &path,
            address: &address,
            message: message.as_deref(),
            waiting,
        });
        if message.is_some() {
            jar.set(&mut response, Cookie::Message, None);
        }
    }
    response
}

async fn admit(app: &App, page_request: &mut PageRequest, parts: &mut Parts, body: Body) -> Result<()> {
    store_share::claim(page_request.key.client.clone(), budget(parts));
    // The operator spends no budget, so that a runaway program cannot lock them out.
    if let Some(client) = page_request.key.client.clone().filter(|_| app.settings.budgets) {
        spend(app, client, budget(parts)).await?;
    }
    app.shares.enter(parts, TenantScope::of(&page_request.key)).await?;
    if parts.method.is_safe() {
        page_request.form = Form::decode(parts.uri.query().unwrap_or_default().as_bytes());
        return Ok(());
    }
    refuse_other_sites(&parts.headers)?;
    let uploads = [upload::PATH, inbox::ADD].contains(&parts.uri.path()) && page_request.may(Scope::Submit);
    let request = Request::from_parts(parts.clone(), body);
    page_request.form =
        if uploads { Form::receive_upload(request, app).await? } else { Form::receive(request, app).await? };
    if !page_request.take_own_token() {
        let message = t!(
            "That form was opened before you last signed in. Nothing was changed; reload it and try again."
        );
        return Err(Failure::new(StatusCode::FORBIDDEN, message));
    }
    refuse_removed_client(page_request).await
}

/// The engine creates a client that the operator names. A form names one that was there when it was drawn.
async fn refuse_removed_client(request: &PageRequest) -> Result<()> {
    let named = request.form.get("client").and_then(|name| name.parse::<ClientId>().ok());
    let Some(client) = named.filter(|_| request.is_operator()) else { return Ok(()) };
    match request.engine.clients(&TenantScope::Operator).get(client.clone()).await {
        Err(Error::NotFound(_) | Error::UnknownClient(_)) => {
            let message = t!("The client {client} has been removed, so nothing was saved.", client);
            Err(Failure::new(StatusCode::CONFLICT, message))
        }
        found => Ok(found.map(drop)?),
    }
}

fn budget(parts: &Parts) -> ApiBudget {
    match parts.uri.path() {
        path if path.ends_with("/export") || path.ends_with("/evidence") => ApiBudget::Export,
        _ if parts.method.is_safe() => ApiBudget::Read,
        upload::PATH | inbox::ADD => ApiBudget::Submit,
        _ => ApiBudget::Admin,
    }
}

/// Browsers say where a request comes from: in `Sec-Fetch-Site` or, over plain HTTP, in `Origin`.
/// This alone guards the sign-in, which has no session to derive a token from.
pub(super) fn refuse_other_sites(headers: &HeaderMap) -> Result<()> {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let own = match (text("sec-fetch-site"), text(header::ORIGIN.as_str())) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => origin.split_once("://").is_some_and(|(_, host)| Some(host) == text("host")),
        (None, None) => true,
    };
    let message = t!("That form was sent from another site, so nothing was changed.");
    if own { Ok(()) } else { Err(Failure::new(StatusCode::FORBIDDEN, message)) }
}

/// The page that was asked for, or that a form was sent from.
fn page_address(parts: &Parts) -> String {
    let referrer = parts.headers.get(header::REFERER).and_then(|it| it.to_str().ok()?.parse::<Uri>().ok());
    let page = if parts.method.is_safe() { Some(&parts.uri) } else { referrer.as_ref() };
    page.and_then(Uri::path_and_query).map_or(HOME, |it| it.as_str()).to_owned()
}

fn to_sign_in(parts: &Parts) -> Response {
    let is_lost = !parts.method.is_safe() && !parts.uri.path().ends_with("/sign-out");
    let next = page_address(parts);
    let query = Form::default().with("next", Some(&*next).filter(|&it| it != HOME));
    Redirect::to(&query.with(UNSAVED, is_lost.then_some("yes")).link(SIGN_IN)).into_response()
}

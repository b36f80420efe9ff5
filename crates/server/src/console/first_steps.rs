//! The way from an empty store through a client and its credential to a first invoice.

use axum::{Router, response::Response, routing::get};
use kwit_core::{Channel, ClientId, Environment, TaxId};
use kwit_engine::{Credential, Error, Paging, Scope, example_json};
use maud::{Markup, html};

use super::{
    HOME, Result, admin,
    form::{self, Form},
    invoices::attachment,
    session::PageRequest,
    ui::{self, Tone, time},
    upload,
};
use crate::App;

const EXAMPLE: &str = "/console/example";
/// In a form that was reached from here, and leads back here.
pub(super) const GUIDED: &str = "guided";
const EXAMPLES_SELLER: &str = "PL9999999999";

pub(super) fn routes() -> Router<App> {
    Router::new().route(EXAMPLE, get(example))
}

/// Where a form leads once it is saved.
pub(super) fn next_page(form: &Form, otherwise: String) -> String {
    if form.has(GUIDED) { HOME.to_owned() } else { otherwise }
}

pub(super) async fn card(request: &PageRequest) -> Result<Markup> {
    if !request.may(Scope::Admin) {
        let content = html! {
            p { (t!("There are no invoices yet.")) }
            @if request.may(Scope::Submit) { div .row { (invoice_buttons(request, None)) } }
        };
        return Ok(html! { section .card { (content) } });
    }
    let (engine, tenant) = (&request.engine, request.tenant(Scope::Admin)?);
    let credential = engine.credentials(tenant).list(None, Paging::first(1)).await?.items.pop();
    let clients = engine.clients(tenant).list(Paging::first(2)).await?.items.into_iter().map(|it| it.name);
    let mut added = clients.filter(|name| *name != ClientId::local() || !request.is_operator());
    let client = credential.as_ref().map(|it| it.client.clone()).or(added.next());

    let button = |is_next: bool, address: String, name: &str| html! { a .button.primary[is_next] href=(address) { (name) } };
    let guided = Form::default().with(GUIDED, Some("yes"));
    let is_sandbox = engine.config().environment == Environment::Sandbox;
    let content = html! {
        ol .steps {
            (step(1, t!("Add a client"), t!("A client is a company whose invoices you file. Its invoices, credentials and keys are kept apart from all others."),
                match &client {
                    Some(name) => ui::badge(Tone::Good, t!("Done: {name}", name)),
                    None => button(true, guided.link(admin::CLIENTS), t!("Add a client")),
                }))
            (step(2, t!("Add its credential"),
                if is_sandbox { t!("Kwit logs in to the network with it. The sandbox takes any token, and also works without one.") }
                else { t!("Kwit logs in to the network with it. For KSeF that is a certificate, a token or your own signature.") },
                match &credential {
                    Some(it) => html! { a href=(admin::credential_address(it)) { (admin::credential_status(it, request.now)) } },
                    None => button(client.is_some(), guided.with("client", client.as_ref().map(ClientId::as_str)).link(admin::NEW_CREDENTIAL), t!("Add a credential")),
                }))
            (step(3, t!("Send its first invoice"), t!("Upload a file from your invoicing program. “Check only” tries it without sending anything."),
                html! { @if request.may(Scope::Submit) { div .row { (invoice_buttons(request, client.as_ref().map(|name| (name, credential.as_ref())))) } } }))
        }
    };
    Ok(ui::card(t!("First steps"), content))
}

fn step(number: u8, name: &str, about: &str, action: Markup) -> Markup {
    html! { li { div { h3 { (number) ". " (name) } p .quiet { (about) } } (action) } }
}

fn invoice_buttons(request: &PageRequest, whose: Option<(&ClientId, Option<&Credential>)>) -> Markup {
    let credential = whose.and_then(|(_, credential)| credential);
    let seller = credential
        .filter(|it| it.channel == Channel::PlKsef)
        .map_or(EXAMPLES_SELLER, |it| it.seller.as_str());
    let page = Form::default().with("client", whose.map(|(name, _)| name.as_str())).link(upload::PATH);
    html! {
        a .button.primary[credential.is_some()] href=(page) { (t!("Upload invoices")) }
        @if offers_example(request) {
            a .button href=(form::link(EXAMPLE, &[("seller", seller)])) { (t!("Download an example")) }
        }
    }
}

/// In production, an example that is sent would be a real invoice.
fn offers_example(request: &PageRequest) -> bool {
    request.engine.config().environment != Environment::Production
}

async fn example(request: PageRequest) -> Result<Response> {
    request.tenant(Scope::Submit)?;
    if !offers_example(&request) {
        return Err(Error::NotFound("page").into());
    }
    let (seller, now) =
        (TaxId::new(request.form.get("seller").unwrap_or(EXAMPLES_SELLER)), time::local(request.now));
    let json = example_json(&now.strftime("TEST/%Y%m%d/%H%M%S").to_string(), now.date(), &seller);
    Ok(attachment("example.json", "application/json", json))
}

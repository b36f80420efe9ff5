//! API keys: for programs, and for people who sign in here.

use axum::{
    Router,
    extract::Path,
    routing::{get, post},
};
use kwit_core::ClientId;
use kwit_engine::{ApiKey, NewKey, Scope};
use maud::{Markup, html};

use super::parse_id;
use crate::App;
use crate::console::{
    Result,
    form::Form,
    session::PageRequest,
    ui::{self, Done, Input, Screen, Tone, names, time},
};

const PATH: &str = "/console/keys";

/// No client can have this name.
const ALL_CLIENTS: &str = "*";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, get(async |request: PageRequest| screen(&request, &request.form).await).post(create))
        .route("/console/keys/{id}/remove", post(remove))
}

async fn screen(request: &PageRequest, typed: &Form) -> Result<Screen> {
    let page = request.engine.keys(request.tenant(Scope::Admin)?).list(None, request.paging()).await?;
    let clients = request.client_choices().await?;
    let columns =
        [(t!("Key"), "name"), (t!("Client"), "text"), (t!("May"), ""), (t!("Created"), ""), ("", "action")];
    let body = html! {
        section .card { (ui::table(columns, page.items.iter().map(|key| row(request, key)))) }
        (ui::pager(&request.form, PATH, page.next.as_deref()))
        form .card.narrow method="post" action=(PATH) {
            h2 { (t!("New key")) }
            (request.token())
            (request.once())
            (Input::new("label", t!("Who or what it is for")).hint(t!("Shown in the timeline beside each decision made with it.")).required().kept(typed))
            (client_choice(typed, &clients, t!("All clients (an operator's key)")))
            fieldset .stack {
                legend { (t!("What it may do")) }
                @for scope in [Scope::Read, Scope::Submit, Scope::Admin] { @let (name, hint) = names::scope(scope); (ui::checkbox(typed, "scopes", scope.as_str(), name, hint)) }
            }
            div .row { button .primary { (t!("Create key")) } }
        }
    };
    Ok(Screen::new(t!("API keys"), body)
        .lead(t!("For programs, and for people who sign in here. Give each their own."))
        .at(PATH.to_owned()))
}

fn row(request: &PageRequest, key: &ApiKey) -> [Markup; 5] {
    let own = key.id == request.key.id;
    let warning = if own {
        t!("You are signed in with this key, and will be signed out.")
    } else {
        t!("Whatever uses it stops working at once, and whoever is signed in with it is signed out.")
    };
    [
        html! {
            strong { (key.label.as_deref().unwrap_or(t!("No label"))) }
            @if own { " " (ui::badge(Tone::Info, t!("Yours"))) }
            small { (key.prefix) "…" }
        },
        html! { @match &key.client { Some(client) => (client), None => (t!("All clients")) } },
        html! { (key.scopes.iter().map(|&scope| names::scope(scope).0).collect::<Vec<_>>().join(", ")) },
        time::moment(key.created_at),
        ui::confirmed(request, &format!("{PATH}/{}/remove", key.id), t!("Remove"), warning),
    ]
}

/// All clients is never the default, since it opens every client's invoices.
pub(super) fn client_choice(form: &Form, clients: &[ClientId], all: &str) -> Markup {
    let named = clients.iter().map(|client| (client.as_str(), client.as_str()));
    let options = [("", t!("Choose…"))].into_iter().chain(named).chain([(ALL_CLIENTS, all)]);
    html! { @if !clients.is_empty() { (ui::select(form, "client", t!("Client"), options)) } }
}

/// `None` stands for all clients, or for a bound key's own.
pub(super) fn chosen_client(request: &PageRequest) -> Result<Option<ClientId>> {
    match request.form.get("client") {
        Some(ALL_CLIENTS) => Ok(None),
        None if request.is_operator() => {
            Err(request.form.refuse("client", t!("Choose the client that it belongs to.")))
        }
        _ => request.form.parse("client"),
    }
}

async fn create(request: PageRequest) -> Result<Screen> {
    let (form, tenant) = (&request.form, request.tenant(Scope::Admin)?);
    let created = async {
        let new = NewKey {
            client: chosen_client(&request)?,
            scopes: form.parse_all("scopes")?,
            label: form.text("label"),
        };
        request.refuse_repeat().await?;
        Result::Ok(request.engine.keys(tenant).create(new).await?)
    };
    Ok(match created.await {
        Ok(shown) => screen(&request, &Form::default())
            .await?
            .with_secret(t!("Copy this key now."), shown.key.expose()),
        Err(failure) => screen(&request, form).await?.after(failure),
    })
}

async fn remove(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    request.engine.keys(request.tenant(Scope::Admin)?).remove(parse_id(&id, "key")?).await?;
    Ok(Done::new(PATH, t!("The key is removed.")))
}

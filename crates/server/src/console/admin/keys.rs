//! API keys: for programs, and for people who sign in here.

use axum::{
    Router,
    extract::Path,
    routing::{get, post},
};
use kwit_engine::{ApiKey, NewKey, Scope};
use maud::{Markup, html};

use super::{parse_id, shown_once};
use crate::App;
use crate::console::{
    Result,
    form::Form,
    session::PageRequest,
    ui::{self, Done, Input, Screen, Tone, time},
};

const PATH: &str = "/console/keys";

const SCOPES: [(Scope, &str, &str); 3] = [
    (Scope::Read, "Read", "See invoices, download and export them"),
    (Scope::Submit, "Submit", "Hand in invoices, and cancel those that have not left"),
    (Scope::Admin, "Admin", "Retry and resolve invoices; manage credentials, keys and webhooks"),
];

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(
            PATH,
            get(async |request: PageRequest| screen(&request, &request.form, Markup::default()).await)
                .post(create),
        )
        .route("/console/keys/{id}/remove", post(remove))
}

async fn screen(request: &PageRequest, typed: &Form, new_key: Markup) -> Result<Screen> {
    let page = request.engine.keys(request.tenant(Scope::Admin)?).list(None, request.paging()).await?;
    let clients = request.client_choices().await?;
    let columns = [("Key", "name"), ("Client", "text"), ("May", ""), ("Created", ""), ("", "action")];
    let body = html! {
        (new_key)
        section .card { (ui::table(columns, page.items.iter().map(|key| row(request, key)))) }
        (ui::pager(request, PATH, page.next.as_deref()))
        form .card.narrow method="post" action=(PATH) {
            h2 { "New key" }
            (request.token())
            (Input::new("label", "Who or what it is for").hint("Shown in the timeline beside each decision made with it.").required().kept(typed))
            (ui::client_select(typed, &clients, Some("All clients (an operator's key)")))
            fieldset .stack {
                legend { "What it may do" }
                @for (scope, name, hint) in SCOPES { (ui::checkbox(typed, "scopes", scope.as_str(), name, hint)) }
            }
            div .row { button .primary { "Create key" } }
        }
    };
    Ok(Screen::new("API keys", body)
        .lead("For programs, and for people who sign in here. Give each their own."))
}

fn row(request: &PageRequest, key: &ApiKey) -> [Markup; 5] {
    let own = key.id == request.key.id;
    let warning = if own {
        "You are signed in with this key, and will be signed out."
    } else {
        "Whatever uses it stops working at once, and whoever is signed in with it is signed out."
    };
    [
        html! {
            strong { (key.label.as_deref().unwrap_or("No label")) }
            @if own { " " (ui::badge(Tone::Info, "Yours")) }
            small { (key.prefix) "…" }
        },
        html! { @match &key.client { Some(client) => (client), None => "All clients" } },
        html! { (key.scopes.iter().map(|scope| scope.as_str()).collect::<Vec<_>>().join(", ")) },
        time::moment(key.created_at),
        ui::confirmed(request, &format!("{PATH}/{}/remove", key.id), "Remove", warning),
    ]
}

async fn create(request: PageRequest) -> Result<Screen> {
    let (form, tenant) = (&request.form, request.tenant(Scope::Admin)?);
    let new = NewKey {
        client: form.parse("client")?,
        scopes: form.parse_all("scopes")?,
        label: form.text("label"),
    };
    match request.engine.keys(tenant).create(new).await {
        Ok(shown) => screen(&request, &Form::default(), shown_once("key", shown.key.expose())).await,
        Err(error) => Ok(screen(&request, form, Markup::default()).await?.after(error.into())),
    }
}

async fn remove(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    request.engine.keys(request.tenant(Scope::Admin)?).remove(parse_id(&id, "key")?).await?;
    Ok(Done::new(PATH, "The key is removed."))
}

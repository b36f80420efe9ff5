//! Clients, their tax ids, and the seller details that fill in their JSON invoices.

use axum::{
    Router,
    extract::Path,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use kwit_core::{Allow, ClientId, TaxId};
use kwit_engine::{Client, ClientSettings, Error, Scope};
use maud::{Markup, html};
use serde_json::{Map, Value, json};

use super::{credentials, edits};
use crate::App;
use crate::console::{
    Result,
    form::{self, Form},
    invoices, leaving,
    session::PageRequest,
    ui::{self, Done, Failure, Input, Screen, Tone},
};

const PATH: &str = "/console/clients";

/// The seller details that have a field here, with their labels. Others are kept as they are.
const SELLER: [(&str, &str); 4] =
    [("tax_id", "Seller's tax id"), ("name", "Legal name"), ("email", "E-mail"), ("phone", "Phone")];
const ADDRESS: [(&str, &str); 4] = [
    ("street", "Street and number"),
    ("postal_code", "Postal code"),
    ("city", "City"),
    ("country", "Country, such as PL"),
];

const REMOVE_DETAILS: &str = "remove_details";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, get(async |request: PageRequest| list(&request).await).post(create))
        .route("/console/clients/{name}", get(show).post(save))
        .route("/console/clients/{name}/remove", post(remove))
}

fn field_names() -> impl Iterator<Item = &'static str> {
    SELLER.into_iter().chain(ADDRESS).map(|(field, _)| field).chain([
        "tax_ids",
        "allow",
        "disabled",
        "other_software",
    ])
}

fn address(name: &ClientId) -> String {
    format!("{PATH}/{name}")
}

async fn list(request: &PageRequest) -> Result<Screen> {
    let page = request.engine.clients(request.tenant(Scope::Admin)?).list(request.paging()).await?;
    let rows = page.items.iter().map(|client| {
        let legal_name = client.seller_defaults.as_ref().and_then(|defaults| defaults["name"].as_str());
        [
            html! { a href=(if client.erasing { leaving::address(&client.name) } else { address(&client.name) }) { (client.name) } @if let Some(name) = legal_name { small { (name) } } },
            html! { (tax_ids_text(client)) },
            match (client.erasing, client.disabled) {
                (true, _) => ui::badge(Tone::Warn, "Being erased"),
                (false, true) => ui::badge(Tone::Plain, "Disabled"),
                (false, false) => ui::badge(Tone::Good, "Active"),
            },
        ]
    });
    let body = html! {
        section .card { (ui::table([("Client", "name"), ("Tax ids", "text"), ("Status", "")], rows)) }
        (ui::pager(request, PATH, page.next.as_deref()))
        @if request.is_operator() {
            form .card.narrow method="post" action=(PATH) {
                h2 { "New client" }
                (request.token())
                (Input::new("client_name", "Short name")
                    .hint("Letters a to z, digits, dots and hyphens, such as acme-trade. It cannot be changed later.")
                    .required().kept(&request.form))
                (tax_ids_field(&request.form))
                div .row { button .primary { "Add client" } }
            }
        }
    };
    Ok(Screen::new("Clients", body).lead("Each client has its own invoices, credentials, keys and webhooks."))
}

async fn create(request: PageRequest) -> Result<Response> {
    let created = async {
        let name =
            request.form.parse("client_name")?.ok_or_else(|| Failure::invalid("Give the client a name."))?;
        let settings = ClientSettings { tax_ids: Some(tax_ids(&request.form)), ..ClientSettings::default() };
        Result::Ok(request.engine.clients(request.tenant(Scope::Admin)?).create(name, settings).await?)
    };
    Ok(match created.await {
        Ok(client) => {
            Done::new(address(&client.name), "The client is added. Next, add its credential.").into_response()
        }
        Err(failure) => list(&request).await?.after(failure).into_response(),
    })
}

pub(super) async fn find(request: &PageRequest, name: &str) -> Result<Client> {
    let name = name.parse().map_err(|_| Error::NotFound("client"))?;
    Ok(request.engine.clients(request.tenant(Scope::Admin)?).get(name).await?)
}

async fn show(request: PageRequest, Path(name): Path<String>) -> Result<Screen> {
    let client = find(&request, &name).await?;
    let defaults = client.seller_defaults.clone().unwrap_or_default();
    let seller = SELLER.map(|(field, _)| (field, defaults[field].as_str()));
    let address = ADDRESS.map(|(field, _)| (field, defaults["address"][field].as_str()));
    let stored = seller
        .into_iter()
        .chain(address)
        .fold(Form::default(), |form, (field, value)| form.with(field, value));
    let stored = stored
        .with("tax_ids", Some(&tax_ids_text(&client)))
        .with("allow", Some(&client.allow.iter().map(|doubt| doubt.as_str()).collect::<Vec<_>>().join(", ")))
        .with("disabled", client.disabled.then_some("yes"))
        .with("other_software", client.other_software.then_some("yes"));
    Ok(screen(&request, &client, &edits::as_shown(stored, field_names())))
}

fn screen(request: &PageRequest, client: &Client, form: &Form) -> Screen {
    let own = [("client", client.name.as_str())];
    let may_remove = request.is_operator() && client.name != ClientId::local();
    let body = html! {
        form .card.narrow method="post" action=(address(&client.name)) {
            (request.token())
            (edits::remember(form, field_names()))
            @if request.is_operator() {
                (tax_ids_field(form))
                (ui::checkbox(form, "disabled", "yes", "Disabled", "Its keys and new invoices are refused, and nothing is fetched for it. What Kwit already has is still delivered."))
            }
            (ui::checkbox(form, "other_software", "yes", "Also invoices with other software", "An invoice that KSeF holds under its seller and that Kwit did not send then raises no alert, and does not make the month incomplete."))
            (Input::new("allow", "Doubts to allow")
                .hint("Rule ids with commas between them, such as total-lines. Kwit then files any invoice of this client that raises them.")
                .kept(form))
            div { h2 { "Seller details" } small { "Optional. They fill in what a JSON invoice leaves out; XML is sent as it is. Bank accounts and other details that are not shown here are kept." } }
            div .pair { @for (field, label) in SELLER.into_iter().chain(ADDRESS) { (Input::new(field, label).kept(form)) } }
            @if client.seller_defaults.is_some() {
                (ui::checkbox(form, REMOVE_DETAILS, "yes", "Remove all seller details", "The bank accounts go too."))
            }
            div .row { button .primary { "Save" } }
        }
        @if may_remove {
            div .narrow {
                (ui::confirmed(request, &format!("{}/remove", address(&client.name)), "Remove this client",
                    "Its keys, credentials and webhooks go with it. A client that has invoices can be disabled, or exported and erased."))
            }
        }
    };
    let tools = html! {
        @if request.may(Scope::Read) { a .button href=(form::link(invoices::PATH, &own)) { "Its invoices" } }
        a .button href=(form::link(credentials::NEW, &own)) { "Add a credential" }
        a .button href=(super::mail_settings(&client.name)) { "Mail and logo" }
        a .button href=(leaving::address(&client.name)) { (if may_remove { "Export or erase" } else { "Export" }) }
    };
    Screen::new(client.name.as_str(), body).lead("Client").tools(tools)
}

async fn save(request: PageRequest, Path(name): Path<String>) -> Result<Response> {
    let (client, form) = (find(&request, &name).await?, &request.form);
    let saved = async {
        let allow: Allow = form.all("allow").collect();
        let allow = allow.rules().map(str::parse).collect::<std::result::Result<_, _>>();
        let allow = allow.map_err(|why| Failure::invalid(format!("Check the doubts to allow: {why}.")))?;
        let operator_edits = |name| request.is_operator() && edits::is_edited(form, name);
        let settings = ClientSettings {
            tax_ids: operator_edits("tax_ids").then(|| tax_ids(form)),
            seller_defaults: seller_defaults(form),
            disabled: operator_edits("disabled").then(|| form.has("disabled")),
            allow: edits::is_edited(form, "allow").then_some(allow),
            other_software: edits::is_edited(form, "other_software").then(|| form.has("other_software")),
            ..ClientSettings::default()
        };
        let clients = request.engine.clients(request.tenant(Scope::Admin)?);
        Result::Ok(clients.update(client.name.clone(), settings).await?)
    };
    Ok(match saved.await {
        Ok(_) => Done::new(address(&client.name), "Saved.").into_response(),
        Err(failure) => screen(&request, &client, form).after(failure).into_response(),
    })
}

async fn remove(request: PageRequest, Path(name): Path<String>) -> Result<Done> {
    let client = find(&request, &name).await?;
    request.engine.clients(request.tenant(Scope::Admin)?).remove(client.name).await?;
    Ok(Done::new(PATH, "The client is removed."))
}

fn tax_ids_field(form: &Form) -> Markup {
    let hint = "With commas between them. Uploads find their client by these, and by the credentials that the operator added.";
    html! { (Input::new("tax_ids", "Tax ids (NIP)").hint(hint).kept(form)) }
}

fn tax_ids_text(client: &Client) -> String {
    client.tax_ids.iter().map(TaxId::as_str).collect::<Vec<_>>().join(", ")
}

/// Ten bare digits are a NIP, which invoices carry with its country in front.
fn tax_ids(form: &Form) -> Vec<TaxId> {
    let typed = form.get("tax_ids").unwrap_or_default().split([',', ';']).map(TaxId::new);
    let is_nip =
        |id: &TaxId| id.as_str().len() == 10 && id.as_str().bytes().all(|byte| byte.is_ascii_digit());
    let full = typed.map(|id| if is_nip(&id) { TaxId::new(&format!("PL{id}")) } else { id });
    full.filter(|id| !id.as_str().is_empty()).collect()
}

/// The details that were edited, with `null` for one that was emptied.
fn seller_defaults(form: &Form) -> Option<Value> {
    if form.has(REMOVE_DETAILS) {
        return Some(Value::Null);
    }
    let edited = |fields: &[(&str, &str)]| -> Map<String, Value> {
        let edited = fields.iter().filter(|(field, _)| edits::is_edited(form, field));
        edited.map(|&(field, _)| (field.to_owned(), json!(form.get(field)))).collect()
    };
    let (mut patch, address) = (edited(&SELLER), edited(&ADDRESS));
    if !address.is_empty() {
        let is_emptied = !ADDRESS.iter().any(|(field, _)| form.has(field));
        patch.insert("address".to_owned(), if is_emptied { Value::Null } else { address.into() });
    }
    (!patch.is_empty()).then(|| patch.into())
}

//! Clients, their tax ids, and the seller details that fill in their JSON invoices.

use axum::{
    Router,
    extract::Path,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use kwit_core::{ClientId, Doubt, TaxId};
use kwit_engine::{Client, ClientSettings, Error, Scope};
use maud::{Markup, html};
use serde_json::{Map, Value, json};

use super::{credentials, edits};
use crate::App;
use crate::console::{
    Result, first_steps,
    form::{self, Form},
    invoices, leaving,
    session::PageRequest,
    stripe,
    ui::{self, Done, Failure, Input, Screen, Tone, names},
};

pub(in crate::console) const PATH: &str = "/console/clients";

/// The seller details that have a field here. Others are kept as they are.
const SELLER: [&str; 4] = ["tax_id", "name", "email", "phone"];
const ADDRESS: [&str; 4] = ["street", "postal_code", "city", "country"];

const REMOVE_DETAILS: &str = "remove_details";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, get(async |request: PageRequest| list(&request).await).post(create))
        .route("/console/clients/{name}", get(show).post(save))
        .route("/console/clients/{name}/remove", post(remove))
}

fn field_names() -> impl Iterator<Item = &'static str> {
    SELLER.into_iter().chain(ADDRESS).chain(["tax_ids", "allow", "disabled", "other_software"])
}

/// Those of `SELLER` and `ADDRESS`, in their order.
fn labels() -> [&'static str; 8] {
    [
        t!("Seller's tax id"),
        t!("Legal name"),
        t!("E-mail"),
        t!("Phone"),
        t!("Street and number"),
        t!("Postal code"),
        t!("City"),
        t!("Country, such as PL"),
    ]
}

pub(in crate::console) fn address(name: &ClientId) -> String {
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
                (true, _) => ui::badge(Tone::Warn, t!("Being erased")),
                (false, true) => ui::badge(Tone::Plain, t!("Disabled")),
                (false, false) => ui::badge(Tone::Good, t!("Active")),
            },
        ]
    });
    let body = html! {
        @if !request.form.has(first_steps::GUIDED) {
            section .card { (ui::table([(t!("Client"), "name"), (t!("Tax ids"), "text"), (t!("Status"), "")], rows)) }
        }
        (ui::pager(&request.form, PATH, page.next.as_deref()))
        @if request.is_operator() {
            form .card.narrow method="post" action=(PATH) {
                h2 { (t!("New client")) }
                (request.form.only([first_steps::GUIDED]).hidden())
                (request.token())
                (Input::new("client_name", t!("Short name"))
                    .hint(t!("Letters a to z, digits, dots and hyphens, such as acme-trade. It cannot be changed later."))
                    .required().kept(&request.form))
                (tax_ids_field(&request.form))
                div .row { button .primary { (t!("Add client")) } }
            }
        }
    };
    Ok(Screen::new(t!("Clients"), body)
        .lead(t!("Each client has its own invoices, credentials, keys and webhooks.")))
}

async fn create(request: PageRequest) -> Result<Response> {
    let created = async {
        let name = request
            .form
            .parse("client_name")?
            .ok_or_else(|| Failure::invalid(t!("Give the client a name.")))?;
        let settings = ClientSettings { tax_ids: Some(tax_ids(&request.form)), ..ClientSettings::default() };
        Result::Ok(request.engine.clients(request.tenant(Scope::Admin)?).create(name, settings).await?)
    };
    Ok(match created.await {
        Ok(client) => Done::new(
            first_steps::next_page(&request.form, address(&client.name)),
            t!("The client is added. Next, add its credential."),
        )
        .into_response(),
        Err(failure) => list(&request).await?.after(failure).into_response(),
    })
}

pub(in crate::console) async fn find(request: &PageRequest, name: &str) -> Result<Client> {
    let name = name.parse().map_err(|_| Error::NotFound("client"))?;
    Ok(request.engine.clients(request.tenant(Scope::Admin)?).get(name).await?)
}

async fn show(request: PageRequest, Path(name): Path<String>) -> Result<Screen> {
    let client = find(&request, &name).await?;
    let defaults = client.seller_defaults.clone().unwrap_or_default();
    let seller = SELLER.map(|field| (field, defaults[field].as_str()));
    let address = ADDRESS.map(|field| (field, defaults["address"][field].as_str()));
    let stored = seller.into_iter().chain(address).fold(
        Form::from_iter(client.allow.iter().map(|doubt| ("allow", doubt.as_str()))),
        |form, (field, value)| form.with(field, value),
    );
    let stored = stored
        .with("tax_ids", Some(&tax_ids_text(&client)))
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
                (ui::checkbox(form, "disabled", "yes", t!("Disabled"), t!("Its keys and new invoices are refused, and nothing is fetched for it. What Kwit already has is still delivered.")))
            }
            (ui::checkbox(form, "other_software", "yes", t!("It also issues invoices with other software"), t!("An invoice that KSeF holds under its seller and that Kwit did not send then raises no alert, and does not make the month incomplete.")))
            details open[form.has("allow")] {
                summary { (t!("Doubts to allow")) }
                div .stack {
                    small { (t!("Kwit refuses an invoice that raises one of these. Tick one only if all this client's invoices that raise it are right: they are then filed, and a filing cannot be withdrawn.")) }
                    @for &doubt in Doubt::ALL { (ui::checkbox(form, "allow", doubt.as_str(), names::doubt(doubt), doubt.as_str())) }
                }
            }
            div { h2 { (t!("Seller details")) } small { (t!("Optional. They fill in what a JSON invoice leaves out; XML is sent as it is. Bank accounts and other details that are not shown here are kept.")) } }
            div .pair { @for (field, label) in SELLER.into_iter().chain(ADDRESS).zip(labels()) { (Input::new(field, label).kept(form)) } }
            @if client.seller_defaults.is_some() {
                (ui::checkbox(form, REMOVE_DETAILS, "yes", t!("Remove all seller details"), t!("The bank accounts go too.")))
            }
            div .row { button .primary { (t!("Save")) } }
        }
        @if may_remove {
            div .narrow {
                (ui::confirmed(request, &format!("{}/remove", address(&client.name)), t!("Remove this client"),
                    t!("Its keys, credentials and webhooks go with it. A client that has invoices can be disabled, or exported and erased.")))
            }
        }
    };
    let tools = html! {
        @if request.may(Scope::Read) { a .button href=(form::link(invoices::PATH, &own)) { (t!("Its invoices")) } }
        a .button href=(form::link(credentials::NEW, &own)) { (t!("Add a credential")) }
        a .button href=(super::mail_settings(&client.name)) { (t!("Mail and logo")) }
        a .button href=(stripe::settings_address(&client.name)) { "Stripe" }
        a .button href=(leaving::address(&client.name)) { (if may_remove { t!("Export or erase") } else { t!("Export") }) }
    };
    Screen::new(client.name.as_str(), body).lead(t!("Client")).tools(tools)
}

async fn save(request: PageRequest, Path(name): Path<String>) -> Result<Response> {
    let (client, form) = (find(&request, &name).await?, &request.form);
    let saved = async {
        let allow = form.parse_all("allow")?;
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
        Ok(_) => Done::new(address(&client.name), t!("Saved.")).into_response(),
        Err(failure) => screen(&request, &client, form).after(failure).into_response(),
    })
}

async fn remove(request: PageRequest, Path(name): Path<String>) -> Result<Done> {
    let client = find(&request, &name).await?;
    request.engine.clients(request.tenant(Scope::Admin)?).remove(client.name).await?;
    Ok(Done::new(PATH, t!("The client is removed.")))
}

fn tax_ids_field(form: &Form) -> Markup {
    let hint = t!(
        "With commas between them. Uploads find their client by these, and by the credentials that the operator added."
    );
    html! { (Input::new("tax_ids", t!("Tax ids (NIP)")).hint(hint).kept(form)) }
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
    let edited = |fields: &[&str]| -> Map<String, Value> {
        let edited = fields.iter().filter(|field| edits::is_edited(form, field));
        edited.map(|&field| (field.to_owned(), json!(form.get(field)))).collect()
    };
    let (mut patch, address) = (edited(&SELLER), edited(&ADDRESS));
    if !address.is_empty() {
        let is_emptied = !ADDRESS.iter().any(|field| form.has(field));
        patch.insert("address".to_owned(), if is_emptied { Value::Null } else { address.into() });
    }
    (!patch.is_empty()).then(|| patch.into())
}

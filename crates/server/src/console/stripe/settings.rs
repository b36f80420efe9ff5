//! Connecting a client to Stripe, and its everyday settings there.

use axum::{
    extract::Path,
    response::{IntoResponse, Response},
};
use kwit_core::ClientId;
use kwit_engine::{Error, Scope};
use maud::html;
use serde_json::{Map, Value, json};

use super::STRIPE;
use crate::console::{
    Result,
    admin::{self, edits},
    copies,
    form::Form,
    session::PageRequest,
    ui::{self, Done, Input, Screen},
};

const SECRETS: [&str; 2] = ["api_key", "signing_secret"];
const TEXTS: [&str; 3] = ["start_date", "sells", "copy_lang"];
const SWITCHES: [&str; 4] = ["file_consumers", "file_zero_totals", "write_back", "copy_to_email"];

pub(in crate::console) fn address(client: &ClientId) -> String {
    format!("{}/stripe", admin::client_address(client))
}

fn shown_names() -> impl Iterator<Item = &'static str> {
    TEXTS.into_iter().chain(SWITCHES)
}

/// `None` if it is not connected.
async fn stored(request: &PageRequest, client: &ClientId) -> Result<Option<Value>> {
    match request.engine.sources(request.tenant(Scope::Admin)?).settings(client.clone(), STRIPE).await {
        Err(Error::NotFound(_)) => Ok(None),
        found => Ok(Some(found?)),
    }
}

pub(super) async fn show(request: PageRequest, Path(name): Path<String>) -> Result<Screen> {
    let client = admin::find_client(&request, &name).await?.name;
    let settings = stored(&request, &client).await?;
    let form = settings.as_ref().map(|settings| {
        let value = |name| settings[name].as_str().or((settings[name] == true).then_some("yes"));
        edits::as_shown(shown_names().filter_map(|name| Some((name, value(name)?))).collect(), shown_names())
    });
    Ok(screen(&request, &client, &form.unwrap_or_default(), settings.is_some()))
}

fn screen(request: &PageRequest, client: &ClientId, form: &Form, is_connected: bool) -> Screen {
    let kept = if is_connected { t!("Leave it empty to keep the stored one.") } else { "" };
    let sells = [("", t!("Not said")), ("services", t!("Services")), ("goods", t!("Goods"))];
    let endpoint = format!("{}/stripe/{client}", request.engine.config().public_url);
    let body = html! {
        form .card.narrow method="post" action=(address(client)) {
            (request.token())
            (edits::remember(form, shown_names()))
            @if !is_connected { p { (t!("This client is not connected. Its invoices will have the seller details from its own page.")) } }
            (Input::new("api_key", t!("Restricted key (rk_…)")).hint(kept).secret(form))
            (Input::new("signing_secret", t!("The webhook's signing secret (whsec_…)")).hint(kept).secret(form))
            small { (t!("In Stripe, send the webhook to:")) " " code .selectable { (endpoint) } }
            (Input::new("start_date", t!("File what is issued from")).kind("date").required().kept(form))
            (ui::select(form, "sells", t!("What the client sells"), sells))
            (ui::checkbox(form, "file_consumers", "yes", t!("File invoices to consumers too"), ""))
            (ui::checkbox(form, "file_zero_totals", "yes", t!("File invoices whose total is zero"), ""))
            (ui::checkbox(form, "write_back", "yes", t!("Write the KSeF number back to Stripe"), ""))
            (ui::checkbox(form, "copy_to_email", "yes", t!("Mail each buyer a copy"), ""))
            (copies::language_select(form, "copy_lang"))
            div .row { button .primary { (t!("Test and save")) } }
            small { (t!("Documents that were held up are then run again.")) }
        }
    };
    Screen::new(t!("Stripe settings"), body).lead(client.as_str())
}

pub(super) async fn save(request: PageRequest, Path(name): Path<String>) -> Result<Response> {
    let (client, form) = (admin::find_client(&request, &name).await?.name, &request.form);
    let value = |name| if SWITCHES.contains(&name) { json!(form.has(name)) } else { json!(form.get(name)) };
    let edited = SECRETS.into_iter().chain(shown_names()).filter(|name| edits::is_edited(form, name));
    let patch: Map<_, _> = edited.map(|name| (name.to_owned(), value(name))).collect();
    let sources = request.engine.sources(request.tenant(Scope::Admin)?);
    Ok(match sources.connect(client.clone(), STRIPE, patch.into()).await {
        Ok(_) => Done::new(address(&client), t!("Saved.")).into_response(),
        Err(error) => {
            let is_connected = stored(&request, &client).await?.is_some();
            screen(&request, &client, form, is_connected).after(error.into()).into_response()
        }
    })
}

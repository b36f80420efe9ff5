//! Stripe's invoices and credit notes, and what became of each.

mod document;
mod settings;

use axum::{
    Router,
    routing::{get, post},
};
use kwit_core::{ClientId, Invoice};
use kwit_engine::{Scope, SourceDocument, SourceFilter, SourceState};
use maud::{Markup, html};

pub(super) use self::settings::address as settings_address;
use super::{
    Result, admin, invoices,
    session::PageRequest,
    ui::{self, Screen, Tone, time, words},
};
use crate::App;

const PATH: &str = "/console/stripe";
pub(super) const STRIPE: &str = "stripe";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, get(list))
        .route("/console/stripe/{client}/{id}", get(document::show))
        .route("/console/stripe/{client}/{id}/retry", post(document::retry))
        .route("/console/stripe/{client}/{id}/resolve", post(document::resolve))
        .route("/console/clients/{name}/stripe", get(settings::show).post(settings::save))
}

pub(super) fn link(document: &SourceDocument) -> Markup {
    html! { a .title href=(address(document)) { (document.number.as_ref().unwrap_or(&document.id)) } }
}

pub(super) fn address(document: &SourceDocument) -> String {
    format!("{PATH}/{}/{}", document.client, document.id)
}

fn look(state: SourceState) -> (Tone, &'static str) {
    match state {
        SourceState::Pending => (Tone::Info, t!("To be read")),
        SourceState::Waiting => (Tone::Info, t!("Waiting")),
        SourceState::Taken => (Tone::Plain, t!("Made into an invoice")),
        SourceState::Skipped => (Tone::Warn, t!("Skipped")),
        SourceState::Blocked => (Tone::Bad, t!("Blocked")),
        SourceState::Resolved => (Tone::Plain, t!("Handled elsewhere")),
    }
}

pub(super) fn badge(document: &SourceDocument) -> Markup {
    let (tone, name) = look(document.state);
    ui::badge(tone, name)
}

/// Once it is an invoice, what counts is how that stands.
fn state(request: &PageRequest, it: &SourceDocument, invoice: Option<&Invoice>) -> Markup {
    html! {
        span .badges {
            @match invoice {
                Some(invoice) if it.state == SourceState::Taken => (words::invoice_state(invoice)),
                _ => (badge(it)),
            }
            @if let Some((_, at)) = request.engine.source_deadline(it) { (time::time_left(at, request.now)) }
        }
    }
}

async fn list(request: PageRequest) -> Result<Screen> {
    let (form, tenant) = (&request.form, request.tenant(Scope::Read)?);
    let filter = SourceFilter { client: form.parse("client")?, state: form.parse("state")? };
    let page = request.engine.sources(tenant).documents(STRIPE, filter.clone(), request.paging()).await?;
    let invoices =
        invoices::current(&request, page.items.iter().filter_map(|it| it.invoice_id).collect()).await?;

    let tabs = [None].into_iter().chain(SourceState::ALL.iter().copied().map(Some)).map(|state| {
        let address = form.only(["client"]).with("state", state.map(SourceState::as_str)).link(PATH);
        (address, state == filter.state, state.map_or(t!("All"), |it| look(it).1), None)
    });
    let row = |it: &SourceDocument| {
        let invoice = it.invoice_id.and_then(|id| invoices.get(&id));
        let problem = it.problem.as_ref().or(invoice.and_then(|invoice| invoice.problem.as_ref()));
        [
            html! { (link(it)) @if request.is_operator() { small { (it.client) } } },
            it.issue_date.map(time::day).unwrap_or_default(),
            state(&request, it, invoice),
            problem.map(|problem| ui::prose(&problem.message)).unwrap_or_default(),
        ]
    };
    let none = html! {
        (t!("Nothing from Stripe here."))
        @if request.may(Scope::Admin) && filter.state.is_none() { " " a href=(admin::CLIENTS) { (t!("A client is connected to Stripe from its own page.")) } }
    };
    let columns = [(t!("Document"), "name"), (t!("Issued"), ""), (t!("Status"), ""), (t!("Reason"), "text")];
    let undeclared = undeclared(&request, filter.client.as_ref()).await?;
    let body = html! {
        @if !undeclared.is_empty() {
            (ui::notice(Tone::Info, html! { p {
                (t!("Sales under the reverse charge are held up until you say what these clients sell:"))
                @for client in &undeclared { " " a href=(settings_address(client)) { (client) } }
            } }))
        }
        (ui::tabs(t!("States"), tabs))
        section .card {
            @if page.items.is_empty() { (ui::empty_list(&request, none)) } @else { (ui::table(columns, page.items.iter().map(row))) }
        }
        (ui::pager(form, PATH, page.next.as_deref()))
    };
    let lead = t!("Invoices and credit notes from Stripe, newest first, and why any was not filed.");
    Ok(Screen::new("Stripe", body).lead(lead).refreshed(Some(10)))
}

/// The connected clients that have not said what they sell, for a key that may see their settings.
async fn undeclared(request: &PageRequest, only: Option<&ClientId>) -> Result<Vec<ClientId>> {
    let mut names = Vec::new();
    let Ok(sources) = request.tenant(Scope::Admin).map(|tenant| request.engine.sources(tenant)) else {
        return Ok(names);
    };
    for client in sources.connected_clients(STRIPE).await? {
        if only.is_none_or(|only| *only == client)
            && sources.settings(client.clone(), STRIPE).await?["sells"].is_null()
        {
            names.push(client);
        }
    }
    Ok(names)
}

//! Stripe's invoices and credit notes, and what became of each.

use axum::{
    Router,
    extract::Path,
    routing::{get, post},
};
use kwit_core::ClientId;
use kwit_engine::{Error, Scope, SourceDocument, SourceFilter, SourceState};
use maud::{Markup, html};

use super::{
    Result,
    form::Form,
    invoices,
    session::PageRequest,
    ui::{self, Done, Screen, Tone},
};
use crate::App;

pub(super) const PATH: &str = "/console/stripe";
const STRIPE: &str = "stripe";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, get(list))
        .route("/console/stripe/{client}/{id}", get(detail))
        .route("/console/stripe/{client}/{id}/retry", post(retry))
        .route("/console/stripe/{client}/{id}/resolve", post(resolve))
}

pub(super) fn link(document: &SourceDocument) -> Markup {
    html! { a href=(address(document)) { (document.number.as_ref().unwrap_or(&document.id)) } }
}

fn address(document: &SourceDocument) -> String {
    format!("{PATH}/{}/{}", document.client, document.id)
}

fn look(state: SourceState) -> (Tone, &'static str) {
    match state {
        SourceState::Pending => (Tone::Info, "To be read"),
        SourceState::Waiting => (Tone::Info, "Waiting"),
        SourceState::Taken => (Tone::Good, "Taken in"),
        SourceState::Skipped => (Tone::Warn, "Skipped"),
        SourceState::Blocked => (Tone::Bad, "Blocked"),
        SourceState::Resolved => (Tone::Info, "Handled elsewhere"),
    }
}

fn badge(document: &SourceDocument) -> Markup {
    let (tone, name) = look(document.state);
    ui::badge(tone, name)
}

async fn list(request: PageRequest) -> Result<Screen> {
    let filter = SourceFilter { client: request.form.parse("client")?, state: request.form.parse("state")? };
    let page = request
        .engine
        .sources(request.tenant(Scope::Read)?)
        .documents(STRIPE, filter.clone(), request.paging())
        .await?;
    let narrowed = Form::default().with("client", request.form.get("client"));
    let tab = |state: Option<SourceState>| {
        html! {
            a href=(narrowed.with("state", state.map(SourceState::as_str)).link(PATH))
                aria-current=[(state == filter.state).then_some("true")] { (state.map_or("All", |it| look(it).1)) }
        }
    };
    let row = |it: &SourceDocument| {
        [
            html! { (link(it)) @if request.is_operator() { small { (it.client) } } },
            html! { @if let Some(day) = it.issue_date { (day) } },
            badge(it),
            html! { @if let Some(problem) = &it.problem { (ui::prose(&problem.message)) } },
        ]
    };
    let columns = [("Document", "name"), ("Issued", ""), ("State", ""), ("Reason", "text")];
    let undeclared = undeclared(&request, filter.client.as_ref()).await?;
    let body = html! {
        @if !undeclared.is_empty() {
            (ui::notice(Tone::Info, ui::prose(&format!(
                "Sales under the reverse charge are held up until `sells` says `services` or `goods` in the Stripe settings of {}.",
                undeclared.join(", ")
            ))))
        }
        nav .tabs aria-label="States" { (tab(None)) @for &state in SourceState::ALL { (tab(Some(state))) } }
        section .card {
            @if page.items.is_empty() {
                (ui::empty(ui::prose("Nothing from Stripe here. Connect a client with `kwit stripe connect`.")))
            } @else { (ui::table(columns, page.items.iter().map(row))) }
        }
        (ui::pager(&request, PATH, page.next.as_deref()))
    };
    Ok(Screen::new("Stripe", body)
        .lead("Invoices and credit notes from Stripe, newest first, and why any was not filed."))
}

/// The connected clients that have not said what they sell, for a key that may see their settings.
async fn undeclared(request: &PageRequest, only: Option<&ClientId>) -> Result<Vec<String>> {
    let mut names = Vec::new();
    let Ok(tenant) = request.tenant(Scope::Admin) else { return Ok(names) };
    for client in request.engine.sources(tenant).connected_clients(STRIPE).await? {
        if only.is_none_or(|only| *only == client)
            && request.engine.sources(tenant).settings(client.clone(), STRIPE).await?["sells"].is_null()
        {
            names.push(format!("`{client}`"));
        }
    }
    Ok(names)
}

async fn detail(request: PageRequest, Path((client, id)): Path<(String, String)>) -> Result<Screen> {
    let (it, _) = request
        .engine
        .sources(request.tenant(Scope::Read)?)
        .document(client_id(&client)?, STRIPE, id)
        .await?;
    let may_decide = request.may(Scope::Admin);
    let body = html! {
        section .card.stack {
            div .row { (badge(&it)) code { (it.id) } }
            @if let Some(problem) = &it.problem { (ui::problem(problem)) }
            @if let Some(actor) = &it.decided_by { p .quiet { "Last decided by " (actor) @if let Some(note) = &it.note { ": " (note) } } }
            div .row {
                @if let Some(invoice) = it.invoice_id { a .button href=(invoices::address(invoice)) { "Open the invoice" } }
                @if may_decide && it.state != SourceState::Resolved {
                    (ui::confirmed(&request, &format!("{}/retry", address(&it)), "Run again",
                        "If nothing stands in its way any more it is filed, which cannot be undone."))
                }
                @if may_decide && it.problem.is_some() {
                    (ui::confirmed(&request, &format!("{}/resolve", address(&it)), "Mark as handled elsewhere",
                        "Kwit will do nothing more about it. This cannot be undone."))
                }
            }
        }
    };
    Ok(Screen::new(it.number.as_ref().unwrap_or(&it.id), body))
}

async fn retry(request: PageRequest, Path((client, id)): Path<(String, String)>) -> Result<Done> {
    let (tenant, client) = (request.tenant(Scope::Admin)?, client_id(&client)?);
    let document = request.engine.sources(tenant).retry(client, STRIPE, id, request.decision()).await?;
    Ok(Done::new(address(&document), "Kwit tries it again."))
}

async fn resolve(request: PageRequest, Path((client, id)): Path<(String, String)>) -> Result<Done> {
    let (tenant, client) = (request.tenant(Scope::Admin)?, client_id(&client)?);
    let document = request.engine.sources(tenant).resolve(client, STRIPE, id, request.decision()).await?;
    Ok(Done::new(address(&document), "It is marked as handled elsewhere."))
}

fn client_id(text: &str) -> Result<ClientId> {
    Ok(text.parse().map_err(|_| Error::NotFound("client"))?)
}

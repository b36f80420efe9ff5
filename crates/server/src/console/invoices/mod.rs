//! Finding invoices, and everything about one.

mod decisions;
mod detail;
mod facts;
mod files;
mod search;
mod standing;
mod timeline;

use std::collections::BTreeMap;

use axum::{
    Router,
    routing::{get, post},
};
use jiff::Timestamp;
use kwit_core::{Invoice, InvoiceId, State};
use kwit_engine::{Error, Scope};
use maud::{Markup, html};

pub(super) use self::{detail::screen, files::attachment, timeline::outcome_name};
use super::{
    Result,
    session::PageRequest,
    ui::{self, Tone, time, words},
};
use crate::App;

pub(super) const PATH: &str = "/console/invoices";
const EXPORT: &str = "/console/export";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, get(search::show))
        .route(EXPORT, get(files::export))
        .route("/console/invoices/{id}", get(detail::show).merge(post(decisions::decide)))
        .route("/console/invoices/{id}/{file}", get(files::download))
}

pub(super) fn address(id: InvoiceId) -> String {
    format!("{PATH}/{id}")
}

pub(super) fn link(invoice: &Invoice) -> Markup {
    html! { a .title href=(address(invoice.id)) { (invoice.number) } }
}

/// Each invoice by its id or, if another has taken its place, that other one.
pub(super) async fn current(
    request: &PageRequest,
    ids: Vec<InvoiceId>,
) -> Result<BTreeMap<InvoiceId, Invoice>> {
    let (invoices, mut found) = (request.engine.invoices(request.tenant(Scope::Read)?), BTreeMap::new());
    for invoice in invoices.by_ids(ids).await? {
        let successor =
            if invoice.state.is_given_up() { invoices.related(invoice.id).await?.successor } else { None };
        found.insert(invoice.id, successor.unwrap_or(invoice));
    }
    Ok(found)
}

/// The time left to the legal deadline, for an invoice that has yet to meet it.
fn time_left(invoice: &Invoice, now: Timestamp) -> Option<Markup> {
    let deadline = invoice.open_deadline().filter(|_| invoice.state != State::Accepted)?;
    Some(time::time_left(deadline, now))
}

/// Its state, and how it stands to its deadline.
fn badges(invoice: &Invoice, now: Timestamp) -> Markup {
    html! {
        span .badges {
            (words::invoice_state(invoice))
            @match time_left(invoice, now) {
                Some(left) => (left),
                None => @if invoice.late { (ui::badge(Tone::Warn, t!("Late"))) },
            }
        }
    }
}

fn replaced_badge() -> Markup {
    ui::badge(Tone::Plain, t!("Replaced"))
}

fn parse_id(text: &str) -> Result<InvoiceId> {
    Ok(text.parse().map_err(|_| Error::NotFound("invoice"))?)
}

//! Finding invoices, and everything about one.

mod decisions;
mod detail;
mod facts;
mod files;
mod search;
mod standing;
mod timeline;

use axum::{
    Router,
    routing::{get, post},
};
use jiff::Timestamp;
use kwit_core::{Invoice, InvoiceId, State};
use kwit_engine::Error;
use maud::{Markup, html};

pub(super) use self::{detail::screen, files::attachment, timeline::outcome_name};
use super::{
    Result,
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

/// The time left to the legal deadline, for an invoice that has yet to meet it.
fn time_left(invoice: &Invoice, now: Timestamp) -> Option<Markup> {
    let deadline = invoice.open_deadline().filter(|_| invoice.state != State::Accepted)?;
    Some(time::time_left(deadline, now))
}

/// Its state, and how it stands to its deadline. A rejected invoice may have been replaced by a
/// mended one, so only the care list, which knows, counts down for it.
fn badges(invoice: &Invoice, now: Timestamp) -> Markup {
    html! {
        span .badges {
            (words::invoice_state(invoice))
            @match time_left(invoice, now) {
                _ if invoice.state == State::Rejected => {},
                Some(left) => (left),
                None => @if invoice.late { (ui::badge(Tone::Warn, t!("Late"))) },
            }
        }
    }
}

fn parse_id(text: &str) -> Result<InvoiceId> {
    Ok(text.parse().map_err(|_| Error::NotFound("invoice"))?)
}

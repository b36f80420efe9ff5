//! One invoice: its state, what to do about it, its files and its history.

use axum::extract::Path;
use kwit_core::{Invoice, InvoiceId, State};
use kwit_engine::Scope;
use maud::{Markup, html};

use super::{address, badges, decisions, facts, parse_id, replaced_badge, standing, timeline};
use crate::console::{
    Result, copies, overview, reader, responses,
    session::PageRequest,
    ui::{self, Screen},
};

pub(super) async fn show(request: PageRequest, Path(id): Path<String>) -> Result<Screen> {
    screen(&request, parse_id(&id)?).await
}

pub(in crate::console) async fn screen(request: &PageRequest, id: InvoiceId) -> Result<Screen> {
    let invoices = request.engine.invoices(request.tenant(Scope::Read)?);
    let (detail, choices, related) =
        (invoices.get(id).await?, invoices.choices(id).await?, invoices.related(id).await?);
    let invoice = &detail.invoice;
    reader::use_zone(request.engine.time_zone(Some(invoice.channel)));
    let body = html! {
        (standing::notices(request, &detail, &related).await?)
        @if invoice.state.is_under_way() { @for delay in delays(request, invoice).await? { (delay) } }
        div .columns {
            div .stack {
                @if related.successor.is_none() { (decisions::offer(request, invoice, choices)) }
                @if !invoice.warnings.is_empty() { (ui::card(t!("Worth a look"), ui::findings(&invoice.warnings))) }
                (copies::card(request, invoice))
                (responses::payments(request, invoice).await?)
                (ui::card(t!("Timeline"), timeline::show(&request.engine, &detail)))
            }
            div .stack {
                (ui::card(t!("Invoice"), facts::list(request, invoice, &related)))
                (ui::card(t!("Downloads"), facts::downloads(invoice, choices, &related)))
            }
        }
    };
    let refresh = match invoice.state {
        state if state.is_under_way() || facts::awaits_receipt(invoice) => Some(2),
        _ if invoice.copies.iter().any(|it| it.state.is_under_way()) => Some(3),
        _ if related.successor.as_ref().is_some_and(|it| it.state.is_under_way()) => Some(3),
        // A buyer's dispute or a session's receipt can come at any time.
        State::Blocked | State::Resolved | State::Accepted => Some(10),
        _ => None,
    };
    let lead = match standing::objection(&detail) {
        _ if related.successor.is_some() => replaced_badge(),
        Some(objection) => ui::badge(ui::Tone::Warn, objection),
        None => badges(invoice, request.now),
    };
    Ok(Screen::new(&invoice.number, body).lead(lead).refreshed(refresh).at(address(id)))
}

/// What its network has in store for it: outages, an open breaker, its seller's pauses.
async fn delays(request: &PageRequest, invoice: &Invoice) -> Result<Vec<Markup>> {
    let monitoring = request.engine.monitoring(request.tenant(Scope::Read)?);
    let mut status =
        monitoring.seller_status(Some(invoice.client.clone()), invoice.seller.tax_id.clone()).await?;
    let mut outages = request.engine.outages().await?;
    // The seller's own are under the context that it logs in with, which may be another taxpayer.
    status.quotas.retain(|it| {
        it.channel == invoice.channel && it.context.is_some() && invoice.seller.tax_id.is_some()
    });
    status.breakers.retain(|it| it.channel == invoice.channel);
    outages.retain(|it| it.channel == invoice.channel);
    Ok(overview::delays(request, &status, &outages))
}

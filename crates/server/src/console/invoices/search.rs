//! The list of invoices, with one box that finds a number, a buyer or any id.

use axum::response::{IntoResponse, Redirect, Response};
use kwit_core::{ClientId, Invoice, State};
use kwit_engine::{InvoiceFilter, Scope};
use maud::{Markup, html};

use super::{EXPORT, PATH, address, badges, current, link, replaced_badge};
use crate::console::{
    Result,
    session::PageRequest,
    ui::{self, Input, Screen, Tone, time, words},
    upload,
};

const FILTERS: [&str; 6] = ["q", "state", "client", "issued_from", "issued_to", "upload_id"];

pub(super) async fn show(request: PageRequest) -> Result<Response> {
    let tenant = request.tenant(Scope::Read)?;
    if let Some(id) = request.form.get("q").and_then(|text| text.parse().ok())
        && request.engine.invoices(tenant).get(id).await.is_ok()
    {
        return Ok(Redirect::to(&address(id)).into_response());
    }
    let (clients, invoices) = (request.client_choices().await?, request.engine.invoices(tenant));
    let filtered = FILTERS.iter().any(|name| request.form.has(name));
    let filter = match filter(&request) {
        Ok(filter) => filter,
        Err(failure) => {
            return Ok(Screen::new(t!("Invoices"), search_form(&request, &clients, filtered))
                .after(failure)
                .into_response());
        }
    };
    let (page, totals) =
        (invoices.list(filter.clone(), request.paging()).await?, invoices.totals(filter).await?);
    let none = html! {
        @if request.form.has("q") { (t!("No invoice matches. Type part of its number or its buyer's name, or a whole KSeF number, NIP or file name.")) }
        @else if filtered { (t!("No invoice matches.")) }
        @else {
            (t!("No invoices yet."))
            @if request.may(Scope::Submit) { " " a href=(upload::PATH) { (t!("Upload the first ones.")) } }
        }
    };
    let left_out =
        |count: String| t!("Not in the sum: {count} rejected, cancelled or handled elsewhere.", count);
    let body = html! {
        (search_form(&request, &clients, filtered))
        section .card {
            @if page.items.is_empty() { (ui::empty_list(&request, none)) }
            @else { (ui::totals(totals.as_ref(), left_out)) (rows(&request, &page.items).await?) }
        }
        (ui::pager(&request.form, PATH, page.next.as_deref()))
    };
    let zip = request.form.with("cursor", None).with("format", Some("zip")).link(EXPORT);
    let tools = html! {
        @if !page.items.is_empty() { (ui::exports(&request.form, EXPORT)) a .button href=(zip) { (t!("Export ZIP with receipts")) } }
    };
    let moving = page.items.iter().any(|invoice| invoice.state.is_under_way());
    Ok(Screen::new(t!("Invoices"), body).tools(tools).refreshed(moving.then_some(3)).into_response())
}

pub(super) fn filter(request: &PageRequest) -> Result<InvoiceFilter> {
    let form = &request.form;
    Ok(InvoiceFilter {
        text: form.text("q"),
        state: form.parse("state")?,
        client: form.parse("client")?,
        upload_id: form.parse("upload_id")?,
        issued_from: form.date("issued_from")?,
        issued_to: form.date("issued_to")?,
        ..InvoiceFilter::default()
    })
}

fn search_form(request: &PageRequest, clients: &[ClientId], filtered: bool) -> Markup {
    let form = &request.form;
    let name =
        |state| if state == State::Accepted { t!("Accepted or delivered") } else { words::state_name(state) };
    let states = State::ALL.iter().map(|&state| (state.as_str(), name(state)));
    html! {
        form .card.filters role="search" action=(PATH) {
            (Input::new("q", t!("Number, buyer, NIP, KSeF number or file name")).kind("search").kept(form))
            (ui::select(form, "state", t!("Status"), [("", t!("Any"))].into_iter().chain(states)))
            (ui::client_select(form, clients, Some(t!("All clients"))))
            (Input::new("issued_from", t!("Issued from")).kind("date").kept(form))
            (Input::new("issued_to", t!("Issued until")).kind("date").kept(form))
            div .row {
                button .primary { (t!("Search")) }
                @if filtered { a .button href=(PATH) { (t!("Clear")) } }
                @if let Some(upload) = form.get("upload_id") {
                    input type="hidden" name="upload_id" value=(upload);
                    (ui::badge(Tone::Info, t!("One upload only")))
                }
            }
        }
    }
}

async fn rows(request: &PageRequest, invoices: &[Invoice]) -> Result<Markup> {
    let current =
        current(request, invoices.iter().filter(|it| it.state == State::Rejected).map(|it| it.id).collect())
            .await?;
    let is_replaced = |it: &Invoice| current.get(&it.id).is_some_and(|now| now.id != it.id);
    let columns = [
        (t!("Number"), "name"),
        (t!("Issued"), ""),
        (t!("Seller"), "text"),
        (t!("Buyer"), "text"),
        (t!("Total"), "figure"),
        (t!("Status"), ""),
    ];
    Ok(ui::table(
        columns,
        invoices.iter().map(|invoice| {
            [
                html! { (link(invoice)) @if request.is_operator() { small { (invoice.client) } } },
                html! { (time::day(invoice.issue_date)) small { (words::network(&request.engine, invoice.channel)) } },
                words::party(&invoice.seller),
                words::party(&invoice.buyer),
                html! { (words::money(invoice.total, &invoice.currency)) },
                if is_replaced(invoice) { replaced_badge() } else { badges(invoice, request.now) },
            ]
        }),
    ))
}

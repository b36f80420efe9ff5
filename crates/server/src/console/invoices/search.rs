//! The list of invoices, with one box that finds a number, a buyer or any id.

use axum::response::{IntoResponse, Redirect, Response};
use jiff::civil::Date;
use kwit_core::{ClientId, Invoice, State};
use kwit_engine::{InvoiceFilter, Scope};
use maud::{Markup, html};

use super::{PATH, address, badges, link};
use crate::console::{
    Result,
    session::PageRequest,
    ui::{self, Failure, Input, Screen, Tone, time, words},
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
    let clients = request.client_choices().await?;
    let page = request.engine.invoices(tenant).list(filter(&request)?, request.paging()).await?;
    let filtered = FILTERS.iter().any(|name| request.form.has(name));

    let body = html! {
        (search_form(&request, &clients, filtered))
        section .card {
            @if !page.items.is_empty() {
                (rows(&request, &page.items))
            } @else if request.form.has("q") {
                (ui::empty("No invoice matches. Type part of its number or its buyer's name, or a whole KSeF number, NIP or file name."))
            } @else if filtered {
                (ui::empty("No invoice matches."))
            } @else {
                (ui::empty(html! {
                    "No invoices yet. "
                    @if request.may(Scope::Submit) { a href=(upload::PATH) { "Upload the first ones." } }
                }))
            }
        }
        (ui::pager(&request, PATH, page.next.as_deref()))
    };
    let export =
        |format| request.form.with("cursor", None).with("format", Some(format)).link("/console/export");
    let tools = html! {
        @if !page.items.is_empty() {
            a .button href=(export("xlsx")) { "Export workbook" }
            a .button href=(export("csv")) { "Export CSV" }
            a .button href=(export("zip")) { "Export ZIP with receipts" }
        }
    };
    let moving = page.items.iter().any(|invoice| invoice.state.is_under_way());
    Ok(Screen::new("Invoices", body).tools(tools).refreshed(moving.then_some(3)).into_response())
}

pub(super) fn filter(request: &PageRequest) -> Result<InvoiceFilter> {
    let form = &request.form;
    let date = |name| {
        form.parse::<Date>(name)
            .map_err(|_| Failure::invalid("Write a date as year-month-day, such as 2026-12-31."))
    };
    Ok(InvoiceFilter {
        text: form.text("q"),
        state: form.parse("state")?,
        client: form.parse("client")?,
        upload_id: form.parse("upload_id")?,
        issued_from: date("issued_from")?,
        issued_to: date("issued_to")?,
        ..InvoiceFilter::default()
    })
}

fn search_form(request: &PageRequest, clients: &[ClientId], filtered: bool) -> Markup {
    let form = &request.form;
    let states = State::ALL.iter().map(|&state| (state.as_str(), words::state_name(state)));
    html! {
        form .card.filters role="search" action=(PATH) {
            (Input::new("q", "Number, buyer, NIP, KSeF number or file name").kind("search").kept(form))
            (ui::select(form, "state", "Status", [("", "Any")].into_iter().chain(states)))
            (ui::client_select(form, clients, Some("All")))
            (Input::new("issued_from", "Issued from").kind("date").kept(form))
            (Input::new("issued_to", "Issued to").kind("date").kept(form))
            div .row {
                button .primary { "Search" }
                @if filtered { a .button href=(PATH) { "Clear" } }
                @if let Some(upload) = form.get("upload_id") {
                    input type="hidden" name="upload_id" value=(upload);
                    (ui::badge(Tone::Info, "One upload only"))
                }
            }
        }
    }
}

fn rows(request: &PageRequest, invoices: &[Invoice]) -> Markup {
    let columns = [
        ("Number", "name"),
        ("Issued", ""),
        ("Seller", "text"),
        ("Buyer", "text"),
        ("Total", "figure"),
        ("Status", ""),
    ];
    ui::table(
        columns,
        invoices.iter().map(|invoice| {
            [
                html! { (link(invoice)) @if request.is_operator() { small { (invoice.client) } } },
                time::day(invoice.issue_date),
                words::party(&invoice.seller),
                words::party(&invoice.buyer),
                html! { (words::money(invoice.total, &invoice.currency)) },
                badges(invoice, request.now),
            ]
        }),
    )
}

//! The list of received invoices.

use jiff::civil::Date;
use kwit_core::{Amount, ClientId, connector::MediaType};
use kwit_engine::{InboxFilter, Paging, ReceivedInvoice, Scope, SyncState};
use maud::{Markup, html};

use super::{ADD, EXPORT, PATH, SYNC, address, detail, marks, syncs};
use crate::console::{
    Result,
    form::Form,
    session::PageRequest,
    ui::{self, Failure, Input, Screen, time, words},
};

pub(super) const FILTERS: [&str; 8] =
    ["q", "channel", "show", "client", "issued_from", "issued_to", "total_from", "total_to"];

pub(super) async fn show(request: PageRequest) -> Result<Screen> {
    let (tenant, filter) = (request.tenant(Scope::Read)?, filter(&request.form)?);
    let clients = request.client_choices().await?;
    let all = Paging::first(Paging::MAX_LIMIT);
    let statuses = request.engine.inbox(tenant).sync_statuses(filter.client.clone(), all).await?.items;
    let page = request.engine.inbox(tenant).list(filter, request.paging()).await?;
    let filtered = FILTERS.iter().any(|name| request.form.has(name));

    let body = html! {
        (syncs::card(&request, &statuses))
        (search_form(&request, &clients, filtered))
        @if page.items.is_empty() {
            section .card { (ui::empty(if filtered { "No invoice matches." } else { "No invoices have been received yet." })) }
        } @else if request.may(Scope::Submit) {
            (marks::form(&request, rows(&request, &page.items)))
        } @else {
            section .card { (rows(&request, &page.items)) }
        }
        (ui::pager(&request, PATH, page.next.as_deref()))
    };
    let tools = html! {
        @if request.may(Scope::Submit) { a .button href=(ADD) { "Add invoices" } }
        @if !page.items.is_empty() {
            @for (format, name) in [("xlsx", "Export workbook"), ("csv", "Export CSV")] {
                a .button href=(request.form.with("cursor", None).with("format", Some(format)).link(EXPORT)) { (name) }
            }
        }
        @if request.may(Scope::Admin) && !statuses.is_empty() {
            form method="post" action=(SYNC) {
                (request.token())
                input type="hidden" name="client" value=[request.form.get("client")];
                button .primary { "Sync now" }
            }
        }
    };
    let running = statuses.iter().any(|it| it.state == SyncState::Running);
    let lead = "Invoices from suppliers, the last to arrive first.";
    Ok(Screen::new("Inbox", body).lead(lead).tools(tools).refreshed(running.then_some(3)))
}

pub(super) fn filter(form: &Form) -> Result<InboxFilter> {
    let date = |name| {
        form.parse::<Date>(name)
            .map_err(|_| Failure::invalid("Write a date as year-month-day, such as 2026-12-31."))
    };
    Ok(InboxFilter {
        client: form.parse("client")?,
        text: form.text("q"),
        channel: form.parse("channel")?,
        booked: (form.get("show") == Some("unbooked")).then_some(false),
        paid: (form.get("show") == Some("unpaid")).then_some(false),
        issued_from: date("issued_from")?,
        issued_to: date("issued_to")?,
        total_from: form.get("total_from").map(amount).transpose()?,
        total_to: form.get("total_to").map(amount).transpose()?,
        ..InboxFilter::default()
    })
}

/// As the list writes it, or with a point. `1,234` could be either, so it is refused.
pub(in crate::console) fn amount(typed: &str) -> Result<Amount> {
    let plain = typed.replace(char::is_whitespace, "").replace(',', ".").replace('−', "-");
    let amount = plain.parse::<Amount>().ok().filter(|amount| amount.value().scale() <= 2);
    amount.ok_or_else(|| Failure::invalid("Write an amount like 1 234,50 or 1234.50."))
}

fn search_form(request: &PageRequest, clients: &[ClientId], filtered: bool) -> Markup {
    let (form, channels) = (&request.form, request.engine.specs().map(|it| (it.channel.as_str(), it.title)));
    html! {
        form .card.filters role="search" action=(PATH) {
            (Input::new("q", "Invoice number, seller's name or tax id, or KSeF number").kind("search").kept(form))
            (ui::client_select(form, clients, Some("All")))
            (ui::select(form, "channel", "Channel", [("", "All")].into_iter().chain(channels)))
            (ui::select(form, "show", "Show", [("", "All"), ("unbooked", "Not booked"), ("unpaid", "Not paid")]))
            (Input::new("issued_from", "Issued from").kind("date").kept(form))
            (Input::new("issued_to", "Issued to").kind("date").kept(form))
            (Input::new("total_from", "Total from").kept(form))
            (Input::new("total_to", "Total to").kept(form))
            div .row {
                button .primary { "Search" }
                @if filtered { a .button href=(PATH) { "Clear" } }
            }
        }
    }
}

fn rows(request: &PageRequest, invoices: &[ReceivedInvoice]) -> Markup {
    let columns = [
        ("Number", "name"),
        ("Issued", ""),
        ("Seller", "text"),
        ("Buyer", "text"),
        ("Total", "figure"),
        ("Files", "figure"),
    ];
    let row = |invoice: &ReceivedInvoice| {
        let (it, address) = (&invoice.particulars, address(invoice.id));
        [
            html! { div .check {
                @let number = it.number.as_deref().unwrap_or("No number");
                @if request.may(Scope::Submit) {
                    input type="checkbox" name="invoice" value=(invoice.id) aria-label={ "Select " (number) };
                }
                div {
                    a .title href=(address) { (number) }
                    small { (invoice.network_id.as_deref().unwrap_or("Added by hand")) }
                    (detail::badges(invoice))
                    @if request.is_operator() { small { (invoice.client) } }
                }
            } },
            it.issue_date.map(time::day).unwrap_or_default(),
            words::party(&it.seller),
            words::party(&it.buyer),
            html! { @if let Some(total) = it.total { (words::money(total, it.currency.as_deref().unwrap_or_default())) } },
            html! {
                div .row {
                    @if it.amounts.is_some() { a href={ (address) "/pdf" } { "PDF" } }
                    a href={ (address) "/document" } { (if it.media_type == MediaType::Xml { "XML" } else { "Original" }) }
                }
            },
        ]
    };
    ui::table(columns, invoices.iter().map(row))
}

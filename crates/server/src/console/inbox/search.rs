//! The list of received invoices.

use kwit_core::{ClientId, connector::MediaType};
use kwit_engine::{InboxFilter, Page, Paging, ReceivedInvoice, Scope, SyncState};
use maud::{Markup, html};

use super::{ADD, EXPORT, PATH, SYNC, address, detail, marks, syncs};
use crate::console::{
    Result,
    form::Form,
    session::PageRequest,
    ui::{self, Input, Screen, time, words},
};

const FILTERS: [&str; 8] =
    ["q", "channel", "show", "client", "issued_from", "issued_to", "total_from", "total_to"];

const SYNCS: u32 = 1000;

/// The fields that say which page of the list is shown.
pub(super) fn view(form: &Form) -> Form {
    form.only(FILTERS.into_iter().chain(["cursor"]))
}

pub(super) async fn show(request: PageRequest) -> Result<Screen> {
    let (inbox, clients) =
        (request.engine.inbox(request.tenant(Scope::Read)?), request.client_choices().await?);
    let (view, filtered) = (view(&request.form), FILTERS.iter().any(|name| request.form.has(name)));
    let filter = match filter(&request.form) {
        Ok(filter) => filter,
        Err(failure) => {
            return Ok(Screen::new(t!("Inbox"), search_form(&request, &clients, filtered)).after(failure));
        }
    };
    let Page { items: statuses, next: more_syncs } =
        inbox.sync_statuses(filter.client.clone(), Paging::first(SYNCS)).await?;
    let (page, totals) = (inbox.list(filter.clone(), request.paging()).await?, inbox.totals(filter).await?);
    let list = html! {
        (ui::totals(totals.as_ref(), |count| t!("Not in the sum: {count} that came twice or have no readable total.", count)))
        (rows(&request, &page.items))
    };
    let body = html! {
        (syncs::card(&request, &statuses))
        @if more_syncs.is_some() { (ui::notice(ui::Tone::Plain, html! { (t!("Only the first {count} syncs are shown, with their problems. Choose a client to see its own.", count = words::number(SYNCS))) })) }
        (search_form(&request, &clients, filtered))
        @if page.items.is_empty() {
            section .card { (ui::empty_list(&request, if filtered { t!("No invoice matches.") } else { t!("No invoices have been received yet.") })) }
        } @else if request.may(Scope::Submit) {
            (marks::form(&request, list))
        } @else {
            section .card { (list) }
        }
        (ui::pager(&view, PATH, page.next.as_deref()))
    };
    let tools = html! {
        @if request.may(Scope::Submit) { a .button href=(ADD) { (t!("Add invoices")) } }
        @if !page.items.is_empty() { (ui::exports(&view, EXPORT)) }
        @if request.may(Scope::Admin) && !statuses.is_empty() {
            form method="post" action=(SYNC) {
                (request.token())
                (view.with("cursor", None).hidden())
                button .primary { (t!("Sync now")) }
            }
        }
    };
    let seconds = if statuses.iter().any(|it| it.state == SyncState::Running) { 3 } else { 30 };
    let lead = t!("Invoices from suppliers, the last to arrive first.");
    Ok(Screen::new(t!("Inbox"), body).lead(lead).tools(tools).refreshed(Some(seconds)).at(view.link(PATH)))
}

pub(super) fn filter(form: &Form) -> Result<InboxFilter> {
    Ok(InboxFilter {
        client: form.parse("client")?,
        text: form.text("q"),
        channel: form.parse("channel")?,
        booked: (form.get("show") == Some("unbooked")).then_some(false),
        paid: (form.get("show") == Some("unpaid")).then_some(false),
        issued_from: form.date("issued_from")?,
        issued_to: form.date("issued_to")?,
        total_from: form.amount("total_from")?,
        total_to: form.amount("total_to")?,
        ..InboxFilter::default()
    })
}

fn search_form(request: &PageRequest, clients: &[ClientId], filtered: bool) -> Markup {
    let (form, channels) = (&request.form, request.engine.specs().map(|it| (it.channel.as_str(), it.title)));
    html! {
        form .card.filters role="search" action=(PATH) {
            (Input::new("q", t!("Invoice number, seller's name or tax id, or KSeF number")).kind("search").kept(form))
            (ui::client_select(form, clients, Some(t!("All clients"))))
            (ui::select(form, "channel", t!("Channel"), [("", t!("All"))].into_iter().chain(channels)))
            (ui::select(form, "show", t!("filter::Show"), [("", t!("All")), ("unbooked", t!("Not booked")), ("unpaid", t!("Not paid"))]))
            (Input::new("issued_from", t!("Issued from")).kind("date").kept(form))
            (Input::new("issued_to", t!("Issued until")).kind("date").kept(form))
            (Input::new("total_from", t!("Total from")).kept(form))
            (Input::new("total_to", t!("Total to")).kept(form))
            div .row {
                button .primary { (t!("Search")) }
                @if filtered { a .button href=(PATH) { (t!("Clear")) } }
            }
        }
    }
}

fn rows(request: &PageRequest, invoices: &[ReceivedInvoice]) -> Markup {
    let columns = [
        (t!("Number"), "name"),
        (t!("Issued"), ""),
        (t!("Seller"), "text"),
        (t!("Buyer"), "text"),
        (t!("Total"), "figure"),
        (t!("Files"), "figure"),
    ];
    let row = |invoice: &ReceivedInvoice| {
        let (it, address) = (&invoice.particulars, address(invoice.id));
        [
            html! { div .check {
                @let number = it.number.as_deref().unwrap_or(t!("No number"));
                @if request.may(Scope::Submit) {
                    (ui::tick(&request.form, "invoice", &invoice.id.to_string(), number))
                }
                div {
                    a .title href=(address) { (number) }
                    small { (invoice.network_id.as_deref().unwrap_or(t!("Added by hand"))) }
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
                    a href={ (address) "/document" } { (if it.media_type == MediaType::Xml { "XML" } else { t!("Original") }) }
                }
            },
        ]
    };
    ui::table(columns, invoices.iter().map(row))
}

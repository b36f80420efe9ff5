//! The care list: what needs a person, grouped by cause.

mod actions;
mod cases;

use axum::{Router, routing::get};
use kwit_core::Invoice;
use kwit_engine::{CareFilter, CareKind, Scope};
use maud::{Markup, html};

pub(super) use self::cases::Case;
use super::{
    Result,
    form::Form,
    invoices,
    session::PageRequest,
    ui::{self, Input, Screen, Tone, time, words},
};
use crate::App;

pub(super) const PATH: &str = "/console/care";

pub(super) fn routes() -> Router<App> {
    Router::new().route(PATH, get(async |request: PageRequest| screen(&request).await).post(actions::act))
}

/// The figure beside the list's name in the navigation.
pub(super) async fn waiting(request: &PageRequest) -> Result<Option<String>> {
    let total = request.engine.care(request.tenant(Scope::Read)?).counts(None).await?.total;
    Ok((total > 0).then(|| words::number(total)))
}

fn filter(request: &PageRequest) -> Result<CareFilter> {
    Ok(CareFilter { client: request.form.parse("client")?, kind: request.form.parse("kind")?, code: None })
}

fn kind_name(kind: CareKind) -> &'static str {
    match kind {
        CareKind::Credential => "Credential",
        CareKind::Rejected => "Rejected",
        CareKind::Blocked => "Blocked",
        CareKind::DeadLetter => "Failed",
        CareKind::Late => "Late",
        CareKind::Undecided => "No verdict",
        CareKind::Doubted => "In doubt",
        CareKind::Source => "From Stripe",
        CareKind::Disputed => "Disputed",
        CareKind::Response => "Answer or payment",
        CareKind::Copy => "Copy for a buyer",
        CareKind::File => "Dropped file",
        CareKind::Folder => "Folder",
    }
}

async fn screen(request: &PageRequest) -> Result<Screen> {
    let (tenant, filter, form) = (request.tenant(Scope::Read)?, filter(request)?, &request.form);
    let counts = request.engine.care(tenant).counts(filter.client.clone()).await?;
    let matching = filter.kind.map_or(counts.total, |kind| counts.kinds.get(&kind).copied().unwrap_or(0));
    let page = request.engine.care(tenant).list(filter.clone(), request.paging()).await?;

    let client = filter.client.as_ref().map(|client| client.as_str());
    let narrowed = Form::default().with("client", client);
    let tab = |kind: Option<CareKind>, count| {
        html! {
            a href=(narrowed.with("kind", kind.map(CareKind::as_str)).link(PATH))
                aria-current=[(kind == filter.kind).then_some("true")] {
                (kind.map_or("All", kind_name)) " " span .quiet { (words::number(count)) }
            }
        }
    };
    let body = html! {
        @if counts.total > 0 {
            nav .tabs aria-label="Kinds" {
                (tab(None, counts.total))
                @for (&kind, &count) in counts.kinds.iter().filter(|(_, count)| **count > 0) { (tab(Some(kind), count)) }
            }
        }
        @if page.items.is_empty() {
            (ui::notice(Tone::Good, html! { p { strong { "Nothing here needs you." } } }))
        } @else {
            form .stack method="post" action=(PATH) {
                // Enter in a field presses a form's first button. Here that must decide nothing.
                button hidden disabled {}
                (request.token())
                input type="hidden" name="client" value=[client];
                input type="hidden" name="kind" value=[form.get("kind")];
                @for case in Case::gather(&page.items) { (show(request, &case)) }
                (ui::pager(request, PATH, page.next.as_deref()))
                @if request.may(Scope::Admin) {
                    (controls(request, matching, page.items.iter().any(|it| it.kind == CareKind::Rejected)))
                }
            }
        }
    };
    let lead = html! {
        "What needs a person, most urgent first. An entry leaves by itself once it is put right."
        @if let Some(client) = client.filter(|_| request.is_operator()) {
            " Only " strong { (client) } " is shown. " a href=(PATH) { "Show all clients" }
        }
    };
    Ok(Screen::new("Care list", body).lead(lead).refreshed(Some(5)))
}

fn show(request: &PageRequest, case: &Case<'_>) -> Markup {
    let (entry, references) = (case.first, &case.first.references);
    let row = |invoice: &Invoice| {
        let id = invoice.id.to_string();
        [
            html! { div .check {
                @if request.may(Scope::Admin) {
                    input type="checkbox" name="invoice" value=(id) aria-label={ "Select " (invoice.number) }
                        checked[request.form.all("invoice").any(|it| it == id)];
                    input type="hidden" name=(actions::version_field(invoice.id)) value=(invoice.version);
                }
                (invoices::link(invoice))
                @if invoice.copy_of.is_some() { small { "Its copy by " (words::network(&request.engine, invoice.channel)) } }
            } },
            html! { (invoice.buyer.name.as_deref().unwrap_or_default()) },
            html! { (words::money(invoice.total, &invoice.currency)) },
            html! { @if let Some(at) = invoice.open_deadline() { (time::deadline(at)) } },
            invoices::time_left(invoice, request.now).unwrap_or_default(),
        ]
    };
    let columns =
        [("Invoice", "name"), ("Buyer", "text"), ("Total", "figure"), ("Deadline", ""), ("", "figure")];
    html! {
        section .card.case {
            header {
                div .row { (ui::badge(Tone::Bad, kind_name(entry.kind))) span .quiet { (case.whose(request)) } }
                small { "Since " (time::moment(entry.since)) }
            }
            div {
                h2 { (ui::prose(&entry.cause)) }
                @if let Some(words) = &references.network_message { p { "The network says: “" (words) "”" } }
                p { "What to do: " (ui::prose(&entry.next_step)) }
            }
            div .row { (case.remedy(request)) }
            @if !case.documents.is_empty() {
                div .row { @for document in &case.documents { (super::stripe::link(document)) } }
            }
            @if !case.responses.is_empty() {
                div .row { @for response in &case.responses { (super::responses::link(response)) } }
            }
            @if !case.copies.is_empty() {
                div .row { @for copy in &case.copies { (super::copies::link(request, copy)) } }
            }
            @if !case.files.is_empty() { (super::folders::in_care(request, &case.files)) }
            @if !case.invoices.is_empty() { (ui::table(columns, case.invoices.iter().copied().map(row))) }
            p .reference {
                "For support: " (entry.code)
                @if let Some(code) = &references.network_code { " · network code " (code) }
                // Each invoice has its own, on its page.
                @if case.invoices.len() < 2 {
                    @if let Some(session) = &references.session { " · session " (session) }
                    @if let Some(reference) = &references.reference { " · reference " (reference) }
                    @if let Some(trace) = &references.trace_id { " · trace " (trace) }
                }
            }
        }
    }
}

fn controls(request: &PageRequest, matching: u64, any_rejected: bool) -> Markup {
    let content = html! {
        p .quiet { "Retrying is safe: if an earlier try may have arrived, Kwit asks the network before it sends anything again. What a retry cannot help, such as a number clash, is left as it is." }
        (Input::new("note", "Note").hint("Kept in each invoice's timeline.").kept(&request.form))
        div .row {
            button .primary name="action" value="retry" { "Retry the ticked ones" }
            button name="action" value="retry-all" { "Retry all " (words::number(matching)) }
        }
        @if any_rejected {
            details .choice {
                summary { "Mark rejected invoices as handled elsewhere" }
                div .stack {
                    p { "Kwit stops watching the deadlines of the ticked ones, and they stay unfiled. It needs a note." }
                    button .danger name="action" value="elsewhere" { "Mark the ticked ones" }
                }
            }
        }
    };
    ui::card("Several at once", content)
}

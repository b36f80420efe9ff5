//! The care list: what needs a person, grouped by cause.

mod actions;
mod card;
mod cases;

use axum::{Router, routing::get};
use kwit_engine::{CareFilter, CareKind, Scope};
use maud::html;

pub(super) use self::cases::Case;
use super::{
    Result,
    form::Form,
    session::PageRequest,
    ui::{self, Screen, Tone, words::number},
};
use crate::App;

pub(super) const PATH: &str = "/console/care";

pub(super) fn routes() -> Router<App> {
    Router::new().route(PATH, get(async |request: PageRequest| screen(&request).await).post(actions::act))
}

/// The figure beside the list's name in the navigation.
pub(super) async fn waiting(request: &PageRequest) -> Result<Option<String>> {
    let total = request.engine.care(request.tenant(Scope::Read)?).counts(None).await?.total;
    Ok((total > 0).then(|| number(total)))
}

fn filter(request: &PageRequest) -> Result<CareFilter> {
    Ok(CareFilter { client: request.form.parse("client")?, kind: request.form.parse("kind")?, code: None })
}

/// The fields that say which page of the list is shown.
fn view(form: &Form) -> Form {
    form.only(["client", "kind", "cursor"])
}

pub(super) fn kind_name(kind: CareKind) -> &'static str {
    match kind {
        CareKind::Credential => t!("Credential"),
        CareKind::Rejected => t!("Rejected"),
        CareKind::Blocked => t!("Blocked"),
        CareKind::DeadLetter => t!("Failed"),
        CareKind::Late => t!("Late"),
        CareKind::Undecided => t!("No verdict"),
        CareKind::Doubted => t!("In doubt"),
        CareKind::Source => t!("From Stripe"),
        CareKind::Disputed => t!("Disputed"),
        CareKind::Response => t!("Answer or payment"),
        CareKind::Copy => t!("Copy for a buyer"),
        CareKind::File => t!("Dropped file"),
        CareKind::Folder => t!("Folder"),
    }
}

async fn screen(request: &PageRequest) -> Result<Screen> {
    let (tenant, filter, view) = (request.tenant(Scope::Read)?, filter(request)?, view(&request.form));
    let counts = request.engine.care(tenant).counts(filter.client.clone()).await?;
    let matching = filter.kind.map_or(counts.total, |kind| counts.kinds.get(&kind).copied().unwrap_or(0));
    let page = request.engine.care(tenant).list(filter.clone(), request.paging()).await?;

    let only_client = filter.client.as_ref().filter(|_| request.is_operator());
    let kinds =
        counts.kinds.iter().filter(|(_, count)| **count > 0).map(|(&kind, &count)| (Some(kind), count));
    let tabs = [(None, counts.total)].into_iter().chain(kinds).map(|(kind, count)| {
        let address = view.only(["client"]).with("kind", kind.map(CareKind::as_str)).link(PATH);
        (address, kind == filter.kind, kind.map_or(t!("All"), kind_name), Some(count))
    });
    let body = html! {
        @if counts.total == 0 {
            (ui::notice(Tone::Good, html! { p { strong {
                (if only_client.is_some() { t!("Nothing of this client's needs you.") } else { t!("Nothing here needs you.") })
            } } }))
        } @else {
            (ui::tabs(t!("Kinds"), tabs))
            @if page.items.is_empty() {
                section .card { (ui::empty_list(request, t!("None of this kind is left, but there are others."))) }
            } @else {
                form .stack method="post" action=(PATH) {
                    // Enter in a field presses a form's first button. Here that must decide nothing.
                    button hidden disabled {}
                    (request.token())
                    (view.hidden())
                    @for case in Case::gather(&page.items) { (card::show(request, &case)) }
                    @if request.may(Scope::Admin) { (actions::controls(request, &filter, matching, &page.items)) }
                }
            }
            (ui::pager(&view, PATH, page.next.as_deref()))
        }
    };
    let lead = html! {
        (t!("What needs a person, most urgent first. An entry leaves by itself once it is put right."))
        @if let Some(client) = only_client {
            " " (rich!("Only {client} is shown.", client = html! { strong { (client) } }))
            " " a href=(PATH) { (t!("Show all clients")) }
        }
    };
    Ok(Screen::new(t!("Care list"), body).lead(lead).refreshed(Some(5)).at(view.link(PATH)))
}

//! The first page: what needs a person, what holds sending back, and how things are going.

mod chart;
mod clients;
mod delays;
mod quotas;

use axum::{
    Router,
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use kwit_core::Invoice;
use kwit_engine::{AlertFilter, CareEntry, CareFilter, Page, Paging, Scope};
use maud::{Markup, html};

pub(super) use self::delays::notices as delays;
use super::{
    HOME, Result, alerts,
    care::{self, Case},
    invoices,
    session::PageRequest,
    ui::{self, Screen, Tone, time, words},
    upload,
};
use crate::App;

const CARE_ENTRIES: u32 = 100;
const CASES: usize = 3;
const DEADLINES: u32 = 5;
const ALERTS: u32 = 4;

pub(super) fn routes() -> Router<App> {
    Router::new().route(HOME, get(show))
}

async fn show(request: PageRequest) -> Result<Response> {
    if let Some(start) = ui::first_open_to(&request).filter(|&start| start != HOME) {
        return Ok(Redirect::to(start).into_response());
    }
    let (engine, tenant) = (&request.engine, request.tenant(Scope::Read)?);
    let (entries, counts, summary, status, outages, throughput, nearest, raised) = tokio::try_join!(
        engine.care(tenant).list(CareFilter::default(), Paging::first(CARE_ENTRIES)),
        engine.care(tenant).counts(None),
        engine.monitoring(tenant).summary(None, true),
        engine.monitoring(tenant).status(None),
        engine.outages(),
        engine.monitoring(tenant).throughput(None),
        engine.monitoring(tenant).nearest_deadlines(None, DEADLINES),
        engine.monitoring(tenant).alerts(AlertFilter::default(), Paging::first(ALERTS)),
    )?;
    let delays = delays::notices(&request, &status, &outages);
    let accepted = throughput.intervals.iter().map(|interval| interval.accepted).sum();
    let next_deadline = nearest.first().and_then(|it| it.extended_deadline_at.or(it.deadline_at));
    let tile = |name: &str, value: Markup, note: Markup| html! { div .card.tile { span { (name) } strong { (value) } small { (note) } } };

    let body = html! {
        @if counts.total > 0 {
            (needs_you(&request, &entries, counts.total))
        } @else if delays.is_empty() {
            (ui::notice(Tone::Good, html! { p {
                strong { "Nothing needs you." }
                @if summary.states.values().all(|&count| count == 0) && request.may(Scope::Submit) {
                    " There are no invoices yet. " a href=(upload::PATH) { "Upload the first ones." }
                } @else { " No invoice is rejected, blocked or overdue." }
            } }))
        }
        @for delay in &delays { (delay) }
        div .tiles {
            (tile("Nearest deadline",
                html! { @match next_deadline { Some(at) => (time::left_text(at, request.now)), None => "None" } },
                html! { @match next_deadline { Some(at) => (time::deadline(at)), None => "no invoice is waiting" } }))
            (tile("On their way", html! { (words::number(clients::under_way(&summary.states))) }, html! { "waiting, or sent and undecided" }))
            (tile("Accepted", html! { (words::number(accepted)) }, html! { "in the last 24 hours" }))
        }
        div .columns {
            (ui::card("Accepted invoices, by the hour", chart::show(&throughput)))
            (ui::card("Network limits in use", quotas::show(&status)))
            (ui::card("Nearest deadlines", deadlines(&request, &nearest)))
            section .card {
                header { h2 { "Latest alerts" } a href=(alerts::PATH) { "All alerts" } }
                @if raised.items.is_empty() { (ui::empty("None.")) }
                @else { ol .timeline.brief { @for alert in &raised.items { (alerts::item(&request, alert, Markup::default())) } } }
            }
        }
        (ui::card("Clients", clients::show(&request, &summary, &counts, &status).await?))
    };
    Ok(Screen::new("Overview", body).refreshed(Some(5)).into_response())
}

fn needs_you(request: &PageRequest, entries: &Page<CareEntry>, total: u64) -> Markup {
    let mut cases = Case::gather(&entries.items);
    let more = cases.len() > CASES || entries.next.is_some();
    cases.truncate(CASES);
    html! {
        section .card.urgent {
            header {
                h2 { "Needs you" }
                a href=(care::PATH) { @if more { "See all " (words::number(total)) " on the care list" } @else { "Open the care list" } }
            }
            ul {
                @for case in &cases {
                    li {
                        div {
                            p .title { (ui::prose(&case.first.cause)) }
                            small {
                                (case.whose(request))
                                @match case.invoices[..] {
                                    [] => {},
                                    [invoice] => { " · " (invoice.number) },
                                    _ => {
                                        " · holds up " @if entries.next.is_some() { "at least " }
                                        (words::count(case.invoices.len() as u64, "invoice"))
                                    },
                                }
                            }
                        }
                        div .row {
                            (case.invoices.first().and_then(|it| invoices::time_left(it, request.now)).unwrap_or_default())
                            (case.remedy(request))
                        }
                    }
                }
            }
        }
    }
}

fn deadlines(request: &PageRequest, nearest: &[Invoice]) -> Markup {
    if nearest.is_empty() {
        return ui::empty("Every invoice has been delivered.");
    }
    let rows = nearest.iter().map(|invoice| {
        [
            html! { (invoices::link(invoice)) @if request.is_operator() { small { (invoice.client) } } },
            words::state(invoice.state),
            html! {
                (invoices::time_left(invoice, request.now).unwrap_or_default())
                @match (invoice.deadline_at, invoice.extended_deadline_at) {
                    (Some(first), Some(later)) => {
                        small { "Extended to the " (time::deadline(later)) }
                        small { "was the " (time::deadline(first)) }
                    },
                    (Some(at), None) => small { (time::deadline(at)) },
                    (None, _) => {},
                }
            },
        ]
    });
    ui::table([("Invoice", "name"), ("Status", ""), ("Deadline", "figure")], rows)
}

//! The first page: what needs a person, what holds sending back, and how things are going.

mod chart;
mod clients;
mod deadlines;
mod delays;
mod needs;
mod quotas;

use axum::{
    Router,
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use kwit_engine::{AlertFilter, Paging, Scope};
use maud::{Markup, html};

pub(super) use self::delays::notices as delays;
use super::{
    HOME, Result, alerts, first_steps,
    session::PageRequest,
    ui::{self, Screen, Tone, time, words::number},
};
use crate::App;

const ALERTS: u32 = 4;

pub(super) fn routes() -> Router<App> {
    Router::new().route(HOME, get(show))
}

async fn show(request: PageRequest) -> Result<Response> {
    if let Some(start) = ui::first_open_to(&request).filter(|&start| start != HOME) {
        return Ok(Redirect::to(start).into_response());
    }
    let (engine, tenant) = (&request.engine, request.tenant(Scope::Read)?);
    let monitoring = engine.monitoring(tenant);
    let (counts, troubles, summary, status, outages, throughput, raised) = tokio::try_join!(
        engine.care(tenant).counts(None),
        monitoring.side_troubles(),
        monitoring.summary(None, true),
        monitoring.status(None),
        engine.outages(),
        monitoring.throughput(None),
        monitoring.alerts(AlertFilter::default(), Paging::first(ALERTS)),
    )?;
    let notices = [delays::notices(&request, &status, &outages), needs::notices(&request, troubles)].concat();
    let is_new = summary.states.values().all(|&count| count == 0);
    let top = html! {
        @if counts.total > 0 { (needs::card(&request, &counts).await?) }
        @else if notices.is_empty() && !is_new {
            (ui::notice(Tone::Good, html! { p { strong { (t!("Nothing needs you.")) } " " (t!("The care list is empty.")) } }))
        }
        @for notice in &notices { (notice) }
    };
    let nearest = deadlines::nearest(&request).await?;
    if is_new && nearest.is_empty() {
        let body = html! { (top) (first_steps::card(&request).await?) };
        return Ok(Screen::new(t!("Overview"), body).refreshed(Some(5)).into_response());
    }

    let accepted: u64 = throughput.intervals.iter().map(|interval| interval.accepted).sum();
    let tile = |name: &str, value: &str, note: Markup| html! { div .card.tile { span { (name) } strong { (value) } small { (note) } } };
    let body = html! {
        (top)
        div .tiles {
            @match nearest.first() {
                Some(it) => (tile(t!("Nearest deadline"), &time::left_text(it.at, request.now), time::deadline(engine, it.channel, it.at))),
                None => (tile(t!("Nearest deadline"), t!("None"), html! { (t!("no deadline is running")) })),
            }
            (tile(t!("On their way"), &number(clients::under_way(&summary.states)), html! { (t!("waiting, or sent and undecided")) }))
            (tile(t!("Finished"), &number(accepted), html! { (t!("in the last 24 hours")) }))
        }
        div .columns {
            (ui::card(t!("Finished deliveries, by the hour"), chart::show(&throughput)))
            (ui::card(t!("Network limits in use"), quotas::show(&request, &status)))
            (ui::card(t!("Nearest deadlines"), deadlines::table(&request, nearest)))
            section .card {
                header { h2 { (t!("Latest alerts")) } a href=(alerts::PATH) { (t!("All alerts")) } }
                @if raised.items.is_empty() { (ui::empty(t!("No alerts have been raised."))) }
                @else { ol .timeline.brief { @for alert in &raised.items { (alerts::item(&request, alert, Markup::default())) } } }
            }
        }
        (ui::card(t!("Clients"), clients::show(&request, &summary, &counts, &status).await?))
    };
    Ok(Screen::new(t!("Overview"), body).refreshed(Some(5)).into_response())
}

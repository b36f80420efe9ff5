//! A row for each client, those that need someone first.

use std::{cmp::Reverse, collections::BTreeMap};

use kwit_core::State;
use kwit_engine::{CareCounts, Paging, Scope, SendingStatus, Summary};
use maud::{Markup, html};

use crate::console::{
    Result, care, form, invoices,
    session::PageRequest,
    ui::{self, Tone, time, words},
};

const ROWS: u32 = 100;

pub(super) fn under_way(states: &BTreeMap<State, u64>) -> u64 {
    states.iter().filter(|(state, _)| state.is_under_way()).map(|(_, count)| count).sum()
}

pub(super) async fn show(
    request: &PageRequest,
    summary: &Summary,
    care: &CareCounts,
    status: &SendingStatus,
) -> Result<Markup> {
    let mut clients = summary.clients.clone().unwrap_or_default();
    let first = request.engine.clients(request.tenant(Scope::Read)?).list(Paging::first(ROWS)).await?;
    for name in first.items.into_iter().map(|client| client.name).chain(care.clients.keys().cloned()) {
        clients.entry(name).or_default();
    }
    let needing = |name: &_| care.clients.get(name).copied().unwrap_or(0);
    let mut clients: Vec<_> = clients.into_iter().collect();
    clients
        .sort_by_cached_key(|(name, states)| Reverse((needing(name), under_way(states), !states.is_empty())));
    clients.truncate(ROWS as usize);

    let mut drain = BTreeMap::new();
    for backlog in status.backlogs.iter().filter(|it| it.drain_seconds >= 60) {
        let longest = drain.entry(&backlog.client).or_insert(backlog.drained_at);
        *longest = backlog.drained_at.max(*longest);
    }
    let rows = clients.iter().map(|(name, states)| {
        let own = [("client", name.as_str())];
        [
            html! { a href=(form::link(invoices::PATH, &own)) { (name) } },
            html! { @match needing(name) {
                0 => span .quiet { "0" },
                count => a href=(form::link(care::PATH, &own)) { (ui::badge(Tone::Bad, words::number(count))) },
            } },
            html! {
                (words::number(under_way(states)))
                @if let Some(&at) = drain.get(name) { small { (rich!("sent by about {time}", time = time::moment(at))) } }
            },
            html! { (words::number(states.get(&State::Accepted).copied().unwrap_or(0))) },
            html! { (words::number(states.values().sum::<u64>())) },
        ]
    });
    let columns = [
        (t!("Client"), "name"),
        (t!("Needs you"), "figure"),
        (t!("On their way"), "figure"),
        (t!("Finished"), "figure"),
        (t!("All invoices"), "figure"),
    ];
    Ok(html! {
        (ui::table(columns, rows))
        @if first.next.is_some() { small { (t!("The first {count} clients: those that need you, and then the busiest.", count = ROWS)) } }
    })
}

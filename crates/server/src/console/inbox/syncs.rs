//! How the fetching stands, and the button that hastens it.

use kwit_engine::{Scope, SyncState, SyncStatus};
use maud::{Markup, html};

use super::{PATH, role_name};
use crate::console::{
    Result,
    form::Form,
    session::PageRequest,
    ui::{self, Done, Tone, time},
};

/// More than this many are folded away, so that an office still sees its invoices.
const SHOWN_OPEN: usize = 4;

pub(super) async fn start(request: PageRequest) -> Result<Done> {
    request.engine.inbox(request.tenant(Scope::Admin)?).sync_now(request.form.parse("client")?, None).await?;
    let list = Form::default().with("client", request.form.get("client")).link(PATH);
    Ok(Done::new(list, "Kwit asks KSeF as soon as its limits allow."))
}

pub(super) fn card(request: &PageRequest, statuses: &[SyncStatus]) -> Markup {
    if statuses.is_empty() {
        return ui::notice(
            Tone::Info,
            html! { p {
                "Nothing is being fetched. Add or replace a KSeF credential with a role ticked under “Fetch invoices”."
                @if request.may(Scope::Admin) { " " a href="/console/credentials" { "Open the credentials" } }
            } },
        );
    }
    let columns =
        [("Taxpayer", "name"), ("Role", ""), ("Complete until", ""), ("Next run", ""), ("Status", "")];
    let rows = statuses.iter().map(|it| {
        [
            html! { (it.taxpayer) @if request.is_operator() { small { (it.client) } } },
            html! { (role_name(it.role)) },
            it.complete_until.map(time::moment).unwrap_or_default(),
            it.next_run_at.map(|at| time::near(at, request.now)).unwrap_or_default(),
            match it.state {
                SyncState::Stalled => ui::badge(Tone::Bad, "Stalled"),
                SyncState::Paused => ui::badge(Tone::Plain, "Client disabled"),
                SyncState::Running => ui::badge(Tone::Info, "Fetching"),
                SyncState::Idle if it.problem.is_some() => ui::badge(Tone::Warn, "Incomplete"),
                SyncState::Idle => ui::badge(Tone::Good, "Up to date"),
            },
        ]
    });
    html! {
        @for it in statuses {
            @if let Some(problem) = it.problem.as_ref().filter(|_| it.state != SyncState::Paused) {
                (ui::notice(
                    if it.state == SyncState::Stalled { Tone::Bad } else { Tone::Warn },
                    html! { p { (it.taxpayer) " · " (role_name(it.role)) } (ui::problem(problem)) },
                ))
            }
        }
        details .card open[statuses.len() <= SHOWN_OPEN] {
            summary { "Synchronisation" }
            (ui::table(columns, rows))
        }
    }
}

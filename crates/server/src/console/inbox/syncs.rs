//! How the fetching stands, and the button that hastens it.

use kwit_engine::{Scope, SyncStanding, SyncState};
use maud::{Markup, html};

use super::{PATH, role_name};
use crate::console::{
    Result,
    form::Form,
    session::Visit,
    ui::{self, Done, Tone, time},
};

/// More than this many are folded away, so that an office still sees its invoices.
const SHOWN_OPEN: usize = 4;

pub(super) async fn start(visit: Visit) -> Result<Done> {
    visit.engine.inbox(visit.reach(Scope::Admin)?).sync_now(visit.form.parse("client")?, None).await?;
    let list = Form::default().with("client", visit.form.get("client")).link(PATH);
    Ok(Done::new(list, "Kwit asks KSeF as soon as its limits allow."))
}

pub(super) fn card(visit: &Visit, standings: &[SyncStanding]) -> Markup {
    if standings.is_empty() {
        return ui::notice(
            Tone::Info,
            html! { p {
                "Nothing is being fetched. Add or replace a KSeF credential with a role ticked under “Fetch invoices”."
                @if visit.may(Scope::Admin) { " " a href="/console/credentials" { "Open the credentials" } }
            } },
        );
    }
    let columns =
        [("Taxpayer", "name"), ("Role", ""), ("Complete until", ""), ("Next run", ""), ("Status", "")];
    let rows = standings.iter().map(|it| {
        [
            html! { (it.taxpayer) @if visit.is_operator() { small { (it.client) } } },
            html! { (role_name(it.role)) },
            it.complete_until.map(time::moment).unwrap_or_default(),
            it.next_run_at.map(|at| time::near(at, visit.now)).unwrap_or_default(),
            match it.state {
                SyncState::Stalled => ui::badge(Tone::Bad, "Stalled"),
                SyncState::Running => ui::badge(Tone::Info, "Fetching"),
                SyncState::Idle if it.problem.is_some() => ui::badge(Tone::Warn, "Incomplete"),
                SyncState::Idle => ui::badge(Tone::Good, "Up to date"),
            },
        ]
    });
    html! {
        @for it in standings {
            @if let Some(problem) = &it.problem {
                (ui::notice(
                    if it.state == SyncState::Stalled { Tone::Bad } else { Tone::Warn },
                    html! { p { (it.taxpayer) " · " (role_name(it.role)) } (ui::problem(problem)) },
                ))
            }
        }
        details .card open[standings.len() <= SHOWN_OPEN] {
            summary { "Synchronisation" }
            (ui::table(columns, rows))
        }
    }
}

//! How the fetching stands, and the button that hastens it.

use kwit_core::connector::InboxSource;
use kwit_engine::{Scope, SyncOptions, SyncState, SyncStatus};
use maud::{Markup, html};

use super::{PATH, SYNC, role_name, search};
use crate::console::{
    Result, admin,
    session::PageRequest,
    ui::{self, Done, Tone, time, words},
};

/// More than this many are folded away, so that an office still sees its invoices.
const SHOWN_OPEN: usize = 4;

pub(super) async fn start(request: PageRequest) -> Result<Done> {
    let options = SyncOptions {
        since: None,
        accept_gaps: request.form.has("accept_gaps"),
        channel: request.form.parse("channel")?,
    };
    let accepts_gaps = options.accept_gaps;
    let statuses = request
        .engine
        .inbox(request.tenant(Scope::Admin)?)
        .sync_now(request.form.parse("client")?, options)
        .await?;
    let list = search::view(&request.form).link(PATH);
    let message = match statuses.iter().any(|it| it.state == SyncState::Running) {
        _ if accepts_gaps => t!("The gaps are accepted."),
        true => t!("Kwit asks the networks as soon as their limits allow."),
        false => t!("Nothing can be fetched just now. The causes are below."),
    };
    Ok(Done::new(list, message))
}

pub(super) fn card(request: &PageRequest, statuses: &[SyncStatus]) -> Markup {
    if statuses.is_empty() {
        return ui::notice(
            Tone::Info,
            html! { p {
                (t!("Nothing is being fetched. Open a credential, and tick a role under “Fetch invoices”."))
                @if request.may(Scope::Admin) { " " a href=(admin::CREDENTIALS) { (t!("Open the credentials")) } }
            } },
        );
    }
    let columns = [
        (t!("Taxpayer"), "name"),
        (t!("Role"), ""),
        (t!("Complete until"), ""),
        (t!("Next run"), ""),
        (t!("Status"), ""),
    ];
    let rows = statuses.iter().map(|it| {
        [
            html! { (it.taxpayer) @if request.is_operator() { small { (it.client) } } },
            html! { (role_name(it.role)) small { (source(request, it)) } },
            it.complete_until.map(time::moment).unwrap_or_default(),
            it.next_run_at.map(|at| time::near(at, request.now)).unwrap_or_default(),
            match it.state {
                SyncState::Stalled => ui::badge(Tone::Bad, t!("Stalled")),
                SyncState::Paused => ui::badge(Tone::Plain, t!("Client disabled")),
                SyncState::Running if it.waiting > 0 => {
                    ui::badge(Tone::Info, t!("Fetching, {count} to go", count = words::number(it.waiting)))
                }
                SyncState::Running => ui::badge(Tone::Info, t!("Fetching")),
                SyncState::Idle if it.problem.is_some() => ui::badge(Tone::Warn, t!("Incomplete")),
                SyncState::Idle if it.complete_until.is_none() => ui::badge(Tone::Plain, t!("Waiting")),
                SyncState::Idle => ui::badge(Tone::Good, t!("Up to date")),
            },
        ]
    });
    html! {
        @for it in statuses {
            @if let Some(problem) = it.problem.as_ref().filter(|_| it.state != SyncState::Paused) {
                (ui::notice(
                    if it.state == SyncState::Stalled { Tone::Bad } else { Tone::Warn },
                    html! { p { (it.taxpayer) " · " (role_name(it.role)) " · " (source(request, it)) }
                        (ui::problem_of(request.engine.spec(it.channel).ok(), problem))
                        (gaps(request, it)) },
                ))
            }
        }
        details #syncs .card open[statuses.len() <= SHOWN_OPEN] {
            summary { (t!("Synchronisation")) }
            (ui::table(columns, rows))
        }
    }
}

fn source(request: &PageRequest, it: &SyncStatus) -> &'static str {
    if it.source == InboxSource::Mailbox {
        t!("Mailbox")
    } else {
        words::network(&request.engine, it.channel)
    }
}

fn gaps(request: &PageRequest, it: &SyncStatus) -> Markup {
    html! {
        @if it.gap_count > 0 {
            details .choice {
                summary { (t!("{count} {count:gap|gaps}", count = words::number(it.gap_count))) }
                form .stack method="post" action=(SYNC) {
                    ul { @for gap in &it.gaps { li { (time::moment(gap.at)) ": " (ui::prose(&gap.problem.message)) } } }
                    @if request.may(Scope::Admin) {
                        (request.token())
                        input type="hidden" name="client" value=(it.client);
                        input type="hidden" name="channel" value=(it.channel);
                        p { (t!("Once you have got them in another way, accept the gaps. That holds for all of this client's on this channel.")) }
                        button .danger name="accept_gaps" value="yes" { (t!("Accept the gaps")) }
                    }
                }
            }
        }
    }
}

//! Waiting for the syncs, and saying how each has ended.

use std::time::Duration;

use anyhow::Result;
use kwit_core::{ClientId, connector::InboxSource, waits::after};
use kwit_engine::{Engine, SyncState, SyncStatus, TenantScope};
use tokio_util::sync::CancellationToken;

use crate::{
    commands::{all, worker::work_while},
    exit::Exit,
    output::{self, instant, note, or_dash},
};

pub async fn finish(
    engine: &Engine,
    client: Option<&ClientId>,
    timeout: Duration,
    stop: &CancellationToken,
) -> Result<Exit> {
    let statuses = || {
        all(async |paging| engine.inbox(&TenantScope::Operator).sync_statuses(client.cloned(), paging).await)
    };
    let give_up_at = after(engine.now(), timeout);
    // One whose quota comes back only after the timeout is not waited for.
    let is_awaited = |it: &SyncStatus| it.state == SyncState::Running && it.next_run_at < Some(give_up_at);
    work_while(engine, ("fetching invoices", timeout), stop, async || {
        Ok(statuses().await?.iter().any(is_awaited))
    })
    .await?;

    let exits: Vec<_> = statuses().await?.iter().map(report).collect();
    Ok([Exit::Refused, Exit::UnderWay].into_iter().find(|exit| exits.contains(exit)).unwrap_or(Exit::Done))
}

pub fn report_accepted(it: &SyncStatus) {
    note(format_args!(
        "Gaps accepted for {} on {}, of {}: {}.",
        it.taxpayer, it.channel, it.client, it.gap_count
    ));
    it.gaps.iter().for_each(|gap| note(format_args!("  {}", gap.problem.message)));
}

fn report(it: &SyncStatus) -> Exit {
    let (words, exit) = match it.state {
        SyncState::Idle if it.problem.is_none() => (format!("{} new", it.last_run_received), Exit::Done),
        SyncState::Idle => (format!("{} new, and some missing", it.last_run_received), Exit::Refused),
        SyncState::Paused => ("not fetched".to_owned(), Exit::Done),
        SyncState::Stalled => ("stalled".to_owned(), Exit::Refused),
        SyncState::Running => (
            format!("not finished, and goes on from {}", or_dash(it.next_run_at.map(instant))),
            Exit::UnderWay,
        ),
    };
    let until = it.complete_until.map(|at| format!("; complete until {}", instant(at))).unwrap_or_default();
    let problem = it.problem.as_ref().map(output::problem).unwrap_or_default();
    let source = match it.source {
        InboxSource::Network | InboxSource::Filings => "",
        InboxSource::AccessPoint => " at the access point",
        InboxSource::Mailbox => " in the mailbox",
    };
    note(format_args!("{} as {}{source}, for {}: {words}{until}{problem}", it.taxpayer, it.role, it.client));
    it.gaps
        .iter()
        .filter(|gap| it.problem.as_ref() != Some(&gap.problem))
        .for_each(|gap| note(format_args!("  {}", gap.problem.message)));
    if it.gap_count > 0 {
        note(format_args!(
            "  Gaps: {}. Once they are dealt with, run `kwit inbox --client {} --channel {} --accept-gaps`.",
            it.gap_count, it.client, it.channel
        ));
    }
    exit
}

//! Works on the store like any other node until the syncs have run.

use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;
use kwit_core::{ClientId, waits::after};
use kwit_engine::{Engine, Role, SyncState, SyncStatus, TenantScope};
use tokio_util::sync::CancellationToken;

use crate::{
    commands::all,
    exit::Exit,
    output::{self, instant, note, or_dash},
};

const LOOK_EVERY: Duration = Duration::from_millis(100);

pub async fn finish(
    engine: &Engine,
    client: Option<&ClientId>,
    timeout: Duration,
    stop: &CancellationToken,
) -> Result<Exit> {
    let (worker, done) = (engine.clone(), stop.child_token());
    let worker_stop = done.clone();
    let working = tokio::spawn(async move { worker.deliver(Role::OneShot, &worker_stop).await });

    let statuses = || {
        all(async |paging| engine.inbox(&TenantScope::Operator).sync_statuses(client.cloned(), paging).await)
    };
    let give_up_at = after(engine.now(), timeout);
    // One whose quota comes back only after the timeout is not waited for.
    let is_awaited = |it: &SyncStatus| it.state == SyncState::Running && it.next_run_at < Some(give_up_at);
    let progress = ProgressBar::new_spinner().with_message("fetching invoices");
    let watching = async {
        // The worker logs a store that is down, and carries on when it is back.
        while statuses().await.map_or(true, |all| all.iter().any(is_awaited)) {
            progress.tick();
            tokio::time::sleep(LOOK_EVERY).await;
        }
    };
    let _ = tokio::time::timeout(timeout, stop.run_until_cancelled(watching)).await;
    done.cancel();
    progress.finish_and_clear();
    working.await?;

    let exits: Vec<_> = statuses().await?.iter().map(report).collect();
    Ok([Exit::Refused, Exit::UnderWay].into_iter().find(|exit| exits.contains(exit)).unwrap_or(Exit::Done))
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
    note(format_args!("{} as {}, for {}: {words}{until}{problem}", it.taxpayer, it.role, it.client));
    exit
}

//! Where each run of a feed starts, and when the feed is next due.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Problem,
    connector::{Extent, Gap, InboxSource},
    waits::{Backoff, after, before, between, jittered},
};
use kwit_store::{InboxFeed, SyncPosition, SyncRun};

/// From the end of one run to the start of the next, unless a person asks.
const PACE: Duration = Duration::from_secs(15 * 60);
const SWEEP_PACE: Duration = Duration::from_secs(24 * 3600);
/// How far behind the cursor a sweep looks for invoices that showed up late.
const SWEEP_DEPTH: Duration = Duration::from_secs(7 * 24 * 3600);

/// How soon a sweep goes over a gap again.
const GAP_SWEEP: Backoff = Backoff { first: PACE, longest: SWEEP_PACE };

const RETRY: Backoff = Backoff { first: Duration::from_secs(5), longest: PACE };
/// The waits between this many add up to some twenty minutes.
const FAULTS_TO_STALL: u32 = 9;
/// After this many, what the network has prepared is given up and asked for afresh.
const FAULTS_A_DOWNLOAD: u32 = 3;
/// A network may take repeated bad logins for an attack.
const AFTER_REFUSAL: Backoff = Backoff { first: PACE, longest: Duration::from_secs(6 * 3600) };

/// Ends a stalled run once a person names another day to start from. The network may never serve
/// the range that it is at, and nothing newer would come.
pub(super) fn drop_replaced_run(feed: &mut InboxFeed) {
    let position = &mut feed.position;
    let is_replaced =
        position.faults >= FAULTS_TO_STALL && position.request.is_some_and(|it| it.since.is_some());
    if let Some(run) = position.run.take_if(|_| is_replaced) {
        (position.gap, feed.progress) = (earliest(position.gap.take(), run.gap), None);
    }
}

/// The run that is under way, or else a new one.
pub(super) fn run(position: &mut SyncPosition, beginning: Timestamp, now: Timestamp) -> SyncRun {
    if let Some(run) = &position.run {
        return run.clone();
    }
    let request = position.request.take();
    let sweep_pace = match position.gap {
        Some(_) if request.is_some() => Duration::ZERO,
        Some(_) => GAP_SWEEP.exact(position.failed_sweeps),
        None => SWEEP_PACE,
    };
    let sweeps = position.swept_at.is_none_or(|at| between(at, now) >= sweep_pace);
    let cursor = position.cursor.unwrap_or(beginning);
    let further = [
        sweeps.then(|| before(cursor, SWEEP_DEPTH).max(beginning)),
        position.gap.as_ref().filter(|_| sweeps).map(|gap| gap.from),
        request.and_then(|request| request.since),
    ];
    let place = further.into_iter().flatten().fold(cursor, Timestamp::min);
    let received = if request.is_some_and(|it| it.waited) { position.received } else { 0 };
    position
        .run
        .insert(SyncRun { place, sweeps, urgent: request.is_some(), received, gap: None, more: false })
        .clone()
}

/// Moves the feed on, once the last invoices of a download have been stored.
pub(super) fn advance(
    feed: &mut InboxFeed,
    extent: Extent,
    beginning: Timestamp,
    now: Timestamp,
    jitter: f64,
) {
    let position = &mut feed.position;
    let Some(mut run) = position.run.take() else { return };
    (feed.progress, feed.due_at) = (None, Some(now));
    (position.faults, position.problem, position.stalled) = (0, None, false);
    // A feed from an earlier release has no start on record, and began at the beginning.
    let start = position.start.or(position.cursor.map(|_| beginning));
    position.start = start.into_iter().chain([run.place.max(beginning)]).min();
    position.cursor = position.cursor.max(Some(extent.until));
    (run.place, run.gap) = (extent.until, earliest(run.gap, extent.gap));
    if extent.more {
        position.run = Some(SyncRun { more: true, ..run });
        return;
    }

    (position.finished_at, position.received) = (Some(now), run.received);
    // One that ends short of the cursor may not have passed the gap.
    if run.sweeps && Some(run.place) == position.cursor {
        position.failed_sweeps =
            if run.gap.is_some() && position.gap.is_some() { position.failed_sweeps + 1 } else { 0 };
        (position.swept_at, position.gap) = (Some(now), run.gap);
    } else {
        position.gap = earliest(position.gap.take(), run.gap);
    }
    match &mut position.request {
        Some(request) => request.waited = true,
        // A server asks for the next run, so that a command which only sends never makes one.
        None if feed.source == InboxSource::Filings => feed.due_at = None,
        None => feed.due_at = Some(after(now, jittered(PACE, jitter))),
    }
}

/// Schedules another try after a fault that may well pass.
pub(super) fn retry_later(feed: &mut InboxFeed, problem: Problem, now: Timestamp, jitter: f64) {
    let position = &mut feed.position;
    feed.due_at = Some(after(now, RETRY.wait(position.faults, jitter)));
    position.faults = position.faults.saturating_add(1);
    (position.problem, position.stalled) = (Some(problem), position.faults >= FAULTS_TO_STALL);
    feed.progress.take_if(|_| position.faults.is_multiple_of(FAULTS_A_DOWNLOAD));
}

/// The network will not let the credential read.
pub(super) fn refuse(feed: &mut InboxFeed, problem: Problem, retest: bool, now: Timestamp, jitter: f64) {
    let position = &mut feed.position;
    feed.due_at = retest.then(|| after(now, AFTER_REFUSAL.wait(position.faults, jitter)));
    position.faults = position.faults.saturating_add(1);
    (position.problem, position.stalled) = (Some(problem), true);
    feed.collect_at = None;
}

fn earliest(one: Option<Gap>, other: Option<Gap>) -> Option<Gap> {
    one.into_iter().chain(other).min_by_key(|gap| gap.from)
}

//! How a sync stands, and up to when its inbox is complete.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Channel, ClientId, Problem, TaxId,
    connector::{InboxRole, InboxSource},
    waits::before,
    words,
};
use kwit_store::{CredentialStatus, InboxFeed, Tx};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Result;

/// An item that has been failing for this long is a gap, although it is still tried.
const PATIENCE: Duration = Duration::from_secs(15 * 60);
const GAPS_SHOWN: u32 = 20;

words! {
    /// What a sync is doing.
    pub enum SyncState {
        /// Waiting for its next run.
        Idle = "idle",
        /// Due or under way, perhaps waiting for quota or to try again.
        Running = "running",
        /// Held up by its `problem`.
        Stalled = "stalled",
        /// Its client is disabled. It goes on from where it was once the client is enabled.
        Paused = "paused",
    }
}

/// How the fetching of one taxpayer's invoices stands, in one role and from one source.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = SyncStanding)]
pub struct SyncStatus {
    pub client: ClientId,
    pub channel: Channel,
    pub taxpayer: TaxId,
    pub role: InboxRole,
    pub source: InboxSource,
    pub state: SyncState,
    /// Nothing older has been asked for. ANAF, for one, keeps only 60 days.
    pub complete_from: Option<Timestamp>,
    /// All that the network stored before this instant is in the inbox.
    pub complete_until: Option<Timestamp>,
    /// How many messages or mails are listed and still to be fetched.
    pub waiting: u64,
    /// How many things are missing. They hold `complete_until` back until they come, or a person accepts them.
    pub gap_count: u64,
    /// The oldest 20 of them.
    pub gaps: Vec<SyncGap>,
    /// When a run last reached the network's present.
    pub last_run_at: Option<Timestamp>,
    /// How many invoices were new in that run.
    pub last_run_received: u64,
    /// When the network is next asked. Null while it waits for a person.
    pub next_run_at: Option<Timestamp>,
    pub problem: Option<Problem>,
}

/// Something that should be in the inbox, and is not.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct SyncGap {
    /// It did not reach the network before this.
    pub at: Timestamp,
    pub problem: Problem,
}

pub(crate) fn failing_before(now: Timestamp) -> Timestamp {
    before(now, PATIENCE)
}

pub(super) fn status(tx: &mut Tx<'_>, feed: InboxFeed) -> Result<SyncStatus> {
    let (next_step_at, now) = (feed.next_step_at(), tx.now());
    let InboxFeed { key, name, role, source, position, .. } = feed;
    let refused = tx.credential_of(&name)?.filter(|it| it.status == CredentialStatus::Refused);
    let paused = tx.client_is_disabled(&name.client)?.then(|| paused(&name.client));
    let items = tx.item_tally(key, failing_before(now))?;
    let waiting = items.open - items.gaps;
    let state = if paused.is_some() {
        SyncState::Paused
    } else if position.stalled || refused.is_some() {
        SyncState::Stalled
    } else if position.run.is_some() || waiting > 0 || next_step_at.is_some_and(|at| at <= now) {
        SyncState::Running
    } else {
        SyncState::Idle
    };
    let in_download =
        position.run.and_then(|run| run.gap).into_iter().chain(position.gap).min_by_key(|gap| gap.from);
    let mut gaps = Vec::from_iter(in_download.map(|gap| SyncGap { at: gap.from, problem: gap.problem }));
    let gap_count = items.gaps + gaps.len() as u64;
    if items.gaps > 0 {
        let missing = tx.gaps(key, failing_before(now), GAPS_SHOWN)?.into_iter();
        gaps.extend(missing.filter_map(|it| Some(SyncGap { at: it.item.at, problem: it.problem? })));
    }
    let first_missing = gaps.iter().map(|gap| gap.at).chain(items.oldest);
    Ok(SyncStatus {
        client: name.client,
        channel: name.channel,
        taxpayer: name.seller,
        role,
        source,
        state,
        complete_from: position.start,
        complete_until: position.cursor.map(|cursor| first_missing.fold(cursor, Timestamp::min)),
        waiting,
        gap_count,
        last_run_at: position.finished_at,
        last_run_received: position.received,
        next_run_at: refused.as_ref().map_or(next_step_at, |it| it.retest_at).filter(|_| paused.is_none()),
        problem: paused
            .or(refused.and_then(|it| it.problem))
            .or(position.problem)
            .or(gaps.first().map(|gap| gap.problem.clone())),
        gaps,
    })
}

pub(super) fn paused(client: &ClientId) -> Problem {
    Problem::new(
        "client-disabled",
        format!("Client `{client}` is disabled, so its invoices are not fetched."),
        "Enable it. The fetching then goes on from where it stopped.",
    )
}

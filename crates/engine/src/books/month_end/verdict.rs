//! Why a month is not complete.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{Problem, billing::Source, waits::between};

use super::{FilingsCheck, MonthEnd, MonthEndCounts, follow_ups::FollowUp};
use crate::{Engine, Result, SyncState, SyncStatus};

/// An invoice of a past month can be filed on any later day, so an older answer proves too little. A server
/// asks about twice within this time.
const FRESH: Duration = Duration::from_secs(2 * 3600);

const NOT_CHECKED: &str = "not-checked";
const NOT_FETCHED: &str = "purchases-not-fetched";
const NOT_ARCHIVED: &str = "receipts-not-archived";

pub(super) struct Known<'a> {
    pub now: Timestamp,
    /// Of the month.
    pub end: Timestamp,
    pub has_taxpayers: bool,
    /// The client's watched folders that do not work, and so may hold invoices that nobody has seen.
    pub broken_folders: usize,
    /// Those that fetch purchases.
    pub syncs: &'a [SyncStatus],
    pub follow_ups: &'a [FollowUp],
    pub sources_behind: Vec<&'a dyn Source>,
}

/// Whether the sync is at work, and has yet to pass the month's end.
pub(super) fn is_catching_up(sync: &SyncStatus, end: Timestamp) -> bool {
    sync.state == SyncState::Running && sync.complete_until < Some(end)
}

impl MonthEnd {
    /// Whether all that it lacks is an answer that has been asked for.
    pub fn waits_for_network(&self) -> bool {
        !self.complete
            && self.checking
            && self.reasons.iter().all(|it| [NOT_CHECKED, NOT_FETCHED, NOT_ARCHIVED].contains(&&*it.code))
    }
}

impl Engine {
    pub(super) fn reasons_against(&self, report: &MonthEnd, known: &Known<'_>) -> Result<Vec<Problem>> {
        let MonthEndCounts { undelivered, filed_elsewhere_open, number_gaps_open, .. } = report.counts;
        let is_over = known.now >= known.end;
        let counted = [
            (
                undelivered > 0,
                "undelivered",
                format!("Invoices that have not got through: {undelivered}."),
                "Wait for those that are under way. The care list gives the cause and the next step for the others.",
            ),
            (
                filed_elsewhere_open > 0,
                "filed-elsewhere",
                format!("Invoices that the network holds and Kwit did not send: {filed_elsewhere_open}."),
                "Find out who issued them, and accept those that are in order. If the client also uses other \
                 software, set its `other_software`.",
            ),
            (
                number_gaps_open > 0,
                "number-gaps",
                format!("Gaps in the numbering: {number_gaps_open}."),
                "Hand in the invoices that are missing, or accept each gap with its reason.",
            ),
            (
                known.broken_folders > 0,
                "folder-not-working",
                format!("Watched folders that do not work, and may hold invoices: {}.", known.broken_folders),
                "The care list gives the cause.",
            ),
            (
                !known.has_taxpayers,
                "nothing-known",
                "This client has no credential and no invoice of the month, so nothing is known of it."
                    .to_owned(),
                "Add its credential.",
            ),
            (
                !is_over,
                "month-not-over",
                format!("{} has not ended.", report.month),
                "Look again once it has.",
            ),
        ];
        let mut reasons: Vec<_> = counted
            .into_iter()
            .filter(|it| it.0)
            .map(|(_, code, message, next)| Problem::new(code, message, next))
            .collect();

        let is_fresh =
            |until: Timestamp| between(until, known.now) <= FRESH && (until >= known.end || !is_over);
        for check in report.checks.iter().filter(|it| it.has_more || !it.checked_until.is_some_and(is_fresh))
        {
            reasons.push(not_checked(check, self.spec(check.channel)?.title));
        }
        for it in known.follow_ups {
            let (network, taxpayer, count) =
                (self.spec(it.name.channel)?.title, &it.name.seller, it.wanted_receipts);
            let next_step = match it.can_log_in {
                true => asking_advice(it.is_running),
                false => "Give this seller a credential that works.",
            };
            if it.statuses.is_some_and(|it| it.has_unread || !it.listed_at.is_some_and(is_fresh)) {
                let message = format!(
                    "The latest statuses of {taxpayer} at {network} have not been read, and one may be a rejection."
                );
                reasons.push(Problem::new(NOT_CHECKED, message, next_step));
            }
            if count > 0 {
                let message = format!(
                    "Receipts of {taxpayer} that are not archived, and that {network} keeps only for a time: {count}."
                );
                reasons.push(Problem::new(NOT_ARCHIVED, message, next_step));
            }
        }
        for source in known.sources_behind.iter().filter(|_| is_over) {
            reasons.push(Problem::new(
                "source-not-checked",
                format!(
                    "Kwit has not caught up with {} since the month's end, so it may lack invoices.",
                    source.title()
                ),
                format!(
                    "Run `kwit {} catch-up`, or wait for a server, which does that every hour.",
                    source.name()
                ),
            ));
        }
        for sync in known.syncs.iter().filter(|it| is_over && it.complete_until < Some(known.end)) {
            let (network, taxpayer) = (self.spec(sync.channel)?.title, &sync.taxpayer);
            let message =
                format!("The purchases of {taxpayer} at {network} are not fetched up to the month's end.");
            reasons.push(with_cause(
                NOT_FETCHED,
                message,
                sync.problem.as_ref(),
                "Wait for the inbox's sync.",
            ));
        }
        Ok(reasons)
    }
}

fn not_checked(check: &FilingsCheck, network: &str) -> Problem {
    let known = check.checked_until.map_or("not known".to_owned(), |at| format!("known only up to {at:.0}"));
    let message = format!("What {network} holds under {} is {known}.", check.taxpayer);
    with_cause(NOT_CHECKED, message, check.problem.as_ref(), asking_advice(check.running))
}

fn asking_advice(is_running: bool) -> &'static str {
    if is_running { "Kwit is asking. Look again in a moment." } else { "Check the month again." }
}

fn with_cause(code: &str, message: String, cause: Option<&Problem>, otherwise: &str) -> Problem {
    match cause {
        Some(cause) => Problem {
            code: code.to_owned(),
            message: format!("{message} {}", cause.message),
            ..cause.clone()
        },
        None => Problem::new(code, message, otherwise),
    }
}

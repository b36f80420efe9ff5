//! KSeF's ledger against the promises.

use std::time::Duration;

use kwit_core::State;
use kwit_engine::AttemptOutcome;
use kwit_sandbox::{
    Call, DocumentCopy, Effect, Group, KsefEffect, KsefRoute as Route, Outcome, SessionKind, ThrottleCause,
};

use super::copies;
use crate::seeds::{
    judge::Findings,
    record::{Case, Record},
};

/// The longest window in which a call counts.
const HOUR: Duration = Duration::from_secs(3600);

pub fn judge(record: &Record, findings: &mut Findings) {
    for case in &record.cases {
        judge_verdict(record, case, findings);
        judge_copies(record, case, findings);
        judge_throttling(record, case, findings);
    }
    for call in &record.ledger.calls {
        judge_call(record, call, findings);
    }
    count_branches(record, findings);
}

/// Nothing is accepted without KSeF's yes for those bytes, and nothing filed is called otherwise.
fn judge_verdict(record: &Record, case: &Case, findings: &mut Findings) {
    let (invoice, name) = (&case.detail.invoice, case.name());
    let filed = copies(record, case).find(|copy| copy.outcome == Outcome::Accepted);
    if let Some(accepted) = case.detail.history.iter().find(|entry| entry.state == State::Accepted) {
        let said_yes =
            filed.is_some_and(|copy| copy.ksef_number == invoice.network_id && copy.final_at <= accepted.at);
        findings.require(said_yes, || format!("accepted: {name} has no yes from KSeF"));
    }
    if let (Some(receipt), Some(copy)) = (&case.receipt, filed) {
        let receipt = String::from_utf8_lossy(receipt);
        let is_own =
            receipt.contains(&copy.hash) && copy.ksef_number.as_ref().is_some_and(|it| receipt.contains(it));
        findings.require(is_own, || format!("receipt: {name} has another invoice's"));
    }
    if case.is_withdrawn() {
        findings.require(filed.is_none_or(|copy| copy.planted), || format!("withdrawn: {name} is filed"));
    }
}

/// A user is told that KSeF asked for a wait only if it did.
fn judge_throttling(record: &Record, case: &Case, findings: &mut Findings) {
    let attempts = || case.detail.attempts.iter();
    let blamed = attempts().any(|attempt| attempt.outcome == AttemptOutcome::Throttled);
    let asked =
        record.ledger.calls.iter().any(|call| call.route == Route::SendInvoice && call.throttle.is_some());
    findings.require(asked || !blamed, || format!("throttled: {} met no 429", case.name()));
    let dropped =
        attempts().filter(|it| it.problem.as_ref().is_some_and(|problem| problem.code == "held-up"));
    findings.count("stale grant dropped", dropped);
}

/// No document is taken in again while an earlier copy is live or accepted, except after status 500.
fn judge_copies(record: &Record, case: &Case, findings: &mut Findings) {
    let sent: Vec<_> = copies(record, case).filter(|copy| !copy.planted).collect();
    for (place, copy) in sent.iter().enumerate() {
        let is_over = |earlier: &DocumentCopy| {
            earlier.final_at <= copy.taken_at
                && (earlier.outcome != Outcome::Accepted || earlier.shown_status == 500)
        };
        if let Some(earlier) = sent[..place].iter().find(|earlier| !is_over(earlier)) {
            let (name, first, second) = (case.name(), earlier.taken_at, copy.taken_at);
            findings.broken.push(format!("resent: {name} was taken in at {first} and again at {second}"));
        }
        let on_record = |it: &kwit_engine::Attempt| {
            it.session.as_ref() == Some(&copy.session) && it.started_at <= copy.taken_at
        };
        let attempts = case.detail.attempts.iter().filter(|it| on_record(it)).count();
        findings.require(attempts == 1, || {
            format!("unrecorded: {} has {attempts} attempts in {}", case.name(), copy.session)
        });
    }
}

/// No 429 is earned, and no call is made during a pause that Kwit has heard of.
fn judge_call(record: &Record, call: &Call, findings: &mut Findings) {
    let is_held_up = |call: &Call| call.late || record.follows_a_thaw(call.at);
    if call.group.is_none() || is_held_up(call) {
        return;
    }
    let earlier =
        || record.ledger.calls.iter().take_while(|it| it.at < call.at).filter(|it| share_a_counter(it, call));
    let (route, at) = (call.route, call.at);
    let paused = earlier().any(|it| {
        let is_running =
            |wait: u32| it.at + record.latency * 2 < at && at < it.at + Duration::from_secs(wait.into());
        it.throttle.is_some_and(|throttle| is_running(throttle.retry_after)) && was_heard(record, it)
    });
    findings.require(!paused, || format!("pause: {route:?} was called at {at}, within a Retry-After"));

    let earned = match call.throttle.map(|throttle| throttle.cause) {
        Some(ThrottleCause::Earned) => true,
        Some(ThrottleCause::LoweredLimit) => knew_the_limits(record, call),
        _ => false,
    };
    // A call that comes after its grant has run out takes another's place in the window.
    let crowded_out = || earlier().any(|it| at < it.at + HOUR && is_held_up(it));
    findings.require(!earned || crowded_out(), || format!("429: {route:?} earned one at {at}"));
}

fn share_a_counter(one: &Call, other: &Call) -> bool {
    one.group == other.group
        && match one.ksef_group() {
            Some(Group::Anonymous) => true,
            Some(Group::Other) => one.context == other.context && one.route == other.route,
            _ => one.context == other.context,
        }
}

/// Whether KSeF's own reply reached a node in time, and that node was well enough to store it.
fn was_heard(record: &Record, call: &Call) -> bool {
    let spoils = |effect: &Effect| {
        matches!(effect, Effect::SlowReply { .. } | Effect::TruncateReply | Effect::FirewallPage { .. })
    };
    let spoilt = record.faults.iter().any(|(_, it)| call.faults.contains(&it.id) && spoils(&it.fault.effect));
    call.status == call.true_status && !spoilt && !record.was_struck(call.at, call.at + record.latency)
}

/// Whether Kwit had read the limits since they were last lowered, with no frozen node about that
/// could have stored older ones.
fn knew_the_limits(record: &Record, call: &Call) -> bool {
    let lowerings = record
        .faults
        .iter()
        .filter(|(_, it)| matches!(it.fault.effect.downcast(), Some(KsefEffect::LowerLimits { .. })));
    let starts = lowerings.map(|(_, it)| it.scripted_at + it.fault.after.unwrap_or_default());
    let Some(lowered_at) = starts.filter(|&at| at <= call.at).max() else { return true };
    let mut reads =
        record.ledger.calls.iter().filter(|it| it.route == Route::RateLimits && it.context == call.context);
    reads.any(|read| {
        let in_time = lowered_at <= read.at && read.at + record.latency * 2 < call.at;
        in_time
            && read.status == Some(200)
            && was_heard(record, read)
            && !record.was_struck(lowered_at, call.at)
    })
}

fn count_branches(record: &Record, findings: &mut Findings) {
    let (cases, calls) = (|| record.cases.iter(), || record.ledger.calls.iter());
    let attempts = || cases().flat_map(|case| &case.detail.attempts);
    let has_code =
        |attempt: &kwit_engine::Attempt, code| attempt.problem.as_ref().is_some_and(|it| it.code == code);
    let is_duplicate = |case: &&Case| copies(record, case).any(|copy| copy.shown_status == 440);

    for kind in [SessionKind::Online, SessionKind::Batch] {
        let present = cases().filter(|case| {
            let doubted = case.detail.history.iter().any(|entry| entry.state == State::Reconciling);
            let only =
                matches!(&case.detail.attempts[..], [only] if only.outcome == AttemptOutcome::Accepted);
            doubted && only && !is_duplicate(case) && copies(record, case).any(|copy| copy.kind == kind)
        });
        findings.count(format!("reconciled as present: {kind:?}"), present);
    }
    findings.count("fenced as absent", attempts().filter(|it| has_code(it, "never-arrived")));
    let stopped = |call: &&Call| call.route == Route::SendInvoice && call.true_status == Some(400);
    findings.count("late request stopped by the fence", calls().filter(stopped).filter(|call| call.late));
    let thawed = calls().filter(stopped).filter(|call| record.follows_a_thaw(call.at));
    findings.count("thawed node stopped by the fence", thawed);
    findings.count(
        "440 settled as ours",
        cases().filter(is_duplicate).filter(|it| it.state() == State::Accepted),
    );
    findings.count("440 settled as a clash", attempts().filter(|it| has_code(it, "number-clash")));
    let closes = calls().filter(|call| call.route == Route::CloseBatch && call.true_status == Some(204));
    let repeated = closes.filter(|close| {
        let mut before = calls().take_while(|it| it.at < close.at).filter(|it| it.context == close.context);
        let last =
            before.by_ref().filter(|it| it.route == Route::OpenBatch || it.route == Route::CloseBatch).last();
        last.is_some_and(|it| it.route == Route::CloseBatch)
    });
    findings.count("batch close repeated", repeated);
    for cause in [ThrottleCause::OthersTraffic, ThrottleCause::LoweredLimit] {
        findings.count(
            format!("429 from: {cause:?}"),
            calls().filter(|it| it.throttle.is_some_and(|it| it.cause == cause)),
        );
    }
}

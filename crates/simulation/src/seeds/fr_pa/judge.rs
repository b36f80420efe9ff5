//! The platform's ledger against the promises.

use std::{collections::BTreeSet, time::Duration};

use kwit_core::State;
use kwit_engine::AttemptReason;
use kwit_networks::FrPaSettings;
use kwit_sandbox::{Call, FlowCopy, FlowOutcome, FrPaRoute as Route, ThrottleCause};

use super::{copies, has_status, heard, namesakes};
use crate::seeds::{
    judge::Findings,
    record::{Case, Record},
};

pub fn judge(record: &Record, findings: &mut Findings) {
    for case in &record.cases {
        judge_verdict(record, case, findings);
        judge_copies(record, case, findings);
        judge_statuses(record, case, findings);
    }
    for call in &record.ledger.calls {
        judge_call(record, call, findings);
    }
    count_branches(record, findings);
}

/// What stays accepted is the flow that the platform filed for those bytes, unless a person is told.
fn judge_verdict(record: &Record, case: &Case, findings: &mut Findings) {
    let (invoice, name) = (&case.detail.invoice, case.name());
    let mut filed = copies(record, case).filter(|copy| copy.outcome == FlowOutcome::Accepted);
    match case.state() {
        State::Accepted if invoice.problem.as_ref().is_some_and(|it| !it.is_notice()) => {
            let called_duplicate = namesakes(record, case)
                .any(|it| matches!(it.outcome, FlowOutcome::Duplicate { .. }) && has_status(it, 213));
            findings.require(called_duplicate && case.on_care_list, || {
                format!("doubted: {name}, without cause or unseen")
            });
        }
        State::Accepted => {
            let own = filed.find(|copy| Some(&copy.flow_id) == invoice.network_id.as_ref());
            let stands = own.is_some_and(|copy| !has_status(copy, 210) && !has_status(copy, 213));
            findings.require(stands, || format!("accepted: {name} has no yes that stands"));
            let receipt = String::from_utf8_lossy(case.receipt.as_deref().unwrap_or_default());
            let is_own = own.is_none_or(|copy| receipt.contains(&format!("\"{}\"", copy.flow_id)));
            findings.require(is_own, || format!("receipt: {name} has another flow's"));
        }
        _ if case.is_withdrawn() => {
            findings.require(filed.all(|copy| copy.planted), || format!("withdrawn: {name} is filed"))
        }
        _ => {}
    }
}

/// A copy follows one that is live or filed only by the setting, and then only once.
fn judge_copies(record: &Record, case: &Case, findings: &mut Findings) {
    let sent: Vec<_> = copies(record, case).filter(|copy| !copy.planted).collect();
    let follows_a_live_one = |&(place, copy): &(usize, &&FlowCopy)| {
        sent[..place]
            .iter()
            .any(|earlier| earlier.outcome == FlowOutcome::Accepted || earlier.final_at > copy.taken_at)
    };
    let resent = sent.iter().enumerate().filter(follows_a_live_one).count();
    let attempts = &case.detail.attempts;
    let by_setting = attempts.iter().position(|it| it.reason == AttemptReason::CopyDetectable);
    let allowed = by_setting.is_some_and(|place| {
        let waited = |wait| attempts[place - 1].started_at + wait <= attempts[place].started_at;
        record.setup.networks.get::<FrPaSettings>().resend_after.is_some_and(waited)
    });
    // The one resend may itself be proven dead and go again, so only live copies are counted.
    let live = sent.iter().filter(|copy| copy.outcome == FlowOutcome::Accepted).count();
    findings
        .require(resent == 0 || allowed && live <= 2, || format!("resent: {} {resent} times", case.name()));
    findings.require(sent.len() <= attempts.len(), || {
        format!("unrecorded: {} has more flows than attempts", case.name())
    });
}

/// Each status in a history was sent, about that seller's number, and is there once.
fn judge_statuses(record: &Record, case: &Case, findings: &mut Findings) {
    let mut seen = BTreeSet::new();
    for status in heard(case) {
        let mut sent = namesakes(record, case).flat_map(|copy| &copy.statuses);
        let was_sent = sent.any(|it| it.flow_id == status.message_id && it.code.to_string() == status.code);
        findings.require(was_sent, || {
            format!("status: {} has a {} that is not its own", case.name(), status.code)
        });
        findings.require(seen.insert(&status.message_id), || {
            format!("status: {} has a {} twice", case.name(), status.code)
        });
    }
}

/// No call is made during a pause that a well node has heard of.
fn judge_call(record: &Record, call: &Call, findings: &mut Findings) {
    let in_pause = call.throttle.is_some_and(|it| it.cause == ThrottleCause::DuringPause);
    if !in_pause || call.late || record.follows_a_thaw(call.at) {
        return;
    }
    let knew = record.ledger.calls.iter().any(|it| {
        let pause = it.throttle.filter(|throttle| throttle.cause == ThrottleCause::Scripted);
        let ends = pause.map(|pause| it.at + Duration::from_secs(pause.retry_after.into()));
        (&it.context, it.route == Route::FlowToken) == (&call.context, call.route == Route::FlowToken)
            && it.at + record.latency * 2 < call.at
            && ends.is_some_and(|ends| call.at < ends)
            && !record.was_struck(it.at, it.at + record.latency)
    });
    findings.require(!knew, || {
        format!("pause: {:?} was called at {}, within a Retry-After", call.route, call.at)
    });
}

fn count_branches(record: &Record, findings: &mut Findings) {
    let cases = || record.cases.iter();
    let accepted =
        || cases().filter(|case| case.state() == State::Accepted && case.problem_code().is_empty());
    let was = |case: &Case, state| case.detail.history.iter().any(|step| step.state == state);
    let duplicated = |case: &Case, by_status| {
        copies(record, case)
            .any(|it| matches!(it.outcome, FlowOutcome::Duplicate { .. }) && has_status(it, 213) == by_status)
    };
    let found = accepted().filter(|it| was(it, State::Reconciling) && copies(record, it).count() == 1);
    findings.count("flow found by its tracking id", found);
    findings.count("duplicate flow settled as ours", accepted().filter(|it| duplicated(it, false)));
    findings.count("213 settled as a later copy's", accepted().filter(|it| duplicated(it, true)));
    for code in ["absence-unproven", "number-clash", "refused-by-buyer"] {
        findings.count(format!("flow left as: {code}"), cases().filter(|it| it.problem_code() == code));
    }
    findings.count(
        "rejected after acceptance",
        cases().filter(|it| it.state() == State::Rejected && was(it, State::Accepted)),
    );
}

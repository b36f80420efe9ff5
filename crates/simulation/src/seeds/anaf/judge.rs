//! Holds a run against what ANAF really took in.

use kwit_core::State;
use kwit_engine::AttemptOutcome;
use kwit_networks::AnafSettings;
use kwit_sandbox::{AnafOutcome, AnafRoute as Route, Call, Effect, ThrottleCause};

use super::{filed, fired, uploads};
use crate::seeds::{
    judge::Findings,
    record::{Case, Record},
};

pub fn judge(record: &Record, findings: &mut Findings) {
    for case in &record.cases {
        verdict_is_true(record, case, findings);
        nothing_is_resent_blindly(record, case, findings);
    }
    let earned = |call: &&Call| call.throttle.is_some_and(|it| it.cause == ThrottleCause::Earned);
    for call in record.ledger.calls.iter().filter(earned) {
        findings.broken.push(format!("limit: {:?} broke one at {}", call.route, call.at));
    }
    no_rotation_is_raced(record, findings);
    count_branches(record, findings);
}

fn verdict_is_true(record: &Record, case: &Case, findings: &mut Findings) {
    let index = case.detail.invoice.network_id.as_deref().unwrap_or("none");
    match case.state() {
        State::Accepted => {
            let is_filed = filed(record, case).any(|upload| upload.index.to_string() == index);
            findings.require(is_filed, || format!("verdict: {} is not filed as {index}", case.name()));
            let signature = format!("semnatura_{index}.xml");
            let is_its_own =
                case.receipt.as_ref().is_none_or(|zip| String::from_utf8_lossy(zip).contains(&signature));
            findings.require(is_its_own, || format!("receipt: {} holds another's", case.name()));
        }
        // A resend may be refused while the first copy is still in processing.
        state if case.is_withdrawn() || state == State::Rejected && given_up(case) == 0 => {
            let is_filed = filed(record, case).any(|upload| !upload.planted);
            findings.require(!is_filed, || format!("verdict: {} is {state}, and ANAF filed it", case.name()));
        }
        _ => {}
    }
}

fn given_up(case: &Case) -> usize {
    case.detail.attempts.iter().filter(|attempt| attempt.outcome == AttemptOutcome::Doubtful).count()
}

/// An upload may follow one that ANAF took in only after a person's retry of a number clash, or
/// once by `anaf.resend_after` when its wait is over.
fn nothing_is_resent_blindly(record: &Record, case: &Case, findings: &mut Findings) {
    let attempts = &case.detail.attempts;
    let clashes =
        attempts.iter().filter(|it| it.problem.as_ref().is_some_and(|it| it.code == "number-clash")).count();
    let sent = uploads(record, case).filter(|upload| !upload.planted).count();
    findings.require(sent <= 1 + clashes + given_up(case), || {
        format!("resent: {} arrived {sent} times", case.name())
    });

    let mut resends = attempts.iter().filter(|attempt| attempt.outcome == AttemptOutcome::Doubtful);
    let waited = resends.next().is_none_or(|attempt| {
        record
            .setup
            .networks
            .get::<AnafSettings>()
            .resend_after
            .is_some_and(|wait| attempt.settled_at >= Some(attempt.started_at + wait))
    });
    findings.require(waited && resends.next().is_none(), || {
        format!("resent: {} went again unasked", case.name())
    });
}

/// The sandbox refuses a refresh token that has been spent, so each refusal needs an outside cause.
fn no_rotation_is_raced(record: &Record, findings: &mut Findings) {
    let renewals = || record.ledger.calls.iter().filter(|call| call.route == Route::AnafToken);
    for refused in renewals().filter(|call| call.true_status == Some(400)) {
        let was_lost = |call: &Call| {
            let struck = record.was_struck(call.at - record.latency, call.at + record.latency);
            call.at <= refused.at && (struck || call.late || !call.faults.is_empty())
        };
        let has_cause = fired(record, &Effect::RevokeLogin) || renewals().any(was_lost);
        findings.require(has_cause, || format!("rotation: a spent token was used at {}", refused.at));
    }
}

fn count_branches(record: &Record, findings: &mut Findings) {
    let accepted = || record.cases.iter().filter(|case| case.state() == State::Accepted);
    let searched =
        |case: &&Case| case.detail.attempts.last().is_some_and(|attempt| attempt.problem.is_some());
    findings.count("ANAF lost upload found", accepted().filter(searched));
    let copied =
        |case: &&Case| uploads(record, case).any(|it| matches!(it.outcome, AnafOutcome::Duplicate { .. }));
    findings.count("ANAF original adopted", accepted().filter(copied));
    findings.count("ANAF resent by the setting", record.cases.iter().filter(|case| given_up(case) > 0));
    for code in ["outcome-unprovable", "number-clash"] {
        findings
            .count(format!("ANAF {code}"), record.cases.iter().filter(|case| case.problem_code() == code));
    }
}

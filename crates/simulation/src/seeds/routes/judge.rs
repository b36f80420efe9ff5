//! The ledger of the access points and the relay against the promises.

use kwit_core::{Proof, State};
use kwit_sandbox::{AccessPoint, HandOffOutcome};

use super::{hand_offs, mails};
use crate::seeds::{
    judge::Findings,
    record::{Case, Record},
};

pub fn judge(record: &Record, findings: &mut Findings) {
    for case in &record.cases {
        judge_case(record, case, findings);
    }
    let was = |case: &Case, state| case.detail.history.iter().any(|step| step.state == state);
    for access_point in [AccessPoint::Phoss, AccessPoint::Peppyrus] {
        let found = record.cases.iter().filter(|case| {
            (case.state() == State::Accepted && was(case, State::Reconciling))
                && hand_offs(record, case).any(|it| it.access_point == access_point)
        });
        findings.count(format!("message found again at {access_point:?}"), found);
    }
    for code in ["absence-unproven", "delivery-unconfirmed", "mail-unconfirmed"] {
        findings.count(
            format!("message left as: {code}"),
            record.cases.iter().filter(|it| it.problem_code() == code),
        );
    }
}

/// Nobody detects a copy here, and no person in a run says "not filed". So one copy is the most.
fn judge_case(record: &Record, case: &Case, findings: &mut Findings) {
    let (invoice, name) = (&case.detail.invoice, case.name());
    let copies = hand_offs(record, case).count() + mails(record, case).count();
    findings.require(copies <= 1, || format!("resent: {name} went {copies} times"));
    findings.require(copies <= case.detail.attempts.len(), || format!("unrecorded: {name} has no attempt"));

    let receipt = String::from_utf8_lossy(case.receipt.as_deref().unwrap_or_default());
    let holds = match (case.state(), invoice.proof) {
        (State::Accepted, Some(Proof::MailRelay)) => mails(record, case)
            .any(|it| it.message_id == invoice.network_id && receipt.contains(&it.queue_id)),
        (State::Accepted, _) => hand_offs(record, case).any(|it| {
            it.outcome == HandOffOutcome::Delivered
                && Some(&it.id) == invoice.network_id.as_ref()
                && receipt.contains(&it.id)
        }),
        (State::Cancelled, _) => copies == 0,
        _ if case.is_withdrawn() => {
            mails(record, case).count() == 0
                && hand_offs(record, case).all(|it| it.outcome != HandOffOutcome::Delivered)
        }
        _ => true,
    };
    findings.require(holds, || format!("verdict: {name} is {}, which the ledger denies", case.state()));
}

//! What must hold on any network. The rest is in [`Network::judge`].

use std::{collections::BTreeSet, sync::Mutex};

use kwit_core::{Invoice, Locale, State};
use kwit_engine::{Action, AttemptOutcome, AttemptReason, HistoryEntry, InvoiceDetail};
use kwit_sandbox::Dropped;

use super::{
    Branches, Network,
    nodes::Point,
    record::{Case, Record},
};

/// A failure after the last of five waits is the sixth.
const TRIES: usize = 6;

#[derive(Default)]
pub struct Findings {
    pub broken: Vec<String>,
    pub branches: Branches,
}

impl Findings {
    /// Counts the times that a rare branch was reached.
    pub fn count<T>(&mut self, branch: impl Into<String>, occasions: impl Iterator<Item = T>) {
        *self.branches.entry(branch.into()).or_default() += occasions.count() as u64;
    }

    pub fn require(&mut self, holds: bool, otherwise: impl FnOnce() -> String) {
        self.broken.extend((!holds).then(otherwise));
    }
}

/// The invoices that are neither final nor on the care list for a cause that was injected. Once a
/// person has `attended` to that list, only a cause that cannot pass will do.
pub fn loose_ends(record: &Record, network: &dyn Network, attended: bool) -> Vec<String> {
    let credential_waits = |case: &Case| !attended && network.refused_for_good(record, case);
    let is_settled = |case: &&Case| match case.state() {
        _ if network.has_more_to_say(record, case) => false,
        State::Cancelled => true,
        // Kwit asks about an attempt that the network does not show for longer than a run lasts.
        State::Resolved => {
            let last = case.detail.attempts.last().map(|attempt| attempt.outcome);
            last.is_none_or(|it| it.is_settled() || it == AttemptOutcome::Unknown && !case.is_withdrawn())
        }
        State::Accepted => {
            case.receipt.is_some() || !network.has_receipt(record, case) || credential_waits(case)
        }
        _ if !case.on_care_list => false,
        State::DeadLetter => !attended && has_earned_dead_letter(record, case),
        State::Rejected => network.explains(record, case, attended),
        State::Blocked if case.problem_code() == "reopened" => !attended || was_in_doubt(case),
        State::Blocked => network.explains(record, case, attended) || credential_waits(case),
        _ => false,
    };
    let describe = |case: &Case| match case.state() {
        State::Accepted => format!("unsettled: {} never got its receipt, or a status", case.name()),
        state => format!("unsettled: {} is left {state} ({})", case.name(), case.problem_code()),
    };
    record.cases.iter().filter(|case| !is_settled(case)).map(describe).collect()
}

/// Only a person can find out what became of such an attempt, so a retry does not send it again.
fn was_in_doubt(case: &Case) -> bool {
    case.detail.attempts.last().is_some_and(|it| it.outcome == AttemptOutcome::Resolved)
}

/// An invoice that was dealt with elsewhere is never sent again, and its acceptance does not go unseen.
fn judge_decisions(case: &Case, findings: &mut Findings) {
    let history = &case.detail.history;
    let Some(place) = history.iter().rposition(|step| step.state == State::Resolved) else { return };
    if let Some(next) = history.get(place + 1).filter(|next| next.action != Action::Reopened) {
        let is_told = next.state == State::Accepted && (case.on_care_list || case.state() != State::Accepted);
        findings.require(is_told, || format!("elsewhere: {} became {} unseen", case.name(), next.state));
    }
}

/// Most steps and events are worked out when they are read, so they must agree with each other and with the invoice.
fn judge_history(case: &Case, findings: &mut Findings) {
    let InvoiceDetail { invoice, attempts, history, .. } = &case.detail;
    let mut require =
        |holds, what: &str| findings.require(holds, || format!("history: {} {what}", case.name()));
    require(history.iter().map(|step| step.version).eq(1..=invoice.version), "lacks a step or has one twice");
    let is_step = |step: &HistoryEntry, it: &Invoice| {
        (step.version, step.state, step.at) == (it.version, it.state, it.updated_at)
    };
    require(history.last().is_some_and(|step| is_step(step, invoice)), "does not end where the invoice is");
    require(history.is_sorted_by_key(|step| step.at), "goes back in time");
    let sent = history.iter().filter(|step| step.action == Action::Attempted).map(|step| step.at);
    require(
        sent.eq(attempts.iter().map(|attempt| attempt.started_at)),
        "has other attempts than steps for them",
    );

    let receipt_step = history.iter().find(|step| step.action == Action::ReceiptArchived);
    for (at, it) in &case.events {
        let tells_of =
            |step: &HistoryEntry| is_step(step, it) && step.at == *at && step.problem == it.problem;
        require(history.iter().any(tells_of), "has an event that tells of no step");
        let had_receipt = receipt_step.is_some_and(|step| step.version <= it.version);
        require(it.receipt_ready == had_receipt, "has an event that is wrong about the receipt");
    }
    let acceptances =
        history.windows(2).filter(|it| it[0].state != State::Accepted && it[1].state == State::Accepted);
    let is_announced = |step: &HistoryEntry| case.events.iter().any(|(_, it)| it.version == step.version);
    require(acceptances.map(|it| &it[1]).all(is_announced), "was accepted with no event");
}

/// Messages are put together from several texts, so only those that really arise show whether all is translated.
fn judge_words(case: &Case, findings: &mut Findings) {
    static JUDGED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let problems = case.detail.history.iter().filter_map(|step| step.problem.as_ref());
    for text in problems.flat_map(|it| [&it.message, &it.next_step]) {
        let shape = text.replace(char::is_numeric, "");
        if !JUDGED.lock().unwrap().contains(&shape) {
            // The operating system's words are not translated, so a number stands in for them.
            let own = text.replace(&Dropped::Reset.to_string(), "0");
            let is_translated =
                kwit_translation::message(Locale::Polish, &own).iter().all(|it| it.is_translated);
            findings.require(is_translated, || format!("untranslated: {text}"));
            JUDGED.lock().unwrap().extend(is_translated.then_some(shape));
        }
    }
}

fn has_earned_dead_letter(record: &Record, case: &Case) -> bool {
    use AttemptOutcome::{Doubtful, Failed, NotSent};
    let failed = case.detail.attempts.iter().filter(|it| matches!(it.outcome, Failed | Doubtful | NotSent));
    let fired: usize = record.faults.iter().map(|(_, fault)| fault.fired as usize).sum();
    failed.count() >= TRIES && fired + record.log.blows.len() >= TRIES
}

pub fn judge(record: &Record, network: &dyn Network, findings: &mut Findings) {
    for case in &record.cases {
        let holds_the_bytes = case.detail.invoice.sha256 == Some(case.sha256);
        findings.require(holds_the_bytes, || format!("lost: {} is stored as other bytes", case.name()));
        judge_decisions(case, findings);
        judge_history(case, findings);
        judge_words(case, findings);
    }
    for (&state, &tally) in &record.tallies {
        let rows = record.cases.iter().filter(|case| case.state() == state).count() as u64;
        findings.require(tally == rows, || format!("tally: {tally} counted as {state}, and {rows} are"));
    }
    for pause in &record.log.pauses {
        let meter = &pause.meter;
        let grants =
            record.log.grants.iter().filter(|(it, _)| it.context == meter.context && it.group == meter.group);
        if let Some(at) = grants.map(|&(_, at)| at).find(|&at| pause.stored_at < at && at < pause.until) {
            findings
                .broken
                .push(format!("pause: {} was granted at {at}, before {}", meter.group, pause.until));
        }
    }
    network.judge(record, findings);
    count_branches(record, network, findings);
}

fn count_branches(record: &Record, network: &dyn Network, findings: &mut Findings) {
    for name in network.fault_names() {
        let fired = record.faults.iter().filter(|(each, fault)| *each == name && fault.fired > 0);
        findings.count(format!("fault: {name}"), fired);
    }
    for (point, crash) in Point::ALL.into_iter().flat_map(|point| [(point, true), (point, false)]) {
        let blows = record.log.blows.iter().filter(|blow| blow.point == point && blow.crash == crash);
        findings.count(format!("{} at: {point:?}", if crash { "crash" } else { "freeze" }), blows);
    }
    let attempts = || record.cases.iter().flat_map(|case| &case.detail.attempts);
    findings.count("late reply kept", attempts().filter(|it| it.late_reply.is_some()));
    for reason in [AttemptReason::NotFiled, AttemptReason::ProvenDead, AttemptReason::CopyDetectable] {
        findings.count(format!("sent again: {reason}"), attempts().filter(|it| it.reason == reason));
    }
    let steps = || record.cases.iter().flat_map(|case| case.detail.history.windows(2));
    for state in [State::Rejected, State::Blocked, State::DeadLetter, State::Cancelled] {
        findings.count(
            format!("became: {state}"),
            steps().filter(|it| it[0].state != state && it[1].state == state),
        );
    }
    let spent =
        steps().filter(|it| it[1].problem.as_ref().is_some_and(|problem| problem.code == "budget-spent"));
    findings.count("budget spent", spent);
    findings.count("resumed by itself", steps().filter(|it| it[1].action == Action::Resumed));
    let asked = steps().filter(|it| it[1].action == Action::Retried && it[1].state == State::Reconciling);
    findings.count("retry led to reconciling", asked);
    findings.count("reopened", steps().filter(|it| it[1].action == Action::Reopened));
    let overruled = steps().filter(|it| (it[0].state, it[1].state) == (State::Resolved, State::Accepted));
    findings.count("accepted after a decision", overruled);
    findings.count("cancel refused", record.log.refused_cancels.iter());
    findings.count("pause stored", record.log.pauses.iter());
}

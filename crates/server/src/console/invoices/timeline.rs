//! An invoice's history, with each attempt in its place.

use kwit_core::{Invoice, Problem, Proof, State};
use kwit_engine::{Action, Attempt, AttemptOutcome, AttemptReason, Engine, HistoryEntry, InvoiceDetail};
use maud::{Markup, html};

use super::{facts, standing};
use crate::console::ui::{self, Tone, names, time, words};

pub(super) fn show(engine: &Engine, detail: &InvoiceDetail) -> Markup {
    let network = words::network(engine, detail.invoice.channel);
    // An attempt and its `attempted` step are written in one commit, so they pair up in order.
    let (mut attempts, is_mailed) = (detail.attempts.iter(), standing::is_mailed(&detail.invoice));
    html! {
        ol .timeline {
            @for step in &detail.history {
                @let attempt = (step.action == Action::Attempted).then(|| attempts.next()).flatten();
                li .(tone(step, is_mailed)) {
                    div .step {
                        strong { @match attempt {
                            Some(attempt) if is_mailed => (t!("Attempt {number}: sent by mail", number = attempt.number)),
                            Some(attempt) => (t!("Attempt {number}: sent to {network}", number = attempt.number, network)),
                            None => (headline(step, &detail.invoice, network)),
                        } }
                        (time::exact(step.at))
                    }
                    @match attempt {
                        Some(attempt) => (about(attempt)),
                        // Saving the receipt is no cause of a problem that the invoice has at the time.
                        None if step.action == Action::ReceiptArchived => {},
                        None => @if let Some(problem) = &step.problem { (cause(problem)) },
                    }
                    @if let Some(status) = &step.status { small { (t!("Status {code}: {name}", code = status.code, name = status.name)) } }
                    @if let Some(reason) = step.status.as_ref().and_then(|it| it.reason.as_ref()) { blockquote { (reason) } }
                    @if let Some(actor) = &step.actor { small { (t!("Decided by {actor}", actor)) } }
                    @if let Some(note) = &step.note { blockquote { (note) } }
                }
            }
        }
    }
}

fn tone(step: &HistoryEntry, is_mailed: bool) -> Tone {
    match words::state_tone(step.state) {
        Tone::Info | Tone::Good if step.problem.is_some() => Tone::Warn,
        Tone::Good if is_mailed => Tone::Plain,
        Tone::Info => Tone::Plain,
        tone => tone,
    }
}

fn headline(step: &HistoryEntry, invoice: &Invoice, network: &str) -> String {
    if let Some(status) = &step.status {
        return names::status(invoice.channel, &status.code).unwrap_or(&status.name).to_owned();
    }
    match (step.action, step.state) {
        (Action::Received, _) => t!("Taken in by Kwit").to_owned(),
        (Action::Completed, _) => t!("Completed with the original invoice's number").to_owned(),
        (Action::Resumed, _) => t!("Free to go on").to_owned(),
        (Action::ReceiptArchived, _) => t!("Saved: {receipt}", receipt = facts::receipt_words(invoice).0),
        (Action::DeadlineExtended, _) => t!("Deadline moved by an announced outage").to_owned(),
        (Action::Retried, _) => t!("Retried").to_owned(),
        (Action::Reopened, _) => t!("Decision taken back").to_owned(),
        (Action::IssuedOffline, _) => t!("Issued offline, with QR codes").to_owned(),
        (Action::Checked, _) => t!("Checked against what is filed").to_owned(),
        (Action::Replaced, _) => t!("Replaced by a technical correction").to_owned(),
        (Action::Answered, State::Resolved) => t!("Finished asking {network} about the last try", network),
        (Action::Resolved, State::Accepted) => t!("Recorded as filed").to_owned(),
        (Action::Resolved, State::Queued) => t!("Recorded as not filed, to be sent again").to_owned(),
        (_, State::Accepted) => match invoice.proof {
            Some(Proof::Platform) => t!("Taken by the platform").to_owned(),
            Some(Proof::AccessPoint) => t!("At the buyer's access point").to_owned(),
            Some(Proof::MailRelay) => t!("Handed to the relay").to_owned(),
            _ => t!("Accepted by {network}", network),
        },
        (_, State::Rejected) => t!("Rejected by {network}", network),
        (_, State::Submitted) => t!("Received by {network}", network),
        (_, State::Reconciling) => t!("Asking {network} what became of it", network),
        (_, State::Queued) => t!("Back in the queue").to_owned(),
        (_, state) => words::state_name(state).to_owned(),
    }
}

fn cause(problem: &Problem) -> Markup {
    html! {
        p { (ui::prose(&problem.message)) }
        @if let Some(code) = &problem.network_code {
            small { (t!("Network code {code}", code)) @if let Some(words) = &problem.network_message { ": " (words) } }
        }
    }
}

fn about(attempt: &Attempt) -> Markup {
    let why = match attempt.reason {
        AttemptReason::First => t!("The first try."),
        AttemptReason::NotFiled => t!("Sent again because the try before filed nothing."),
        AttemptReason::ProvenDead => {
            t!("Sent again because the try before was proven not to have been filed.")
        }
        AttemptReason::CopyDetectable => {
            t!("Sent again because the network recognises a copy and files only one.")
        }
        AttemptReason::Decision => t!("Sent again because a person said that it was not filed."),
    };
    html! {
        p { (why) " " (t!("Outcome: {outcome}.", outcome = outcome_name(attempt.outcome))) }
        small {
            (t!("For support:")) " " (attempt.method)
            @if let Some(session) = &attempt.session { " · " (t!("session {session}", session)) }
            @if let Some(reference) = &attempt.reference { " · " (t!("reference {reference}", reference)) }
            @if let Some(trace) = attempt.problem.as_ref().and_then(|it| it.trace_id.as_ref()) { " · " (t!("trace {trace}", trace)) }
            @if let Some(reply) = &attempt.late_reply { " · " (t!("late reply: {reply}", reply)) }
        }
    }
}

pub(in crate::console) fn outcome_name(outcome: AttemptOutcome) -> &'static str {
    match outcome {
        AttemptOutcome::Sending => t!("under way"),
        AttemptOutcome::Pending => t!("no verdict yet"),
        AttemptOutcome::Unknown => t!("not known yet"),
        AttemptOutcome::Accepted => t!("it got through"),
        AttemptOutcome::Rejected => t!("rejected"),
        AttemptOutcome::Refused => t!("refused"),
        AttemptOutcome::Failed => t!("not filed"),
        AttemptOutcome::Doubtful => t!("failed, but may have been filed"),
        AttemptOutcome::NotSent => t!("never left"),
        AttemptOutcome::Throttled => t!("told to wait"),
        AttemptOutcome::Resolved => t!("settled by a person"),
    }
}

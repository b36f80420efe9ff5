//! An invoice's history, with each attempt in its place.

use kwit_core::{Problem, State};
use kwit_engine::{Action, Attempt, AttemptOutcome, AttemptReason, Engine, HistoryEntry, InvoiceDetail};
use maud::{Markup, html};

use crate::console::ui::{self, Tone, time, words};

pub(super) fn show(engine: &Engine, detail: &InvoiceDetail) -> Markup {
    let network = words::network(engine, detail.invoice.channel);
    // An attempt and its `attempted` step are written in one commit, so they pair up in order.
    let mut attempts = detail.attempts.iter();
    html! {
        ol .timeline {
            @for step in &detail.history {
                @let attempt = (step.action == Action::Attempted).then(|| attempts.next()).flatten();
                li .(tone(step)) {
                    div .step {
                        strong { @match attempt {
                            Some(attempt) => { "Attempt " (attempt.number) ": sent to " (network) },
                            None => (headline(step, network)),
                        } }
                        (time::exact(step.at))
                    }
                    @match attempt {
                        Some(attempt) => (about(attempt)),
                        // Saving the receipt is no cause of a problem that the invoice has at the time.
                        None if step.action == Action::ReceiptArchived => {},
                        None => @if let Some(problem) = &step.problem { (cause(problem)) },
                    }
                    @if let Some(reason) = step.status.as_ref().and_then(|it| it.reason.as_ref()) { blockquote { (reason) } }
                    @if let Some(actor) = &step.actor { small { "Decided by " (actor) } }
                    @if let Some(note) = &step.note { blockquote { (note) } }
                }
            }
        }
    }
}

fn tone(step: &HistoryEntry) -> Tone {
    match words::state_tone(step.state) {
        Tone::Info if step.problem.is_some() => Tone::Warn,
        Tone::Info => Tone::Plain,
        tone => tone,
    }
}

fn headline(step: &HistoryEntry, network: &str) -> String {
    if let Some(status) = &step.status {
        return format!("Status {}: {}", status.code, status.name);
    }
    match (step.action, step.state) {
        (Action::Received, _) => "Taken in by Kwit".to_owned(),
        (Action::Completed, _) => "Completed with the original invoice's number".to_owned(),
        (Action::Resumed, _) => "Free to go on".to_owned(),
        (Action::ReceiptArchived, _) => "Official receipt saved".to_owned(),
        (Action::DeadlineExtended, _) => "Deadline moved by an announced outage".to_owned(),
        (Action::Retried, _) => "Retried".to_owned(),
        (Action::Reopened, _) => "Decision taken back".to_owned(),
        (Action::IssuedOffline, _) => "Issued offline, with QR codes".to_owned(),
        (Action::Checked, _) => "Checked against what is filed".to_owned(),
        (Action::Replaced, _) => "Replaced by a technical correction".to_owned(),
        (Action::Answered, State::Resolved) => format!("Finished asking {network} about the last try"),
        (Action::Resolved, State::Accepted) => "Recorded as filed".to_owned(),
        (Action::Resolved, State::Queued) => "Recorded as not filed, to be sent again".to_owned(),
        (_, State::Accepted) => format!("Accepted by {network}"),
        (_, State::Rejected) => format!("Rejected by {network}"),
        (_, State::Submitted) => format!("Received by {network}"),
        (_, State::Reconciling) => format!("Asking {network} what became of it"),
        (_, State::Queued) => "Back in the queue".to_owned(),
        (_, state) => words::state_name(state).to_owned(),
    }
}

fn cause(problem: &Problem) -> Markup {
    html! {
        p { (ui::prose(&problem.message)) }
        @if let Some(code) = &problem.network_code {
            small { "Network code " (code) @if let Some(words) = &problem.network_message { ": " (words) } }
        }
    }
}

fn about(attempt: &Attempt) -> Markup {
    let why = match attempt.reason {
        AttemptReason::First => "The first try.",
        AttemptReason::NotFiled => "Sent again because the try before filed nothing.",
        AttemptReason::ProvenDead => "Sent again because the try before was proven not to have been filed.",
        AttemptReason::CopyDetectable => {
            "Sent again because the network recognises a copy and files only one."
        }
        AttemptReason::Decision => "Sent again because a person said that it was not filed.",
    };
    let outcome = match attempt.outcome {
        AttemptOutcome::Sending => "under way",
        AttemptOutcome::Pending => "no verdict yet",
        AttemptOutcome::Unknown => "not known yet",
        AttemptOutcome::Accepted => "accepted",
        AttemptOutcome::Rejected => "rejected",
        AttemptOutcome::Refused => "refused",
        AttemptOutcome::Failed => "not filed",
        AttemptOutcome::Doubtful => "failed, but may have been filed",
        AttemptOutcome::NotSent => "never left",
        AttemptOutcome::Throttled => "told to wait",
        AttemptOutcome::Resolved => "settled by a person",
    };
    html! {
        p { (why) " Outcome: " (outcome) "." }
        small {
            "Method: " (attempt.method)
            @if let Some(session) = &attempt.session { " · session " (session) }
            @if let Some(reference) = &attempt.reference { " · reference " (reference) }
            @if let Some(trace) = attempt.problem.as_ref().and_then(|it| it.trace_id.as_ref()) { " · trace " (trace) }
            @if let Some(reply) = &attempt.late_reply { " · late reply: " (reply) }
        }
    }
}

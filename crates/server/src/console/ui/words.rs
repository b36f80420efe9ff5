//! The domain's values in an accountant's words.

use kwit_core::{Amount, Channel, FilingCheck, Invoice, Locale, Party, Problem, Proof, State};
use kwit_engine::Engine;
use kwit_translation::notation;
use maud::{Markup, html};

use super::{Tone, badge};
use crate::console::reader::locale;

pub(in crate::console) fn state_name(state: State) -> &'static str {
    match state {
        State::Queued => t!("Waiting"),
        State::Sending => t!("Sending"),
        State::Submitted => t!("Awaiting verdict"),
        State::Reconciling => t!("Being checked"),
        State::Accepted => t!("Accepted"),
        State::Rejected => t!("Rejected"),
        State::Blocked => t!("Blocked"),
        State::DeadLetter => t!("Failed"),
        State::Cancelled => t!("Cancelled"),
        State::Resolved => t!("Handled elsewhere"),
    }
}

pub(in crate::console) fn state_tone(state: State) -> Tone {
    match state {
        State::Accepted => Tone::Good,
        State::Rejected | State::Blocked | State::DeadLetter => Tone::Bad,
        State::Cancelled | State::Resolved => Tone::Plain,
        State::Queued | State::Sending | State::Submitted | State::Reconciling => Tone::Info,
    }
}

pub(in crate::console) fn state(state: State) -> Markup {
    badge(state_tone(state), state_name(state))
}

/// How an invoice stands. Only a tax office accepts one, and only while nothing casts doubt on it is that good news.
pub(in crate::console) fn standing(invoice: &Invoice) -> (Tone, &'static str) {
    if invoice.state != State::Accepted {
        return (state_tone(invoice.state), state_name(invoice.state));
    }
    match (invoice.problem.as_ref().map(|it| it.code.as_str()), invoice.proof) {
        (Some(Problem::DISPUTED_BY_BUYER), _) => (Tone::Warn, t!("Disputed")),
        (Some(Problem::REFUSED_BY_BUYER), _) => (Tone::Bad, t!("Refused by the buyer")),
        (Some(Problem::RECEIPT_LOST), _) => (Tone::Warn, t!("Accepted, with no receipt")),
        (Some(_), _) => (Tone::Warn, t!("In doubt")),
        (None, Some(Proof::Clearance) | None) => (Tone::Good, t!("Accepted")),
        (None, Some(Proof::Platform)) => (Tone::Good, t!("Taken by the platform")),
        (None, Some(Proof::AccessPoint)) => (Tone::Good, t!("At the buyer's access point")),
        (None, Some(Proof::MailRelay)) => (Tone::Plain, t!("Handed to the relay")),
        (None, Some(Proof::Operator)) => match invoice.filing_check {
            Some(FilingCheck::Confirmed | FilingCheck::Equivalent) => (Tone::Good, t!("Recorded as filed")),
            Some(FilingCheck::Pending | FilingCheck::Impossible) | None => {
                (Tone::Warn, t!("Recorded as filed"))
            }
        },
    }
}

pub(in crate::console) fn invoice_state(invoice: &Invoice) -> Markup {
    let (tone, name) = standing(invoice);
    badge(tone, name)
}

pub(in crate::console) fn network(engine: &Engine, channel: Channel) -> &'static str {
    engine.spec(channel).map_or(channel.as_str(), |spec| spec.title)
}

/// What the network's own number for an invoice is called.
pub(in crate::console) fn id_label(engine: &Engine, channel: Channel) -> &'static str {
    let label = engine.spec(channel).map(|spec| spec.network_id_label);
    label.map_or("", |it| if locale() == Locale::Polish { it.polish } else { it.english })
}

pub(in crate::console) fn party(party: &Party) -> Markup {
    html! {
        @match (&party.name, &party.tax_id) {
            (Some(name), Some(tax_id)) => { (name) small { (tax_id) } },
            (Some(name), None) => (name),
            (None, Some(tax_id)) => (tax_id),
            (None, None) => span .quiet { (t!("Not named")) },
        }
    }
}

/// `12,345.60 PLN` or `12 345,60 PLN`.
pub(in crate::console) fn money(amount: Amount, currency: &str) -> String {
    format!("{}\u{a0}{currency}", decimal(amount))
}

pub(in crate::console) fn decimal(value: impl ToString) -> String {
    notation::decimal(locale(), &value.to_string())
}

pub(in crate::console) fn number(count: impl TryInto<u64>) -> String {
    decimal(count.try_into().unwrap_or_default())
}

/// To stand by itself. Inside a sentence Polish declines it, so that needs a phrase of its own.
pub(in crate::console) fn invoices(count: impl TryInto<u64>) -> String {
    t!("{count} {count:invoice|invoices}", count = number(count))
}

//! The domain's values in an accountant's words.

use kwit_core::{Amount, Channel, Party, State};
use kwit_engine::Engine;
use maud::{Markup, html};

use super::{Tone, badge};

const NO_BREAK_SPACE: char = '\u{a0}';

pub(in crate::console) fn state_name(state: State) -> &'static str {
    match state {
        State::Queued => "Waiting",
        State::Sending => "Sending",
        State::Submitted => "Awaiting verdict",
        State::Reconciling => "Being checked",
        State::Accepted => "Accepted",
        State::Rejected => "Rejected",
        State::Blocked => "Blocked",
        State::DeadLetter => "Failed",
        State::Cancelled => "Cancelled",
        State::Resolved => "Handled elsewhere",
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

pub(in crate::console) fn network(engine: &Engine, channel: Channel) -> &'static str {
    engine.spec(channel).map_or(channel.as_str(), |spec| spec.title)
}

pub(in crate::console) fn party(party: &Party) -> Markup {
    html! {
        @match (&party.name, &party.tax_id) {
            (Some(name), Some(tax_id)) => { (name) small { (tax_id) } },
            (Some(name), None) => (name),
            (None, Some(tax_id)) => (tax_id),
            (None, None) => span .quiet { "Not named" },
        }
    }
}

/// As on a Polish invoice: `12 345,60 PLN`.
pub(in crate::console) fn money(amount: Amount, currency: &str) -> String {
    let text = amount.to_string();
    let (sign, digits) = text.strip_prefix('-').map_or(("", text.as_str()), |digits| ("−", digits));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "00"));
    format!("{sign}{},{fraction}{NO_BREAK_SPACE}{currency}", grouped(whole))
}

pub(in crate::console) fn number(count: u64) -> String {
    grouped(&count.to_string())
}

/// `1 invoice`, `2 invoices`.
pub(in crate::console) fn count(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

fn grouped(digits: &str) -> String {
    let spaced = digits.char_indices().flat_map(|(index, digit)| {
        let starts_group = index > 0 && (digits.len() - index).is_multiple_of(3);
        starts_group.then_some(NO_BREAK_SPACE).into_iter().chain([digit])
    });
    spaced.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn money_keeps_every_digit_and_its_sign() {
        let shown = |text: &str| money(text.parse().unwrap(), "PLN").replace(NO_BREAK_SPACE, " ");
        assert_eq!(shown("1234567.5"), "1 234 567,50 PLN");
        assert_eq!(shown("-123.456"), "−123,456 PLN");
        assert_eq!(shown("0"), "0,00 PLN");
    }
}

//! Times as the reader reads them: local, on the 24-hour clock, with the month in letters.

use jiff::{
    Timestamp,
    civil::{Date, DateTime},
    tz::TimeZone,
};
use kwit_core::Channel;
use kwit_engine::Engine;
use kwit_translation::notation;
use maud::{Markup, html};

use super::{Tone, badge};
use crate::console::reader::{locale, zone};

const DAY: i64 = 24 * 3600;

pub(in crate::console) fn local(at: Timestamp) -> DateTime {
    zone().to_datetime(at)
}

pub(in crate::console) fn day(date: Date) -> Markup {
    html! { time datetime=(date) { (notation::date(locale(), date)) } }
}

pub(in crate::console) fn moment(at: Timestamp) -> Markup {
    stamped(at, &notation::moment(locale(), local(at)))
}

pub(in crate::console) fn exact(at: Timestamp) -> Markup {
    stamped(at, &format!("{}:{:02}", notation::moment(locale(), local(at)), local(at).second()))
}

/// The time alone, if it is today's.
pub(in crate::console) fn near(at: Timestamp, now: Timestamp) -> Markup {
    if local(at).date() == local(now).date() {
        stamped(at, &local(at).strftime("%T").to_string())
    } else {
        moment(at)
    }
}

fn stamped(at: Timestamp, text: &str) -> Markup {
    html! { time datetime=(format!("{at:.0}")) { (text) } }
}

/// A deadline ends a day in its network's country, which need not be the page's.
pub(in crate::console) fn deadline(engine: &Engine, channel: Option<Channel>, at: Timestamp) -> Markup {
    let own = channel.map_or_else(zone, |_| engine.time_zone(channel));
    html! {
        (stamped(at, &notation::deadline(locale(), own.to_datetime(at))))
        @if own.to_datetime(at) != local(at) { " (" (city(&own)) ")" }
    }
}

pub(super) fn city(zone: &TimeZone) -> &str {
    match zone.iana_name().unwrap_or_default() {
        "Europe/Warsaw" => t!("Warsaw"),
        "Europe/Bucharest" => t!("Bucharest"),
        "Europe/Paris" => t!("Paris"),
        "Europe/Berlin" => t!("Berlin"),
        name => name,
    }
}

/// Makes a message's instants local. Its dates may be quoted from a file, so they are only kept on one line.
pub(super) fn in_message(text: &str) -> Markup {
    let text = notation::with_instants(text, |at| notation::deadline(locale(), local(at)));
    let is_date =
        |word: &str| word.get(..10).is_some_and(|it| it.contains('-') && it.parse::<Date>().is_ok());
    html! {
        @for word in text.split_inclusive(' ') {
            @if is_date(word) { time { (word[..10]) } (word[10..]) } @else { (word) }
        }
    }
}

pub(in crate::console) fn time_left(deadline: Timestamp, now: Timestamp) -> Markup {
    let tone = match deadline.duration_since(now).as_secs() {
        _ if deadline <= now => Tone::Bad,
        ..DAY => Tone::Warn,
        _ => Tone::Plain,
    };
    badge(tone, left_text(deadline, now))
}

pub(in crate::console) fn left_text(deadline: Timestamp, now: Timestamp) -> String {
    let span = notation::span(locale(), deadline.duration_since(now).as_secs().abs());
    if deadline <= now { t!("{span} late", span) } else { t!("{span} left", span) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Timestamp {
        text.parse().unwrap()
    }

    #[test]
    fn late_evening_in_utc_is_the_next_day_in_warsaw() {
        assert!(moment(at("2026-12-31T23:30:00Z")).0.contains(">1 Jan 2027, 00:30<"));
    }

    #[test]
    fn instants_in_a_message_are_local_and_dates_are_left_alone() {
        let shown = in_message("Issued 2026-12-23, it <takes> until 2027-07-01T22:00:00Z.").0;
        assert_eq!(shown, "Issued <time>2026-12-23</time>, it &lt;takes&gt; until end of Thu 1 Jul 2027.");
    }

    #[test]
    fn time_left_is_never_rounded_up() {
        let end = at("2026-12-28T23:00:00Z");
        assert!(time_left(end, at("2026-12-28T21:00:01Z")).0.contains(">1 h 59 min left<"));
        assert!(time_left(end, end).0.contains(">0 s late<"));
    }
}

//! Times as they are read in Warsaw: local, on the 24-hour clock, with the month in letters.

use std::sync::LazyLock;

use jiff::{
    Timestamp, ZonedDateTime,
    civil::{Date, Time},
    tz::TimeZone,
};
use maud::{Markup, html};

use super::{Tone, badge};

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

pub(in crate::console) fn local(at: Timestamp) -> ZonedDateTime {
    // The zone database is compiled in, so the fallback is never taken.
    static WARSAW: LazyLock<TimeZone> =
        LazyLock::new(|| TimeZone::get("Europe/Warsaw").unwrap_or(TimeZone::UTC));
    at.to_zoned_datetime(WARSAW.clone())
}

pub(in crate::console) fn day(date: Date) -> Markup {
    html! { time datetime=(date) { (date.strftime("%-d %b %Y")) } }
}

pub(in crate::console) fn moment(at: Timestamp) -> Markup {
    stamped(at, "%-d %b %Y, %H:%M")
}

pub(in crate::console) fn exact(at: Timestamp) -> Markup {
    stamped(at, "%-d %b %Y, %H:%M:%S")
}

/// The time alone, if it is today's.
pub(in crate::console) fn near(at: Timestamp, now: Timestamp) -> Markup {
    if local(at).date() == local(now).date() { stamped(at, "%H:%M:%S") } else { moment(at) }
}

fn stamped(at: Timestamp, format: &str) -> Markup {
    let here = local(at);
    html! { time datetime=(format!("{at:.0}")) title=(here.strftime("%A %-d %B %Y, %H:%M:%S %Z")) { (here.strftime(format)) } }
}

/// A deadline is the midnight that ends its last day. Shown as "00:00" on the day after, it would
/// be read as a day later than it is.
pub(in crate::console) fn deadline(at: Timestamp) -> Markup {
    let here = local(at);
    match here.date().yesterday() {
        Ok(last_day) if here.time() == Time::midnight() => {
            html! { time datetime=(at) { "end of " (last_day.strftime("%a %-d %b %Y")) } }
        }
        _ => moment(at),
    }
}

/// The engine's messages are written for programs too, and give their instants in UTC.
pub(super) fn localised(text: &str) -> Markup {
    html! {
        @for word in text.split_inclusive(' ') {
            @let (bare, rest) = word.split_at(word.trim_end_matches([' ', '.', ',', ';', ')']).len());
            @match bare.parse() {
                Ok(at) => { (deadline(at)) (rest) },
                Err(_) => (word),
            }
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
    let seconds = deadline.duration_since(now).as_secs().abs();
    format!("{} {}", span(seconds), if deadline <= now { "late" } else { "left" })
}

/// Rounded down, so that nobody thinks there is more time than there is.
pub(in crate::console) fn span(seconds: i64) -> String {
    let (days, hours, minutes) = (seconds / DAY, seconds % DAY / HOUR, seconds % HOUR / 60);
    match (days, hours, minutes) {
        (0, 0, 0) => format!("{} s", seconds.max(0)),
        (0, 0, _) => format!("{minutes} min"),
        (0, _, 0) => format!("{hours} h"),
        (0, ..) => format!("{hours} h {minutes} min"),
        (1, 0, _) => "1 day".to_owned(),
        (1, ..) => format!("1 day {hours} h"),
        (2..=6, 1.., _) => format!("{days} days {hours} h"),
        _ => format!("{days} days"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Timestamp {
        text.parse().unwrap()
    }

    #[test]
    fn a_deadline_is_shown_as_its_last_day_in_winter_and_summer() {
        assert!(deadline(at("2026-12-28T23:00:00Z")).0.contains(">end of Mon 28 Dec 2026<"));
        assert!(deadline(at("2027-07-01T22:00:00Z")).0.contains(">end of Thu 1 Jul 2027<"));
        // Midnight in Bucharest.
        assert!(deadline(at("2026-12-28T22:00:00Z")).0.contains(">28 Dec 2026, 23:00<"));
    }

    #[test]
    fn late_evening_in_utc_is_the_next_day_in_warsaw() {
        assert!(moment(at("2026-12-31T23:30:00Z")).0.contains(">1 Jan 2027, 00:30<"));
    }

    #[test]
    fn instants_in_a_message_are_local_and_dates_are_left_alone() {
        let shown = localised("Issued 2026-12-23, it <takes> until 2026-12-25T20:30:00Z.").0;
        assert!(shown.starts_with("Issued 2026-12-23, it &lt;takes&gt; until <time"), "{shown}");
        assert!(shown.ends_with(">25 Dec 2026, 21:30</time>."), "{shown}");
    }

    #[test]
    fn time_left_is_never_rounded_up() {
        let end = at("2026-12-28T23:00:00Z");
        assert!(time_left(end, at("2026-12-28T21:00:01Z")).0.contains(">1 h 59 min left<"));
        assert!(time_left(end, at("2026-12-25T20:30:00Z")).0.contains(">3 days 2 h left<"));
        assert!(time_left(end, end).0.contains(">0 s late<"));
    }
}

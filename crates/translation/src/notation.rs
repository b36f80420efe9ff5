//! Numbers, dates and spans of time, as each language writes them.

use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time},
};
use kwit_core::Locale::{self, English, Polish};

use crate::fill;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

const POLISH_MONTHS: [&str; 12] = [
    "styczeń",
    "luty",
    "marzec",
    "kwiecień",
    "maj",
    "czerwiec",
    "lipiec",
    "sierpień",
    "wrzesień",
    "październik",
    "listopad",
    "grudzień",
];
const POLISH_WEEKDAYS: [&str; 7] = ["pon.", "wt.", "śr.", "czw.", "pt.", "sob.", "niedz."];

/// `12,345.60` or `12 345,60`, with every digit of `plain`. Anything but a decimal number is left as it is.
pub fn decimal(locale: Locale, plain: &str) -> String {
    let (sign, digits) = plain.strip_prefix('-').map_or(("", plain), |digits| ("−", digits));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() || !whole.bytes().chain(fraction.bytes()).all(|it| it.is_ascii_digit()) {
        return plain.to_owned();
    }
    let (between_groups, point) = match locale {
        English => (',', "."),
        Polish => ('\u{a0}', ","),
    };
    let grouped = whole.char_indices().flat_map(|(index, digit)| {
        let starts_group = index > 0 && (whole.len() - index).is_multiple_of(3);
        starts_group.then_some(between_groups).into_iter().chain([digit])
    });
    format!("{sign}{}{}{fraction}", String::from_iter(grouped), if fraction.is_empty() { "" } else { point })
}

/// `3 Feb 2027` or `3 lut 2027`.
pub fn date(locale: Locale, day: Date) -> String {
    match locale {
        English => day.strftime("%-d %b %Y").to_string(),
        Polish => format!("{} {:.3} {}", day.day(), polish_month(day), day.year()),
    }
}

/// `February 2027` or `luty 2027`.
pub fn month(locale: Locale, day: Date) -> String {
    match locale {
        English => day.strftime("%B %Y").to_string(),
        Polish => format!("{} {}", polish_month(day), day.year()),
    }
}

/// To the minute, on the 24-hour clock.
pub fn moment(locale: Locale, at: DateTime) -> String {
    format!("{}, {}", date(locale, at.date()), at.strftime("%H:%M"))
}

/// A deadline is the midnight that ends its last day. Shown as "00:00" on the day after, it would be read as a day
/// later than it is.
pub fn deadline(locale: Locale, at: DateTime) -> String {
    let Some(last_day) = at.date().yesterday().ok().filter(|_| at.time() == Time::midnight()) else {
        return moment(locale, at);
    };
    let day = date(locale, last_day);
    match locale {
        English => format!("end of {} {day}", last_day.strftime("%a")),
        Polish => {
            let weekday =
                POLISH_WEEKDAYS[usize::from(last_day.weekday().to_monday_zero_offset().unsigned_abs())];
            format!("{weekday} {day}, 24:00")
        }
    }
}

/// Rounded down, so that nobody thinks there is more time than there is.
pub fn span(locale: Locale, seconds: i64) -> String {
    let (days, hours, minutes) = (seconds / DAY, seconds % DAY / HOUR, seconds % HOUR / MINUTE);
    let (in_days, hour) = match locale {
        English => ("{days} {days:day|days}", "h"),
        Polish => ("{days} {days:dzień|dni|dni}", "godz."),
    };
    let in_days = fill(locale, in_days, &[("days", &days.to_string())]);
    match (days, hours, minutes) {
        (0, 0, 0) => format!("{} s", seconds.max(0)),
        (0, 0, _) => format!("{minutes} min"),
        (0, _, 0) => format!("{hours} {hour}"),
        (0, ..) => format!("{hours} {hour} {minutes} min"),
        (1..=6, 1.., _) => format!("{in_days} {hours} {hour}"),
        _ => in_days,
    }
}

/// The engine's messages are written for programs too, and give their instants in UTC. This has `write` write each.
pub fn with_instants(text: &str, write: impl Fn(Timestamp) -> String) -> String {
    let word = |word: &str| {
        let bare = word.trim_start_matches('(').trim_end_matches([' ', '.', ',', ';', ':', ')']);
        bare.parse().map_or_else(|_| word.to_owned(), |at| word.replacen(bare, &write(at), 1))
    };
    text.split_inclusive(' ').map(word).collect()
}

fn polish_month(day: Date) -> &'static str {
    POLISH_MONTHS[usize::from(day.month().unsigned_abs()) - 1]
}

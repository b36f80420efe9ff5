//! The kinds of value that an element or attribute can hold.

use std::{borrow::Cow, ops::RangeInclusive};

use jiff::{
    SignedDuration,
    civil::{Date, DateTime, Time},
};

use super::listed;
use crate::{report::Shown, xml};

const FORMAT: &str = "value-format";
const RANGE: &str = "value-range";
const LENGTH: &str = "value-length";
const CODE: &str = "value-code";

#[derive(Clone, Copy)]
pub(crate) struct Value {
    kind: Kind,
    /// Whether white space counts as written, instead of being collapsed first.
    verbatim: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    /// The least and the most characters.
    Text(usize, usize),
    /// What a test lets through, and how to say that to a user.
    Pattern(fn(&str) -> bool, &'static str),
    Word(&'static [&'static str]),
    /// A list too long to show: a test, and the list's name.
    Code(fn(&str) -> bool, &'static str),
    /// One of these integers, in any spelling.
    Choice(&'static [u8]),
    Integer,
    /// An integer above zero with at most so many digits.
    Positive(usize),
    /// The most digits before and after the point, in a number written without padding.
    Decimal(usize, usize),
    /// From 0 to 100, with at most so many decimals that count.
    Percent(usize),
    /// The first and the last day.
    Day(Date, Date),
    /// The first and the last instant, in UTC.
    Instant(DateTime, DateTime),
}

impl Value {
    pub const fn of(kind: Kind) -> Self {
        Self { kind, verbatim: false }
    }

    pub const fn verbatim(kind: Kind) -> Self {
        Self { kind, verbatim: true }
    }

    pub(super) fn normalise<'t>(&self, text: Cow<'t, str>) -> Cow<'t, str> {
        match text {
            text if self.verbatim => text,
            Cow::Borrowed(text) => xml::collapse(text),
            Cow::Owned(text) => xml::collapse(&text).into_owned().into(),
        }
    }

    /// Gives the rule that normalised text breaks.
    pub(super) fn check(&self, text: &str) -> Result<(), &'static str> {
        let require = |met: bool, rule| if met { Ok(()) } else { Err(rule) };
        match self.kind {
            Kind::Text(least, most) => require((least..=most).contains(&text.chars().count()), LENGTH),
            Kind::Pattern(test, _) => require(test(text), FORMAT),
            Kind::Word(words) => require(words.contains(&text), CODE),
            Kind::Code(test, _) => require(test(text), CODE),
            Kind::Choice(choices) => {
                require(text.parse().is_ok_and(|number| choices.contains(&number)), CODE)
            }
            Kind::Integer => require(is_digits(unsigned(text), 1..=usize::MAX), FORMAT),
            Kind::Positive(most) => {
                require(is_digits(unsigned(text), 1..=usize::MAX), FORMAT)?;
                let digits = unsigned(text).trim_start_matches('0').len();
                require(!text.starts_with('-') && (1..=most).contains(&digits), RANGE)
            }
            Kind::Decimal(before, after) => {
                let text = text.strip_prefix('-').unwrap_or(text);
                let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
                let padded = whole.len() > 1 && whole.starts_with('0');
                require(is_digits(whole, 1..=before) && is_digits(fraction, 1..=after) && !padded, FORMAT)
            }
            Kind::Percent(decimals) => {
                let (whole, fraction) = unsigned(text).split_once('.').unwrap_or((unsigned(text), ""));
                let is_number = [whole, fraction].iter().all(|part| is_digits(part, 0..=usize::MAX));
                require(is_number && whole.len() + fraction.len() > 0, FORMAT)?;
                let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
                require(fraction.len() <= decimals, FORMAT)?;
                let negative = text.starts_with('-') && (whole, fraction) != ("", "");
                require(!negative && (whole.len() <= 2 || (whole, fraction) == ("100", "")), RANGE)
            }
            Kind::Day(first, last) => require((first..=last).contains(&day(text).ok_or(FORMAT)?), RANGE),
            Kind::Instant(first, last) => {
                let (instant, is_zoned) = instant(text).ok_or(FORMAT)?;
                // A time without a zone never equals a bound that has one.
                require(
                    (first < instant && instant < last) || (is_zoned && [first, last].contains(&instant)),
                    RANGE,
                )
            }
        }
    }

    /// What was found and what was expected, for text that failed its check.
    pub(super) fn complaint(&self, text: &str) -> String {
        let expected = self.expected();
        match self.kind {
            _ if text.is_empty() => format!("found no value; expected {expected}"),
            Kind::Text(..) => {
                format!("found {} characters (`{}`); expected {expected}", text.chars().count(), Shown(text))
            }
            _ if self.check(text.trim_matches(xml::is_space)).is_ok() => {
                format!("found `{}`; expected it without the white space around it", Shown(text))
            }
            _ => format!("found `{}`; expected {expected}", Shown(text)),
        }
    }

    pub(super) fn expected(&self) -> String {
        match self.kind {
            Kind::Text(least, most) => format!("{least} to {most} characters"),
            Kind::Pattern(_, expected) | Kind::Code(_, expected) => expected.to_owned(),
            Kind::Word(words) => listed(words),
            Kind::Choice(choices) => listed(choices),
            Kind::Integer => "a whole number".to_owned(),
            Kind::Positive(most) => format!("a whole number above 0, of at most {most} digits"),
            Kind::Decimal(before, after) => format!(
                "a number such as 1234.50, with at most {before} digits before the point and {after} after it, \
                 and no comma, space, plus or leading zero"
            ),
            Kind::Percent(decimals) => {
                format!("a number from 0 to 100, with at most {decimals} digits after its point")
            }
            Kind::Day(first, last) => format!("a date written YYYY-MM-DD, from {first} to {last}"),
            Kind::Instant(first, last) => {
                format!("a time written YYYY-MM-DDThh:mm:ssZ, from {first}Z to {last}Z")
            }
        }
    }
}

/// Whether `text` is so many of the digits 0 to 9.
pub(crate) fn is_digits(text: &str, count: RangeInclusive<usize>) -> bool {
    count.contains(&text.len()) && text.bytes().all(|b| b.is_ascii_digit())
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// Reads text that has a digit wherever `shape` has a `0`, and is otherwise equal to it.
fn fields<const N: usize>(text: &str, shape: &str) -> Option<[i16; N]> {
    let (mut fields, mut index) = ([0; N], 0);
    for (found, wanted) in text.bytes().zip(shape.bytes()) {
        match (found, wanted) {
            (b'0'..=b'9', b'0') => fields[index] = fields[index] * 10 + i16::from(found - b'0'),
            _ if found == wanted => index += 1,
            _ => return None,
        }
    }
    (text.len() == shape.len()).then_some(fields)
}

// Date libraries read many more spellings than XML Schema allows, so the shapes are matched here.
fn day(text: &str) -> Option<Date> {
    let [year, month, day] = fields(text, "0000-00-00")?;
    Date::new(year, month as i8, day as i8).ok()
}

/// The instant in UTC, and whether its zone is given. One without is taken as UTC.
fn instant(text: &str) -> Option<(DateTime, bool)> {
    let (date, time) = text.split_once('T')?;
    let (time, zone) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(time.len()));
    let (time, fraction) = time.split_once('.').unwrap_or((time, "0"));
    if !is_digits(fraction, 1..=usize::MAX) {
        return None;
    }
    // Bounds are whole seconds, so all that matters of a fraction is whether it is zero.
    let nanosecond = i32::from(fraction.bytes().any(|digit| digit != b'0'));
    let local = match (fields(time, "00:00:00")?, nanosecond) {
        ([24, 0, 0], 0) => day(date)?.tomorrow().ok()?.to_datetime(Time::midnight()),
        ([hour, minute, second], _) => {
            day(date)?.to_datetime(Time::new(hour as i8, minute as i8, second as i8, nanosecond).ok()?)
        }
    };
    let zone = zone.trim_end_matches(xml::is_space);
    if matches!(zone, "" | "Z") {
        return Some((local, zone == "Z"));
    }
    let [hours, minutes] = fields(zone.strip_prefix(['+', '-'])?, "00:00")?;
    let offset = Some(i64::from(hours * 60 + minutes)).filter(|offset| minutes < 60 && *offset <= 14 * 60)?;
    let offset = SignedDuration::from_mins(if zone.starts_with('-') { -offset } else { offset });
    Some((local.checked_sub(offset).ok()?, true))
}

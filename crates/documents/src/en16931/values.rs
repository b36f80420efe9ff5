//! Numbers and dates as UBL and CII spell them.

use jiff::civil::Date;
use rust_decimal::{
    Decimal,
    RoundingStrategy::{MidpointAwayFromZero, MidpointTowardZero},
};

use crate::structure::is_digits;

/// An `xs:decimal`. Digits past the 28th are rounded away; a larger number is not read.
pub(super) fn decimal(text: &str) -> Option<Decimal> {
    const KEPT: usize = 28;
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = whole.bytes().chain(fraction.bytes());
    if whole.len() + fraction.len() == 0 || !digits.clone().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let scale = KEPT.checked_sub(whole.trim_start_matches('0').len())?.min(fraction.len());
    let units =
        digits.take(whole.len() + scale).fold(0, |units, digit| units * 10 + i128::from(digit - b'0'));
    Decimal::try_from_i128_with_scale(if text.starts_with('-') { -units } else { units }, scale as u32).ok()
}

/// An `xs:date`, whose zone is dropped.
pub(super) fn date(text: &str) -> Option<Date> {
    let (day, zone) = text.split_at_checked(10)?;
    let mut fields = day.splitn(3, '-');
    day_of(fields.next()?, fields.next()?, fields.next()?).filter(|_| is_zone(zone))
}

/// `YYYYMMDD`, which is CII's format 102.
pub(super) fn compact_date(text: &str) -> Option<Date> {
    day_of(text.get(..4)?, text.get(4..6)?, text.get(6..)?)
}

fn day_of(year: &str, month: &str, day: &str) -> Option<Date> {
    let shaped = is_digits(year, 4..=4) && is_digits(month, 2..=2) && is_digits(day, 2..=2);
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
        .ok()
        .filter(|day| shaped && day.year() > 0)
}

fn is_zone(text: &str) -> bool {
    let offset = text.strip_prefix(['+', '-']).and_then(|offset| offset.split_once(':'));
    matches!(text, "" | "Z")
        || offset.is_some_and(|(hours, minutes)| {
            is_digits(hours, 2..=2)
                && is_digits(minutes, 2..=2)
                && minutes < "60"
                && (hours, minutes) <= ("14", "00")
        })
}

/// An `xs:time`.
pub(super) fn is_time(text: &str) -> bool {
    let (time, zone) = text.split_at(text.find(['Z', '+', '-']).unwrap_or(text.len()));
    let (time, fraction) = time.split_once('.').unwrap_or((time, "0"));
    let fields: Vec<_> = time.splitn(3, ':').filter(|field| is_digits(field, 2..=2)).collect();
    let is_on_the_clock =
        matches!(fields[..], [hour, minute, second] if hour < "24" && minute < "60" && second < "60");
    (is_on_the_clock || time == "24:00:00") && is_digits(fraction, 1..=usize::MAX) && is_zone(zone)
}

/// To two decimals with halves upwards, also below zero, as the official rules round.
pub(super) fn cents(value: Decimal) -> Decimal {
    let half = if value.is_sign_negative() { MidpointTowardZero } else { MidpointAwayFromZero };
    value.round_dp_with_strategy(2, half)
}

pub(super) fn percent_of(base: Decimal, rate: Decimal) -> Decimal {
    base.saturating_mul(rate) / Decimal::ONE_HUNDRED
}

pub(super) fn sum(values: impl IntoIterator<Item = Option<Decimal>>) -> Decimal {
    values.into_iter().flatten().fold(Decimal::ZERO, Decimal::saturating_add)
}

pub(super) fn distance(one: Decimal, other: Decimal) -> Decimal {
    one.saturating_sub(other).abs()
}

//! Numbers and dates as UBL and CII spell them.

use jiff::civil::Date;
use rust_decimal::Decimal;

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

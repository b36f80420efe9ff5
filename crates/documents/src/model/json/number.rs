//! Exact decimals, in the spellings that programs and people use.

use std::fmt;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::Scalar;
use crate::model::report::quoted;

/// Every number, given or computed, is smaller. A product of two then needs no hidden rounding.
pub(crate) const LIMIT: i64 = 1_000_000_000_000;

macro_rules! decimals {
    ($($(#[$doc:meta])* $name:ident, $places:literal places, $parse:ident;)+) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) struct $name(pub(crate) Decimal);

        impl Scalar for $name {
            const EXPECTED: &'static str = "a decimal number";

            fn parse(text: &str) -> Result<Self, String> {
                $parse(text, $places).map(Self)
            }

            fn describe() -> Value {
                json!({"type": ["string", "number"], "pattern": r"^-?[0-9]+(\.[0-9]+)?$"})
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )+};
}

decimals! {
    /// An amount in the invoice's currency.
    Money, 2 places, decimal;
    /// The price of one unit, which may be a fraction of a cent.
    Price, 8 places, decimal;
    /// A count or measure.
    Quantity, 6 places, decimal;
    /// From 0 to 100.
    Percent, 6 places, percent;
    /// Units of the tax currency for one unit of the invoice's.
    ExchangeRate, 6 places, positive;
}

fn percent(text: &str, places: u32) -> Result<Decimal, String> {
    let value = decimal(text.trim_end_matches('%').trim_end(), places)?;
    let fits = (Decimal::ZERO..=Decimal::ONE_HUNDRED).contains(&value);
    fits.then_some(value).ok_or_else(|| format!("is {value}, but a percentage is from 0 to 100"))
}

fn positive(text: &str, places: u32) -> Result<Decimal, String> {
    let value = decimal(text, places)?;
    (value > Decimal::ZERO).then_some(value).ok_or_else(|| format!("is {value}, but must be above zero"))
}

fn decimal(text: &str, places: u32) -> Result<Decimal, String> {
    let fault = |cause: &str| format!("is {}, {cause}", quoted(text));
    let not_a_number = || fault("which is not a number such as 1234.50");
    let (sign, unsigned) = match text.strip_prefix(['-', '−']) {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (digits, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((digits, exponent)) => (digits, exponent.parse::<i16>().map_err(|_| not_a_number())?),
        None => (unsigned, 0),
    };
    if let Some((whole, fraction)) = digits.split_once(',')
        && fraction.len() == 3
        && ungrouped(digits).is_some()
        && whole.len() <= 3
    {
        let readings = format!("{sign}{whole}{fraction} or {sign}{whole}.{fraction}");
        return Err(fault(&format!("which could mean {readings}; write it as one of those")));
    }
    let (whole, fraction) = split(digits).ok_or_else(not_a_number)?;

    // Worked out on the digits, so that neither length nor exponent can cause rounding.
    let all = format!("{whole}{fraction}");
    let significant = all.trim_end_matches('0');
    let zeros = whole.len() as i64 - significant.len() as i64 + i64::from(exponent);
    let significant = significant.trim_start_matches('0');
    if significant.is_empty() {
        return Ok(Decimal::ZERO);
    }
    if -zeros > i64::from(places) {
        return Err(fault(&format!("which has more than {places} decimal places; round it first")));
    }
    if significant.len() as i64 + zeros > i64::from(LIMIT.ilog10()) {
        return Err(fault(&format!(
            "which is too large; the limit is {} digits before the point",
            LIMIT.ilog10()
        )));
    }
    Decimal::from_scientific(&format!("{sign}{significant}e{zeros}")).map_err(|_| not_a_number())
}

/// The digits before and after the decimal mark, which is a point or a comma.
fn split(text: &str) -> Option<(String, &str)> {
    let mark = text.rfind(['.', ',']).map(|at| (&text[..at], &text[at..=at], &text[at + 1..]));
    match mark {
        // A mark that comes twice separates thousands.
        Some((whole, mark, fraction)) if !whole.contains(mark) => {
            let whole = if whole.is_empty() { "0".to_owned() } else { ungrouped(whole)? };
            is_digits(fraction).then_some((whole, fraction))
        }
        _ => Some((ungrouped(text)?, "")),
    }
}

/// The digits of a whole number whose thousands may be set apart.
fn ungrouped(text: &str) -> Option<String> {
    let Some(separator) = text.chars().find(|c| !c.is_ascii_digit()) else {
        return is_digits(text).then(|| text.to_owned());
    };
    let mut groups = text.split(separator);
    let first = groups.next()?;
    let regular = (separator.is_whitespace() || matches!(separator, '.' | ',' | '\'' | '’'))
        && (is_digits(first) && first.len() <= 3 && !first.starts_with('0'))
        && groups.all(|group| is_digits(group) && group.len() == 3);
    regular.then(|| text.replace(separator, ""))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_number_agree() {
        let spellings = [
            "1234.5",
            "1234.500",
            "+1234.5",
            "01234.5",
            "1234,5",
            "1 234,50",
            "1\u{a0}234,50",
            "1,234.50",
            "1.234,50",
            "1'234.50",
            "1.2345e3",
            "123450E-2",
            "1234.500000000000000000000000000000000000",
        ];
        for text in spellings {
            assert_eq!(decimal(text, 2).unwrap().to_string(), "1234.5", "{text}");
        }
        let others = [
            ("1,234,567", "1234567"),
            ("0,125", "0.125"),
            ("1.234", "1.234"),
            ("−,5", "-0.5"),
            ("-0.0", "0"),
        ];
        for (text, value) in others {
            assert_eq!(decimal(text, 6).unwrap().to_string(), value, "{text}");
        }
        assert_eq!(decimal("100", 2).unwrap().to_string(), "100");
        assert_eq!(decimal("999999999999.99999999", 8).unwrap().to_string(), "999999999999.99999999");
    }

    #[test]
    fn a_doubtful_number_is_refused_with_its_cause() {
        let cases = [
            ("1,234", "could mean 1234 or 1.234"),
            ("0.30000000000000004", "more than 2 decimal places"),
            ("1e-400", "more than 2 decimal places"),
            ("1e12", "too large"),
            ("1e400", "too large"),
            ("12 34", "not a number"),
            ("1,23,456.00", "not a number"),
            ("100 zł", "not a number"),
            ("--1", "not a number"),
            ("NaN", "not a number"),
            (".", "not a number"),
        ];
        for (text, cause) in cases {
            assert!(decimal(text, 2).unwrap_err().contains(cause), "{text}");
        }
    }
}

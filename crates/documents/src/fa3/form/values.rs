//! The texts, numbers and dates that FA(3) uses throughout.

use jiff::civil::{Date, date};

use crate::structure::{Kind, Value};

const LAST_DAY: Date = date(2050, 1, 1);

pub const TEXT: Value = text(256);
pub const LONG_TEXT: Value = text(512);
pub const SHORT_TEXT: Value = text(50);

pub const AMOUNT: Value = Value::of(Kind::Decimal(16, 2));
pub const PRICE: Value = Value::of(Kind::Decimal(14, 8));
pub const QUANTITY: Value = Value::of(Kind::Decimal(16, 6));
pub const EXCHANGE_RATE: Value = QUANTITY;
pub const PERCENT: Value = Value::of(Kind::Percent(6));
pub const LINE_NUMBER: Value = Value::of(Kind::Positive(14));
pub const YES_OR_NO: Value = choice(&[1, 2]);

pub const DAY: Value = day_since(2006, 1);
pub const PAYMENT_DAY: Value = day_since(2016, 7);
pub const CONTRACT_DAY: Value = day_since(1990, 1);

/// At least one character, after white space is collapsed.
pub const fn text(most: usize) -> Value {
    Value::of(Kind::Text(1, most))
}

pub const fn verbatim(least: usize, most: usize) -> Value {
    Value::verbatim(Kind::Text(least, most))
}

pub const fn word(words: &'static [&'static str]) -> Value {
    Value::of(Kind::Word(words))
}

/// A word with no white space around it.
pub const fn exactly(words: &'static [&'static str]) -> Value {
    Value::verbatim(Kind::Word(words))
}

pub const fn choice(numbers: &'static [u8]) -> Value {
    Value::of(Kind::Choice(numbers))
}

/// Verbatim because libxml2 refuses white space before a time, although XML Schema would drop it.
pub const fn time_since(year: i16, month: i8) -> Value {
    Value::verbatim(Kind::Instant(date(year, month, 1).at(0, 0, 0, 0), LAST_DAY.at(23, 59, 59, 0)))
}

const fn day_since(year: i16, month: i8) -> Value {
    Value::of(Kind::Day(date(year, month, 1), LAST_DAY))
}

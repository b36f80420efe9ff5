//! One value of a table. It keeps its type, so that a workbook can too.

use std::fmt::Display;

use jiff::{Timestamp, civil::Date};
use rust_decimal::Decimal;
use serde::Serialize;

use crate::Amount;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Cell {
    #[default]
    Empty,
    /// It stays text, whatever it looks like.
    Text(String),
    Amount(Amount),
    /// Such as a rate or a count.
    Number(Decimal),
    Date(Date),
    Instant(Timestamp),
    Flag(bool),
}

impl Cell {
    pub fn text(value: Option<impl Display>) -> Self {
        value.map_or(Self::Empty, |value| Self::Text(value.to_string()))
    }

    /// Several values in one cell.
    pub fn list(values: impl IntoIterator<Item = impl Display>, separator: &str) -> Self {
        let texts: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
        if texts.is_empty() { Self::Empty } else { Self::Text(texts.join(separator)) }
    }
}

macro_rules! cell_from {
    ($($from:ty => $case:ident,)+) => {$(
        impl From<$from> for Cell {
            fn from(value: $from) -> Self {
                Self::$case(value.into())
            }
        }
    )+};
}

cell_from! {
    &str => Text,
    Amount => Amount,
    Decimal => Number,
    u64 => Number,
    Date => Date,
    Timestamp => Instant,
    bool => Flag,
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

//! A calendar month.

use std::{fmt, str::FromStr};

use jiff::{ToSpan, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A calendar month, written like `2026-12`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String", into = "String")]
#[schema(value_type = String, example = "2026-12")]
pub struct Month(Date);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("a month is written like 2026-12")]
pub struct BadMonth;

impl Month {
    pub fn of(day: Date) -> Self {
        Self(day.first_of_month())
    }

    pub fn first_day(self) -> Date {
        self.0
    }

    pub fn last_day(self) -> Date {
        self.0.last_of_month()
    }

    #[must_use]
    pub fn previous(self) -> Self {
        Self::of(self.0.saturating_sub(1.month()))
    }

    #[must_use]
    pub fn next(self) -> Self {
        Self::of(self.0.saturating_add(1.month()))
    }

    pub fn contains(self, day: Date) -> bool {
        Self::of(day) == self
    }
}

impl FromStr for Month {
    type Err = BadMonth;

    fn from_str(text: &str) -> Result<Self, BadMonth> {
        let (year, month) = text.trim().split_once('-').ok_or(BadMonth)?;
        let year = year.parse().ok().filter(|year| (1900..3000).contains(year)).ok_or(BadMonth)?;
        Date::new(year, month.parse().map_err(|_| BadMonth)?, 1).map(Self).map_err(|_| BadMonth)
    }
}

impl TryFrom<String> for Month {
    type Error = BadMonth;

    fn try_from(text: String) -> Result<Self, BadMonth> {
        text.parse()
    }
}

impl From<Month> for String {
    fn from(month: Month) -> Self {
        month.to_string()
    }
}

impl fmt::Display for Month {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04}-{:02}", self.0.year(), self.0.month())
    }
}

#[cfg(test)]
mod tests {
    use super::Month;

    #[test]
    fn only_a_year_and_its_month_are_read() {
        let read = |text: &str| text.parse::<Month>().map(|it| it.next().to_string()).ok();
        assert_eq!(read("2026-12").unwrap(), "2027-01");
        assert_eq!(read(" 2027-1").unwrap(), "2027-02");
        for wrong in ["2026-13", "2026-12-01", "12-2026", "26-12", "12/2026", "2026", ""] {
            assert_eq!(read(wrong), None, "{wrong}");
        }
    }
}

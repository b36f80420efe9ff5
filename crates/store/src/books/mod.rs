//! A client's month: the rows of its `registers`, what was `filed_elsewhere`, and what stands in the way
//! of its `month_end`.

mod filed_elsewhere;
mod month_end;
mod registers;

use jiff::civil::Date;
use kwit_core::{ClientId, Month};

pub use self::{
    filed_elsewhere::ForeignFiling,
    month_end::{MonthEndNote, NotedItem, UsedNumber},
    registers::{Purchase, Twin},
};
use crate::db::{ToValue, Value};

/// One client's invoices of one month, by their issue dates.
#[derive(Debug, Clone)]
pub struct ClientMonth {
    pub client: ClientId,
    pub month: Month,
}

/// The issue date and the key of the last row that has been read.
pub type RowPlace = (Date, i64);

impl ClientMonth {
    /// The parameters of [`in_month`].
    fn params(&self) -> Vec<Value<'static>> {
        let (first, last) = (self.month.first_day(), self.month.last_day());
        [self.client.to_value(), first.to_value(), last.to_value()].map(Value::into_owned).into()
    }

    /// The same, and then `more`.
    fn params_and<'a>(&self, more: &[Value<'a>]) -> Vec<Value<'a>> {
        [&self.params(), more].concat()
    }
}

/// The condition for a [`ClientMonth`] on the table `alias`. It takes the first three parameters.
fn in_month(alias: &str) -> String {
    format!("{alias}.client = ?1 AND {alias}.issue_date >= ?2 AND {alias}.issue_date <= ?3")
}

/// The same from a [`RowPlace`] on, in order. The place is `?2` and `?4`, and the limit `?5`.
fn rest_of_month(alias: &str) -> String {
    format!(
        "{alias}.client = ?1 AND ({alias}.issue_date, {alias}.key) > (?2, ?4) AND {alias}.issue_date <= ?3
         ORDER BY {alias}.issue_date, {alias}.key LIMIT ?5"
    )
}

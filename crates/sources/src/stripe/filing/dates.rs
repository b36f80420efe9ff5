//! The period billed, and the day that decides the exchange rate.

use jiff::{Unit, civil::Date};

use super::{Gathered, bad_label};
use crate::{
    Result,
    stripe::{
        day_of,
        objects::{Item, Period},
    },
};

const TAX_POINT_KEY: &str = "kwit_tax_point";

impl Gathered {
    /// From the first line's start to the last one's end. A one-off item's period has no length.
    pub(super) fn period(&self) -> Option<(Date, Date)> {
        let days = |item: &Item| {
            let period = item.period.filter(|it| it.start < it.end)?;
            day_of(period.start).zip(last_day(item, period))
        };
        self.items.iter().filter_map(days).reduce(|all, next| (all.0.min(next.0), all.1.max(next.1)))
    }

    pub(super) fn given_tax_point(&self) -> Result<Option<Date>> {
        let read = |text: &str| text.parse().ok().or_else(|| Date::strptime("%d.%m.%Y", text).ok());
        let parse = |text| read(text).ok_or_else(|| bad_label(TAX_POINT_KEY, "a date such as 2027-01-31"));
        self.document.metadata.get(TAX_POINT_KEY).map(parse).transpose()
    }

    /// The tax point, or the issue date if that is earlier (VAT Act, art. 31a). A service that is
    /// billed by period is supplied at the period's end (art. 19a(3)).
    pub fn rate_day(&self) -> Result<Date> {
        let tax_point = self.given_tax_point()?.or(self.period().map(|(_, end)| end));
        Ok(tax_point.map_or(self.issue_date, |day| day.min(self.issue_date)))
    }
}

/// An end at midnight can be read in two ways. A subscription's period ends where the next begins,
/// while the end that is set on an invoice item belongs to its period. But an item from 1 January
/// to 1 February is plainly for one month, and not for a month and a day.
fn last_day(item: &Item, Period { start, end }: Period) -> Option<Date> {
    let is_whole_months = day_of(start)?.until((Unit::Month, day_of(end)?)).ok()?.get_days() == 0;
    day_of(if item.is_one_off() && !is_whole_months { end } else { end - 1 })
}

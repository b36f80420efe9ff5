//! The period billed, and the day that decides the exchange rate.

use jiff::civil::Date;

use super::{Gathered, bad_label};
use crate::{Result, stripe::day_of};

const TAX_POINT_KEY: &str = "kwit_tax_point";

impl Gathered {
    /// From the first line's start to the last one's end. A one-off item's period has no length.
    pub(super) fn period(&self) -> Option<(Date, Date)> {
        let periods = || self.items.iter().filter_map(|item| item.period).filter(|it| it.start < it.end);
        // A period ends where the next begins, so its last second is the one before.
        day_of(periods().map(|it| it.start).min()?).zip(day_of(periods().map(|it| it.end - 1).max()?))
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

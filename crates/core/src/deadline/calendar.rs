//! Counting business days under one channel's deadline law.

use jiff::{
    Timestamp, ToSpan,
    civil::{Date, Weekday},
    tz::TimeZone,
};

use super::{Deadline, DeadlineLaw};
use crate::spec::ChannelSpec;

/// The business days of a channel that has a deadline.
pub struct Calendar<'a> {
    pub(super) law: &'a DeadlineLaw,
    zone: TimeZone,
    extra_holidays: &'a [Date],
}

impl<'a> Calendar<'a> {
    /// `None` for a channel with no deadline.
    pub fn new(spec: &'a ChannelSpec, extra_holidays: &'a [Date]) -> Option<Self> {
        Some(Self { law: spec.deadline.as_ref()?, zone: TimeZone::get(spec.time_zone).ok()?, extra_holidays })
    }

    /// The deadline before any outage. `None` for a date at the very end of the calendar.
    pub fn deadline(&self, issue_date: Date) -> Option<Deadline> {
        self.business_days_after(issue_date, self.law.business_days)
    }

    /// The local midnight at which `day` begins.
    pub fn start_of(&self, day: Date) -> Option<Timestamp> {
        self.zone.to_timestamp(day.at(0, 0, 0, 0)).ok()
    }

    /// The end of the `count`-th business day after `day`, which itself never counts.
    pub(super) fn business_days_after(&self, day: Date, count: u32) -> Option<Deadline> {
        let mut working = day.series(1.day()).skip(1).filter(|&day| self.is_business_day(day));
        let last_day = working.nth(count.checked_sub(1)? as usize)?;
        Some(Deadline { last_day, deadline_at: self.start_of(last_day.tomorrow().ok()?)? })
    }

    pub(super) fn day_of(&self, at: Timestamp) -> Date {
        self.zone.to_datetime(at).date()
    }

    fn is_business_day(&self, day: Date) -> bool {
        let after_easter = self.law.easter.sunday(day.year()).map(|easter| (day - easter).get_days());
        !(matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday)
            || self.law.fixed_holidays.contains(&(day.month(), day.day()))
            || after_easter.is_some_and(|days| self.law.movable_holidays.contains(&days))
            || self.extra_holidays.contains(&day))
    }
}

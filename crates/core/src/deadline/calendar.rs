//! Each country's time zone, holidays and time allowed, with their legal source.

use jiff::{
    Timestamp, ToSpan,
    civil::{Date, Weekday},
    tz::TimeZone,
};

use super::Deadline;

pub(super) struct Law {
    zone: &'static str,
    pub business_days: u32,
    /// Month and day.
    fixed_holidays: &'static [(i8, i8)],
    easter: fn(i16) -> Option<Date>,
    /// Days after Easter Sunday. Those that always fall on a Sunday are left out.
    movable_holidays: &'static [i32],
}

/// VAT Act, art. 106nda. Holidays by the Act of 18 January 1951; 24 December since 2025.
pub(super) const POLAND: Law = Law {
    zone: "Europe/Warsaw",
    business_days: 1,
    fixed_holidays: &[
        (1, 1),
        (1, 6),
        (5, 1),
        (5, 3),
        (8, 15),
        (11, 1),
        (11, 11),
        (12, 24),
        (12, 25),
        (12, 26),
    ],
    easter: western_easter,
    movable_holidays: &[1, 60],
};

/// OUG 120/2021, art. 10(7), as amended by OUG 89/2025. Holidays by the Labour Code, art. 139.
pub(super) const ROMANIA: Law = Law {
    zone: "Europe/Bucharest",
    business_days: 5,
    fixed_holidays: &[
        (1, 1),
        (1, 2),
        (1, 6),
        (1, 7),
        (1, 24),
        (5, 1),
        (6, 1),
        (8, 15),
        (11, 30),
        (12, 1),
        (12, 25),
        (12, 26),
    ],
    easter: orthodox_easter,
    movable_holidays: &[-2, 1, 50],
};

pub(super) struct Calendar<'a> {
    pub law: &'static Law,
    zone: TimeZone,
    extra_holidays: &'a [Date],
}

impl<'a> Calendar<'a> {
    pub fn new(law: &'static Law, extra_holidays: &'a [Date]) -> Option<Self> {
        Some(Self { law, zone: TimeZone::get(law.zone).ok()?, extra_holidays })
    }

    /// The end of the `business_days`-th business day after `day`, which itself never counts.
    pub fn deadline(&self, day: Date, business_days: u32) -> Option<Deadline> {
        let mut working = day.series(1.day()).skip(1).filter(|&day| self.is_business_day(day));
        let last_day = working.nth(business_days.checked_sub(1)? as usize)?;
        Some(Deadline { last_day, deadline_at: self.start_of(last_day.tomorrow().ok()?)? })
    }

    pub fn start_of(&self, day: Date) -> Option<Timestamp> {
        self.zone.to_timestamp(day.at(0, 0, 0, 0)).ok()
    }

    pub fn day_of(&self, at: Timestamp) -> Date {
        self.zone.to_datetime(at).date()
    }

    fn is_business_day(&self, day: Date) -> bool {
        let after_easter = (self.law.easter)(day.year()).map(|easter| (day - easter).get_days());
        !(matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday)
            || self.law.fixed_holidays.contains(&(day.month(), day.day()))
            || after_easter.is_some_and(|days| self.law.movable_holidays.contains(&days))
            || self.extra_holidays.contains(&day))
    }
}

/// The anonymous Gregorian computus, as days after 22 March.
fn western_easter(year: i16) -> Option<Date> {
    let y = i32::from(year);
    let (golden, century, rest) = (y % 19, y / 100, y % 100);
    let lunar = (century - (century + 8) / 25 + 1) / 3;
    let full_moon = (19 * golden + century - century / 4 - lunar + 15) % 30;
    let to_sunday = (32 + 2 * (century % 4) + 2 * (rest / 4) - full_moon - rest % 4) % 7;
    let correction = (golden + 11 * full_moon + 22 * to_sunday) / 451;
    Date::new(year, 3, 22).ok()?.checked_add((full_moon + to_sunday - 7 * correction).days()).ok()
}

/// The Julian computus as a Gregorian date. It holds up to 2099.
fn orthodox_easter(year: i16) -> Option<Date> {
    let y = i32::from(year);
    let full_moon = (19 * (y % 19) + 15) % 30;
    let to_sunday = (2 * (y % 4) + 4 * (y % 7) - full_moon + 34) % 7;
    Date::new(year, 4, 4).ok()?.checked_add((full_moon + to_sunday).days()).ok()
}

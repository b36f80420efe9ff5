//! The form in which a channel states its deadline law.

use jiff::{ToSpan, civil::Date};

/// How long a country allows for sending an invoice, and which days it does not count.
#[derive(Debug)]
pub struct DeadlineLaw {
    /// An invoice is due at the end of this many business days after its issue date.
    pub business_days: u32,
    /// Month and day.
    pub fixed_holidays: &'static [(i8, i8)],
    pub easter: Easter,
    /// Days after Easter Sunday. Those that always fall on a Sunday are left out.
    pub movable_holidays: &'static [i32],
    /// The setting in which an operator lists holidays that were introduced after this release.
    pub extra_holidays_setting: &'static str,
    /// `None` if an outage moves no deadline.
    pub outage_extension: Option<OutageExtension>,
}

/// How many business days the law allows after an announced outage has ended.
#[derive(Debug, Clone, Copy)]
pub struct OutageExtension {
    /// For an invoice that was issued during planned maintenance.
    pub after_maintenance: u32,
    /// For an invoice that was not yet late when a failure began.
    pub after_failure: u32,
}

#[derive(Debug, Clone, Copy)]
pub enum Easter {
    Western,
    Orthodox,
}

impl Easter {
    pub(super) fn sunday(self, year: i16) -> Option<Date> {
        match self {
            Self::Western => western_easter(year),
            Self::Orthodox => orthodox_easter(year),
        }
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

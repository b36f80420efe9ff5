//! KSeF's days are Warsaw's.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

use crate::moment::Moment;

// The zone database is compiled in, so the lookup cannot fail.
static WARSAW: LazyLock<TimeZone> = LazyLock::new(|| TimeZone::get("Europe/Warsaw").unwrap_or(TimeZone::UTC));

pub(super) fn day(moment: Moment) -> Date {
    WARSAW.to_datetime(moment.timestamp()).date()
}

pub(super) fn start_of(day: Date) -> Moment {
    WARSAW.to_timestamp(day.into()).map_or(Moment::NEVER, Moment::from)
}

/// A time without an offset is Warsaw's.
pub(super) fn parse(text: &str) -> Option<Moment> {
    text.parse::<Timestamp>()
        .or_else(|_| WARSAW.to_timestamp(text.parse::<DateTime>()?))
        .ok()
        .map(Moment::from)
}

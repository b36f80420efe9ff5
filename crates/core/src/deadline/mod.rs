//! Statutory deadlines: so many business days after the issue date, ending at local midnight.

mod calendar;
mod outage;

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::Date};
use serde::Serialize;
use utoipa::ToSchema;

use self::calendar::Calendar;
pub use self::outage::{Announcement, OutageKind};
use crate::Channel;

/// When an invoice must have reached its network.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
pub struct Deadline {
    /// The last day, in the network's own time zone.
    pub last_day: Date,
    /// The instant at which that day ends. On time means strictly before it.
    pub deadline_at: Timestamp,
}

/// The deadline rules of all channels.
#[derive(Debug, Clone, Default)]
pub struct Deadlines {
    /// Holidays that a parliament added after this release.
    pub extra_holidays: BTreeMap<Channel, Vec<Date>>,
}

impl Deadlines {
    /// `None` on a channel with no deadline, or for a date at the very end of the calendar.
    pub fn of(&self, channel: Channel, issue_date: Date) -> Option<Deadline> {
        let calendar = self.calendar(channel)?;
        calendar.deadline(issue_date, calendar.law.business_days)
    }

    /// The local midnight at which `day` begins, on a channel that has a deadline.
    pub fn start_of(&self, channel: Channel, day: Date) -> Option<Timestamp> {
        self.calendar(channel)?.start_of(day)
    }

    /// The later deadline that announced outages give, if they give one.
    pub fn extended(
        &self,
        channel: Channel,
        issue_date: Date,
        announcements: &[Announcement],
        now: Timestamp,
    ) -> Option<Timestamp> {
        outage::extend(&self.calendar(channel)?, issue_date, announcements, now)
    }

    fn calendar(&self, channel: Channel) -> Option<Calendar<'_>> {
        let law = match channel {
            Channel::PlKsef => &calendar::POLAND,
            Channel::RoEfactura => &calendar::ROMANIA,
            Channel::DeXrechnung | Channel::Peppol | Channel::FrPa => return None,
        };
        Calendar::new(law, self.extra_holidays.get(&channel).map_or(&[], Vec::as_slice))
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    fn due(deadlines: &Deadlines, channel: Channel, issued: Date) -> String {
        deadlines.of(channel, issued).unwrap().deadline_at.to_string()
    }

    #[test]
    fn weekends_holidays_and_summer_time_count() {
        let law = Deadlines::default();
        // Epiphany on a Thursday; Easter Monday, in summer time; Orthodox Good Friday to Monday.
        assert_eq!(due(&law, Channel::PlKsef, date(2028, 1, 5)), "2028-01-07T23:00:00Z");
        assert_eq!(due(&law, Channel::PlKsef, date(2029, 3, 30)), "2029-04-03T22:00:00Z");
        assert_eq!(due(&law, Channel::RoEfactura, date(2029, 4, 5)), "2029-04-16T21:00:00Z");
        assert_eq!(law.of(Channel::Peppol, date(2028, 1, 5)), None);
        assert_eq!(law.of(Channel::PlKsef, Date::MAX), None);
    }

    #[test]
    fn an_extra_holiday_moves_its_own_channel_only() {
        let extra = Deadlines { extra_holidays: [(Channel::PlKsef, vec![date(2027, 2, 2)])].into() };
        assert_eq!(due(&extra, Channel::PlKsef, date(2027, 2, 1)), "2027-02-03T23:00:00Z");
        assert_eq!(due(&extra, Channel::RoEfactura, date(2027, 2, 1)), "2027-02-08T22:00:00Z");
    }

    #[test]
    #[ignore = "needs the deadline vectors in ../shared"]
    fn every_published_vector_matches() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/samples/deadlines.tsv");
        let table = std::fs::read_to_string(path).unwrap();
        assert!(table.lines().count() > 40);
        for line in table.lines().skip(1) {
            let cells: Vec<_> = line.split('\t').collect();
            let found =
                Deadlines::default().of(cells[0].parse().unwrap(), cells[1].parse().unwrap()).unwrap();
            assert_eq!([found.last_day.to_string(), found.deadline_at.to_string()], cells[2..], "{line}");
        }
    }
}

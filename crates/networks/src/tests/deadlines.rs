//! Each channel's deadline law.

use jiff::civil::{Date, date};
use kwit_core::{
    Channel,
    deadline::{Announcement, Calendar, OutageKind},
};

use crate::specs;

fn calendar(channel: Channel, extra_holidays: &[Date]) -> Option<Calendar<'_>> {
    Calendar::new(specs().find(|spec| spec.channel == channel).unwrap(), extra_holidays)
}

fn due(channel: Channel, extra_holidays: &[Date], issued: Date) -> String {
    calendar(channel, extra_holidays).unwrap().deadline(issued).unwrap().deadline_at.to_string()
}

#[test]
fn weekends_holidays_and_summer_time_count() {
    // Epiphany on a Thursday; Easter Monday, in summer time; Orthodox Good Friday to Monday.
    assert_eq!(due(Channel::PlKsef, &[], date(2028, 1, 5)), "2028-01-07T23:00:00Z");
    assert_eq!(due(Channel::PlKsef, &[], date(2029, 3, 30)), "2029-04-03T22:00:00Z");
    assert_eq!(due(Channel::RoEfactura, &[], date(2029, 4, 5)), "2029-04-16T21:00:00Z");
    assert!(calendar(Channel::Peppol, &[]).is_none());
    assert_eq!(calendar(Channel::PlKsef, &[]).unwrap().deadline(Date::MAX), None);
}

#[test]
fn an_extra_holiday_moves_the_deadline() {
    assert_eq!(due(Channel::PlKsef, &[], date(2027, 2, 1)), "2027-02-02T23:00:00Z");
    assert_eq!(due(Channel::PlKsef, &[date(2027, 2, 2)], date(2027, 2, 1)), "2027-02-03T23:00:00Z");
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
            calendar(cells[0].parse().unwrap(), &[]).unwrap().deadline(cells[1].parse().unwrap()).unwrap();
        assert_eq!([found.last_day.to_string(), found.deadline_at.to_string()], cells[2..], "{line}");
    }
}

fn extended(issued: &str, outages: &[(OutageKind, &str, &str)]) -> Option<String> {
    let announce = |&(kind, start, end): &(OutageKind, &str, &str)| Announcement {
        id: start.to_owned(),
        kind,
        title: String::new(),
        text: String::new(),
        start: format!("{start}T10:00:00Z").parse().unwrap(),
        end: format!("{end}T12:00:00Z").parse().ok(),
    };
    let outages: Vec<_> = outages.iter().map(announce).collect();
    let now = "2025-07-14T08:00:00Z".parse().unwrap();
    let deadline = calendar(Channel::PlKsef, &[]).unwrap().extended_deadline(
        issued.parse().unwrap(),
        now,
        &outages,
        now,
    );
    deadline.map(|at| at.to_string())
}

#[test]
fn a_failure_gives_seven_business_days_from_its_end() {
    let failure = (OutageKind::Failure, "2025-07-09", "2025-07-12");
    assert_eq!(extended("2025-07-08", &[failure]).unwrap(), "2025-07-22T22:00:00Z");
    assert_eq!(extended("2025-07-07", &[failure]), None, "it was late before the failure");
    assert_eq!(extended("2025-07-13", &[failure]), None, "it was issued after the failure");
}

#[test]
fn a_second_failure_restarts_the_count() {
    let second = (OutageKind::Failure, "2025-07-21", "2025-07-21");
    let both = [second, (OutageKind::Failure, "2025-07-09", "2025-07-12")];
    assert_eq!(extended("2025-07-08", &both).unwrap(), "2025-07-30T22:00:00Z");
}

#[test]
fn a_failure_that_lasts_counts_from_today() {
    let lasting = (OutageKind::Failure, "2025-07-09", "");
    assert_eq!(extended("2025-07-09", &[lasting]).unwrap(), "2025-07-23T22:00:00Z");
}

#[test]
fn maintenance_helps_only_what_was_issued_during_it() {
    let maintenance = (OutageKind::Maintenance, "2025-07-09", "2025-07-10");
    assert_eq!(extended("2025-07-09", &[maintenance]).unwrap(), "2025-07-11T22:00:00Z");
    assert_eq!(extended("2025-07-08", &[maintenance]), None);
}

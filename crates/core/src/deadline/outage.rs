//! How announced outages move a deadline (Polish VAT Act, art. 106nf and 106nh).

use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::calendar::Calendar;

const BUSINESS_DAYS_AFTER_FAILURE: u32 = 7;

words! {
    pub enum OutageKind {
        Maintenance = "maintenance",
        Failure = "failure",
        /// Lifts the duty to send. Kwit still sends, and extends the deadline as for a failure.
        TotalFailure = "total_failure",
    }
}

/// One outage, as the authority announced it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Announcement {
    /// The feed's own id for the outage. A later message under the same id updates it.
    pub id: String,
    pub kind: OutageKind,
    pub title: String,
    pub text: String,
    pub start: Timestamp,
    /// Null while a failure lasts.
    pub end: Option<Timestamp>,
}

pub(super) fn extend(
    calendar: &Calendar<'_>,
    issue_date: Date,
    announcements: &[Announcement],
    now: Timestamp,
) -> Option<Timestamp> {
    let issued = calendar.start_of(issue_date)?;
    let base = calendar.deadline(issue_date, calendar.law.business_days)?.deadline_at;
    let mut in_order: Vec<_> = announcements.iter().collect();
    in_order.sort_by_key(|outage| outage.start);

    let mut deadline = base;
    for outage in in_order {
        // A failure that still lasts ends today at the earliest.
        let end = outage.end.unwrap_or(now.max(outage.start));
        let business_days = match outage.kind {
            _ if end <= issued => continue,
            // Maintenance helps only the invoices issued during it.
            OutageKind::Maintenance if calendar.day_of(outage.start) <= issue_date => 1,
            OutageKind::Failure | OutageKind::TotalFailure if outage.start < deadline => {
                BUSINESS_DAYS_AFTER_FAILURE
            }
            _ => continue,
        };
        deadline = deadline.max(calendar.deadline(calendar.day_of(end), business_days)?.deadline_at);
    }
    (deadline > base).then_some(deadline)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Channel, deadline::Deadlines};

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
        let deadline = Deadlines::default().extended(Channel::PlKsef, issued.parse().unwrap(), &outages, now);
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
}

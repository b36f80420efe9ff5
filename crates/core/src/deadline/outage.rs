//! How announced outages move a deadline.

use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::calendar::Calendar;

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

impl Calendar<'_> {
    /// The later deadline that announced outages give, if they give one. `taken_at` is when Kwit got the invoice.
    pub fn extended_deadline(
        &self,
        issue_date: Date,
        taken_at: Timestamp,
        announcements: &[Announcement],
        now: Timestamp,
    ) -> Option<Timestamp> {
        let extension = self.law.outage_extension?;
        let issued = self.start_of(issue_date)?;
        let base = self.deadline(issue_date)?.deadline_at;
        let mut in_order: Vec<_> = announcements.iter().collect();
        in_order.sort_by_key(|outage| outage.start);

        let mut deadline = base;
        for outage in in_order {
            // A failure that still lasts ends today at the earliest.
            let end = outage.end.unwrap_or(now.max(outage.start));
            let business_days = match outage.kind {
                _ if end <= issued => continue,
                // Maintenance helps only the invoices issued during it. One that Kwit had before is not among them.
                OutageKind::Maintenance
                    if self.day_of(outage.start) <= issue_date && outage.start <= taken_at =>
                {
                    extension.after_maintenance
                }
                OutageKind::Failure | OutageKind::TotalFailure if outage.start < deadline => {
                    extension.after_failure
                }
                _ => continue,
            };
            deadline = deadline.max(self.business_days_after(self.day_of(end), business_days)?.deadline_at);
        }
        (deadline > base).then_some(deadline)
    }
}

//! Statutory deadlines: so many business days after the issue date, ending at local midnight.

mod calendar;
mod law;
mod outage;

use jiff::{Timestamp, civil::Date};
use serde::Serialize;
use utoipa::ToSchema;

pub use self::{
    calendar::Calendar,
    law::{DeadlineLaw, Easter, OutageExtension},
    outage::{Announcement, OutageKind},
};

/// When an invoice must have reached its network.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
pub struct Deadline {
    /// The last day, in the network's own time zone.
    pub last_day: Date,
    /// The instant at which that day ends. On time means strictly before it.
    pub deadline_at: Timestamp,
}

//! What tells a person how things are going: alerts, the care list, deadlines, outages and counts.

mod alert_mails;
mod alerts;
mod announcements;
mod care;
mod paces;
mod queues;
mod quota_use;
mod throughput;
mod undelivered;

pub(crate) use self::care::urgency;
pub use self::{
    alert_mails::{AlertRecipient, OwedAlerts},
    alerts::{Alert, AlertFilter, AlertGroup, AlertKind, AlertSeverity, AlertSubject},
    announcements::Outage,
    care::{CareFilter, CareRecord, CareSubject},
    queues::Queue,
    quota_use::{ContextUse, QuotaUse},
    throughput::THROUGHPUT_SLOT,
    undelivered::UndeliveredInvoice,
};

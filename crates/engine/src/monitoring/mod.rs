//! Telling people how things are going.
//!
//! `care` lists what needs a person, and `alerts` announces it. `status`, `overview` and `metrics`
//! give the figures, with the quotas of a `snapshot` and its `forecast`. `outages` follows the networks' announcements,
//! which can extend deadlines.

mod alerts;
mod care;
mod forecast;
mod metrics;
mod outages;
mod overview;
mod snapshot;
mod status;

pub use self::{
    alerts::TestMail,
    care::{CareCounts, CareEntry, CareList, CareReferences, CareRetried},
    overview::{SideTroubles, Throughput, ThroughputInterval},
    status::{BacklogStatus, BreakerStatus, QuotaStatus, SendingStatus, Summary, WindowStatus},
};
pub(crate) use self::{
    alerts::{NewAlert, Recounts, count_of_invoices},
    metrics::{Counters, WaitCause},
    outages::RecentPasses,
};
use crate::{Engine, TenantScope};

/// A tenant's alerts and figures.
#[derive(Clone, Copy)]
pub struct Monitoring<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
}

impl Engine {
    pub fn monitoring<'a>(&'a self, tenant: &'a TenantScope) -> Monitoring<'a> {
        Monitoring { engine: self, tenant }
    }
}

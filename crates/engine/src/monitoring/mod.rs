//! Telling people how things are going.
//!
//! `care` lists what needs a person, and `alerts` announces it. `status`, `overview` and `metrics`
//! give the figures. `outages` follows the networks' announcements, which can extend deadlines.

mod alerts;
mod care;
mod metrics;
mod outages;
mod overview;
mod status;

pub(crate) use self::{
    alerts::{Recounts, Warning},
    metrics::{Counters, Refusal},
    outages::Passes,
};
pub use self::{
    care::{CareCounts, CareEntry, CareList, CareReferences, CareRetried},
    overview::{Throughput, ThroughputInterval},
    status::{BacklogStanding, BreakerStanding, QuotaStanding, Standing, Summary, WindowStanding},
};
use crate::{Engine, Reach};

/// A tenant's alerts and figures.
#[derive(Clone, Copy)]
pub struct Monitoring<'a> {
    engine: &'a Engine,
    tenant: &'a Reach,
}

impl Engine {
    pub fn monitoring<'a>(&'a self, tenant: &'a Reach) -> Monitoring<'a> {
        Monitoring { engine: self, tenant }
    }
}

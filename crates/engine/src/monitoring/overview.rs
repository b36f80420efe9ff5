//! What an overview shows besides counts: recent throughput, and the nearest deadlines.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kwit_core::{ClientId, Invoice, waits::before};
use kwit_store::{Paging, THROUGHPUT_SLOT};
use serde::Serialize;
use utoipa::ToSchema;

use super::Monitoring;
use crate::Result;

const SLOTS_A_DAY: u32 = 96;

/// Accepted invoices over the last 24 hours.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Throughput {
    pub interval_seconds: u64,
    /// Oldest first, with no gaps. The last is still running.
    pub intervals: Vec<ThroughputInterval>,
}

/// One bar of the chart.
#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
pub struct ThroughputInterval {
    pub start: Timestamp,
    pub accepted: u64,
}

impl Monitoring<'_> {
    pub async fn throughput(self, client: Option<ClientId>) -> Result<Throughput> {
        let only = self.tenant.narrow(client)?;
        self.engine
            .read(move |_, tx| {
                let running = tx.throughput_slot();
                let start = |ago| before(running, THROUGHPUT_SLOT * ago);
                let counts: BTreeMap<_, _> =
                    tx.throughput(only.as_ref(), start(SLOTS_A_DAY - 1))?.into_iter().collect();
                let interval =
                    |start| ThroughputInterval { start, accepted: counts.get(&start).copied().unwrap_or(0) };
                let intervals = (0..SLOTS_A_DAY).rev().map(start).map(interval).collect();
                Ok(Throughput { interval_seconds: THROUGHPUT_SLOT.as_secs(), intervals })
            })
            .await
    }

    /// Undelivered invoices by their legal deadline, so those that are late lead.
    pub async fn nearest_deadlines(self, client: Option<ClientId>, limit: u32) -> Result<Vec<Invoice>> {
        let only = self.tenant.narrow(client)?;
        let records = self
            .engine
            .read(move |_, tx| Ok(tx.nearest_deadlines(only.as_ref(), Paging::first(limit).size())?))
            .await?;
        Ok(records.into_iter().map(|record| record.invoice).collect())
    }
}

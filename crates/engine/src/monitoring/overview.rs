//! What an overview shows besides counts: recent throughput, the nearest deadlines, and what is amiss beside the care list.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use kwit_core::{
    ClientId, Invoice,
    waits::{after, before},
};
use kwit_store::{CredentialStatus, Paging, SourceDocument, THROUGHPUT_SLOT};
use serde::Serialize;
use utoipa::ToSchema;

use super::Monitoring;
use crate::{Result, inbox::failing_before};

const SLOTS_A_DAY: u32 = 96;
const EXPIRY_NOTICE: Duration = Duration::from_secs(30 * 86_400);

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

/// What does not work, or soon will not, though it holds up no invoice and so is not on the care list.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct SideTroubles {
    /// A sync is stalled, or has had to leave invoices out.
    pub inbox_incomplete: bool,
    pub failing_webhooks: u64,
    pub expiring_credentials: u64,
}

impl Monitoring<'_> {
    pub async fn side_troubles(self) -> Result<SideTroubles> {
        let only = self.tenant.narrow(None)?;
        let troubles = self.engine.read(move |_, tx| {
            let (only, now) = (only.as_ref(), tx.now());
            let mut credentials = tx.credentials_needing_care(only, after(now, EXPIRY_NOTICE))?;
            credentials.retain(|it| {
                it.status != CredentialStatus::Refused && it.expires_at.is_some_and(|at| at > now)
            });
            Ok(SideTroubles {
                inbox_incomplete: tx.has_troubled_feed(only)?
                    || tx.has_inbox_gaps(only, failing_before(now))?,
                failing_webhooks: tx.failing_webhooks(only)?,
                expiring_credentials: credentials.len() as u64,
            })
        });
        troubles.await
    }

    /// The billing systems' documents that have yet to become invoices, by their legal deadline.
    pub async fn nearest_source_deadlines(self, limit: u32) -> Result<Vec<SourceDocument>> {
        let (only, limit) = (self.tenant.narrow(None)?, Paging::first(limit).size());
        self.engine.read(move |_, tx| Ok(tx.source_documents_by_deadline(only.as_ref(), limit)?)).await
    }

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

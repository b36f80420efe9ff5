//! When a backlog will have been sent, worked out from a snapshot and with no query.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    connector::{Answer, Grant, Halt, Limits, Lot, Meter, Quota, SubjectLimit},
    quota::Outlook,
    waits::after,
};
use kwit_store::AccountName;

use super::snapshot::QuotaSnapshot;
use crate::{Engine, Error, Result, quota::Limiter};

/// Until an account's pace has been measured.
const ASSUMED_PACE: Duration = Duration::from_secs(1);

impl QuotaSnapshot {
    /// When the last of the `waiting` invoices can be expected to have been handed over: the later of what
    /// the quotas allow and what the account's pace gives.
    pub async fn drained_at(
        &self,
        engine: &Engine,
        name: &AccountName,
        waiting: &[(Lot, u64)],
    ) -> Result<Timestamp> {
        let quota = FromSnapshot { snapshot: self, limiter: Limiter::unleased(engine, name.channel) };
        let connector = engine.connector(name.channel)?;
        let by_quota = connector.forecast(self.context_of(name), &quota, waiting).await;
        let by_quota = by_quota.map_err(|_| Error::Internal("a forecast could not be made"))?;

        let alone = waiting.iter().filter(|&&(lot, _)| connector.travels_alone(lot));
        let shipments = alone.map(|&(_, count)| count).sum::<u64>().try_into().unwrap_or(u32::MAX);
        let pace = self.paces.get(name).unwrap_or(&ASSUMED_PACE);
        Ok(by_quota.max(after(self.now, pace.saturating_mul(shipments))))
    }
}

/// The limiter, except that its outlooks come from the snapshot.
struct FromSnapshot<'a> {
    snapshot: &'a QuotaSnapshot,
    limiter: Limiter,
}

#[async_trait]
impl Quota for FromSnapshot<'_> {
    async fn outlook(&self, meter: &Meter) -> Result<Outlook, Halt> {
        let Self { snapshot, limiter } = self;
        let context = snapshot.contexts.get(&limiter.channel).and_then(|all| all.get(&meter.context));
        let mut quotas = context.iter().flat_map(|it| &it.quotas);
        let quota = quotas.find(|it| it.group == meter.group && it.egress == limiter.engine.config.egress);
        let limits = context.map_or(meter.published, |it| it.limits(meter.group, meter.published));
        let mut outlook = snapshot.outlook(limits, quota);

        let name = limiter.circuit_name(meter);
        if let Some((_, circuit)) = snapshot.circuits.iter().find(|it| Some(&it.0) == name.as_ref()) {
            outlook.paused_until = outlook.paused_until.max(circuit.probe_at.filter(|&at| at > snapshot.now));
        }
        Ok(outlook)
    }

    async fn take(&self, meter: Meter) -> Result<Grant, Halt> {
        self.limiter.take(meter).await
    }

    async fn take_for_subject(&self, meter: Meter, limit: SubjectLimit) -> Result<Grant, Halt> {
        self.limiter.take_for_subject(meter, limit).await
    }

    async fn pause_subject(&self, limit: &SubjectLimit, until: Timestamp) -> Result<(), Halt> {
        self.limiter.pause_subject(limit, until).await
    }

    async fn confirm(&self, grant: &Grant) -> Result<(), Halt> {
        self.limiter.confirm(grant).await
    }

    async fn settle(&self, grant: Grant, answer: Answer) -> Option<Timestamp> {
        self.limiter.settle(grant, answer).await
    }

    async fn set_limits(&self, context: &str, limits: Limits) -> Result<(), Halt> {
        self.limiter.set_limits(context, limits).await
    }

    async fn limits_read_at(&self, context: &str) -> Result<Option<Timestamp>, Halt> {
        self.limiter.limits_read_at(context).await
    }
}

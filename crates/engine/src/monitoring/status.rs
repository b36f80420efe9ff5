//! The present status: counts by state, quota use, pauses, breakers and backlogs.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use kwit_core::{Channel, ClientId, State, TaxId, breaker::Access, connector::Lot, waits::between};
use kwit_store::{AccountName, QuotaRecord, Tally, Tx};
use serde::Serialize;
use utoipa::ToSchema;

use super::Monitoring;
use crate::{
    Engine, Error, Result,
    quota::{self, Limiter},
};

type Counts = BTreeMap<State, u64>;

/// How many invoices are in each state.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Summary {
    #[schema(value_type = BTreeMap<String, u64>)]
    pub states: Counts,
    /// The same for each client that has invoices, with `by=client`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<BTreeMap<String, BTreeMap<String, u64>>>)]
    pub clients: Option<BTreeMap<ClientId, Counts>>,
}

/// What holds sending back, and for how long.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Standing)]
pub struct SendingStatus {
    pub quotas: Vec<QuotaStatus>,
    pub backlogs: Vec<BacklogStatus>,
    /// The circuits that are open.
    pub breakers: Vec<BreakerStatus>,
}

/// One counter at a network.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = QuotaStanding)]
pub struct QuotaStatus {
    pub channel: Channel,
    /// The taxpayer, or null for a counter that all taxpayers behind the address share.
    pub context: Option<String>,
    pub egress: String,
    pub group: String,
    pub windows: Vec<WindowStatus>,
    /// The end of a `Retry-After` that is running.
    pub paused_until: Option<Timestamp>,
    /// Null if a call may go now.
    pub next_call_at: Option<Timestamp>,
    /// When the network reported its limits. Null while the published ones are used.
    pub limits_read_at: Option<Timestamp>,
}

/// One sliding window of a quota.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = WindowStanding)]
pub struct WindowStatus {
    pub seconds: u32,
    /// The network's limit.
    pub limit: u32,
    /// What Kwit allows itself, after headroom.
    pub usable: u32,
    pub used: u32,
}

/// The invoices of one seller that are waiting or undecided.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = BacklogStanding)]
pub struct BacklogStatus {
    pub client: ClientId,
    pub channel: Channel,
    pub seller: TaxId,
    pub queued: u64,
    /// Handed over, with no verdict yet.
    pub undecided: u64,
    /// When the last queued one can be expected to have been handed over.
    pub drained_at: Timestamp,
    pub drain_seconds: u64,
}

/// An open circuit.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = BreakerStanding)]
pub struct BreakerStatus {
    pub channel: Channel,
    pub egress: String,
    pub access: Access,
    pub faults: u32,
    /// When the next call may try the network.
    pub probe_at: Timestamp,
}

impl Monitoring<'_> {
    pub async fn summary(self, client: Option<ClientId>, by_client: bool) -> Result<Summary> {
        let client = self.tenant.narrow(client)?;
        let zeros = || State::ALL.iter().map(|&state| (state, 0)).collect::<Counts>();
        let (mut states, mut clients) = (zeros(), BTreeMap::new());
        for tally in self.engine.read(move |_, tx| Ok(tx.tallies(client.as_ref())?)).await? {
            *states.entry(tally.state).or_default() += tally.invoices;
            *clients.entry(tally.account.client).or_insert_with(zeros).entry(tally.state).or_default() +=
                tally.invoices;
        }
        Ok(Summary { states, clients: by_client.then_some(clients) })
    }

    pub async fn status(self, client: Option<ClientId>) -> Result<SendingStatus> {
        let client = self.tenant.narrow(client)?;
        let seen = self.engine.read(move |engine, tx| {
            let tallies = tx.tallies(client.as_ref())?;
            // A client sees the quota of a seller only once it has got an invoice through to the
            // network for it, or anyone could watch a taxpayer by naming it.
            let own: BTreeSet<_> = tallies
                .iter()
                .filter(|it| {
                    matches!(
                        it.state,
                        State::Submitted | State::Reconciling | State::Accepted | State::Rejected
                    )
                })
                .map(|it| (it.account.channel, it.account.seller.as_str()))
                .collect();
            let mut quotas = tx.quotas()?;
            quotas
                .retain(|it| client.is_none() || own.contains(&(it.name.channel, it.name.context.as_str())));
            let quotas =
                quotas.iter().map(|quota| quota_status(engine, tx, quota)).collect::<Result<Vec<_>>>()?;
            let breakers = tx.circuits()?.into_iter().filter_map(|(name, circuit)| {
                let (channel, egress, access) = (name.channel, name.egress, name.access);
                Some(BreakerStatus {
                    channel,
                    egress,
                    access,
                    faults: circuit.faults,
                    probe_at: circuit.probe_at?,
                })
            });
            Ok((quotas, breakers.collect(), tallies))
        });
        let (mut quotas, breakers, tallies): (Vec<QuotaStatus>, _, Vec<Tally>) = seen.await?;
        quotas.retain(|quota| !quota.windows.is_empty() || quota.paused_until.is_some());

        let mut backlogs = Vec::new();
        let under_way: Vec<_> = tallies.into_iter().filter(|tally| tally.state.is_under_way()).collect();
        for group in under_way.chunk_by(|one, other| one.account == other.account) {
            backlogs.push(self.backlog_status(&group[0].account, group).await?);
        }
        Ok(SendingStatus { quotas, backlogs, breakers })
    }

    async fn backlog_status(self, name: &AccountName, tallies: &[Tally]) -> Result<BacklogStatus> {
        let queued = tallies.iter().filter(|tally| tally.state == State::Queued);
        let waiting: Vec<(Lot, u64)> = queued.map(|tally| (tally.lot, tally.invoices)).collect();
        let queued = waiting.iter().map(|&(_, invoices)| invoices).sum();
        let limiter = Limiter::unleased(self.engine, name.channel);
        let forecast = self.engine.connector(name.channel)?.forecast(&name.seller, &limiter, &waiting).await;
        let drained_at = forecast
            .map_err(|_| Error::Store(kwit_store::Error::Database("a quota could not be read".into())))?;
        Ok(BacklogStatus {
            client: name.client.clone(),
            channel: name.channel,
            seller: name.seller.clone(),
            queued,
            undecided: tallies.iter().map(|tally| tally.invoices).sum::<u64>() - queued,
            drained_at,
            drain_seconds: between(self.engine.now(), drained_at).as_secs(),
        })
    }
}

fn quota_status(engine: &Engine, tx: &mut Tx<'_>, quota: &QuotaRecord) -> Result<QuotaStatus> {
    let outlook = quota::outlook(engine, tx, quota)?;
    let windows =
        quota::limits(tx, quota)?.into_iter().zip(outlook.usage()).map(|(limit, usage)| WindowStatus {
            seconds: limit.seconds,
            limit: limit.calls,
            usable: usage.window.calls,
            used: usage.used,
        });
    let name = quota.name.clone();
    Ok(QuotaStatus {
        windows: windows.collect(),
        paused_until: outlook.paused_until,
        next_call_at: (!outlook.is_open()).then(|| outlook.next_call()),
        limits_read_at: tx.network_limits_read(name.channel, &name.context)?.map(|(at, _)| at),
        channel: name.channel,
        context: Some(name.context).filter(|context| !context.is_empty()),
        egress: name.egress,
        group: name.group,
    })
}

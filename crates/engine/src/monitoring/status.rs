//! The present status: counts by state, quota use, pauses, breakers and backlogs.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use jiff::Timestamp;
use kwit_core::{
    Channel, ClientId, State, TaxId,
    breaker::{Access, BreakerScope},
    connector::Lot,
    waits::between,
};
use kwit_store::{AccountName, CircuitName, ContextUse, QuotaUse, Tally, Tx};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Monitoring, snapshot::QuotaSnapshot};
use crate::Result;

/// Enough for a few hundred sellers.
const QUOTAS_LISTED: usize = 2000;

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
    /// At most 2,000. If there are more, these are the paused ones, those that all sellers share, and the fullest.
    pub quotas: Vec<QuotaStatus>,
    /// How many more there are. Ask for one `client` or `seller` to see them.
    pub quotas_left_out: usize,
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
    /// The measured pace of invoices that go singly. While it is null, the forecast assumes one a second.
    pub seconds_per_invoice: Option<f64>,
}

/// An open circuit.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = BreakerStanding)]
pub struct BreakerStatus {
    pub channel: Channel,
    pub egress: String,
    pub access: Access,
    /// Whether it holds back all who call the host, or one seller whose calls fail while others' work.
    pub scope: BreakerScope,
    /// The access point or mail relay. Null on a channel that has only one host.
    pub host: Option<String>,
    /// These two are set if the scope is `seller`.
    pub client: Option<ClientId>,
    pub seller: Option<TaxId>,
    pub faults: u32,
    /// When the next call may try the network.
    pub probe_at: Timestamp,
}

impl Monitoring<'_> {
    pub async fn summary(self, client: Option<ClientId>, by_client: bool) -> Result<Summary> {
        let client = self.tenant.narrow(client)?;
        let zeros = || State::ALL.iter().map(|&state| (state, 0)).collect::<Counts>();
        let (mut states, mut clients) = (zeros(), BTreeMap::new());
        let tallies = self.engine.read(move |_, tx| Ok(tx.tallies(client.as_ref())?)).await?;
        for tally in tallies.into_iter().filter(|it| !it.lot.copy) {
            *states.entry(tally.state).or_default() += tally.invoices;
            *clients.entry(tally.account.client).or_insert_with(zeros).entry(tally.state).or_default() +=
                tally.invoices;
        }
        Ok(Summary { states, clients: by_client.then_some(clients) })
    }

    pub async fn status(self, client: Option<ClientId>) -> Result<SendingStatus> {
        self.seller_status(client, None).await
    }

    /// With a `seller`, the quotas and backlogs of other sellers are left out.
    pub async fn seller_status(
        self,
        client: Option<ClientId>,
        seller: Option<TaxId>,
    ) -> Result<SendingStatus> {
        self.status_listing(QUOTAS_LISTED, client, seller).await
    }

    pub(super) async fn status_listing(
        self,
        most_quotas: usize,
        client: Option<ClientId>,
        seller: Option<TaxId>,
    ) -> Result<SendingStatus> {
        let client = self.tenant.narrow(client)?;
        let seen = self.engine.read(move |engine, tx| {
            let mut tallies = tx.tallies(client.as_ref())?;
            // A tax id may have been typed without its country.
            let is_meant = |id: &TaxId| seller.as_ref().is_none_or(|it| it.national() == id.national());
            tallies.retain(|it| is_meant(&it.account.seller));
            let accounts = (client.is_some() || seller.is_some())
                .then(|| tallies.iter().map(|it| &it.account).collect());
            let snapshot = QuotaSnapshot::read(engine, tx, accounts)?;
            let mut breakers = open_breakers(tx, client.as_ref())?;
            breakers.retain(|it| it.seller.as_ref().is_none_or(is_meant));

            // A client sees the quota of a seller only once it has got an invoice through to the
            // network for it, or anyone could watch a taxpayer by naming it.
            let is_through = |it: &&Tally| {
                matches!(it.state, State::Submitted | State::Reconciling | State::Accepted | State::Rejected)
            };
            let own: Option<BTreeSet<_>> = client.map(|_| {
                tallies
                    .iter()
                    .filter(is_through)
                    .map(|it| (it.account.channel, snapshot.context_of(&it.account).as_str()))
                    .collect()
            });
            let is_shown =
                |channel, context: &str| own.as_ref().is_none_or(|own| own.contains(&(channel, context)));
            let quotas = list_quotas(&snapshot, most_quotas, is_shown);
            tallies.retain(|tally| tally.state.is_under_way());
            Ok((snapshot, quotas, breakers, tallies))
        });
        let (snapshot, (quotas, quotas_left_out), breakers, under_way) = seen.await?;

        let mut backlogs = Vec::new();
        for tallies in under_way.chunk_by(|one, other| one.account == other.account) {
            backlogs.push(self.backlog_status(&snapshot, tallies).await?);
        }
        Ok(SendingStatus { quotas, quotas_left_out, backlogs, breakers })
    }

    /// `tallies` are those of one account.
    async fn backlog_status(self, snapshot: &QuotaSnapshot, tallies: &[Tally]) -> Result<BacklogStatus> {
        let name = &tallies[0].account;
        let queued = tallies.iter().filter(|tally| tally.state == State::Queued);
        let waiting: Vec<(Lot, u64)> = queued.map(|tally| (tally.lot, tally.invoices)).collect();
        let queued = waiting.iter().map(|&(_, invoices)| invoices).sum();
        let drained_at = snapshot.drained_at(self.engine, name, &waiting).await?;
        Ok(BacklogStatus {
            client: name.client.clone(),
            channel: name.channel,
            seller: name.seller.clone(),
            queued,
            undecided: tallies.iter().map(|tally| tally.invoices).sum::<u64>() - queued,
            drained_at,
            drain_seconds: between(snapshot.now, drained_at).as_secs(),
            seconds_per_invoice: snapshot.paces.get(name).map(|pace| pace.as_secs_f64()),
        })
    }
}

fn open_breakers(tx: &mut Tx<'_>, client: Option<&ClientId>) -> Result<Vec<BreakerStatus>> {
    let status = |name: CircuitName, account: Option<AccountName>, faults, probe_at: Option<_>| {
        let (client, seller) = account.map(|it| (it.client, it.seller)).unzip();
        Some(BreakerStatus {
            channel: name.channel,
            egress: name.egress,
            access: name.access,
            scope: if seller.is_some() { BreakerScope::Seller } else { BreakerScope::Host },
            host: Some(name.host).filter(|host| !host.is_empty()),
            client,
            seller,
            faults,
            probe_at: probe_at?,
        })
    };
    let (hosts, sellers) = (tx.open_host_circuits(client)?, tx.open_seller_circuits(client)?);
    let hosts = hosts.into_iter().map(|(name, it)| status(name, None, it.faults, it.probe_at));
    let sellers =
        sellers.into_iter().map(|(account, name, it)| status(name, Some(account), it.faults, it.probe_at()));
    Ok(hosts.chain(sellers).flatten().collect())
}

/// The `most` quotas that matter most, in the order of their names, and how many are left out.
fn list_quotas(
    snapshot: &QuotaSnapshot,
    most: usize,
    is_shown: impl Fn(Channel, &str) -> bool,
) -> (Vec<QuotaStatus>, usize) {
    let mut ranked = Vec::new();
    for (&channel, contexts) in &snapshot.contexts {
        for (name, context) in contexts.iter().filter(|(name, _)| is_shown(channel, name)) {
            for quota in &context.quotas {
                let outlook = snapshot.outlook(context.limits(&quota.group, &quota.published), Some(quota));
                // The longest window, since a short one is full and empty again before anyone can look.
                let fullness =
                    outlook.longest().map(|it| u64::from(it.used) * 1000 / u64::from(it.window.calls));
                if fullness.is_some() || outlook.paused_until.is_some() {
                    let rank = (Reverse((outlook.paused_until, name.is_empty(), fullness)), ranked.len());
                    ranked.push((rank, channel, name, context, quota));
                }
            }
        }
    }
    let left_out = ranked.len().saturating_sub(most);
    if left_out > 0 {
        ranked.select_nth_unstable_by_key(most, |it| it.0);
        ranked.truncate(most);
        ranked.sort_unstable_by_key(|((_, place), ..)| *place);
    }
    let listed = ranked
        .iter()
        .map(|&(_, channel, name, context, quota)| quota_status(snapshot, channel, name, context, quota));
    (listed.collect(), left_out)
}

fn quota_status(
    snapshot: &QuotaSnapshot,
    channel: Channel,
    name: &str,
    context: &ContextUse,
    quota: &QuotaUse,
) -> QuotaStatus {
    let limits = context.limits(&quota.group, &quota.published);
    let outlook = snapshot.outlook(limits, Some(quota));
    let windows = limits.iter().zip(outlook.usage()).map(|(limit, usage)| WindowStatus {
        seconds: limit.seconds,
        limit: limit.calls,
        usable: usage.window.calls,
        used: usage.used,
    });
    QuotaStatus {
        channel,
        context: (!name.is_empty()).then(|| name.to_owned()),
        egress: quota.egress.clone(),
        group: quota.group.clone(),
        windows: windows.collect(),
        paused_until: outlook.paused_until,
        next_call_at: (!outlook.is_open()).then(|| outlook.next_call()),
        limits_read_at: context.reported.as_ref().map(|&(_, at)| at),
    }
}

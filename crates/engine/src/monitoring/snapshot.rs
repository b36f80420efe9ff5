//! The quotas, circuits and paces as one transaction saw them, so that thousands of sellers cost no query each.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use kwit_core::{
    Channel, TaxId,
    breaker::HostCircuit,
    quota::{Outlook, Window},
};
use kwit_store::{AccountName, CircuitName, ContextUse, QuotaUse, Tx};

use crate::{Engine, Result, delivery::restore::RestoreGap};

pub(super) struct QuotaSnapshot {
    pub now: Timestamp,
    pub contexts: BTreeMap<Channel, BTreeMap<String, ContextUse>>,
    /// Those that are open.
    pub circuits: Vec<(CircuitName, HostCircuit)>,
    /// The time from one of an account's shipments to the next, where it has been measured.
    pub paces: BTreeMap<AccountName, Duration>,
    named_contexts: BTreeMap<AccountName, TaxId>,
    gap: RestoreGap,
    headroom: f64,
}

impl QuotaSnapshot {
    /// With `accounts`, it has only their quotas and those that all sellers share.
    pub fn read(engine: &Engine, tx: &mut Tx<'_>, accounts: Option<Vec<&AccountName>>) -> Result<Self> {
        let named_contexts = tx.named_contexts()?;
        let named = accounts.map(|accounts| {
            let context = |name| context_of(&named_contexts, name).as_str();
            let mut named: Vec<_> = accounts.into_iter().map(context).collect();
            named.push("");
            named.sort_unstable();
            named.dedup();
            named
        });
        let contexts =
            engine.channels().map(|channel| Ok((channel, tx.quota_use(channel, named.as_deref())?)));
        Ok(Self {
            contexts: contexts.collect::<Result<_>>()?,
            circuits: tx.open_host_circuits(None)?,
            paces: tx.paces()?,
            named_contexts,
            gap: RestoreGap::read(tx)?,
            headroom: engine.config.headroom,
            now: tx.now(),
        })
    }

    /// The taxpayer that the account's calls are counted for.
    pub fn context_of<'a>(&'a self, name: &'a AccountName) -> &'a TaxId {
        context_of(&self.named_contexts, name)
    }

    /// `quota` is `None` for one that has never been used.
    pub fn outlook(&self, limits: &[Window], quota: Option<&QuotaUse>) -> Outlook {
        let windows: Vec<_> = limits.iter().map(|window| window.less(self.headroom)).collect();
        let answered = quota.map(|it| it.answered.clone()).unwrap_or_default();
        self.gap.outlook(self.now, windows, answered, quota.and_then(|it| it.paused_until))
    }
}

fn context_of<'a>(named: &'a BTreeMap<AccountName, TaxId>, name: &'a AccountName) -> &'a TaxId {
    named.get(name).unwrap_or(&name.seller)
}

//! How a client is set up, with nothing in it that lets anybody in anywhere.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kwit_core::Id;
use kwit_outbound::Url;
use kwit_store::{Client, Credential, EventKind, Scope};
use serde::Serialize;
use serde_json::Value;

use crate::{Engine, Error, Result, SyncState, SyncStatus, TenantScope, all_pages};

#[derive(Serialize)]
pub(super) struct Settings {
    client: Client,
    credentials: Vec<Credential>,
    keys: Vec<Key>,
    webhooks: Vec<Webhook>,
    sources: BTreeMap<&'static str, Value>,
    syncs: Vec<SyncStatus>,
}

/// Without even the first characters of the key.
#[derive(Serialize)]
struct Key {
    id: Id,
    scopes: Vec<Scope>,
    label: Option<String>,
    created_at: Timestamp,
}

#[derive(Serialize)]
struct Webhook {
    id: Id,
    /// Only the scheme, host and port, since the rest of such an address is often a secret.
    origin: Option<String>,
    events: Vec<EventKind>,
    disabled: bool,
    created_at: Timestamp,
}

pub(super) async fn read(engine: &Engine, client: &Client) -> Result<Settings> {
    let tenant = &TenantScope::Client(client.name.clone());
    let mut sources = BTreeMap::new();
    for source in engine.networks.sources.iter().map(|source| source.name()) {
        match engine.sources(tenant).settings(client.name.clone(), source).await {
            Err(Error::NotFound(_)) => {}
            settings => drop(sources.insert(source, settings?)),
        }
    }
    let keys = all_pages(|paging| engine.keys(tenant).list(None, paging)).await?;
    let webhooks = all_pages(|paging| engine.webhooks(tenant).list(None, paging)).await?;
    let webhooks = webhooks.into_iter().map(|it| Webhook {
        id: it.id,
        origin: Url::parse(&it.url).ok().map(|url| url.origin().ascii_serialization()),
        events: it.events,
        disabled: it.disabled,
        created_at: it.created_at,
    });
    Ok(Settings {
        client: client.clone(),
        keys: keys
            .into_iter()
            .map(|it| Key { id: it.id, scopes: it.scopes, label: it.label, created_at: it.created_at })
            .collect(),
        webhooks: webhooks.collect(),
        credentials: all_pages(|paging| engine.credentials(tenant).list(None, paging)).await?,
        syncs: all_pages(|paging| engine.inbox(tenant).sync_statuses(None, paging)).await?,
        sources,
    })
}

impl Settings {
    /// How many are known to have left something at the network.
    pub fn unfinished_syncs(&self) -> u64 {
        let is_unfinished = |it: &&SyncStatus| {
            it.complete_until.is_none() || it.waiting + it.gap_count > 0 || it.state == SyncState::Stalled
        };
        self.syncs.iter().filter(is_unfinished).count() as u64
    }
}

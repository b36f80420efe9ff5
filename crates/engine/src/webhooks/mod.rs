//! Webhooks, by the Standard Webhooks specification.
//!
//! This file manages them. `sender` posts events to them through a `transport`, and `address` says
//! which addresses may be called. `events` lists the same events for those who poll.

mod address;
mod events;
mod sender;
mod signature;
mod transport;

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{ClientId, Id, Secret, waits::after};
use kwit_store::{
    Audience, DeliveryState, EventKind, Page, Paging, Tx, Webhook, WebhookDelivery, WebhookRecord,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub(crate) use self::transport::HttpWebhookTransport;
pub use self::transport::{WebhookRequest, WebhookResponse, WebhookTransport};
use crate::{Engine, Error, Result, TenantScope};

/// So that one client cannot take up all of a node's turns.
const WEBHOOKS_A_CLIENT: usize = 20;

const SECRETS_OVERLAP: Duration = Duration::from_secs(24 * 3600);

/// All that can be set on a webhook.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookSettings {
    /// A client's name or, with the operator's key, `*` for all. It cannot be changed later.
    #[schema(value_type = Option<String>)]
    pub client: Option<Audience>,
    pub url: String,
    /// Every type, if left out or empty.
    #[serde(default)]
    pub events: Vec<EventKind>,
    #[serde(default)]
    pub disabled: bool,
}

/// A webhook, with the secret that is shown this once.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ShownWebhook {
    #[serde(flatten)]
    pub about: Webhook,
    #[schema(value_type = String)]
    pub secret: Secret<String>,
}

/// What to send again. With neither field, all that has failed or waits for another try.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    /// One delivery, by its `id` in the log.
    pub delivery: Option<String>,
    /// Every event from this instant on, even from before the webhook was made.
    pub since: Option<Timestamp>,
}

/// What a replay came to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
pub struct Replayed {
    pub queued: u64,
}

/// A tenant's webhooks, and the events that they carry.
#[derive(Clone, Copy)]
pub struct Webhooks<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
}

impl Engine {
    pub fn webhooks<'a>(&'a self, tenant: &'a TenantScope) -> Webhooks<'a> {
        Webhooks { engine: self, tenant }
    }
}

impl Webhooks<'_> {
    pub async fn create(self, settings: WebhookSettings) -> Result<ShownWebhook> {
        let WebhookSettings { client, url, events, disabled } = self.checked(settings)?;
        let client = match client {
            Some(Audience::All) => self.tenant.require_operator().map(|()| Audience::All)?,
            named => Audience::Client(self.tenant.owner(named.and_then(|it| it.client().cloned()))?),
        };
        let secret = signature::new_secret()?;
        self.engine
            .write(move |engine, tx| {
                if let Some(name) = client.client() {
                    tx.client(name)?.ok_or_else(|| Error::UnknownClient(name.clone()))?;
                }
                if tx.webhook_count(&client)? >= WEBHOOKS_A_CLIENT {
                    let message =
                        format!("A client has at most {WEBHOOKS_A_CLIENT} webhooks. Remove one first.");
                    return Err(Error::conflict("too-many-webhooks", message));
                }
                let about = Webhook {
                    id: Id::new(tx.now(), &*engine.random),
                    client,
                    url,
                    events,
                    disabled,
                    last_error: None,
                    paused_until: None,
                    previous_secret_until: None,
                    created_at: tx.now(),
                    updated_at: tx.now(),
                };
                tx.add_webhook(&about, &secret)?;
                Ok(ShownWebhook { about, secret: signature::shown(&secret) })
            })
            .await
    }

    pub async fn get(self, id: Id) -> Result<Webhook> {
        let tenant = self.tenant.clone();
        self.engine.read(move |_, tx| Ok(within(&tenant, tx.webhook(id)?)?.webhook)).await
    }

    pub async fn list(self, client: Option<ClientId>, paging: Paging) -> Result<Page<Webhook>> {
        let only = self.tenant.narrow(client)?;
        self.engine.read(move |_, tx| Ok(tx.webhooks(only.as_ref(), &paging)?)).await
    }

    /// It keeps its secret, and what is pending goes to the new address.
    pub async fn replace(self, id: Id, settings: WebhookSettings) -> Result<Webhook> {
        let WebhookSettings { client, url, events, disabled } = self.checked(settings)?;
        self.change_webhook(id, move |tx, mut record| {
            if client.is_some_and(|client| client != record.webhook.client) {
                return Err(Error::invalid("invalid-webhook", "A replacement must keep the client."));
            }
            record.webhook = Webhook { url, events, disabled, updated_at: tx.now(), ..record.webhook };
            resume(tx, record)
        })
        .await
    }

    /// Its log goes with it.
    pub async fn remove(self, id: Id) -> Result<()> {
        self.change_webhook(id, |tx, record| Ok(tx.remove_webhook(record.key)?)).await
    }

    /// Makes a new secret. For a day, messages bear the previous one's signature too.
    pub async fn rotate_secret(self, id: Id) -> Result<ShownWebhook> {
        let secret = signature::new_secret()?;
        self.change_webhook(id, move |tx, record| {
            tx.rotate_webhook_secret(record.key, &secret, after(tx.now(), SECRETS_OVERLAP))?;
            let about = within(&TenantScope::Operator, tx.webhook(id)?)?.webhook;
            Ok(ShownWebhook { about, secret: signature::shown(&secret) })
        })
        .await
    }

    /// The latest event first.
    pub async fn deliveries(
        self,
        id: Id,
        state: Option<DeliveryState>,
        paging: Paging,
    ) -> Result<Page<WebhookDelivery>> {
        let tenant = self.tenant.clone();
        self.engine
            .read(move |_, tx| {
                let key = within(&tenant, tx.webhook(id)?)?.key;
                Ok(tx.deliveries(key, state, &paging)?)
            })
            .await
    }

    /// Sends events again now, under their old ids and with all their tries.
    pub async fn replay(self, id: Id, replay: Replay) -> Result<Replayed> {
        match replay {
            Replay { delivery: Some(_), since: Some(_) } => {
                Err(Error::invalid("invalid-request", "Give `delivery` or `since`, not both."))
            }
            Replay { delivery: Some(delivery), .. } => self.replay_one(id, delivery).await,
            Replay { since, .. } => self.replay_many(id, since).await,
        }
    }

    async fn replay_one(self, id: Id, delivery: String) -> Result<Replayed> {
        self.change_webhook(id, move |tx, record| {
            if !delivery.parse().map_or(Ok(false), |key| tx.requeue_delivery(record.key, key))? {
                return Err(Error::NotFound("delivery"));
            }
            resume(tx, record).map(|_| Replayed { queued: 1 })
        })
        .await
    }

    async fn replay_many(self, id: Id, since: Option<Timestamp>) -> Result<Replayed> {
        let (mut queued, mut place) = (0, Some(0));
        while let Some(after) = place {
            let chunk = self.change_webhook(id, move |tx, record| {
                let chunk = match since {
                    Some(since) => tx.queue_events(&record, after, since)?,
                    None => tx.requeue_failures(record.key, after)?,
                };
                resume(tx, record).map(|_| chunk)
            });
            let (last, count) = chunk.await?;
            (queued, place) = (queued + count, last);
        }
        Ok(Replayed { queued })
    }

    async fn change_webhook<T: Send + 'static>(
        self,
        id: Id,
        work: impl FnOnce(&mut Tx<'_>, WebhookRecord) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let tenant = self.tenant.clone();
        self.engine
            .change(move |_, tx| within(&tenant, tx.lock_webhook(id)?).and_then(|record| work(tx, record)))
            .await
    }

    fn checked(self, mut settings: WebhookSettings) -> Result<WebhookSettings> {
        let url = address::check_url(&settings.url, self.engine.config.webhooks_allow_private);
        settings.url = url.map_err(|message| Error::invalid("invalid-webhook", message))?.into();
        settings.events.sort();
        settings.events.dedup();
        Ok(settings)
    }
}

fn within(tenant: &TenantScope, found: Option<WebhookRecord>) -> Result<WebhookRecord> {
    let reachable = |record: &WebhookRecord| match &record.webhook.client {
        Audience::All => *tenant == TenantScope::Operator,
        Audience::Client(client) => tenant.covers(client),
    };
    found.filter(reachable).ok_or(Error::NotFound("webhook"))
}

/// A person has seen to the receiver, so its pause ends.
fn resume(tx: &mut Tx<'_>, mut record: WebhookRecord) -> Result<Webhook> {
    (record.faults, record.webhook.paused_until) = (0, None);
    tx.save_webhook(&record)?;
    Ok(record.webhook)
}

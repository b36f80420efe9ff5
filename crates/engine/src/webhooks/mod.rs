//! Webhooks, by the Standard Webhooks specification.
//!
//! This file manages them, with the `settings` that a user gives. `sender` posts events to them through
//! a `transport`, `replay` has it post some again, and `address` says which addresses may be called.
//! `events` lists the same events for those who poll.

mod address;
mod events;
mod replay;
mod sender;
mod settings;
mod signature;
mod transport;

use std::time::Duration;

use kwit_core::{ClientId, Id, Secret, waits::after};
use kwit_store::{
    Audience, DeliveryState, EventKind, Page, Paging, Tx, Webhook, WebhookDelivery, WebhookRecord,
};
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use self::transport::HttpWebhookTransport;
pub use self::{
    replay::{Replay, Replayed},
    settings::{WebhookChanges, WebhookSettings},
    transport::{WebhookRequest, WebhookResponse, WebhookTransport},
};
use crate::{Engine, Error, Result, TenantScope, patch::sorted};

/// So that one client cannot take up all of a node's turns.
const WEBHOOKS_A_CLIENT: usize = 20;

const SECRETS_OVERLAP: Duration = Duration::from_secs(24 * 3600);

/// A webhook, with the secret that is shown this once.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ShownWebhook {
    #[serde(flatten)]
    pub about: Webhook,
    #[schema(value_type = String)]
    pub secret: Secret<String>,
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
        let WebhookSettings { client, url, events, disabled } = settings;
        let (url, events) = (self.checked_url(&url)?, sorted(events));
        let client = match client {
            Some(Audience::All) => self.tenant.require_operator().map(|()| Audience::All)?,
            Some(Audience::Client(named)) => Audience::Client(self.tenant.owner(Some(named))?),
            None => self.tenant.narrow(None)?.map_or(Audience::All, Audience::Client),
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
    pub async fn update(self, id: Id, changes: WebhookChanges) -> Result<Webhook> {
        let WebhookChanges { client, url, events, disabled } = changes;
        let url = url.map(|url| self.checked_url(&url)).transpose()?;
        self.change_webhook(id, move |tx, mut record| {
            let was = record.webhook;
            if client.is_some_and(|client| client != was.client) {
                let message =
                    "A webhook's `client` cannot be changed. Make a new webhook, and remove this one.";
                return Err(Error::invalid("invalid-webhook", message));
            }
            record.webhook = Webhook {
                url: url.unwrap_or(was.url),
                events: events.map_or(was.events, sorted),
                disabled: disabled.unwrap_or(was.disabled),
                updated_at: tx.now(),
                ..was
            };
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

    /// The clients whose alerts no enabled webhook is sent. Alerts about the whole installation are
    /// published as `local`'s, so nobody hears those if `local` is among them.
    pub async fn clients_with_unheard_alerts(self) -> Result<Vec<ClientId>> {
        self.tenant.require_operator()?;
        let unheard = self.engine.read(|engine, tx| {
            let mut unheard = Vec::new();
            for name in tx.clients_without_listener(EventKind::AlertRaised)? {
                let is_listed = !engine.alert_list(tx, Some(&name))?.0.is_empty();
                let is_mailed = is_listed && engine.alert_sender(tx, Some(&name))?.is_ok()
                    || !engine.config.alert_emails.is_empty() && engine.alert_sender(tx, None)?.is_ok();
                unheard.extend((!is_mailed).then_some(name));
            }
            Ok(unheard)
        });
        unheard.await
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

    fn checked_url(self, typed: &str) -> Result<String> {
        let url = address::check_url(typed, self.engine.config.webhooks_allow_private);
        Ok(url.map_err(|message| Error::invalid("invalid-webhook", message))?.into())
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

//! Webhooks, and the events that they carry.
//!
//! A worker leases a whole webhook, as it does an account, so a slow receiver delays only itself.

mod deliveries;
mod events;

use std::{collections::BTreeSet, time::Duration};

use jiff::Timestamp;
use kwit_core::{ClientId, Id, Secret, waits::after};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub(crate) use self::events::{NewEvent, of_client};
pub use self::{
    deliveries::{DeliveryState, DeliveryTry, DueDelivery, WebhookDelivery},
    events::{Event, EventFilter, EventKind, EventPage},
};
use crate::{
    Page, Paging, Result, Tx,
    db::{Json, Row, Value},
};

row_key! {
    /// A webhook's row.
    WebhookKey
}

/// Whose events a webhook hears: a client's name, or `*` for every client.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Audience {
    All,
    Client(ClientId),
}

impl Audience {
    pub fn client(&self) -> Option<&ClientId> {
        match self {
            Self::All => None,
            Self::Client(client) => Some(client),
        }
    }
}

impl TryFrom<String> for Audience {
    type Error = kwit_core::BadId;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text == "*" { Ok(Self::All) } else { text.try_into().map(Self::Client) }
    }
}

impl From<Audience> for String {
    fn from(audience: Audience) -> Self {
        audience.to_string()
    }
}

impl std::fmt::Display for Audience {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.client().map_or("*", ClientId::as_str))
    }
}

/// An address that events are posted to, without its secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct Webhook {
    pub id: Id,
    /// A client's name, or `*` for every client.
    #[schema(value_type = String)]
    pub client: Audience,
    pub url: String,
    /// Empty for every type, including those of later releases.
    pub events: Vec<EventKind>,
    /// Set by a person, or by a 410. What it misses meanwhile is sent once it is enabled.
    pub disabled: bool,
    /// Why the latest try failed. Null if it did not.
    pub last_error: Option<String>,
    /// Nothing is sent before this, because the receiver is down or has asked Kwit to wait.
    pub paused_until: Option<Timestamp>,
    /// Until then, messages are signed with the previous secret too.
    pub previous_secret_until: Option<Timestamp>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Webhook {
    /// Whether its choice of events includes this type.
    pub fn wants(&self, kind: EventKind) -> bool {
        self.events.is_empty() || self.events.contains(&kind)
    }
}

/// A webhook with all that users do not see.
#[derive(Debug, Clone)]
pub struct WebhookRecord {
    pub key: WebhookKey,
    pub webhook: Webhook,
    /// Events up to this one have their deliveries.
    pub last_event: i64,
    /// Tries in a row that found the receiver down.
    pub faults: u32,
    /// Grows each time that it is claimed.
    pub lease: i64,
}

const PURPOSE: &str = "webhook secret";

const SELECT: &str =
    "SELECT key, id, client, url, events, disabled, last_error, paused_until, old_secret_until,
    created_at, updated_at, last_event, faults, lease FROM webhooks";

/// A client with four webhooks under a lease has its share, so that its slow receivers hold up nobody else's.
const HAS_ROOM: &str = "(client IS NULL OR client NOT IN (
    SELECT client FROM webhooks WHERE client IS NOT NULL AND free_at > ?1 GROUP BY client HAVING COUNT(*) >= 4))";

/// `?1` is now.
const DUE: &str = "disabled = 0 AND free_at <= ?1 AND (due_at <= ?1
    OR client IS NULL AND last_event < (SELECT MAX(key) FROM events)
    OR EXISTS (SELECT 1 FROM events WHERE events.client = webhooks.client AND events.key > last_event))";

fn read(row: &mut Row<'_>, now: Timestamp) -> Result<WebhookRecord> {
    let running = |until: Option<Timestamp>| until.filter(|&until| until > now);
    Ok(WebhookRecord {
        key: row.take()?,
        webhook: Webhook {
            id: row.take()?,
            client: row.take::<Option<ClientId>>()?.map_or(Audience::All, Audience::Client),
            url: row.take()?,
            events: row.json()?,
            disabled: row.take()?,
            last_error: row.take()?,
            paused_until: running(row.take()?),
            previous_secret_until: running(row.take()?),
            created_at: row.take()?,
            updated_at: row.take()?,
        },
        last_event: row.take()?,
        faults: row.take()?,
        lease: row.take()?,
    })
}

impl Tx<'_> {
    /// It hears of what happens from now on.
    pub fn add_webhook(&mut self, it: &Webhook, secret: &Secret<Vec<u8>>) -> Result<()> {
        let (sealed, last_event) = (self.vault.seal(PURPOSE, secret.expose())?, self.last_event()?);
        self.run(
            "INSERT INTO webhooks (id, client, url, events, disabled, secret, last_event, created_at, updated_at,
                 faults, lease, free_at)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8, 0, 0, 0)",
            params![it.id, it.client.client(), it.url, Json(&it.events), it.disabled, sealed, last_event, it.created_at],
        )
    }

    pub fn webhook(&mut self, id: Id) -> Result<Option<WebhookRecord>> {
        Ok(self.webhooks_where("id = ?1", params![id])?.pop())
    }

    /// Whoever changes a webhook or its deliveries locks it first.
    pub fn lock_webhook(&mut self, id: Id) -> Result<Option<WebhookRecord>> {
        Ok(self.webhooks_where("id = ?1 {lock}", params![id])?.pop())
    }

    pub fn webhooks(&mut self, only: Option<&ClientId>, paging: &Paging) -> Result<Page<Webhook>> {
        let records = self.webhooks_where(
            "(client = ?1 OR ?1 IS NULL) AND id > ?2 ORDER BY id LIMIT ?3",
            params![only, paging.after_text(), paging.rows()],
        )?;
        Ok(paging.page(records, |record| record.webhook.id.to_string()).map(|record| record.webhook))
    }

    /// How many enabled webhooks failed at their last try.
    pub fn failing_webhooks(&mut self, only: Option<&ClientId>) -> Result<u64> {
        let sql = "SELECT COUNT(*) FROM webhooks WHERE disabled = 0 AND last_error IS NOT NULL AND (client = ?1 OR ?1 IS NULL)";
        self.sure_value(sql, params![only])
    }

    pub fn webhook_count(&mut self, audience: &Audience) -> Result<usize> {
        self.sure_value(
            "SELECT COUNT(*) FROM webhooks WHERE client IS NOT DISTINCT FROM ?1",
            params![audience.client()],
        )
    }

    /// The clients whose events of this type no enabled webhook is sent, by name.
    pub fn clients_without_listener(&mut self, kind: EventKind) -> Result<Vec<ClientId>> {
        let enabled = self.webhooks_where("disabled = 0", &[])?.into_iter().map(|record| record.webhook);
        let mut heard = BTreeSet::new();
        for webhook in enabled.filter(|webhook| webhook.wants(kind)) {
            let Audience::Client(client) = webhook.client else { return Ok(Vec::new()) };
            heard.insert(client);
        }
        let mut clients: Vec<ClientId> = self.column("SELECT name FROM clients ORDER BY name", &[])?;
        clients.retain(|client| !heard.contains(client));
        Ok(clients)
    }

    /// Saves it, and has it due when its next delivery is.
    pub fn save_webhook(&mut self, record: &WebhookRecord) -> Result<()> {
        let it = &record.webhook;
        let next: Option<Timestamp> = self.value(
            "SELECT MIN(due_at) FROM deliveries WHERE webhook = ?1 AND due_at IS NOT NULL",
            params![record.key],
        )?;
        let due_at = next.and(next.max(it.paused_until));
        self.run(
            "UPDATE webhooks SET url = ?2, events = ?3, disabled = ?4, last_error = ?5, paused_until = ?6,
                 updated_at = ?7, last_event = ?8, faults = ?9, due_at = ?10
             WHERE key = ?1",
            params![
                record.key,
                it.url,
                Json(&it.events),
                it.disabled,
                it.last_error,
                it.paused_until,
                it.updated_at,
                record.last_event,
                record.faults,
                due_at,
            ],
        )
    }

    pub fn remove_webhook(&mut self, key: WebhookKey) -> Result<()> {
        self.run("DELETE FROM webhooks WHERE key = ?1", params![key])
    }

    /// The one that it replaces signs as well, up to `overlap_until`.
    pub fn rotate_webhook_secret(
        &mut self,
        key: WebhookKey,
        secret: &Secret<Vec<u8>>,
        overlap_until: Timestamp,
    ) -> Result<()> {
        let sealed = self.vault.seal(PURPOSE, secret.expose())?;
        self.run(
            "UPDATE webhooks SET old_secret = secret, secret = ?2, old_secret_until = ?3, updated_at = ?4 WHERE key = ?1",
            params![key, sealed, overlap_until, self.now()],
        )
    }

    /// Those that sign now, the newer first.
    pub fn webhook_secrets(&mut self, key: WebhookKey) -> Result<Vec<Secret<Vec<u8>>>> {
        let sealed: Option<[Option<Vec<u8>>; 2]> = self.row(
            "SELECT secret, CASE WHEN old_secret_until > ?2 THEN old_secret END FROM webhooks WHERE key = ?1",
            params![key, self.now()],
            |row| Ok([row.take()?, row.take()?]),
        )?;
        sealed.into_iter().flatten().flatten().map(|sealed| self.vault.open(PURPOSE, sealed)).collect()
    }

    /// When a webhook next has work, as far as is known now.
    pub fn next_webhook_due(&mut self) -> Result<Option<Timestamp>> {
        if self
            .any(&format!("SELECT 1 FROM webhooks WHERE {DUE} AND {HAS_ROOM} LIMIT 1"), params![self.now()])?
        {
            return Ok(Some(self.now()));
        }
        self.value(
            &format!(
                "SELECT MIN(CASE WHEN free_at > ?1 THEN free_at WHEN {HAS_ROOM} THEN due_at END) FROM webhooks
                 WHERE disabled = 0"
            ),
            params![self.now()],
        )
    }

    /// Leases the one that has gone longest without a turn.
    pub fn claim_due_webhook(&mut self, lease: Duration) -> Result<Option<WebhookRecord>> {
        let condition = format!("{DUE} AND {HAS_ROOM} ORDER BY free_at, key LIMIT 1 {{skip_locked}}");
        let Some(record) = self.webhooks_where(&condition, params![self.now()])?.pop() else {
            return Ok(None);
        };
        self.run(
            "UPDATE webhooks SET lease = lease + 1, free_at = ?2 WHERE key = ?1",
            params![record.key, after(self.now(), lease)],
        )?;
        Ok(Some(WebhookRecord { lease: record.lease + 1, ..record }))
    }

    pub fn release_webhook(&mut self, key: WebhookKey) -> Result<()> {
        self.run("UPDATE webhooks SET free_at = ?2 WHERE key = ?1", params![key, self.now()])
    }

    fn webhooks_where(&mut self, condition: &str, params: &[Value<'_>]) -> Result<Vec<WebhookRecord>> {
        let now = self.now();
        self.rows(&format!("{SELECT} WHERE {condition}"), params, |row| read(row, now))
    }
}

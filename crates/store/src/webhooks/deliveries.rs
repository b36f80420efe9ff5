//! One event on its way to one webhook, with the log of its tries.

use jiff::Timestamp;
use kwit_core::words;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{WebhookKey, WebhookRecord, events};
use crate::{Event, EventKind, Page, Paging, Result, Tx, db::Json};

words! {
    /// How far an event has got on its way to a webhook.
    pub enum DeliveryState {
        Pending = "pending",
        Delivered = "delivered",
        /// Kwit has given up. It can be replayed.
        Failed = "failed",
    }
}
stored_as_text!(DeliveryState);

/// One post to a receiver.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct DeliveryTry {
    pub at: Timestamp,
    /// The HTTP status, or null if there was no answer.
    pub status: Option<u16>,
    /// Null if it succeeded.
    pub error: Option<String>,
    pub milliseconds: u64,
}

/// One line of a webhook's log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct WebhookDelivery {
    /// Names it for a replay.
    pub id: String,
    /// The event's id, which is sent as `webhook-id`.
    pub event: String,
    #[serde(rename = "type")]
    pub kind: EventKind,
    pub state: DeliveryState,
    pub tries: Vec<DeliveryTry>,
    pub queued_at: Timestamp,
    pub next_attempt_at: Option<Timestamp>,
}

/// A delivery whose time has come.
#[derive(Debug, Clone)]
pub struct DueDelivery {
    pub key: i64,
    pub event: Event,
    /// Since it was queued or replayed.
    pub failures: u32,
    pub tries: Vec<DeliveryTry>,
}

/// Events are queued this many at a time, so that no other writer waits long.
const CHUNK: usize = 1000;

impl Tx<'_> {
    /// Queues some of the webhook's events from after the key `after` and from `since` on, afresh
    /// if they have been queued before. Gives the last key looked at, if any, and how many it took.
    pub fn queue_events(
        &mut self,
        record: &WebhookRecord,
        after: i64,
        since: Timestamp,
    ) -> Result<(Option<i64>, u64)> {
        let it = &record.webhook;
        let sql = format!(
            "SELECT key, kind FROM events e WHERE {} AND key > ?2 AND at >= ?3 ORDER BY key LIMIT ?4",
            events::of_client(it.client.client())
        );
        let found: Vec<(i64, EventKind)> =
            self.rows(&sql, params![it.client.client(), after, since, CHUNK], |row| {
                Ok((row.take()?, row.take()?))
            })?;
        let mut queued = 0;
        for (event, _) in found.iter().filter(|(_, kind)| it.wants(*kind)) {
            self.run(
                "INSERT INTO deliveries VALUES (?1, ?2, 'pending', 0, '[]', ?3, ?3)
                 ON CONFLICT (webhook, event) DO UPDATE SET state = 'pending', failures = 0, queued_at = ?3, due_at = ?3",
                params![record.key, event, self.now()],
            )?;
            queued += 1;
        }
        Ok((found.last().map(|&(key, _)| key), queued))
    }

    /// Queues it afresh, and says whether there is such a delivery.
    pub fn requeue_delivery(&mut self, webhook: WebhookKey, delivery: i64) -> Result<bool> {
        self.any(
            "UPDATE deliveries SET state = 'pending', failures = 0, queued_at = ?3, due_at = ?3
             WHERE webhook = ?1 AND event = ?2 RETURNING event",
            params![webhook, delivery, self.now()],
        )
    }

    /// Queues again some of the deliveries after the key `after` that have failed or are waiting for
    /// their next try.
    pub fn requeue_failures(&mut self, webhook: WebhookKey, after: i64) -> Result<(Option<i64>, u64)> {
        let keys: Vec<i64> = self.column(
            "SELECT event FROM deliveries WHERE webhook = ?1 AND event > ?2
                 AND (state = 'failed' OR state = 'pending' AND failures > 0) ORDER BY event LIMIT ?3",
            params![webhook, after, CHUNK],
        )?;
        keys.iter().try_for_each(|&key| self.requeue_delivery(webhook, key).map(drop))?;
        Ok((keys.last().copied(), keys.len() as u64))
    }

    /// The longest due first.
    pub fn due_deliveries(&mut self, webhook: WebhookKey, limit: usize) -> Result<Vec<DueDelivery>> {
        self.rows(
            &format!("SELECT event, due.failures, tries, {} FROM (
                     SELECT * FROM deliveries WHERE webhook = ?1 AND due_at <= ?2 ORDER BY due_at, event LIMIT ?3
                 ) due JOIN events e ON e.key = event {} ORDER BY due_at, event", events::columns(), events::joins()),
            params![webhook, self.now(), limit],
            |row| {
                Ok(DueDelivery {
                    key: row.take()?,
                    failures: row.take()?,
                    tries: row.json()?,
                    event: events::read(row)?,
                })
            },
        )
    }

    pub fn save_delivery(
        &mut self,
        webhook: WebhookKey,
        it: &DueDelivery,
        state: DeliveryState,
        due_at: Option<Timestamp>,
    ) -> Result<()> {
        self.run(
            "UPDATE deliveries SET state = ?3, failures = ?4, tries = ?5, due_at = ?6 WHERE webhook = ?1 AND event = ?2",
            params![webhook, it.key, state, it.failures, Json(&it.tries), due_at],
        )
    }

    /// Gives up on those that were queued before `since`, whether or not each has been tried.
    pub fn give_up_deliveries(&mut self, webhook: WebhookKey, since: Timestamp) -> Result<()> {
        self.run(
            "UPDATE deliveries SET state = 'failed', due_at = NULL
             WHERE webhook = ?1 AND due_at IS NOT NULL AND queued_at < ?2",
            params![webhook, since],
        )
    }

    /// The latest event first.
    pub fn deliveries(
        &mut self,
        webhook: WebhookKey,
        state: Option<DeliveryState>,
        paging: &Paging,
    ) -> Result<Page<WebhookDelivery>> {
        // Spelled out, so that each can use its partial index.
        let state = match state {
            None => "",
            Some(DeliveryState::Pending) => "AND due_at IS NOT NULL",
            Some(DeliveryState::Delivered) => "AND state = 'delivered'",
            Some(DeliveryState::Failed) => "AND state = 'failed'",
        };
        let sql = format!(
            "SELECT event, COALESCE(e.id, i.id || '-' || e.version), e.kind, state, tries, queued_at, due_at FROM (
                 SELECT * FROM deliveries WHERE webhook = ?1 AND event < ?2 {state} ORDER BY event DESC LIMIT ?3
             ) shown JOIN events e ON e.key = event LEFT JOIN invoices i ON i.key = e.invoice ORDER BY event DESC"
        );
        let found =
            self.rows(&sql, params![webhook, paging.key()?.unwrap_or(i64::MAX), paging.rows()], |row| {
                Ok(WebhookDelivery {
                    id: row.take::<i64>()?.to_string(),
                    event: row.take()?,
                    kind: row.take()?,
                    state: row.take()?,
                    tries: row.json()?,
                    queued_at: row.take()?,
                    next_attempt_at: row.take()?,
                })
            })?;
        Ok(paging.page(found, |delivery| delivery.id.clone()))
    }
}

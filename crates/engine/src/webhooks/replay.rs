//! Sending a webhook's events again.

use jiff::Timestamp;
use kwit_core::Id;
use kwit_store::Webhook;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Webhooks, resume};
use crate::{Error, Result};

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
    /// How many events are sent again now.
    pub queued: u64,
    /// How many wait instead, because the webhook is disabled. They are sent once it is enabled.
    pub held: u64,
}

impl Replayed {
    fn of(webhook: &Webhook, events: u64) -> Self {
        if webhook.disabled { Self { queued: 0, held: events } } else { Self { queued: events, held: 0 } }
    }
}

impl Webhooks<'_> {
    /// Sends events again, under their old ids and with all their tries.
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
            Ok(Replayed::of(&resume(tx, record)?, 1))
        })
        .await
    }

    async fn replay_many(self, id: Id, since: Option<Timestamp>) -> Result<Replayed> {
        let (mut events, mut after) = (0, 0);
        loop {
            let chunk = self.change_webhook(id, move |tx, record| {
                let chunk = match since {
                    Some(since) => tx.queue_events(&record, after, since)?,
                    None => tx.requeue_failures(record.key, after)?,
                };
                Ok((chunk, resume(tx, record)?))
            });
            let ((last, count), webhook) = chunk.await?;
            events += count;
            let Some(last) = last else { return Ok(Replayed::of(&webhook, events)) };
            after = last;
        }
    }
}

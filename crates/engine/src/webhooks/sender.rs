//! Taking events to webhooks, at least once each.
//!
//! A turn leases one webhook, queues its new events, posts some and records how that went. A turn
//! that is cut off records nothing, so its events go again. A receiver that is down pauses its
//! whole webhook and is then probed with one event at a time, so a backlog costs no more timeouts
//! than a single event does.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use futures_util::{StreamExt, future, stream};
use jiff::Timestamp;
use kwit_core::{
    Secret,
    waits::{self, Backoff, after, before, between, jittered},
};
use kwit_store::{AlertKind, AlertSubject, DeliveryState, DeliveryTry, DueDelivery, Tx, WebhookRecord};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{WebhookRequest, WebhookResponse, WebhookTransport, signature::sign};
use crate::{
    Engine, Result,
    monitoring::NewAlert,
    runtime::{WorkQueue, work_through},
};

const WEBHOOKS_AT_ONCE: usize = 64;
const POSTS_AT_ONCE: usize = 8;
const POSTS_A_TURN: usize = 200;

const TIMEOUT: Duration = Duration::from_secs(15);
/// No post begins later into a turn than this, so a turn ends well within its lease.
const TURN: Duration = Duration::from_secs(2);
const LEASE: Duration = Duration::from_secs(25);

/// How long a webhook is paused while its receiver stays down.
const PAUSE: Backoff = Backoff::seconds(1, 300);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(24 * 3600);

/// While its receiver is down, an event is given up on after this, even if it was never tried.
const PATIENCE: Duration = Duration::from_secs(4 * 24 * 3600);

/// A delivery that is replayed again and again keeps only its latest tries.
const TRIES_LOGGED: usize = 30;

/// The wait between a change and the search for its events. A busy node changes invoices all the
/// time, and searching after every change would slow it down.
const AFTER_CHANGE: Duration = Duration::from_millis(20);

/// A leased webhook, and what is to be posted to it.
struct WebhookTurn {
    record: WebhookRecord,
    secrets: Vec<Secret<Vec<u8>>>,
    due: Vec<DueDelivery>,
}

#[derive(Clone, Copy, PartialEq)]
enum PostResult {
    Taken,
    /// The receiver is up and did not take this event. The others go on.
    Refused,
    /// It is down or overloaded, and may have said for how long.
    Down(Duration),
    Gone,
}

struct Posted {
    delivery: DueDelivery,
    result: PostResult,
    logged: DeliveryTry,
}

/// The webhooks that have something to post.
struct DueWebhooks;

impl WorkQueue for DueWebhooks {
    const NAME: &'static str = "webhooks";
    type Claim = WebhookTurn;

    fn next_due(_: &Engine, tx: &mut Tx<'_>) -> Result<Option<Timestamp>> {
        Ok(tx.next_webhook_due()?)
    }

    fn claim(_: &Engine, tx: &mut Tx<'_>) -> Result<Option<WebhookTurn>> {
        let Some(mut record) = tx.claim_due_webhook(LEASE)? else { return Ok(None) };
        let (last, _) = tx.queue_events(&record, record.last_event, Timestamp::UNIX_EPOCH)?;
        record.last_event = last.unwrap_or(record.last_event);
        tx.save_webhook(&record)?;
        let due = match record.webhook.paused_until {
            Some(_) => Vec::new(),
            None => tx.due_deliveries(record.key, if record.faults > 0 { 1 } else { POSTS_A_TURN })?,
        };
        if due.is_empty() {
            tx.release_webhook(record.key)?;
        }
        Ok(Some(WebhookTurn { secrets: tx.webhook_secrets(record.key)?, record, due }))
    }

    fn woken(engine: &Engine) -> impl Future<Output = ()> + Send {
        let mut changes = engine.changed.subscribe();
        let changed = async move {
            let _ = changes.changed().await;
            sleep(AFTER_CHANGE).await;
        };
        async move {
            tokio::select! {
                biased;
                () = engine.wake_webhooks.notified() => {}
                () = changed => {}
            }
        }
    }
}

impl Engine {
    /// Until `stop`, and then it finishes the posts under way.
    pub(crate) async fn send_webhooks(&self, post: &dyn WebhookTransport, stop: &CancellationToken) {
        let turn = |claimed| async move {
            self.take_turn(claimed, post, stop).await;
            self.wake_webhooks.notify_one();
        };
        work_through::<DueWebhooks, _>(self, WEBHOOKS_AT_ONCE, stop, turn).await;
    }

    async fn take_turn(&self, claimed: WebhookTurn, post: &dyn WebhookTransport, stop: &CancellationToken) {
        let WebhookTurn { record, secrets, due } = claimed;
        // With nothing to post, the claim has already released its lease.
        if due.is_empty() {
            return;
        }
        let (halted, until) = (AtomicBool::new(false), after(self.now(), TURN));
        let may_begin = || !halted.load(Ordering::Relaxed) && !stop.is_cancelled() && self.now() < until;
        let send = async |delivery| {
            let posted = self.post_one(post, &record.webhook.url, &secrets, delivery).await;
            halted
                .fetch_or(matches!(posted.result, PostResult::Down(_) | PostResult::Gone), Ordering::Relaxed);
            posted
        };
        let posts = stream::iter(due).take_while(|_| future::ready(may_begin())).map(send);
        let posted: Vec<_> = posts.buffer_unordered(POSTS_AT_ONCE).collect().await;

        if let Err(error) = self.write(move |engine, tx| engine.record_turn(tx, &record, posted)).await {
            tracing::warn!(%error, "webhook posts could not be recorded, and will be made again");
        }
    }

    async fn post_one(
        &self,
        post: &dyn WebhookTransport,
        url: &str,
        secrets: &[Secret<Vec<u8>>],
        delivery: DueDelivery,
    ) -> Posted {
        let (at, id) = (self.now(), delivery.event.id.clone());
        let reply = async {
            let body = serde_json::to_string(&delivery.event).map_err(|_| "the event cannot be written")?;
            let signature = sign(secrets, &id, at.as_second(), &body);
            post.post(WebhookRequest { url: url.to_owned(), body, id, timestamp: at.as_second(), signature })
                .await
        };
        let reply = timeout(TIMEOUT, reply).await;
        let reply = reply.unwrap_or_else(|_| Err(format!("no answer within {} s", TIMEOUT.as_secs())));

        let result =
            reply.as_ref().map_or(PostResult::Down(Duration::ZERO), |reply| judge(reply, self.now()));
        self.counters.webhook_posted(result == PostResult::Taken);
        let (status, error) = match reply {
            Ok(WebhookResponse { status, .. }) => {
                (Some(status), (result != PostResult::Taken).then(|| format!("HTTP {status}")))
            }
            Err(error) => (None, Some(error)),
        };
        let milliseconds = between(at, self.now()).as_millis() as u64;
        Posted { delivery, result, logged: DeliveryTry { at, status, error, milliseconds } }
    }

    fn record_turn(&self, tx: &mut Tx<'_>, claimed: &WebhookRecord, posted: Vec<Posted>) -> Result<()> {
        let still_leased =
            tx.lock_webhook(claimed.webhook.id)?.filter(|record| record.lease == claimed.lease);
        let Some(mut record) = still_leased else { return Ok(()) };
        let results: Vec<_> = posted.iter().map(|it| it.result).collect();
        for Posted { mut delivery, result, logged } in posted {
            let wait = if result == PostResult::Taken {
                None
            } else {
                let (webhook, event) = (record.webhook.id, &delivery.event.id);
                tracing::info!(%webhook, event, status = logged.status, "a webhook post failed");
                delivery.failures += 1;
                waits::retry(&self.config.webhook_waits, delivery.failures, self.jitter())
            };
            let state = match wait {
                Some(_) => DeliveryState::Pending,
                None if result == PostResult::Taken => DeliveryState::Delivered,
                None => DeliveryState::Failed,
            };
            record.webhook.last_error.clone_from(&logged.error);
            delivery.tries.drain(..delivery.tries.len().saturating_sub(TRIES_LOGGED - 1));
            delivery.tries.push(logged);
            tx.save_delivery(record.key, &delivery, state, wait.map(|wait| after(tx.now(), wait)))?;
        }
        // If the address has been changed meanwhile, the answers of the old one must not pause the new
        // one.
        if record.webhook.url == claimed.webhook.url {
            self.pause_or_disable(tx, &mut record, &results)?;
        }
        tx.save_webhook(&record)?;
        Ok(tx.release_webhook(record.key)?)
    }

    /// Pauses or disables the webhook, as its receiver's answers ask.
    fn pause_or_disable(
        &self,
        tx: &mut Tx<'_>,
        record: &mut WebhookRecord,
        results: &[PostResult],
    ) -> Result<()> {
        let down =
            |result: &PostResult| if let PostResult::Down(asked) = result { Some(*asked) } else { None };
        if results.iter().any(|result| down(result).is_none()) {
            record.faults = 0;
        }
        if let Some(asked) = results.iter().filter_map(down).max() {
            let pause = PAUSE.exact(record.faults);
            record.faults += 1;
            record.webhook.paused_until = Some(after(tx.now(), asked.max(jittered(pause, self.jitter()))));
            if pause == PAUSE.longest {
                tx.give_up_deliveries(record.key, before(tx.now(), PATIENCE))?;
            }
        }
        if results.contains(&PostResult::Gone) {
            (record.webhook.disabled, record.webhook.updated_at) = (true, tx.now());
            let message =
                format!("Webhook {} is disabled, because its receiver answered 410.", record.webhook.id);
            let about =
                AlertSubject { client: record.webhook.client.client().cloned(), ..Default::default() };
            self.raise(tx, NewAlert { kind: AlertKind::WebhookDisabled, message, about })?;
        }
        Ok(())
    }
}

fn judge(reply: &WebhookResponse, now: Timestamp) -> PostResult {
    let asked = reply.retry_after.as_deref().and_then(|text| retry_after(text, now));
    match reply.status {
        200..300 => PostResult::Taken,
        410 => PostResult::Gone,
        408 | 429 | 502..=504 => PostResult::Down(asked.unwrap_or_default()),
        _ => asked.map_or(PostResult::Refused, PostResult::Down),
    }
}

fn retry_after(text: &str, now: Timestamp) -> Option<Duration> {
    kwit_outbound::parse_retry_after(text, now).map(|wait| wait.min(LONGEST_RETRY_AFTER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_in_both_forms_and_capped() {
        let now = "2027-02-02T08:00:00Z".parse().unwrap();
        let read = |text| retry_after(text, now).map(|wait| wait.as_secs());
        let texts =
            ["90", "Tue, 02 Feb 2027 08:02:00 GMT", "Mon, 01 Feb 2027 08:00:00 GMT", "99999999999", "soon"];
        assert_eq!(texts.map(read), [Some(90), Some(120), Some(0), Some(86_400), None]);
    }
}

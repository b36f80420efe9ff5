//! Following the statuses that a network reports after an invoice's verdict.
//!
//! A message is first listed, then read into notices, and each notice is then added to an invoice's
//! history. Each stage commits its results together with its own progress, so a message counts exactly
//! once. On Peppol, statuses come among the incoming documents instead, and `hearing` makes their notices.

mod hearing;
mod notices;

use std::time::Duration;

use futures_util::future::join_all;
use jiff::Timestamp;
use kwit_core::{
    Channel, Environment,
    connector::{Halt, Lifecycle, Message, STEP_TIME},
    waits::{Backoff, after, after_fault, between, jittered},
};
use kwit_store::{AccountKey, Tx};

use super::turn::Turn;
use crate::{Engine, Result};

/// The list is read after half the time since the account's last news, within these bounds.
const PACE: (Duration, Duration) = (Duration::from_secs(60), Duration::from_secs(3600));
const SANDBOX_PACE: Duration = Duration::from_secs(1);
/// After this long without news, nothing more is expected until another invoice is sent.
const HORIZON: Duration = Duration::from_secs(90 * 24 * 3600);

const MESSAGES_A_TURN: u32 = 128;
/// A message that cannot be read is never given up, but soon costs next to nothing.
const READ_RETRY: Backoff = Backoff::seconds(1, 6 * 3600);

impl Turn<'_> {
    pub async fn follow_statuses(&mut self) -> Result<(), Halt> {
        let lifecycle = self.connector.lifecycle();
        if lifecycle.is_none() && self.connector.responses().is_none() {
            return Ok(());
        }
        let account = self.lease().account;
        let next_due = move |_: &Engine, tx: &mut Tx<'_>| Ok(tx.next_lifecycle_due(account)?);
        let mut due_at = self.engine.read(next_due).await?;
        if due_at.is_some_and(|at| at <= self.engine.now()) && !self.stop.is_cancelled() {
            let mut paused_until = None;
            if let Some(lifecycle) = lifecycle {
                self.list_messages(lifecycle).await?;
                paused_until = self.read_messages(lifecycle).await?;
            }
            self.apply_notices(lifecycle).await?;
            due_at =
                self.engine.read(next_due).await?.map(|at| paused_until.map_or(at, |until| at.max(until)));
        }
        self.due(due_at);
        Ok(())
    }

    async fn list_messages(&self, lifecycle: &dyn Lifecycle) -> Result<(), Halt> {
        let (account, now) = (self.lease().account, self.engine.now());
        let feed = self.engine.read(move |_, tx| Ok(tx.feed(account)?)).await?;
        let Some(feed) = feed.filter(|feed| feed.due_at.is_some_and(|at| at <= now)) else { return Ok(()) };
        let quiet = between(feed.news_at, now);
        let wait = jittered((quiet / 2).clamp(self.engine.soonest_listing(), PACE.1), self.engine.jitter());

        let (listing, due_at) =
            match lifecycle.list(self.ports.account(), feed.since, feed.cursor.as_deref()).await {
                Ok(listing) if listing.more => (Some(listing), Some(now)),
                Ok(listing) => (Some(listing), (quiet < HORIZON).then(|| after(now, wait))),
                Err(halt) => (None, Some(self.wait_after(halt, wait)?)),
            };
        let name = self.account.name.clone();
        let listed = self.commit(move |engine, tx| {
            if let Some(gap) = listing.as_ref().and_then(|listing| listing.gap) {
                engine.alert_on_missed_statuses(tx, &name, gap, HORIZON)?;
            }
            listing.map_or(Ok(()), |listing| tx.add_listing(account, &listing))?;
            Ok(tx.schedule_feed(account, due_at)?)
        });
        Ok(listed.await?)
    }

    /// If reading is halted, it gives the time until which the other messages should wait.
    async fn read_messages(&self, lifecycle: &dyn Lifecycle) -> Result<Option<Timestamp>, Halt> {
        let account = self.lease().account;
        let unread = self.engine.read(move |_, tx| Ok(tx.unread_messages(account, MESSAGES_A_TURN)?)).await?;
        let (start_by, width) =
            (after(self.engine.now(), STEP_TIME), self.engine.widths.of(account, self.engine.now()));
        let at_once = self.connector.polls_at_once().min(width.calls()).max(1);
        for messages in unread.chunks(at_once).take_while(|_| self.has_time_until(start_by)) {
            if let Some(until) = self.read_together(lifecycle, messages).await? {
                return Ok(Some(until));
            }
        }
        Ok(None)
    }

    /// The notices are stored in the order of their messages, whichever answer comes first.
    async fn read_together(
        &self,
        lifecycle: &dyn Lifecycle,
        messages: &[(Message, u32)],
    ) -> Result<Option<Timestamp>, Halt> {
        let account = self.lease().account;
        let reads: Vec<_> = messages.iter().map(|(it, _)| lifecycle.read(self.ports.account(), it)).collect();
        let (mut done, mut paused_until) = (Vec::new(), Ok(None));
        for ((message, tries), read) in messages.iter().cloned().zip(join_all(reads).await) {
            let halt = match read {
                Ok(notices) => {
                    done.push((message, notices, None, tries));
                    continue;
                }
                Err(halt) => halt,
            };
            let (now, widths) = (self.engine.now(), &self.engine.widths);
            if matches!(halt, Halt::Unavailable(_)) {
                let due_at = after(now, READ_RETRY.wait(tries, self.engine.jitter()));
                done.push((message, Vec::new(), Some(due_at), tries + 1));
            } else if matches!(halt, Halt::Throttled(_)) {
                let mut width = widths.of(account, now);
                width.narrow(messages.len(), now);
                widths.keep(account, width, now);
            }
            let until = self.wait_after(halt, after_fault(tries + 1, self.engine.jitter()));
            paused_until = paused_until.and_then(|earlier: Option<_>| Ok(earlier.max(Some(until?))));
        }
        let stored = self.commit(move |_, tx| {
            for (message, notices, due_at, tries) in done {
                notices.iter().try_for_each(|notice| tx.add_notice(account, notice))?;
                tx.schedule_message(account, &message, due_at, tries)?;
            }
            Ok(())
        });
        stored.await?;
        paused_until
    }

    fn has_time_until(&self, start_by: Timestamp) -> bool {
        !self.stop.is_cancelled() && self.engine.now() < start_by
    }
}

impl Engine {
    /// Notes news of an invoice, after which statuses are likely on a network that has them.
    pub(super) fn expect_statuses(
        &self,
        tx: &mut Tx<'_>,
        channel: Channel,
        account: AccountKey,
    ) -> Result<()> {
        if self.connector(channel)?.lifecycle().is_none() {
            return Ok(());
        }
        Ok(tx.expect_statuses(account, after(tx.now(), self.soonest_listing()))?)
    }

    fn soonest_listing(&self) -> Duration {
        if self.config.environment == Environment::Sandbox { SANDBOX_PACE } else { PACE.0 }
    }
}

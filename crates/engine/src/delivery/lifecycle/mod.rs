//! Following the statuses that a network reports after an invoice's verdict.
//!
//! A message is first listed, then read into notices, and each notice is then added to an invoice's
//! history. Each stage commits its results together with its own progress, so a message counts exactly
//! once.

mod notices;

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Channel, Environment,
    connector::{Halt, Lifecycle},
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

/// Few enough that an invoice which arrives meanwhile does not wait long.
const MESSAGES_A_TURN: u32 = 32;
/// A message that cannot be read is never given up, but soon costs next to nothing.
const READ_RETRY: Backoff = Backoff::seconds(1, 6 * 3600);

impl Turn<'_> {
    pub async fn follow_statuses(&mut self) -> Result<(), Halt> {
        let Some(lifecycle) = self.connector.lifecycle() else { return Ok(()) };
        let account = self.lease().account;
        let next_due = move |_: &Engine, tx: &mut Tx<'_>| Ok(tx.next_lifecycle_due(account)?);
        let mut due_at = self.engine.read(next_due).await?;
        if due_at.is_some_and(|at| at <= self.engine.now()) && !self.stop.is_cancelled() {
            self.list_messages(lifecycle).await?;
            let paused_until = self.read_messages(lifecycle).await?;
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
        for (message, tries) in unread.into_iter().take_while(|_| !self.stop.is_cancelled()) {
            let halt = match lifecycle.read(self.ports.account(), &message).await {
                Ok(notices) => {
                    let read = self.commit(move |_, tx| {
                        notices.iter().try_for_each(|notice| tx.add_notice(account, notice))?;
                        Ok(tx.schedule_message(account, &message, None, tries)?)
                    });
                    read.await?;
                    continue;
                }
                Err(halt) => halt,
            };
            if matches!(halt, Halt::Unavailable(_)) {
                let wait = READ_RETRY.wait(tries, self.engine.jitter());
                let due_at = Some(after(self.engine.now(), wait));
                self.commit(move |_, tx| Ok(tx.schedule_message(account, &message, due_at, tries + 1)?))
                    .await?;
            }
            return self.wait_after(halt, after_fault(tries + 1, self.engine.jitter())).map(Some);
        }
        Ok(None)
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

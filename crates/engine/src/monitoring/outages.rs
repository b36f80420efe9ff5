//! Announced outages, and the later deadlines that they give. Sending never looks at any of this.

use std::{collections::BTreeSet, ops::Range, time::Duration};

use jiff::{Timestamp, civil::Date};
use kwit_core::{
    Channel, Environment,
    connector::{Halt, OutageFeed},
    deadline::Announcement,
};
use kwit_store::{Action, Outage, Tx};

use crate::{Engine, Result, invoices::blocking, quota::Limiter};

/// The outages on which one pass over the deadlines was based. While a failure lasts, the deadlines move
/// with time, so the hour is part of it.
#[derive(Clone, PartialEq)]
struct OutageSnapshot {
    outages: Vec<Outage>,
    hour: Option<i64>,
}

/// The snapshots of this node's last two passes. Each pass is made twice, because an invoice that was
/// being taken in during the first may have got its deadline from the older announcements.
#[derive(Default)]
pub(crate) struct RecentPasses([Option<OutageSnapshot>; 2]);

impl Engine {
    /// The latest to start first. They are public, so any caller may see them.
    pub async fn outages(&self) -> Result<Vec<Outage>> {
        self.read(|_, tx| Ok(tx.outages()?)).await
    }

    pub(crate) fn feed_period(&self) -> Duration {
        // Someone who has just scripted an outage is waiting to see it.
        Duration::from_secs(if self.config.environment == Environment::Sandbox { 5 } else { 60 })
    }

    pub(crate) async fn follow_outages(&self, passes: &mut RecentPasses) -> Result<()> {
        for feed in &self.networks.outage_feeds {
            self.read_feed(&**feed).await?;
        }
        let outages = self.outages().await?;
        let lasting = outages.iter().any(|it| it.announcement.end.is_none());
        let snapshot = Some(OutageSnapshot { outages, hour: lasting.then(|| self.now().as_second() / 3600) });
        if passes.0.iter().any(|earlier| *earlier != snapshot) {
            for feed in &self.networks.outage_feeds {
                self.extend_deadlines(feed.channel()).await?;
            }
            passes.0 = [passes.0[1].take(), snapshot];
        }
        Ok(())
    }

    async fn read_feed(&self, feed: &dyn OutageFeed) -> Result<()> {
        let (channel, binding) = (feed.channel(), feed.is_binding());
        match feed.announcements(&Limiter::unleased(self, channel)).await {
            Ok(announced) => self.write(move |_, tx| store(tx, channel, binding, announced)).await,
            Err(Halt::WaitUntil(_)) => Ok(()),
            Err(halt) => {
                tracing::warn!(%channel, %halt, "the outage feed could not be read");
                Ok(())
            }
        }
    }

    async fn extend_deadlines(&self, channel: Channel) -> Result<()> {
        let (announced, dates) = self
            .read(move |_, tx| Ok((tx.binding_announcements(channel)?, tx.extensible_dates(channel)?)))
            .await?;
        let groups = dates.into_iter().flat_map(|date| self.extensions(channel, date, &announced));
        for Extension { date, taken, until: extended } in groups.collect::<Vec<_>>() {
            let wrong =
                self.read(move |_, tx| Ok(tx.wrongly_extended(channel, date, taken, extended)?)).await?;
            for (account, keys) in blocking::by_account(&wrong) {
                let changed = self.change(move |_, tx| {
                    tx.lock_account_at(account)?;
                    for key in keys {
                        let mut record = tx.invoice_at(key)?;
                        if record.invoice.extended_deadline_at != extended {
                            record.invoice.extended_deadline_at = extended;
                            let state = record.invoice.state;
                            tx.change_invoice(&mut record, state, Action::DeadlineExtended)?;
                        }
                    }
                    Ok(())
                });
                changed.await?;
            }
        }
        Ok(())
    }

    /// Within one issue date, the extension can differ only on the two sides of an outage's start.
    fn extensions(&self, channel: Channel, date: Date, announced: &[Announcement]) -> Vec<Extension> {
        let (calendar, mut found) = (self.calendar(channel), Vec::<Extension>::new());
        let starts: BTreeSet<_> =
            announced.iter().map(|it| it.start).chain([Timestamp::UNIX_EPOCH]).collect();
        for start in starts {
            let until =
                calendar.as_ref().and_then(|it| it.extended_deadline(date, start, announced, self.now()));
            match found.last_mut() {
                Some(last) if last.until == until => continue,
                Some(last) => last.taken.end = start,
                None => {}
            }
            found.push(Extension { date, taken: start..Timestamp::MAX, until });
        }
        found
    }
}

/// The extended deadline of the invoices of one issue date that were taken in within one span.
struct Extension {
    date: Date,
    taken: Range<Timestamp>,
    until: Option<Timestamp>,
}

fn store(tx: &mut Tx<'_>, channel: Channel, binding: bool, announced: Vec<Announcement>) -> Result<()> {
    let stored = tx.outages()?;
    // A feed drops outages that are long over, and those stay as they are. If it drops a future or a
    // running one, that one must stop extending deadlines.
    let dropped =
        |it: &&Outage| it.channel == channel && announced.iter().all(|new| new.id != it.announcement.id);
    for outage in stored.iter().filter(dropped) {
        let Announcement { start, end, .. } = outage.announcement;
        if start > tx.now() {
            tx.remove_outage(outage)?;
        } else if end.is_none() {
            let announcement = Announcement { end: Some(start), ..outage.announcement.clone() };
            tx.put_outage(&Outage { announcement, ..outage.clone() })?;
        }
    }
    for announcement in announced {
        let outage = Outage { channel, binding, announcement };
        if !stored.contains(&outage) {
            let Announcement { id, kind, .. } = &outage.announcement;
            tracing::info!(%channel, outage = id, %kind, binding, "an outage is announced");
            tx.put_outage(&outage)?;
            tx.wake_offline_copies(channel)?;
        }
    }
    Ok(())
}

//! Fetching from a network that has a list: noting its items, downloading them, and confirming them.
//!
//! An item's new state commits with its documents, and only one that is stored is ever confirmed. Each item
//! has its own tries and waits, so a bad one holds up no other.

use std::time::Duration;

use futures_util::future::join_all;
use jiff::Timestamp;
use kwit_core::{
    Problem,
    connector::{Collected, Extent, Halt, ListPage, Parcel, STEP_TIME},
    waits::{Backoff, after},
};
use kwit_store::{InboxFeed, ItemRecord, ItemState, Tx};

use super::{SOONEST, Step, recipient, schedule};
use crate::{Engine, Result, TenantScope, inbox::status::failing_before};

const ITEMS_A_STEP: u32 = 500;
const CONFIRMATIONS_AT_ONCE: usize = 8;
const ITEM_RETRY: Backoff = Backoff::seconds(2, 3600);
/// After a step that brought only faults. It stays short, since the next items may be good.
const STEP_RETRY: Backoff = Backoff { first: Duration::from_millis(250), longest: Duration::from_secs(30) };

const RENAMED_WAIT: Duration = Duration::from_secs(60);
const NOT_STORED: &str = "not-stored";

/// What a step has learnt of one item.
enum Fate {
    /// With whether its status has joined an invoice's history.
    Arrived(Box<Parcel>, bool),
    Confirmed,
    Lost(Problem),
    Failed(Problem),
    Waits(Timestamp),
    Renamed,
}

impl Fate {
    /// A refused credential is not the item's.
    fn of_halt(halt: Halt) -> Result<Self, Halt> {
        match halt {
            Halt::WaitUntil(at) | Halt::Throttled(at) => Ok(Self::Waits(at)),
            Halt::Unavailable(problem) => Ok(Self::Failed(*problem)),
            Halt::Interrupted => Ok(Self::Failed(not_stored())),
            other => Err(other),
        }
    }
}

impl Step<'_> {
    pub(super) async fn note_page(&self, page: ListPage, beginning: Timestamp) -> Result<(), Halt> {
        let noted = self.commit(move |engine, tx, feed| {
            for item in &page.items {
                feed.position.items_listed += u64::from(tx.add_item(feed.key, item, None)?);
            }
            for (item, problem) in &page.lost {
                if tx.add_item(feed.key, item, Some(problem))? {
                    engine.alert_on_sync(tx, feed, problem)?;
                }
            }
            (feed.position.bookmark, feed.position.faults) = (page.bookmark, 0);
            feed.collect_at = tx.next_item_due(feed.key)?;
            match page.complete_until {
                Some(until) => schedule::advance(
                    feed,
                    Extent { until, more: false, gap: None },
                    beginning,
                    tx.now(),
                    engine.jitter(),
                ),
                None => feed.due_at = Some(tx.now()),
            }
            if let Some(problem) = page.overdue {
                engine.alert_on_sync(tx, feed, &problem)?;
                (feed.position.problem, feed.position.stalled) = (Some(problem), true);
            }
            Ok(())
        });
        noted.await?;
        self.engine.changed.send_replace(());
        Ok(())
    }

    pub(super) async fn collect(&self) -> Result<(), Halt> {
        let key = self.feed;
        let (feed, due) = self
            .engine
            .read(move |_, tx| Ok((tx.inbox_feed(key)?, tx.due_items(key, ITEMS_A_STEP)?)))
            .await?;
        let (stored, mut wanted): (Vec<_>, Vec<_>) =
            due.into_iter().partition(|it| it.state == ItemState::Confirming);
        // One that the store refuses takes its whole batch with it, so those are then tried one at a time.
        let is_suspect = |it: &ItemRecord| it.problem.as_ref().is_some_and(|it| it.code == NOT_STORED);
        wanted.truncate(wanted.iter().position(is_suspect).map_or(usize::MAX, |place| place.max(1)));
        let mut fates = Vec::new();
        let halted = match self.confirm(stored, &mut fates).await {
            Ok(()) => self.download(&feed, wanted, &mut fates).await,
            halted => halted,
        };
        let is_confirmed = self.inbox.wants_confirming(feed.source);
        let unstored = fates.iter().filter(|(_, fate)| matches!(fate, Fate::Arrived(..)));
        let unstored: Vec<_> =
            unstored.map(|(record, _)| (record.clone(), Fate::Failed(not_stored()))).collect();
        let commit =
            |fates| self.commit(move |engine, tx, feed| record(engine, tx, feed, fates, is_confirmed));
        if let Err(error) = commit(fates).await {
            commit(unstored).await?;
            return Err(error.into());
        }
        self.engine.changed.send_replace(());
        halted
    }

    async fn confirm(
        &self,
        stored: Vec<ItemRecord>,
        fates: &mut Vec<(ItemRecord, Fate)>,
    ) -> Result<(), Halt> {
        let start_by = after(self.engine.now(), STEP_TIME);
        for round in stored.chunks(CONFIRMATIONS_AT_ONCE).take_while(|_| self.engine.now() <= start_by) {
            let answers =
                join_all(round.iter().map(|it| self.inbox.confirm(self.ports.account(), &it.item))).await;
            let is_in_vain = answers.iter().all(Result::is_err);
            for (record, answer) in round.iter().zip(answers) {
                fates.push((record.clone(), answer.map_or_else(Fate::of_halt, |()| Ok(Fate::Confirmed))?));
            }
            if is_in_vain {
                break;
            }
        }
        Ok(())
    }

    async fn download(
        &self,
        feed: &InboxFeed,
        wanted: Vec<ItemRecord>,
        fates: &mut Vec<(ItemRecord, Fate)>,
    ) -> Result<(), Halt> {
        let items: Vec<_> = wanted.iter().map(|it| it.item.clone()).collect();
        if items.is_empty() {
            return Ok(());
        }
        let results = match self
            .inbox
            .collect(self.ports.account(), feed.source, &items, feed.position.bookmark.as_deref())
            .await
        {
            // The list would show a lasting fault too, but only at its next run.
            Err(halt @ Halt::Unavailable(_)) => vec![Err(halt)],
            results => results?,
        };
        let (tenant, mut halted) = (TenantScope::Client(feed.name.client.clone()), Ok(()));
        for (record, result) in wanted.into_iter().zip(results) {
            let fate = match result {
                Ok(Collected::Arrived(mut parcel)) => {
                    let is_heard = self.engine.hear(&tenant, parcel.status.take()).await?;
                    Ok(Fate::Arrived(parcel, is_heard))
                }
                Ok(Collected::Lost(problem)) => Ok(Fate::Lost(problem)),
                Ok(Collected::Renamed) => Ok(Fate::Renamed),
                Err(halt) => Fate::of_halt(halt),
            };
            match fate {
                Ok(fate) => fates.push((record, fate)),
                Err(halt) => halted = Err(halt),
            }
        }
        halted
    }
}

fn record(
    engine: &Engine,
    tx: &mut Tx<'_>,
    feed: &mut InboxFeed,
    fates: Vec<(ItemRecord, Fate)>,
    is_confirmed: bool,
) -> Result<()> {
    let (now, to) = (tx.now(), recipient(feed));
    let is_in_vain =
        !fates.is_empty() && fates.iter().all(|(_, fate)| matches!(fate, Fate::Failed(_) | Fate::Waits(_)));
    let intake = engine.open_inbox(tx, &to.client)?;
    let mut gap = None;
    for (old, fate) in fates {
        let settled = |state| ItemRecord {
            item: old.item.clone(),
            state,
            tries: 0,
            due_at: None,
            failing_since: None,
            problem: None,
        };
        let new = match fate {
            Fate::Arrived(parcel, false) if parcel.arrivals.is_empty() => settled(ItemState::Skipped),
            Fate::Arrived(parcel, is_heard) => {
                let new = if is_heard { 0 } else { intake.store(tx, &to, *parcel)? };
                *feed.position.run.as_mut().map_or(&mut feed.position.received, |run| &mut run.received) +=
                    new;
                match is_confirmed {
                    true => ItemRecord { due_at: Some(now), ..settled(ItemState::Confirming) },
                    false => settled(ItemState::Done),
                }
            }
            Fate::Confirmed => settled(ItemState::Done),
            Fate::Renamed => {
                // A list that is failing keeps its own waits, and one that is always renamed must not spin.
                if feed.position.faults == 0 {
                    feed.due_at =
                        feed.due_at.min(Some(after(feed.position.finished_at.unwrap_or(now), RENAMED_WAIT)));
                }
                ItemRecord { due_at: Some(after(now, RENAMED_WAIT)), ..old }
            }
            Fate::Lost(problem) => ItemRecord { problem: Some(problem), ..settled(ItemState::Lost) },
            Fate::Failed(problem) => ItemRecord {
                tries: old.tries + 1,
                due_at: Some(after(now, ITEM_RETRY.wait(old.tries, engine.jitter()))),
                failing_since: old.failing_since.or(Some(now)),
                problem: Some(problem),
                ..old
            },
            Fate::Waits(until) => {
                // One that has failed comes back in time to be reported, however long its quota takes.
                let report_at = old
                    .failing_since
                    .map(|since| after(now, kwit_core::waits::between(failing_before(now), since)));
                let until = report_at.filter(|&at| at > now).map_or(until, |at| at.min(until));
                ItemRecord { due_at: Some(until.max(after(now, SOONEST))), ..old }
            }
        };
        let has_failed_long =
            new.state == ItemState::Wanted && new.failing_since.is_some_and(|it| it <= failing_before(now));
        if new.state == ItemState::Lost || has_failed_long {
            gap = gap.or(new.problem.clone());
        }
        tx.save_item(feed.key, &new)?;
    }
    gap.map_or(Ok(()), |problem| engine.alert_on_sync(tx, feed, &problem))?;
    let faults = &mut feed.position.collect_faults;
    let rest = if is_in_vain { STEP_RETRY.wait(*faults, engine.jitter()) } else { Duration::ZERO };
    *faults = if is_in_vain { faults.saturating_add(1) } else { 0 };
    feed.collect_at = tx.next_item_due(feed.key)?.map(|at| at.max(after(now, rest)));
    Ok(())
}

fn not_stored() -> Problem {
    Problem::new(
        NOT_STORED,
        "Kwit could not read or store a message that the network has.",
        "Kwit keeps trying. If it lasts, look at the log, and get the invoice in another way.",
    )
}

//! Fetching an account's invoices from its network.
//!
//! A step is taken at the end of a turn, under the same lease. It may be a long download, so the
//! account's sending goes on beside it. Invoices commit a few at a time, and the cursor with the
//! last of a download, so a crash can only make some be fetched twice. Where the network has a list,
//! the cursor commits with the listed items, and `collect` then fetches those.

mod collect;
pub(crate) mod filings;
mod schedule;

use std::time::Duration;

use futures_util::FutureExt;
use jiff::Timestamp;
use kwit_core::{
    ClientId, Id, Problem,
    connector::{Download, Fetch, FetchRequest, Halt, Inbox, InboxRole, InboxSource},
    waits::{after, jittered},
};
use kwit_store::{
    AccountName, AlertKind, AlertSubject, Delivered, InboxFeed, InboxFeedKey, Lease, Recipient, Tx,
};

use crate::{Engine, Error, Result, delivery::AccountPorts, monitoring::NewAlert, runtime::Share};

/// While this node is taking as many steps as it may.
const SEAT_WAIT: Duration = Duration::from_secs(2);
const SOONEST: Duration = Duration::from_millis(50);
const ALERT_INTERVAL: Duration = Duration::from_secs(24 * 3600);

/// One step of one feed.
pub(crate) struct Step<'a> {
    engine: &'a Engine,
    inbox: &'a dyn Inbox,
    ports: AccountPorts,
    lease: Lease,
    feed: InboxFeedKey,
    is_listing: bool,
    _seat: Share<ClientId>,
}

pub(crate) enum Next<'a> {
    Now(Box<Step<'a>>),
    At(Option<Timestamp>),
}

impl<'a> Step<'a> {
    pub async fn next(engine: &'a Engine, lease: Lease, name: &AccountName) -> Result<Next<'a>> {
        let inbox = engine.connector(name.channel)?.inbox();
        // Enabling a client wakes its accounts.
        let feed = engine.read(move |_, tx| match tx.next_inbox_feed(lease.account)? {
            Some(feed) if !tx.client_is_disabled(&feed.name.client)? => Ok(Some(feed)),
            _ => Ok(None),
        });
        let feed = feed.await?;
        let Some(feed) = feed else { return Ok(Next::At(None)) };
        if feed.next_step_at() > Some(engine.now()) {
            return Ok(Next::At(feed.next_step_at()));
        }
        // The list comes first, so that a backlog does not hide how much is missing.
        let is_listing = feed.due_at.is_some_and(|at| at <= engine.now());
        let Some(_seat) = engine.sync_seats.acquire(name.client.clone(), 1).now_or_never() else {
            return Ok(Next::At(Some(after(engine.now(), jittered(SEAT_WAIT, engine.jitter())))));
        };
        let found = engine
            .read(move |engine, tx| Ok((engine.login(tx, &feed.name)?, tx.inbox_state(lease.account)?)));
        // Whatever mends a refused credential wakes its account.
        let (Some(login), state) = found.await? else { return Ok(Next::At(None)) };
        if login.is_refused() {
            return Ok(Next::At(None));
        }
        let ports = AccountPorts::for_inbox(engine, lease, name, login, state);
        Ok(Next::Now(Box::new(Self { engine, inbox, ports, lease, feed: feed.key, is_listing, _seat })))
    }

    /// It may be dropped at any point.
    pub async fn take(self) -> Result<(), Halt> {
        let stepped = if self.is_listing { self.fetch().await } else { Box::pin(self.collect()).await };
        let halt = match stepped {
            Err(Halt::Interrupted) => return Err(Halt::Interrupted),
            Err(halt) => halt,
            Ok(()) => return Ok(()),
        };
        let is_listing = self.is_listing;
        let noted = self.commit(move |engine, tx, feed| {
            match halt {
                Halt::WaitUntil(at) | Halt::Throttled(at) if !is_listing => {
                    feed.collect_at = Some(at.max(after(tx.now(), SOONEST)))
                }
                Halt::WaitUntil(at) | Halt::Throttled(at) => wait(feed, at, tx.now()),
                Halt::Unavailable(problem) => {
                    let Problem { code, network_code, trace_id, .. } = &*problem;
                    tracing::warn!(code, network_code, trace_id, role = %feed.role, "a sync met a fault");
                    schedule::retry_later(feed, *problem, tx.now(), engine.jitter());
                }
                Halt::Credential { problem, retest } => {
                    schedule::refuse(feed, *problem, retest, tx.now(), engine.jitter())
                }
                Halt::Deferred(_) | Halt::Interrupted => {
                    return Err(Error::Internal("a sync halted for no cause"));
                }
            }
            let lasting = feed.position.problem.as_ref().filter(|_| feed.position.stalled);
            lasting.map_or(Ok(()), |problem| engine.alert_on_sync(tx, feed, problem))
        });
        Ok(noted.await?)
    }

    async fn fetch(&self) -> Result<(), Halt> {
        let beginning = self.inbox.beginning(self.engine.now());
        let request = self.commit(move |_, tx, feed| {
            schedule::drop_replaced_run(feed);
            let beginning = filings::beginning(feed, beginning);
            let run = schedule::run(&mut feed.position, beginning, tx.now());
            Ok(FetchRequest {
                role: feed.role,
                source: feed.source,
                from: run.place,
                reached: feed.position.cursor,
                restored_to: feed
                    .position
                    .cursor
                    .map(|at| tx.gap_after(at))
                    .transpose()?
                    .flatten()
                    .map(|(from, _)| from),
                bookmark: feed.position.bookmark.clone(),
                items_listed: feed.position.items_listed,
                faults: feed.position.faults,
                urgent: run.urgent,
                progress: feed.progress.clone(),
            })
        });
        match self.inbox.fetch(self.ports.account(), &request.await?).await? {
            Fetch::Ready(download) => self.store(download, beginning).await,
            Fetch::Listed(page) => self.note_page(page, beginning).await,
            Fetch::Pending { progress, again_at } => {
                let noted = self.commit(move |_, tx, feed| {
                    feed.progress = Some(progress);
                    wait(feed, again_at, tx.now());
                    Ok(())
                });
                Ok(noted.await?)
            }
            Fetch::Lapsed(problem) => {
                self.commit(|_, _, feed| Ok(feed.progress.take())).await?;
                Err(Halt::Unavailable(Box::new(problem)))
            }
        }
    }

    async fn store(&self, mut download: Box<dyn Download>, beginning: Timestamp) -> Result<(), Halt> {
        loop {
            let (arrivals, extent) = download.unpack().await?;
            let is_last = extent.is_some();
            let stored = self.commit(move |engine, tx, feed| {
                let now = tx.now();
                if feed.role == InboxRole::Seller {
                    engine.compare_filings(tx, feed, &arrivals, extent.is_some())?;
                }
                if feed.source != InboxSource::Filings {
                    let documents = arrivals.into_iter().map(|it| (feed.role, it)).collect();
                    tx.lock_inbox(&feed.name.client)?;
                    let new =
                        tx.receive(&recipient(feed), Delivered { documents, envelope: None }, || {
                            Id::new(now, &*engine.random)
                        })?;
                    feed.position.run.iter_mut().for_each(|run| run.received += new);
                }
                let Some(extent) = extent else { return Ok(()) };
                extent.gap.iter().try_for_each(|gap| engine.alert_on_sync(tx, feed, &gap.problem))?;
                schedule::advance(feed, extent, beginning, now, engine.jitter());
                Ok(())
            });
            stored.await?;
            self.engine.changed.send_replace(());
            if is_last {
                return Ok(());
            }
        }
    }

    /// Changes the feed as it is now, since a person may have changed it meanwhile.
    async fn commit<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine, &mut Tx<'_>, &mut InboxFeed) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (lease, key) = (self.lease, self.feed);
        let committed = self.engine.write(move |engine, tx| {
            tx.check_lease(lease)?;
            let mut feed = tx.inbox_feed(key)?;
            let value = work(engine, tx, &mut feed)?;
            tx.save_inbox_feed(&feed)?;
            Ok(value)
        });
        committed.await
    }
}

fn recipient(feed: &InboxFeed) -> Recipient {
    let AccountName { client, channel, seller } = feed.name.clone();
    Recipient { client, channel: Some(channel), taxpayer: Some(seller) }
}

fn wait(feed: &mut InboxFeed, until: Timestamp, now: Timestamp) {
    feed.due_at = Some(until.max(after(now, SOONEST)));
}

impl Engine {
    fn alert_on_sync(&self, tx: &mut Tx<'_>, feed: &InboxFeed, problem: &Problem) -> Result<()> {
        // A credential need not have the right to read. The month's report says what that leaves unknown.
        if feed.source == InboxSource::Filings {
            return Ok(());
        }
        let AccountName { client, channel, seller } = feed.name.clone();
        let name = format!("sync {client} {channel} {seller} {}", problem.code);
        let message = format!("The inbox of {seller} may lack invoices. {}", problem.message);
        let about = AlertSubject {
            client: Some(client),
            channel: Some(channel),
            seller: Some(seller),
            code: Some(problem.code.clone()),
            credential: tx.credential_of(&feed.name)?.map(|credential| credential.id),
            ..Default::default()
        };
        self.raise_once(
            tx,
            &name,
            ALERT_INTERVAL,
            NewAlert { kind: AlertKind::InboxIncomplete, message, about },
        )
    }
}

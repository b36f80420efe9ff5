//! Reading what a network holds under a seller, to find the invoices that Kwit did not send.
//!
//! It is a feed like any other, with three differences: it stores nothing in the inbox, it begins at the
//! earliest month that has been asked about, and it runs only when it is asked to.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Channel, Month, Problem,
    connector::{Arrival, InboxRole, InboxSource},
    waits::between,
};
use kwit_store::{AccountName, AlertKind, AlertSubject, InboxFeed, SyncRequest, Tx};

use crate::{
    Engine, Error, Result,
    inbox::{feeds::hasten, status::paused},
    monitoring::{NewAlert, count_of_invoices},
};

/// How often a server asks by itself.
const PACE: Duration = Duration::from_secs(3600);

/// How far the network's invoices of one seller are known.
pub(crate) struct FilingsKnown {
    /// `None` unless they are known from the instant that was asked about.
    pub until: Option<Timestamp>,
    pub is_running: bool,
    pub has_more: bool,
    pub next_run_at: Option<Timestamp>,
    pub problem: Option<Problem>,
}

/// How old an answer may be before the network is asked again.
#[derive(Clone, Copy)]
pub(crate) enum AskAgain {
    Now,
    After(Duration),
}

/// Where a feed's first run starts, and how far back a sweep may go.
pub(super) fn beginning(feed: &InboxFeed, of_network: Timestamp) -> Timestamp {
    let position = &feed.position;
    let asked = [position.start, position.request.and_then(|it| it.since)].into_iter().flatten().min();
    asked.filter(|_| feed.source == InboxSource::Filings).unwrap_or(of_network)
}

impl Engine {
    /// Whether the network can list a seller's own invoices.
    pub(crate) fn lists_filings(&self, channel: Channel) -> bool {
        self.sync_roles_of(channel).contains(&InboxRole::Seller)
    }

    /// The instant from which filings must be known to judge `month`. The month before it holds the numbers
    /// that its own follow.
    pub(crate) fn filings_needed_from(&self, channel: Channel, month: Month) -> Result<Timestamp> {
        let start = self.time_zone(Some(channel)).to_timestamp(month.previous().first_day().into());
        let start = start.map_err(|_| Error::Internal("a month has no beginning"))?;
        Ok(start.min(self.now()).max(self.connector(channel)?.inbox().beginning(self.now())))
    }

    /// Has every seller's filings read, back to the month that an office is closing now.
    pub(crate) async fn keep_filings_known(&self) -> Result<()> {
        for channel in self.channels().filter(|&channel| self.lists_filings(channel)).collect::<Vec<_>>() {
            let last_month =
                Month::of(self.time_zone(Some(channel)).to_datetime(self.now()).date()).previous();
            for name in self.read(move |_, tx| Ok(tx.accounts_on(channel)?)).await? {
                self.ask_for_filings(name, last_month, AskAgain::After(PACE)).await?;
            }
        }
        Ok(())
    }

    /// Has the seller's filings read as soon as quota allows. Nothing is asked where nobody could answer.
    pub(crate) async fn ask_for_filings(
        &self,
        name: AccountName,
        month: Month,
        when: AskAgain,
    ) -> Result<()> {
        let (from, looked_at) = (self.filings_needed_from(name.channel, month)?, name.clone());
        // It reads first, so that most calls write nothing.
        if !self.read(move |engine, tx| needs_asking(engine, tx, &looked_at, from, when)).await? {
            return Ok(());
        }
        let asked = self.change(move |engine, tx| {
            let Some(account) = tx.account_key(&name)? else { return Ok(()) };
            tx.lock_account_at(account)?;
            if !needs_asking(engine, tx, &name, from, when)? {
                return Ok(());
            }
            tx.ensure_inbox_feeds(account, &[(InboxRole::Seller, InboxSource::Filings)])?;
            let mut feed = tx.filings_feed(account)?.ok_or(Error::Internal("a feed was not stored"))?;
            let earlier = feed.position.request.and_then(|it| it.since);
            let further = Some(from).filter(|_| !reaches_back(&feed, from));
            feed.position.request =
                Some(SyncRequest { since: further.into_iter().chain(earlier).min(), waited: false });
            feed.active = true;
            hasten(tx, &mut feed)
        });
        asked.await
    }

    /// Keeps those that are not Kwit's and, at the end of a download, tells of them in one alert.
    pub(super) fn compare_filings(
        &self,
        tx: &mut Tx<'_>,
        feed: &InboxFeed,
        held: &[Arrival],
        is_last: bool,
    ) -> Result<()> {
        let AccountName { client, channel, seller } = feed.name.clone();
        let credential = tx.credential_of(&feed.name)?;
        // What was filed before Kwit had a login went behind nobody's back.
        let alerts_from = credential.as_ref().map_or(Timestamp::MIN, |it| it.created_at);
        tx.note_filings((feed.account, &client), held, alerts_from)?;
        let days = if is_last { tx.take_untold_filings(feed.account)? } else { Vec::new() };
        let Some((first, last)) = days.iter().min().zip(days.iter().max()) else { return Ok(()) };
        if tx.has_other_software(&client)? {
            return Ok(());
        }
        let (count, network) = (days.len() as u64, self.spec(channel)?.title);
        let issued = if first == last { format!("on {first}") } else { format!("from {first} to {last}") };
        let message = format!(
            "{network} holds {} of {seller}, issued {issued}, that Kwit did not send.",
            count_of_invoices(count)
        );
        let about = AlertSubject {
            client: Some(client),
            channel: Some(channel),
            seller: Some(seller),
            count,
            ..Default::default()
        };
        self.raise(tx, NewAlert { kind: AlertKind::FiledElsewhere, message, about })
    }
}

pub(crate) fn filings_known(
    engine: &Engine,
    tx: &mut Tx<'_>,
    name: &AccountName,
    from: Timestamp,
) -> Result<FilingsKnown> {
    let obstacle = obstacle(engine, tx, name)?;
    let Some(feed) = feed_of(tx, name)? else {
        return Ok(FilingsKnown {
            until: None,
            is_running: false,
            has_more: false,
            next_run_at: None,
            problem: obstacle,
        });
    };
    let (position, run) = (&feed.position, feed.position.run.as_ref());
    let gap =
        run.and_then(|run| run.gap.as_ref()).into_iter().chain(&position.gap).min_by_key(|gap| gap.from);
    // A run that goes further back than any before it leaves a hole until it has caught up.
    let holes = run.map(|run| run.place).into_iter().chain(gap.map(|gap| gap.from));
    Ok(FilingsKnown {
        until: position
            .cursor
            .filter(|_| reaches_back(&feed, from))
            .map(|cursor| holes.fold(cursor, Timestamp::min)),
        is_running: obstacle.is_none() && !position.stalled && (run.is_some() || position.request.is_some()),
        has_more: run.is_some_and(|run| run.more),
        next_run_at: feed.due_at,
        problem: obstacle.or(position.problem.clone()).or(gap.map(|gap| gap.problem.clone())),
    })
}

fn needs_asking(
    engine: &Engine,
    tx: &mut Tx<'_>,
    name: &AccountName,
    from: Timestamp,
    when: AskAgain,
) -> Result<bool> {
    if obstacle(engine, tx, name)?.is_some() {
        return Ok(false);
    }
    let (Some(feed), AskAgain::After(age)) = (feed_of(tx, name)?, when) else { return Ok(true) };
    let position = &feed.position;
    // One that has met a fault has its own time for the next try.
    let is_busy = position.run.is_some() || position.request.is_some() || position.problem.is_some();
    let is_old = position.finished_at.is_none_or(|at| between(at, tx.now()) >= age);
    Ok(!is_busy && (is_old || !reaches_back(&feed, from)))
}

fn reaches_back(feed: &InboxFeed, from: Timestamp) -> bool {
    feed.position.start.is_some_and(|start| start <= from)
}

fn feed_of(tx: &mut Tx<'_>, name: &AccountName) -> Result<Option<InboxFeed>> {
    Ok(tx.account_key(name)?.map(|account| tx.filings_feed(account)).transpose()?.flatten())
}

/// Why the network cannot be asked at all.
fn obstacle(engine: &Engine, tx: &mut Tx<'_>, name: &AccountName) -> Result<Option<Problem>> {
    if tx.client_is_disabled(&name.client)? {
        return Ok(Some(paused(&name.client)));
    }
    let next_step = "Give the client a credential that works and may read this seller's invoices.".to_owned();
    Ok(engine.credential_problem(tx, name)?.map(|problem| Problem { next_step, ..problem }))
}

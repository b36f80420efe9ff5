//! Sharing a quota that all sellers behind the address draw on, such as KSeF's for logins.
//!
//! A few turns wait at the quota itself, so that none of it goes unused and a login that has begun is finished.
//! All other accounts wait in a line in the store, where they cost nothing. The worker calls them as room comes
//! free: clients take turns, and the nearest deadline goes first.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use jiff::Timestamp;
use kwit_core::{
    Channel, ClientId,
    quota::{Outlook, Window},
    waits::{after, before, between},
};
use kwit_store::{AccountRecord, Claimable, Tx};
use tokio::{sync::Semaphore, time::Instant};

use super::{Limiter, longest_call};
use crate::{
    Engine, Result,
    runtime::{FairSemaphore, lock},
};

/// How many turns may wait at the quota. As many again may if they skip the line.
const WAITING: usize = 8;
/// The same for calls outside a turn, such as a credential's test.
const VISITORS: usize = 4;
/// Up to this many clients take strict turns. Among more, the deadline decides.
const CLIENTS_IN_A_ROUND: usize = 64;
/// A client whose share of the quota is held by calls this old is passed over, for as long again.
const SLOW: Duration = Duration::from_secs(1);

/// Of a second's calls, a client that has had `MANY_CALLS` leaves this many to the others.
const RESERVE: u32 = 2;
const MANY_CALLS: u32 = 10;

/// This node's end of each channel's line.
pub(crate) struct Lines(BTreeMap<Channel, Front>);

pub(super) struct Front {
    state: Mutex<FrontState>,
    /// Only the first of those who wait asks the store. Clients take turns at that, and visitors count as one.
    pub first: FairSemaphore<Option<ClientId>>,
    pub visitors: Semaphore,
}

#[derive(Default)]
struct FrontState {
    /// Turns that wait at the quota, or have been called and are on their way there.
    waiting: usize,
    /// Those that wait there without having been in line. They are counted apart, so that a crowd leaves them room.
    skipping: usize,
    /// The quota has no room before this. It is not a wall-clock time, since that clock may be set back.
    opens_at: Option<Instant>,
    /// The clients that have had their call in this round.
    served: VecDeque<ClientId>,
    /// Each until when.
    passed_over: BTreeMap<ClientId, Instant>,
}

impl Default for Lines {
    fn default() -> Self {
        let front = || Front {
            state: Mutex::default(),
            first: FairSemaphore::new(1, 0),
            visitors: Semaphore::new(VISITORS),
        };
        Self(Channel::ALL.iter().map(|&channel| (channel, front())).collect())
    }
}

impl Lines {
    pub(super) fn front(&self, channel: Channel) -> &Front {
        &self.0[&channel]
    }

    fn state(&self, channel: Channel) -> MutexGuard<'_, FrontState> {
        lock(&self.front(channel).state)
    }
}

impl Engine {
    /// When the next account can be called from a line.
    pub(crate) fn next_call_from_line(&self, tx: &mut Tx<'_>, may: &Claimable) -> Result<Option<Timestamp>> {
        let mut times = Vec::new();
        for channel in self.channels_to_call(tx)? {
            let Some(at) = self.has_room_at(channel, tx.now()) else { continue };
            let (may, passed_over_until) = self.callable(channel, may, tx.now());
            times.extend(tx.has_line(channel, &may)?.then_some(at).into_iter().chain(passed_over_until));
        }
        Ok(times.into_iter().min())
    }

    /// Leases the next account in any line that has room.
    pub(crate) fn call_from_line(
        &self,
        tx: &mut Tx<'_>,
        may: &Claimable,
    ) -> Result<Option<(AccountRecord, LinePass)>> {
        for channel in self.channels_to_call(tx)? {
            if self.has_room_at(channel, tx.now()).is_none_or(|at| at > tx.now()) {
                continue;
            }
            let (may, _) = self.callable(channel, may, tx.now());
            let (mut unserved, lease) = (may.clone(), self.config.lease);
            let served = self.lines.state(channel).served.clone();
            unserved.full_clients.extend(served.iter().map(|client| (channel, client.clone())));
            let mut called = tx.call_from_line(channel, &unserved, lease)?;
            if called.is_none() && !served.is_empty() {
                self.lines.state(channel).served.clear();
                called = tx.call_from_line(channel, &may, lease)?;
            }
            if let Some(account) = called {
                let mut front = self.lines.state(channel);
                front.served.push_front(account.name.client.clone());
                front.served.truncate(CLIENTS_IN_A_ROUND);
                drop(front);
                let line_pass = LinePass::new(&account);
                *lock(&line_pass.standing) = Standing::Called(Spot::take(self, channel, false));
                return Ok(Some((account, line_pass)));
            }
        }
        Ok(None)
    }

    /// Mostly there is no line at all, and one query shows that.
    fn channels_to_call(&self, tx: &mut Tx<'_>) -> Result<impl Iterator<Item = Channel> + use<'_>> {
        let has_any = tx.has_any_line()?;
        Ok(self.channels().filter(move |_| has_any))
    }

    /// `may` less the clients that are passed over, and when the first of those no longer is.
    fn callable(&self, channel: Channel, may: &Claimable, now: Timestamp) -> (Claimable, Option<Timestamp>) {
        let (mut may, mut front) = (may.clone(), self.lines.state(channel));
        let moment = Instant::now();
        front.passed_over.retain(|_, until| *until > moment);
        may.full_clients.extend(front.passed_over.keys().map(|client| (channel, client.clone())));
        (may, front.passed_over.values().min().map(|&until| after(now, until - moment)))
    }

    fn has_room_at(&self, channel: Channel, now: Timestamp) -> Option<Timestamp> {
        let front = self.lines.state(channel);
        let closed_for = front.opens_at.map(|at| at.saturating_duration_since(Instant::now()));
        (front.waiting < WAITING).then(|| after(now, closed_for.unwrap_or_default()))
    }
}

/// A turn's place among those who wait at the quota.
pub(super) struct Spot {
    engine: Engine,
    channel: Channel,
    skips_line: bool,
}

impl Spot {
    fn take(engine: &Engine, channel: Channel, skips_line: bool) -> Self {
        *engine.lines.state(channel).count(skips_line) += 1;
        Self { engine: engine.clone(), channel, skips_line }
    }
}

impl Drop for Spot {
    fn drop(&mut self) {
        *self.engine.lines.state(self.channel).count(self.skips_line) -= 1;
        self.engine.wake.notify_one();
    }
}

impl FrontState {
    fn count(&mut self, skips_line: bool) -> &mut usize {
        if skips_line { &mut self.skipping } else { &mut self.waiting }
    }
}

/// How one turn stands with its channel's line.
#[derive(Clone)]
pub(crate) struct LinePass {
    pub(super) client: ClientId,
    standing: Arc<Mutex<Standing>>,
}

#[derive(Default)]
enum Standing {
    /// It has not needed the shared quota yet.
    #[default]
    Outside,
    Called(#[expect(dead_code, reason = "it is held for its `Drop`")] Spot),
    /// It has had a grant, and may finish what it began.
    Inside,
    /// The account joins the line when the turn ends.
    TurnedAway,
}

impl LinePass {
    pub fn new(account: &AccountRecord) -> Self {
        Self { client: account.name.client.clone(), standing: Arc::default() }
    }

    pub fn is_turned_away(&self) -> bool {
        matches!(*lock(&self.standing), Standing::TurnedAway)
    }

    pub fn let_in(&self) {
        *lock(&self.standing) = Standing::Inside;
    }

    pub(super) fn turn_away(&self) {
        *lock(&self.standing) = Standing::TurnedAway;
    }

    pub(super) fn is_admitted(&self) -> bool {
        matches!(*lock(&self.standing), Standing::Called(_) | Standing::Inside)
    }

    /// A call counts until it is answered, so a client whose calls are slow could fill the quota. It may have
    /// only as many unanswered as are left for the others. If it has, this says when to ask again.
    pub(super) fn wait_for_share(
        &self,
        limiter: &Limiter,
        tx: &mut Tx<'_>,
        quota: i64,
        outlook: &Outlook,
    ) -> Result<Option<Timestamp>> {
        let now = outlook.now;
        let unanswered = outlook.answered.len() - outlook.answered.partition_point(|&at| at <= now);
        let most = outlook.windows.iter().map(|window| window.calls as usize).min().unwrap_or(usize::MAX);
        let left = most.saturating_sub(unanswered).max(1);
        let own = if unanswered >= left { tx.clients_calls(quota, &self.client, now)? } else { Vec::new() };
        let Some(&oldest) = own.first().filter(|_| own.len() >= left) else {
            return self.leave_reserve(tx, quota, outlook);
        };
        let granted_at = before(oldest, longest_call(&limiter.engine.config));
        if between(granted_at, now) < SLOW {
            return Ok(Some(after(now, SLOW / 20)));
        }
        let until = Instant::now() + SLOW;
        limiter.engine.lines.state(limiter.channel).passed_over.insert(self.client.clone(), until);
        self.turn_away();
        Ok(Some(now))
    }

    /// A crowd takes each second's calls the moment that they come free, so each step of another client's login would
    /// wait for the next second. A client that has had many of them therefore leaves the last few.
    fn leave_reserve(&self, tx: &mut Tx<'_>, quota: i64, outlook: &Outlook) -> Result<Option<Timestamp>> {
        let Some(&window) = outlook.windows.iter().find(|it| it.seconds == 1 && it.calls > MANY_CALLS) else {
            return Ok(None);
        };
        let windows = vec![Window { calls: window.calls - RESERVE, ..window }];
        let narrowed = Outlook { windows, ..outlook.clone() };
        if narrowed.is_open() || !outlook.is_open() {
            return Ok(None);
        }
        let own = tx.clients_calls(quota, &self.client, before(outlook.now, window.length()))?;
        Ok((own.len() >= MANY_CALLS as usize).then(|| narrowed.next_call()))
    }

    /// A place at the quota, to be held while the turn waits there. The error means that it must join the line.
    pub(super) fn wait(
        &self,
        engine: &Engine,
        channel: Channel,
        skips_line: bool,
    ) -> Result<Option<Spot>, ()> {
        let has_room = *engine.lines.state(channel).count(skips_line) < WAITING;
        let mut standing = lock(&self.standing);
        match *standing {
            Standing::Called(_) => Ok(None),
            Standing::Inside => Ok(Some(Spot::take(engine, channel, false))),
            _ if has_room => {
                *standing = Standing::Called(Spot::take(engine, channel, skips_line));
                Ok(None)
            }
            _ => {
                *standing = Standing::TurnedAway;
                Err(())
            }
        }
    }
}

impl Front {
    /// Calls nobody for this long.
    pub fn close_for(&self, wait: Duration) {
        lock(&self.state).opens_at = Instant::now().checked_add(wait);
    }
}

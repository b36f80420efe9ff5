//! How many turns run at once, and whose they are.
//!
//! A turn mostly waits for its network, so turns are cheap, and what matters is that a slow network or a busy
//! client cannot take them all. Each channel has seats of its own. A client may take another only while it has
//! fewer than are free, so some are always left for one that has none.
//!
//! Enough slow clients would still fill them, one each. So a turn whose call goes unanswered steps aside: it runs
//! on, and counts as before against clients that have a seat, but no longer against one that has none.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use kwit_core::{Channel, ClientId};
use kwit_store::{AccountRecord, Claimable};
use tokio::{sync::watch, time::timeout};

use crate::Config;

/// A channel has this many times `worker.concurrency` seats.
const SEATS_FOR_EACH: usize = 4;

/// A turn steps aside once it has waited this long for an answer.
const SLOW: Duration = Duration::from_secs(1);
/// On one channel. Each holds a connection.
const MOST_ASIDE: usize = 1000;

#[derive(Clone, Default)]
pub(crate) struct Seats(Arc<Mutex<Taken>>);

type Taken = BTreeMap<Channel, BTreeMap<ClientId, Held>>;

#[derive(Default)]
struct Held {
    all: Count,
    /// By accounts that have never logged in. They get half of the seats, since a crowd may be as many clients.
    new: Count,
}

#[derive(Default, Clone, Copy)]
struct Count {
    turns: usize,
    /// Those of the turns that have stepped aside.
    aside: usize,
}

/// It is given up when it is dropped.
pub(crate) struct Seat {
    seats: Seats,
    channel: Channel,
    client: ClientId,
    is_newcomer: bool,
    is_aside: bool,
}

/// How many of a turn's calls have had no answer yet.
#[derive(Clone, Default)]
pub(crate) struct CallsUnderWay(watch::Sender<usize>);

impl Seats {
    pub fn on_a_channel(config: &Config) -> usize {
        config.concurrency.saturating_mul(SEATS_FOR_EACH)
    }

    /// The accounts that there is a seat for.
    pub fn claimable(&self, config: &Config) -> Claimable {
        let (seats, mut may) = (Self::on_a_channel(config), Claimable::default());
        for (&channel, clients) in &*self.lock() {
            let (free, is_full) = room(seats, clients.values().map(|held| held.all));
            let (free_for_new, is_full_for_new) = room(seats / 2, clients.values().map(|held| held.new));
            may.full_channels.extend(is_full.then_some(channel));
            may.full_for_newcomers.extend(is_full_for_new.then_some(channel));
            let has_its_share = |held: &Held| {
                held.all.turns >= config.concurrency.min(free) || held.new.turns >= free_for_new.max(1)
            };
            let full = clients.iter().filter(|(_, held)| has_its_share(held));
            may.full_clients.extend(full.map(|(client, _)| (channel, client.clone())));
        }
        Claimable { egress: config.egress.clone(), ..may }
    }

    pub fn take(&self, account: &AccountRecord) -> Seat {
        let (channel, client) = (account.name.channel, account.name.client.clone());
        let is_newcomer = account.state.expose().is_empty();
        let seat = Seat { seats: self.clone(), channel, client, is_newcomer, is_aside: false };
        seat.recount(|count| count.turns += 1);
        seat
    }

    fn lock(&self) -> MutexGuard<'_, Taken> {
        crate::runtime::lock(&self.0)
    }
}

/// How many of `seats` are free, and whether there is none even for a client that has none.
fn room(seats: usize, counts: impl Iterator<Item = Count>) -> (usize, bool) {
    let (turns, aside) = counts.fold((0, 0), |(turns, aside), it| (turns + it.turns, aside + it.aside));
    (seats.saturating_sub(turns), turns >= seats.saturating_add(aside.min(MOST_ASIDE)))
}

impl Seat {
    pub fn step_aside(&mut self) {
        if !std::mem::replace(&mut self.is_aside, true) {
            self.recount(|count| count.aside += 1);
        }
    }

    fn recount(&self, change: impl Fn(&mut Count)) {
        let mut channels = self.seats.lock();
        let clients = channels.entry(self.channel).or_default();
        let held = clients.entry(self.client.clone()).or_default();
        change(&mut held.all);
        if self.is_newcomer {
            change(&mut held.new);
        }
        if held.all.turns == 0 {
            clients.remove(&self.client);
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let aside = usize::from(self.is_aside);
        self.recount(|count| *count = Count { turns: count.turns - 1, aside: count.aside - aside });
    }
}

impl CallsUnderWay {
    pub fn begin(&self) {
        self.0.send_modify(|calls| *calls += 1);
    }

    pub fn end(&self) {
        self.0.send_modify(|calls| *calls = calls.saturating_sub(1));
    }

    /// Ends once calls have been under way for [`SLOW`] with no answer to any.
    pub async fn until_slow(&self) {
        let mut calls = self.0.subscribe();
        loop {
            drop(calls.wait_for(|&calls| calls > 0).await);
            if timeout(SLOW, calls.changed()).await.is_err() {
                return;
            }
        }
    }
}

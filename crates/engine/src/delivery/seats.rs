//! How many turns run at once, and whose they are.
//!
//! A turn mostly waits for its network, so turns are cheap, and what matters is that a slow network or a busy
//! client cannot take them all. Each channel has seats of its own. A client may take another only while it has
//! fewer than are free, so some are always left for one that has none.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
};

use kwit_core::{Channel, ClientId};
use kwit_store::{AccountRecord, Claimable};

use crate::Config;

/// A channel has this many times `worker.concurrency` seats.
const SEATS_FOR_EACH: usize = 4;

#[derive(Clone, Default)]
pub(crate) struct Seats(Arc<Mutex<Taken>>);

type Taken = BTreeMap<Channel, BTreeMap<ClientId, Held>>;

#[derive(Default, Clone, Copy)]
struct Held {
    all: usize,
    /// By accounts that have never logged in. They get half of the seats, since a crowd may be as many clients.
    new: usize,
}

/// It is given up when it is dropped.
pub(crate) struct Seat {
    seats: Seats,
    channel: Channel,
    client: ClientId,
    is_newcomer: bool,
}

impl Seats {
    pub fn on_a_channel(config: &Config) -> usize {
        config.concurrency.saturating_mul(SEATS_FOR_EACH)
    }

    /// The accounts that there is a seat for.
    pub fn claimable(&self, config: &Config) -> Claimable {
        let (seats, mut may) = (Self::on_a_channel(config), Claimable::default());
        for (&channel, clients) in &*self.lock() {
            let free = seats.saturating_sub(clients.values().map(|held| held.all).sum());
            let free_for_new = (seats / 2).saturating_sub(clients.values().map(|held| held.new).sum());
            may.full_channels.extend((free == 0).then_some(channel));
            may.full_for_newcomers.extend((free_for_new == 0).then_some(channel));
            let has_its_share =
                |held: &Held| held.all >= config.concurrency.min(free) || held.new >= free_for_new.max(1);
            let full = clients.iter().filter(|(_, held)| has_its_share(held));
            may.full_clients.extend(full.map(|(client, _)| (channel, client.clone())));
        }
        Claimable { egress: config.egress.clone(), ..may }
    }

    pub fn take(&self, account: &AccountRecord) -> Seat {
        let (channel, client) = (account.name.channel, account.name.client.clone());
        let is_newcomer = account.state.expose().is_empty();
        let mut channels = self.lock();
        let held = channels.entry(channel).or_default().entry(client.clone()).or_default();
        (held.all, held.new) = (held.all + 1, held.new + usize::from(is_newcomer));
        Seat { seats: self.clone(), channel, client, is_newcomer }
    }

    fn lock(&self) -> MutexGuard<'_, Taken> {
        crate::runtime::lock(&self.0)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut channels = self.seats.lock();
        let clients = channels.entry(self.channel).or_default();
        if let Some(held) = clients.get_mut(&self.client) {
            (held.all, held.new) = (held.all - 1, held.new - usize::from(self.is_newcomer));
        }
        clients.retain(|_, held| held.all > 0);
    }
}

//! How many of a seller's invoices may wait for one destination: a buyer's access point, SMP or domain.
//!
//! A destination starts with one seat, and gains one with each success. While a call to it is overdue its
//! other invoices are deferred, so that it cannot take the places of those to other buyers.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use kwit_core::{
    connector::{Account, Deferral, Halt, STEP_TIME},
    waits::after,
};
use tokio::{
    sync::Notify,
    time::{Instant, timeout_at},
};

use super::problems;

pub const MOST: usize = 16;

/// An unused destination is forgotten after this long, and so starts with one seat again.
const REMEMBERED: Duration = Duration::from_secs(30);
/// A deferred invoice comes back no later than this, however many are ahead of it.
const LONGEST_DEFERRAL: Duration = Duration::from_secs(900);

#[derive(Default)]
pub struct Seats(Mutex<Known>);

#[derive(Default)]
struct Known {
    destinations: BTreeMap<String, Arc<Destination>>,
    swept_at: Option<Instant>,
}

struct Destination {
    state: Mutex<State>,
    freed: Notify,
}

struct State {
    seats: usize,
    /// When each was taken, the earliest first.
    taken: Vec<Instant>,
    used_at: Instant,
    /// When the invoice that was deferred last comes back.
    booked_until: Instant,
}

/// Dropping it frees the seat, and says nothing about the destination.
pub struct Seat {
    destination: Arc<Destination>,
    taken_at: Instant,
}

impl Seats {
    /// Defers the invoice if a call to `name` is overdue. It spares the calls that come before [`Seats::take`].
    pub fn check(&self, account: Account<'_>, name: &str) -> Result<(), Halt> {
        self.find(account, name).state().defer_if_overdue(account)
    }

    /// Waits for a seat, and defers the invoice as soon as a call to `name` is overdue.
    pub async fn take(&self, account: Account<'_>, name: &str) -> Result<Seat, Halt> {
        let destination = self.find(account, name);
        loop {
            let freed = destination.freed.notified();
            let overdue_at = {
                let (mut state, now) = (destination.state(), Instant::now());
                state.defer_if_overdue(account)?;
                match state.taken.first() {
                    Some(&oldest) if state.taken.len() >= state.seats => oldest + STEP_TIME,
                    _ => {
                        state.taken.push(now);
                        return Ok(Seat { destination: destination.clone(), taken_at: now });
                    }
                }
            };
            _ = timeout_at(overdue_at, freed).await;
        }
    }

    fn find(&self, account: Account<'_>, name: &str) -> Arc<Destination> {
        let (mut known, now) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        if known.swept_at.is_none_or(|at| now - at >= STEP_TIME) {
            known.swept_at = Some(now);
            known
                .destinations
                .retain(|_, it| Arc::strong_count(it) > 1 || now - it.state().used_at < REMEMBERED);
        }
        let new = || {
            let state = State { seats: 1, taken: Vec::new(), used_at: now, booked_until: now };
            Arc::new(Destination { state: Mutex::new(state), freed: Notify::new() })
        };
        let name = format!("{} {} {name}", account.seller, account.credential_stamp);
        known.destinations.entry(name).or_insert_with(new).clone()
    }
}

impl Destination {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// Deferred invoices come back one after the other, as fast as the destination could take them.
    /// Otherwise a large backlog would do nothing but come back and be deferred again.
    fn defer_if_overdue(&mut self, account: Account<'_>) -> Result<(), Halt> {
        let now = Instant::now();
        let Some(age) = self.taken.first().map(|&at| now - at).filter(|&age| age >= STEP_TIME) else {
            return Ok(());
        };
        self.booked_until = (self.booked_until.max(now) + age / MOST as u32).min(now + LONGEST_DEFERRAL);
        let until = after(account.now(), self.booked_until - now);
        Err(Halt::Deferred(Deferral::GiveWay(problems::buyer_slow(), until).into()))
    }
}

impl Seat {
    /// Frees the seat after its call.
    pub fn leave(self, has_succeeded: bool) {
        let mut state = self.destination.state();
        state.seats = if has_succeeded { (state.seats + 1).min(MOST) } else { 1 };
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut state = self.destination.state();
        if let Some(place) = state.taken.iter().position(|&at| at == self.taken_at) {
            state.taken.remove(place);
        }
        state.used_at = Instant::now();
        self.destination.freed.notify_waiters();
    }
}

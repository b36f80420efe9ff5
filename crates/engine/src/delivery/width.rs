//! How many calls an account may have in flight.
//!
//! A crash or an outage leaves every shipment in flight unknown. So an account starts with one, gains
//! one with each success, and is back at one after a failure.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use jiff::Timestamp;
use kwit_core::waits::{after, between};
use kwit_store::AccountKey;

/// Successes this old say nothing about the network now.
const PROVEN_FOR: Duration = Duration::from_secs(30);
/// Trying for more again may cost another pause.
const NARROWED_FOR: Duration = Duration::from_secs(600);

#[derive(Debug, Clone, Copy)]
pub(super) struct Width {
    sends: usize,
    widened_at: Timestamp,
    /// The most calls of any kind, and until when.
    narrowed: Option<(usize, Timestamp)>,
}

impl Default for Width {
    fn default() -> Self {
        Self { sends: 1, widened_at: Timestamp::MIN, narrowed: None }
    }
}

impl Width {
    pub fn sends(self) -> usize {
        self.sends
    }

    /// The most calls of any kind.
    pub fn calls(self) -> usize {
        self.narrowed.map_or(usize::MAX, |(calls, _)| calls)
    }

    pub fn widen(&mut self, most: usize, now: Timestamp) {
        (self.sends, self.widened_at) = ((self.sends + 1).min(most), now);
    }

    pub fn start_over(&mut self) {
        self.sends = 1;
    }

    /// After one of `calls` at once was told to wait. Others of the same burst narrow it no further.
    pub fn narrow(&mut self, calls: usize, now: Timestamp) {
        self.start_over();
        if calls > 1 {
            self.narrowed = Some((self.calls().min(calls / 2), after(now, NARROWED_FOR)));
        }
    }

    fn at(self, now: Timestamp) -> Self {
        let sends = if between(self.widened_at, now) < PROVEN_FOR { self.sends } else { 1 };
        Self { sends, narrowed: self.narrowed.filter(|&(_, until)| now < until), ..self }
    }

    fn is_worth_keeping(self) -> bool {
        self.sends > 1 || self.narrowed.is_some()
    }
}

/// The accounts' widths between their turns. They are not stored, so a restart begins with one.
#[derive(Default)]
pub(crate) struct Widths(Mutex<BTreeMap<AccountKey, Width>>);

impl Widths {
    pub(super) fn of(&self, account: AccountKey, now: Timestamp) -> Width {
        self.all().get(&account).map(|width| width.at(now)).unwrap_or_default()
    }

    pub(super) fn keep(&self, account: AccountKey, width: Width, now: Timestamp) {
        let mut all = self.all();
        if !width.is_worth_keeping() {
            all.remove(&account);
        } else if all.insert(account, width).is_none() {
            all.retain(|_, width| width.at(now).is_worth_keeping());
        }
    }

    fn all(&self) -> MutexGuard<'_, BTreeMap<AccountKey, Width>> {
        crate::runtime::lock(&self.0)
    }
}

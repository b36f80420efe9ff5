//! What a shipment holds in memory from `prepare` to `dispatch`.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::time::Instant;

/// Between the two lies one commit, so what is this old belongs to a step that was dropped.
const ABANDONED: Duration = Duration::from_secs(120);

pub struct Held<T>(Mutex<BTreeMap<String, (Instant, T)>>);

impl<T> Default for Held<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Held<T> {
    pub fn keep(&self, name: String, value: T) {
        self.all().insert(name, (Instant::now(), value));
    }

    pub fn take(&self, name: &str) -> Option<T> {
        self.all().remove(name).map(|(_, value)| value)
    }

    pub fn drop_abandoned(&self) {
        self.all().retain(|_, (since, _)| since.elapsed() < ABANDONED);
    }

    fn all(&self) -> MutexGuard<'_, BTreeMap<String, (Instant, T)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! Lets the steps of one account take turns at its saved state, so that one login serves them all.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use kwit_core::connector::{Account, Halt};
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};

/// Why the last login failed. It lasts only while some step holds or awaits the lock, so those that
/// waited for a login share its failure, and the next to come tries again.
type Failure = Option<Halt>;

#[derive(Default)]
pub struct Logins(Mutex<BTreeMap<String, Weak<AsyncMutex<Failure>>>>);

impl Logins {
    pub async fn lock(&self, account: Account<'_>) -> OwnedMutexGuard<Failure> {
        self.find(format!("{} {}", account.seller, account.credential_stamp)).lock_owned().await
    }

    fn find(&self, name: String) -> Arc<AsyncMutex<Failure>> {
        let mut locks = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(&name).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(name, Arc::downgrade(&lock));
        lock
    }
}

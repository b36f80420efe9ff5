//! The machine's own clock, randomness and threads.

use std::{
    fs::read_to_string,
    sync::{LazyLock, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use jiff::Timestamp;
use kwit_core::{Clock, Random, Uptime};
use tokio::runtime::{Handle, RuntimeFlavor};

use crate::{Error, Result};

pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn steady(&self) -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed()
    }

    /// Only Linux has these files.
    fn uptime(&self) -> Option<Uptime> {
        let boot = read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().to_owned();
        let seconds = read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
        Some(Uptime { boot, elapsed: Duration::try_from_secs_f64(seconds).ok()? })
    }
}

pub struct SystemRandom;

impl Random for SystemRandom {
    fn fill(&self, bytes: &mut [u8]) {
        fastrand::fill(bytes);
    }
}

/// Runs CPU-bound work off the runtime's threads. A simulation has one thread and must replay in
/// order, so there it runs in place.
pub(crate) async fn offload<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    match Handle::current().runtime_flavor() {
        RuntimeFlavor::CurrentThread => Ok(work()),
        _ => tokio::task::spawn_blocking(work).await.map_err(|_| Error::Internal("a check was cut short")),
    }
}

/// A holder that panicked has left nothing half done, since these locks guard only short steps.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

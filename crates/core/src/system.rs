//! Time and randomness, as things that are passed in.

use std::time::Duration;

use jiff::Timestamp;

/// The wall clock, or a simulation's.
pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;

    /// The time since some fixed moment, which runs on evenly when the wall clock is set. The default
    /// suits a clock that is never set.
    fn steady(&self) -> Duration {
        crate::waits::between(Timestamp::UNIX_EPOCH, self.now())
    }

    /// Unlike [`Clock::steady`], this can be compared between processes. `None` if the system does not tell.
    fn uptime(&self) -> Option<Uptime> {
        None
    }
}

/// How long a machine has been running.
#[derive(Debug, Clone)]
pub struct Uptime {
    /// Differs between machines, and between two starts of one.
    pub boot: String,
    pub elapsed: Duration,
}

/// The source of ids and jitter. Keys never come from here, since a simulation seeds it.
pub trait Random: Send + Sync {
    fn fill(&self, bytes: &mut [u8]);

    /// A number from 0 up to but not including 1.
    fn fraction(&self) -> f64 {
        let mut bytes = [0; 4];
        self.fill(&mut bytes);
        f64::from(u32::from_le_bytes(bytes)) / (f64::from(u32::MAX) + 1.0)
    }
}

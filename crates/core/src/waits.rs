//! How long to wait: between tries, between polls and after a fault.
//!
//! `jitter` is always a number from 0 to 1, and only ever lengthens a wait.

use std::time::Duration;

use jiff::Timestamp;

/// `at` plus `wait`, stopping at the end of time, since a wait may come from outside.
pub fn after(at: Timestamp, wait: Duration) -> Timestamp {
    at.checked_add(wait).unwrap_or(Timestamp::MAX)
}

/// `at` less `span`.
pub fn before(at: Timestamp, span: Duration) -> Timestamp {
    at.checked_sub(span).unwrap_or(Timestamp::MIN)
}

/// The time from `from` to `to`, or zero if `to` is earlier.
pub fn between(from: Timestamp, to: Timestamp) -> Duration {
    to.duration_since(from).try_into().unwrap_or_default()
}

/// `wait` plus up to a tenth.
pub fn jittered(wait: Duration, jitter: f64) -> Duration {
    wait.saturating_add(wait.mul_f64(jitter / 10.0))
}

/// The wait after an invoice's `failures`-th failure, or `None` when it has had its last try.
pub fn retry(waits: &[Duration], failures: u32, jitter: f64) -> Option<Duration> {
    waits.get(failures.checked_sub(1)? as usize).map(|&wait| jittered(wait, jitter))
}

/// The wait before the next look at something that has been pending for `age`.
///
/// A verdict is seen within half as long again as it took, and hours of processing cost four
/// calls an hour.
pub fn poll(age: Duration, jitter: f64) -> Duration {
    jittered((age / 2).clamp(Duration::from_millis(250), Duration::from_secs(900)), jitter)
}

/// A wait that doubles each time it is needed, up to a ceiling.
#[derive(Debug, Clone, Copy)]
pub struct Backoff {
    pub first: Duration,
    pub longest: Duration,
}

impl Backoff {
    pub const fn seconds(first: u64, longest: u64) -> Self {
        Self { first: Duration::from_secs(first), longest: Duration::from_secs(longest) }
    }

    /// The wait that follows `earlier` others. The jitter keeps things that failed together from
    /// all trying again in the same instant.
    pub fn wait(self, earlier: u32, jitter: f64) -> Duration {
        jittered(self.exact(earlier), jitter)
    }

    /// The same without jitter, where there is nothing to spread out.
    pub fn exact(self, earlier: u32) -> Duration {
        self.first.saturating_mul(2_u32.saturating_pow(earlier)).min(self.longest)
    }
}

/// The wait after the `faults`-th transient fault in a row: one second, doubling to a minute.
pub fn after_fault(faults: u32, jitter: f64) -> Duration {
    Backoff::seconds(1, 60).wait(faults.saturating_sub(1), jitter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_failure_after_the_last_wait_gets_none() {
        let waits = [30, 120].map(Duration::from_secs);
        assert_eq!(retry(&waits, 1, 0.0), Some(waits[0]));
        assert_eq!(retry(&waits, 2, 1.0), Some(Duration::from_secs(132)));
        assert_eq!(retry(&waits, 3, 0.0), None);
    }

    #[test]
    fn polls_and_faults_back_off_to_a_cap() {
        assert_eq!(poll(Duration::ZERO, 0.0), Duration::from_millis(250));
        assert_eq!(poll(Duration::from_secs(86_400), 0.0), Duration::from_secs(900));
        assert_eq!([1, 3, 99].map(|faults| after_fault(faults, 0.0).as_secs()), [1, 4, 60]);
    }

    #[test]
    fn a_backoff_doubles_to_its_ceiling_and_jitter_comes_on_top() {
        let backoff = Backoff::seconds(5, 30);
        assert_eq!(
            [0, 1, 2, 3, u32::MAX].map(|earlier| backoff.exact(earlier).as_secs()),
            [5, 10, 20, 30, 30]
        );
        assert_eq!(backoff.wait(9, 1.0), Duration::from_secs(33));
    }

    #[test]
    fn an_absurd_wait_does_not_overflow() {
        assert_eq!(after(Timestamp::UNIX_EPOCH, jittered(Duration::MAX, 1.0)), Timestamp::MAX);
    }
}

//! Sliding windows over a log of grants.
//!
//! The networks count calls in windows that slide, so a token bucket or a fixed window would
//! overshoot them. A grant counts from the moment it is given until one window after its reply:
//! the network saw the call somewhere in between, so delay on the wire cannot cause a 429.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::waits::{after, before};

/// At most `calls` in any `seconds`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    pub seconds: u32,
    pub calls: u32,
}

impl Window {
    pub const fn per_second(calls: u32) -> Self {
        Self { seconds: 1, calls }
    }

    pub const fn per_minute(calls: u32) -> Self {
        Self { seconds: 60, calls }
    }

    pub const fn per_hour(calls: u32) -> Self {
        Self { seconds: 3600, calls }
    }

    pub fn length(self) -> Duration {
        Duration::from_secs(self.seconds.into())
    }

    /// The part of the limit that Kwit uses: less the headroom, and at least one call.
    #[must_use]
    pub fn less(self, headroom: f64) -> Self {
        // The nudge keeps 180 less 10% at 162 although 0.9 is not exact in binary.
        let calls = (f64::from(self.calls) * (1.0 - headroom) + 1e-6).floor() as u32;
        Self { calls: calls.max(1), ..self }
    }
}

/// One window's state at an instant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WindowUse {
    /// After headroom.
    pub window: Window,
    pub used: u32,
}

impl WindowUse {
    pub fn left(self) -> u32 {
        self.window.calls.saturating_sub(self.used)
    }
}

/// A quota's state at an instant, for planning.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outlook {
    pub now: Timestamp,
    /// After headroom.
    pub windows: Vec<Window>,
    /// When each grant that still counts was answered, or is taken to be, in ascending order.
    pub answered: Vec<Timestamp>,
    /// The end of a `Retry-After`, or of an open breaker's wait, if one is running.
    pub paused_until: Option<Timestamp>,
}

impl Outlook {
    /// The earliest instant at which a call may go. It is `now` if one may go at once.
    pub fn next_call(&self) -> Timestamp {
        let full = self.windows.iter().filter_map(|window| {
            let blocking = self.answered.len().checked_sub(window.calls as usize)?;
            // A call under way is booked at its worst case but may be answered at any moment,
            // so look again one window from now at the latest.
            Some(after((*self.answered.get(blocking)?).min(self.now), window.length()))
        });
        full.chain(self.paused_until).fold(self.now, Timestamp::max)
    }

    pub fn is_open(&self) -> bool {
        self.next_call() <= self.now
    }

    pub fn usage(&self) -> impl Iterator<Item = WindowUse> {
        self.windows.iter().map(|&window| {
            let gone = self.answered.partition_point(|&at| after(at, window.length()) <= self.now);
            WindowUse { window, used: (self.answered.len() - gone) as u32 }
        })
    }

    /// The longest window, which is the one that bounds a backlog. `None` if there is no limit.
    pub fn longest(&self) -> Option<WindowUse> {
        self.usage().max_by_key(|each| each.window.seconds)
    }

    /// When the last of `calls` more calls could go, if each went as early as it may.
    pub fn last_of(&self, calls: u64) -> Timestamp {
        let Some(longest) = self.longest() else {
            return self.next_call();
        };
        // Whole rounds of the longest window repeat, so only the last is played through.
        let round = u64::from(longest.window.calls.max(1));
        let rounds = calls.saturating_sub(1) / round;
        let mut future = self.clone();
        future.answered.iter_mut().for_each(|at| *at = (*at).min(self.now));
        for _ in 0..calls - rounds * round {
            future.now = future.next_call();
            future.answered.push(future.now);
        }
        let skipped = longest.window.length().saturating_mul(rounds.try_into().unwrap_or(u32::MAX));
        after(future.now, skipped)
    }
}

/// The most calls that `windows` allow from `from` to `to`, each as late as it can be, in ascending
/// order. No real calls of that time can weigh more on what follows.
pub fn latest_calls(windows: &[Window], from: Timestamp, to: Timestamp) -> Vec<Timestamp> {
    let most = windows.iter().max_by_key(|window| window.seconds).map_or(0, |window| window.calls as usize);
    let mut calls: Vec<Timestamp> = Vec::new();
    while calls.len() < most {
        let bounds = windows.iter().filter_map(|window| {
            let later = calls.get(calls.len().checked_sub(window.calls as usize)?)?;
            Some(before(*later, window.length()))
        });
        match bounds.fold(to, Timestamp::min) {
            at if at >= from => calls.push(at),
            _ => break,
        }
    }
    calls.reverse();
    calls
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + second).unwrap()
    }

    fn outlook(windows: &[Window], answered: &[i64], now: i64) -> Outlook {
        let answered = answered.iter().map(|&second| at(second)).collect();
        Outlook { now: at(now), windows: windows.to_vec(), answered, paused_until: None }
    }

    #[test]
    fn headroom_leaves_at_least_one_call() {
        let calls = |limit| Window::per_hour(limit).less(0.1).calls;
        assert_eq!([calls(180), calls(120), calls(60), calls(1), calls(0)], [162, 108, 54, 1, 1]);
    }

    #[test]
    fn the_fullest_window_names_the_next_call() {
        let windows = [Window::per_second(2), Window::per_minute(3)];
        assert!(outlook(&windows, &[0], 0).is_open());
        assert_eq!(outlook(&windows, &[0, 0], 0).next_call(), at(1));
        assert_eq!(outlook(&windows, &[0, 5, 9], 10).next_call(), at(60));
        assert!(outlook(&windows, &[0, 5, 9], 60).is_open());
    }

    #[test]
    fn an_unanswered_call_counts_until_its_worst_case() {
        let windows = [Window::per_second(1)];
        assert_eq!(outlook(&windows, &[90], 10).next_call(), at(11));
        assert!(!outlook(&windows, &[90], 90).is_open());
        assert!(outlook(&windows, &[90], 91).is_open());
    }

    #[test]
    fn a_pause_outlasts_the_windows() {
        let paused = Outlook { paused_until: Some(at(3000)), ..outlook(&[], &[], 0) };
        assert_eq!(paused.next_call(), at(3000));
    }

    #[test]
    fn a_short_gap_cannot_have_spent_the_hour() {
        let windows = [Window::per_minute(2), Window::per_hour(5)];
        assert_eq!(latest_calls(&windows, at(0), at(70)), [10, 10, 70, 70].map(at));
        assert_eq!(latest_calls(&windows, at(0), at(9000)), [8880, 8940, 8940, 9000, 9000].map(at));
        assert_eq!(latest_calls(&windows, at(5), at(0)), []);
    }

    #[test]
    fn a_backlog_drains_at_the_hourly_rate() {
        let fresh = outlook(&[Window::per_minute(27), Window::per_hour(162)], &[], 0);
        assert_eq!(fresh.last_of(1), at(0));
        assert_eq!(fresh.last_of(28), at(60));
        assert_eq!(fresh.last_of(163), at(3600));
        assert_eq!(fresh.last_of(1000), at(6 * 3600 + 60));
    }
}

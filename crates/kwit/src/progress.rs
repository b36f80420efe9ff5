//! Progress of work that may take minutes. It is shown as plain lines, so that a service's log has it too.

use std::{
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use crate::output::note;

const BETWEEN_LINES: Duration = Duration::from_secs(5);

pub struct Progress {
    work: &'static str,
    unit: &'static str,
    /// When the last line was shown, and with which count.
    shown: Mutex<Option<(Instant, u64)>>,
}

impl Progress {
    pub fn new(work: &'static str, unit: &'static str) -> Self {
        Self { work, unit, shown: Mutex::new(None) }
    }

    pub fn show(&self, done: u64, total: u64) {
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        if shown.is_none_or(|(at, count)| at.elapsed() >= BETWEEN_LINES || done == total && count < total) {
            note(format!("{}: {done} of {total} {}", self.work, self.unit));
            *shown = Some((Instant::now(), done));
        }
    }
}

//! A run's own randomness.

use std::{ops::RangeInclusive, sync::Mutex, time::Duration};

pub struct Dice(Mutex<fastrand::Rng>);

impl Dice {
    /// Its stream is apart from the one that the engine draws from the same seed.
    pub fn new(seed: u64) -> Self {
        Self(Mutex::new(fastrand::Rng::with_seed(seed).fork()))
    }

    pub fn chance(&self, probability: f64) -> bool {
        self.0.lock().unwrap().f64() < probability
    }

    pub fn roll(&self, range: RangeInclusive<u32>) -> u32 {
        self.0.lock().unwrap().u32(range)
    }

    pub fn index(&self, length: usize) -> usize {
        self.roll(0..=length as u32 - 1) as usize
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.index(choices.len())].clone()
    }

    /// Any whole millisecond in a range of seconds.
    pub fn seconds(&self, range: RangeInclusive<u32>) -> Duration {
        Duration::from_millis(self.roll(range.start() * 1000..=range.end() * 1000).into())
    }
}

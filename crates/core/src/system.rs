//! Time and randomness, as things that are passed in.

use jiff::Timestamp;

/// The wall clock, or a simulation's.
pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;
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

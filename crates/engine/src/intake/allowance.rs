//! How much one write transaction may parse. Every other client's writes wait while it does.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use crate::{Error, Result};

/// A few tens of milliseconds.
const BYTES: usize = 500_000;

/// Clones draw on the same allowance.
#[derive(Clone)]
pub(crate) struct Allowance(Option<Arc<AtomicUsize>>);

impl Allowance {
    pub const UNLIMITED: Self = Self(None);

    pub fn for_one_transaction() -> Self {
        Self(Some(Arc::new(AtomicUsize::new(BYTES))))
    }

    /// For a transaction in which every comparison must have been made ahead.
    pub fn none() -> Self {
        Self(Some(Arc::default()))
    }

    /// To be asked before the bytes are parsed.
    pub fn spend(&self, bytes: usize) -> Result<()> {
        let Some(left) = &self.0 else { return Ok(()) };
        left.store(left.load(Relaxed).checked_sub(bytes).ok_or(Error::TooMuchToParse)?, Relaxed);
        Ok(())
    }
}

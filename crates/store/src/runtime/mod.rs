//! The nodes that run on this store, their clock, their background jobs, and the deletion of old rows.

mod clock;
mod jobs;
mod nodes;
mod retention;
mod waits;

pub(crate) use self::clock::StoreClock;

//! The nodes that run on this store, their background jobs, and the deletion of old rows.

mod jobs;
mod nodes;
mod retention;

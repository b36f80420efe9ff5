//! Deciding whether a call to a network may be made now.
//!
//! `limiter` grants calls within each quota, `subject_limits` adds the limits on a single subject,
//! and `breaker` stops calls to a network that keeps failing. All their state is in the store, so
//! it is shared by workers and nodes, and survives a restart.

mod breaker;
mod limiter;
mod probe;
mod subject_limits;

pub(crate) use self::{
    limiter::{GrantDecision, Limiter, limits, longest, longest_call, outlook},
    probe::no_answer,
};

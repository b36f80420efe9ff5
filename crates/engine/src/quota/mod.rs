//! Deciding whether a call to a network may be made now.
//!
//! `limiter` grants calls within each quota, `subject_limits` adds the limits on a single subject,
//! `line` shares out a quota that all sellers draw on, and `breaker` stops calls that keep failing. Their
//! state is in the store, so it is shared by workers and nodes, and survives a restart.

mod breaker;
mod limiter;
mod line;
mod probe;
mod subject_limits;

pub(crate) use self::{
    limiter::{GrantDecision, Limiter, longest, longest_call},
    line::{LinePass, Lines},
    probe::no_answer,
};

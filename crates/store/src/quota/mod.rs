//! The state of the limiter and the circuit breaker, which all workers and nodes share.

mod circuits;
mod grants;
mod subject_limits;

pub use self::{
    circuits::CircuitName,
    grants::{QuotaName, QuotaRecord},
};

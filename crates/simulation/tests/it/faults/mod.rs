//! Every scripted fault, against the real engine, store and connector.
//!
//! Besides what it states, each scenario checks that its faults fired and that the sandbox's ledger
//! shows the promises kept: see [`scenario::judge`].

mod batches;
mod crashes;
mod duplicates;
mod links;
mod logins;
mod lost_calls;
mod outages;
mod quota;
mod receipts;
mod restores;
mod scenario;
mod sessions;
mod statuses;

mod prelude {
    pub use kwit_core::State;
    pub use kwit_engine::AttemptOutcome::*;
    pub use kwit_sandbox::{
        Effect, Effect::*, Fault, Group, KsefEffect, KsefEffect::*, KsefRoute as Route, KsefRoute::*,
        OriginalSession,
    };
    pub use kwit_simulation::Detour;

    pub use super::scenario::*;
}

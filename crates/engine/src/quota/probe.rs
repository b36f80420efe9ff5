//! Asking a network whether it is there, with no credential.

use kwit_core::{
    Channel,
    connector::{Halt, Probe},
};

use super::Limiter;
use crate::{Engine, Error, Result};

impl Engine {
    /// `None` if the network answers only those who log in.
    pub async fn probe(&self, channel: Channel) -> Result<Option<Probe>> {
        self.connector(channel)?.probe(&Limiter::unleased(self, channel)).await.map_err(no_answer)
    }
}

/// Why a call that a person asked for brought no answer.
pub(crate) fn no_answer(halt: Halt) -> Error {
    let cause = match halt {
        Halt::Unavailable(problem) | Halt::Credential { problem, .. } => problem.message,
        Halt::WaitUntil(until) | Halt::Throttled(until) => {
            format!("Its quota is spent, or it has been failing, so Kwit does not call it before {until:.0}.")
        }
        Halt::Deferred(_) | Halt::Interrupted => "The store is failing.".to_owned(),
    };
    Error::conflict("network-unavailable", format!("The network gave no answer. {cause}"))
}

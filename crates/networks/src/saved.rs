//! The one codec for what connectors save between steps: an account's state, a shipment's progress
//! and a login's tokens.
//!
//! The store authenticates these bytes, so if they cannot be read, another release of Kwit wrote
//! them. That is an error and never a fresh start: a connector that forgot an open session or an
//! earlier upload could send an invoice twice.

use kwit_core::{
    Problem, Secret,
    connector::{Halt, Outcome, Shipment, ShipmentReport},
};
use serde::{Serialize, de::DeserializeOwned};

/// Saved bytes that this release cannot read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Unreadable;

pub fn encode(value: &impl Serialize) -> Secret<Vec<u8>> {
    // This cannot fail for the connectors' types. If it did, `decode` would refuse the result.
    Secret::new(serde_json::to_vec(value).unwrap_or_else(|_| b"unwritable".to_vec()))
}

pub fn decode<T: DeserializeOwned>(bytes: &Secret<Vec<u8>>) -> Result<T, Unreadable> {
    // Serde's message is left out of the log, since it may quote a token.
    serde_json::from_slice(bytes.expose()).map_err(|_| {
        tracing::error!(kind = std::any::type_name::<T>(), "saved state cannot be read");
        Unreadable
    })
}

/// For what starts out with no bytes at all, which alone gives the default.
pub fn decode_or_new<T: DeserializeOwned + Default>(bytes: &Secret<Vec<u8>>) -> Result<T, Unreadable> {
    if bytes.expose().is_empty() { Ok(T::default()) } else { decode(bytes) }
}

impl Unreadable {
    pub fn problem(self) -> Problem {
        Problem::new(
            "state-unreadable",
            "Kwit cannot read what it saved about its work at this network. Another release probably wrote it.",
            "Run the newest release that has used this store on every node, and then retry.",
        )
    }

    /// Leaves the shipment's invoices to a person, since what became of them cannot be found out.
    pub fn report(self, shipment: &Shipment) -> ShipmentReport {
        let outcomes = shipment.unsettled().map(|member| (member.id, Outcome::Unsettleable(self.problem())));
        ShipmentReport { outcomes: outcomes.collect(), ..ShipmentReport::default() }
    }
}

/// An account cannot log in without its state. So its invoices are blocked and put on the care
/// list, and the state is tried again now and then.
impl From<Unreadable> for Halt {
    fn from(unreadable: Unreadable) -> Self {
        Self::Credential { problem: Box::new(unreadable.problem()), retest: true }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_no_bytes_at_all_give_the_default() {
        let read = |bytes: &[u8]| decode_or_new::<Vec<u8>>(&Secret::new(bytes.to_vec()));
        assert_eq!((read(b""), read(b"[7]")), (Ok(vec![]), Ok(vec![7])));
        assert_eq!([b"{}".as_slice(), b"[7", b" "].map(read), [const { Err(Unreadable) }; 3]);
    }
}

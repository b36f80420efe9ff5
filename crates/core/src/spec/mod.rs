//! The description of a channel.
//!
//! Each connector has one [`ChannelSpec`]. The engine, the console, the command line and the OpenAPI
//! document read it, so none of them needs to tell one channel from another.

mod check;
mod credential;
mod field;
mod merge;

pub use self::{
    credential::{CredentialSpec, LoginMethod, Numbers, OwnServer, UnsupportedFields},
    field::{Borrowing, Field, FieldKind, ReadIf, Variable},
};
use crate::{Channel, Proof, deadline::DeadlineLaw};

/// The facts about a channel that are the same in every installation.
#[derive(Debug)]
pub struct ChannelSpec {
    pub channel: Channel,
    /// What people call the network, such as `KSeF`.
    pub title: &'static str,
    /// What a readable copy calls the number that the network gives to an invoice.
    pub network_id_label: Label,
    /// The IANA time zone in which the network counts its days.
    pub time_zone: &'static str,
    /// `None` if no law sets a deadline for sending.
    pub deadline: Option<DeadlineLaw>,
    /// The country to whose businesses alone it delivers. It only reports a sale to any other buyer.
    pub delivers_only_in: Option<&'static str>,
    /// Each proof that the network can give, with a sentence that tells the user what it is worth.
    pub proofs: &'static [(Proof, &'static str)],
    pub credential: CredentialSpec,
}

/// A label in each language of the readable copies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Label {
    pub polish: &'static str,
    pub english: &'static str,
}

impl ChannelSpec {
    /// What it means that an invoice was accepted with `proof`.
    pub fn meaning_of(&self, proof: Proof) -> Option<&'static str> {
        self.proofs.iter().find(|(known, _)| *known == proof).map(|&(_, meaning)| meaning)
    }
}

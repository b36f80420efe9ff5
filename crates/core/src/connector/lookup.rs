//! Asking a network's directory who can receive what, and keeping the answers for a while.

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Halt, Quota};
use crate::{Channel, Problem};

/// A network's directory of receivers. It needs no credential.
#[async_trait]
pub trait Lookup: Send + Sync {
    fn channel(&self) -> Channel;

    /// The one spelling of an id as a person typed it. The error is for that person.
    fn read_id(&self, text: &str) -> Result<String, String>;

    /// An error says nothing about the participant, and is never stored.
    async fn find(&self, id: &str, quota: &dyn Quota, now: Timestamp) -> Result<Participant, Box<Problem>>;
}

/// What the directory says about one receiver.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Participant {
    pub id: String,
    pub registered: bool,
    /// The invoices and credit notes that it takes, each from an answer whose signature was verified.
    pub document_types: Vec<Reception>,
    /// What else it lists. Kwit has not verified these.
    pub other_document_types: Vec<String>,
    pub checked_at: Timestamp,
    /// Until then, the same answer is given from the store.
    pub expires_at: Timestamp,
}

/// A document type that a participant takes in one process, and who receives it for them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Reception {
    pub id: String,
    pub process: String,
    /// The name in the access point's certificate.
    pub access_point: String,
    pub url: String,
}

/// A cache of a network's responses, each valid for a time. Every account and node on the channel shares
/// it, so it needs no lease. The bytes are opaque to the engine, and encrypted at rest.
#[async_trait]
pub trait ResponseCache: Send + Sync {
    /// `None` once it has expired.
    async fn recall(&self, subject: &str) -> Result<Option<Vec<u8>>, Halt>;

    async fn keep(&self, subject: &str, answer: Vec<u8>, until: Timestamp) -> Result<(), Halt>;

    async fn forget(&self, subject: &str) -> Result<(), Halt>;
}

//! Asking a network what it has filed under a number, to check a person's word.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;

use super::{Acceptance, Account, Halt};
use crate::Invoice;

/// A network that keeps each seller's invoices and lets one invoice have each number.
#[async_trait]
pub trait Filings: Send + Sync {
    /// Reads the network's number for `invoice` as a person typed it, and calls no one. The error is
    /// for that person.
    fn read_number(&self, text: &str, invoice: &Invoice, now: Timestamp) -> Result<NetworkNumber, String>;

    /// Finds what the network has under the number. It changes nothing there.
    async fn look_up(&self, account: Account<'_>, claim: &Claim) -> Result<Filing, Halt>;

    /// How long an invoice waits for the verdict on another client's attempt under the same seller
    /// and number. A network is surer to recognise a copy once it has decided on the original.
    fn rival_wait(&self) -> Duration;
}

/// A network's number for an invoice, in its one spelling.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NetworkNumber {
    pub id: String,
    /// The latest that it can have been given out, if the number itself tells.
    pub given_by: Option<Timestamp>,
}

impl NetworkNumber {
    const MAX_BYTES: usize = 255;

    /// For a network whose ids have no fixed form. Still, an id is one word.
    pub fn of_any_form(text: &str) -> Result<Self, String> {
        let id = text.trim();
        if id.len() > Self::MAX_BYTES || id.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(format!(
                "That is not an id: one has no spaces, and at most {} characters. Give the id under which it \
                 was delivered, and put any other words in the note.",
                Self::MAX_BYTES
            ));
        }
        Ok(Self { id: id.to_owned(), given_by: None })
    }
}

/// A person's word that the network has a document under a number.
#[derive(Clone)]
pub struct Claim {
    pub network_id: String,
    pub document: Bytes,
    /// The session of Kwit's own latest attempt, which may hold the proof.
    pub session: Option<String>,
}

/// What a network has under a number.
pub enum Filing {
    /// The claim's own document.
    Same(Box<Acceptance>),
    /// Another file, which may still be the same invoice as other software wrote it.
    OtherFile(Bytes),
    /// No accepted invoice of this seller. The text completes "The network…", as in "has no such invoice".
    Absent(&'static str),
    /// It will not show this credential, so asking again is of no use.
    Withheld,
}

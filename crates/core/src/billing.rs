//! Sources: billing systems whose documents become invoices.
//!
//! The engine stores what a [`Source`] announces, and later asks it to prepare each document as a
//! JSON invoice. A source decides about tax and keeps nothing; the engine keeps all and decides
//! nothing about tax.

use async_trait::async_trait;
use jiff::{Timestamp, civil::Date};
use serde_json::Value;

use crate::{Channel, Problem, Secret};

/// A billing system.
#[async_trait]
pub trait Source: Send + Sync {
    /// As it appears in routes and records.
    fn name(&self) -> &'static str;

    /// As it appears in sentences.
    fn title(&self) -> &'static str;

    /// Where its documents are filed.
    fn channel(&self) -> Channel;

    /// Checks the settings that a user gave. What they leave out is as in `former`, and null clears
    /// it. With no seller in either, it is the client's own.
    fn configure(
        &self,
        given: Value,
        former: Option<&Link>,
        seller: Option<Value>,
        now: Timestamp,
    ) -> Result<Link, String>;

    /// Makes harmless calls, to learn whether the secrets work.
    async fn try_out(&self, link: &Link, now: Timestamp) -> Result<(), Stop>;

    /// Checks an event's signature and reads it. `None` for one that is of no interest.
    fn receive(
        &self,
        link: &Link,
        signature: &str,
        body: &[u8],
        now: Timestamp,
    ) -> Result<Option<DocumentNotice>, BadEvent>;

    /// Reads a document and writes it as a JSON invoice. It changes nothing at the source.
    async fn prepare(
        &self,
        link: &Link,
        task: &Task,
        cache: &dyn FactCache,
        now: Timestamp,
    ) -> PreparedDocument;

    /// Tells a person how to let a document's doubts through. `rules` has their ids, with commas.
    fn how_to_allow(&self, document: &str, rules: &str) -> String;

    /// Whether a document that it has skipped with this code is a sale all the same, and belongs in the books.
    fn is_sale(&self, skipped_as: &str) -> bool;

    /// Whether the settings ask for [`Source::write_back`].
    fn writes_back(&self, link: &Link) -> bool;

    /// Tells the source the network's number for a document. Repeating it does no harm.
    async fn write_back(&self, link: &Link, task: &Task, number: &str, now: Timestamp) -> Result<(), Stop>;

    /// One page of what has happened since an instant, or since the settings' start.
    async fn look_back(
        &self,
        link: &Link,
        since: Option<Timestamp>,
        cursor: Option<&str>,
        now: Timestamp,
    ) -> Result<Found, Stop>;
}

/// One client's connection to a source. Both parts are opaque to the engine.
#[derive(Debug, Clone)]
pub struct Link {
    pub settings: Value,
    pub secrets: Secret<Value>,
}

words! {
    /// What a source's document is.
    pub enum SourceKind {
        Invoice = "invoice",
        CreditNote = "credit_note",
    }
}

/// The news that a document exists, or has been voided.
#[derive(Clone)]
pub struct DocumentNotice {
    /// The source's id for the document.
    pub document: String,
    pub kind: SourceKind,
    pub number: Option<String>,
    pub issue_date: Option<Date>,
    /// The source's id for the invoice that a credit note corrects.
    pub original: Option<String>,
    pub voided: bool,
    /// The event's id and bytes, where an event brought the word.
    pub event: Option<(String, Secret<Vec<u8>>)>,
}

/// Why an event is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BadEvent {
    Signature,
    /// Well signed, but too long ago or too far ahead.
    Stale,
    /// Well signed, but no event.
    Unreadable,
}

/// A document to work on.
#[derive(Debug, Clone)]
pub struct Task {
    pub document: String,
    pub kind: SourceKind,
    /// The bytes of the event that announced it.
    pub event: Option<Secret<Vec<u8>>>,
    pub original: Original,
}

/// What became of the invoice that a credit note corrects.
#[derive(Debug, Clone)]
pub enum Original {
    /// Nothing yet, or the document corrects none.
    Pending,
    /// The network has accepted it. With the memo of its [`Filing`].
    Filed(Value),
    /// With the code of the reason.
    Skipped(String),
    /// A person dealt with it outside Kwit.
    Elsewhere,
}

/// What preparing came to, and what it learned of the document on the way.
pub struct PreparedDocument {
    pub number: Option<String>,
    pub issue_date: Option<Date>,
    pub outcome: Result<Filing, Stop>,
}

/// A document that is ready for intake.
pub struct Filing {
    /// A JSON invoice.
    pub invoice: Vec<u8>,
    /// What its corrections will need to know.
    pub memo: Value,
}

/// Why work on a document goes no further.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stop {
    /// It is not to be filed.
    Skip(Box<Problem>),
    /// Only a person can tell.
    Person(Box<Problem>),
    /// A passing fault.
    Later(Box<Problem>),
    /// The source wants no call of this link's before then.
    Throttled(Timestamp),
    /// Its original comes first.
    AwaitsOriginal,
}

/// One page of [`Source::look_back`].
pub struct Found {
    pub notices: Vec<DocumentNotice>,
    /// Of documents from before the settings' start. They matter for one that was taken in under
    /// earlier settings.
    pub early_voidings: Vec<DocumentNotice>,
    pub next: Option<String>,
}

/// A cache of public facts that never change, such as a day's exchange rate. A fact that cannot be
/// stored is simply fetched again, so neither call fails.
#[async_trait]
pub trait FactCache: Send + Sync {
    async fn recall(&self, name: &str) -> Option<String>;
    async fn keep(&self, name: &str, value: &str);
}

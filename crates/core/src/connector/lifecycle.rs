//! What a network says about an invoice after its verdict: delivered, disputed, refused, paid.
//!
//! Such a message names an invoice by its number, and not an attempt. The engine keeps the cursor
//! and sees to it that each message counts once, so a connector may list one as often as it likes.

use async_trait::async_trait;
use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Acceptance, Account, Halt};
use crate::{InvoiceId, Problem, Sha256};

/// A network's lifecycle messages.
#[async_trait]
pub trait Lifecycle: Send + Sync {
    /// One page of the account's messages. `cursor` is that of the last listing; without one, the
    /// list starts at `since`, when the account first sent an invoice.
    async fn list(
        &self,
        account: Account<'_>,
        since: Timestamp,
        cursor: Option<&str>,
    ) -> Result<Listing, Halt>;

    /// What a message says about the account's own seller.
    async fn read(&self, account: Account<'_>, message: &Message) -> Result<Vec<Notice>, Halt>;

    /// Finds out which copy a [`Bearing::Duplicate`] is about.
    async fn weigh(&self, account: Account<'_>, case: &Case) -> Result<Ruling, Halt>;
}

#[derive(Debug)]
pub struct Listing {
    pub messages: Vec<Message>,
    /// Opaque to the engine, which commits it with the messages.
    pub cursor: String,
    /// Another page follows at once.
    pub more: bool,
    /// An instant at which there may be messages that the network cannot list.
    pub gap: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    pub id: String,
    /// By the network's clock.
    pub at: Timestamp,
}

/// One status of one invoice.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub number: String,
    pub issue_date: Option<Date>,
    pub status: NetworkStatus,
    pub bearing: Bearing,
    /// Where it is known for sure which invoice of that number is meant.
    #[serde(default)]
    pub invoice: Option<InvoiceId>,
}

/// A status that the network reported after its verdict.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct NetworkStatus {
    /// The network's own, such as `205`.
    pub code: String,
    pub name: String,
    pub reason_code: Option<String>,
    pub reason: Option<String>,
    /// The network's id for the message that brought it.
    pub message_id: String,
    /// By the network's clock.
    pub at: Timestamp,
}

impl NetworkStatus {
    /// Adds this status's code and reasons to `problem`.
    pub fn behind(&self, problem: Problem) -> Problem {
        let words: Vec<_> = [&self.reason_code, &self.reason].into_iter().flatten().cloned().collect();
        let words = if words.is_empty() { self.name.clone() } else { words.join(": ") };
        Problem { trace_id: Some(self.message_id.clone()), ..problem.quoting(&self.code, words) }
    }
}

/// What a status means for an accepted invoice.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Bearing {
    Informs,
    /// The buyer objects. The invoice stands, and a person is told.
    Disputes(Problem),
    /// The buyer has approved or paid it, which ends an earlier dispute.
    Settles,
    Rejects(Problem),
    /// Some copy under this number was turned down as a duplicate. It may not be the accepted one.
    Duplicate,
}

/// An accepted invoice whose number has been called a duplicate.
#[derive(Debug, Clone)]
pub struct Case {
    pub invoice: InvoiceId,
    pub sha256: Sha256,
    pub number: String,
    pub issue_date: Date,
    pub network_id: Option<String>,
    /// More than one of its attempts may have reached the network.
    pub sent_again: bool,
    /// How often it has been called a duplicate before.
    pub earlier_duplicates: usize,
    pub status: NetworkStatus,
    pub heard_at: Timestamp,
    /// From the last [`Ruling::Later`].
    pub progress: Option<String>,
}

#[derive(Debug)]
pub enum Ruling {
    /// The first copy has the invoice's bytes. It is given if it is not the one on record.
    Stands(Option<Box<Acceptance>>),
    Rejected(Problem),
    /// It cannot be told. The invoice stays accepted, and a person is asked.
    Doubtful(Problem),
    Later {
        at: Timestamp,
        progress: Option<String>,
    },
}

//! A status that Kwit gives on a client's behalf: its answer to a received invoice, or a payment that it
//! has received for one of its own.

use std::time::Duration;

use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Amount, AttemptOutcome, Channel, ClientId, Id, InvoiceId, Problem, waits::after};

/// How long a response may be under way before a person is told.
const PATIENCE: Duration = Duration::from_secs(3600);

words! {
    /// What a buyer says about an invoice.
    pub enum BuyerAnswer {
        Accepted = "accepted",
        Disputed = "disputed",
        Refused = "refused",
        Paid = "paid",
    }
}

words! {
    /// How far a response has got.
    pub enum ResponseState {
        /// Only noted, since the way that the invoice took has no such message.
        Recorded = "recorded",
        Queued = "queued",
        Sending = "sending",
        Submitted = "submitted",
        /// The outcome is unknown and Kwit is asking.
        Reconciling = "reconciling",
        /// The network has taken it.
        Accepted = "accepted",
        Rejected = "rejected",
        /// It waits for a person.
        Blocked = "blocked",
        /// Withdrawn, and known not to have reached the network.
        Cancelled = "cancelled",
        /// A person dealt with it outside Kwit.
        Resolved = "resolved",
    }
}

impl ResponseState {
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Queued | Self::Sending | Self::Submitted | Self::Reconciling)
    }

    /// Whether the other party has it, or may get it.
    pub fn counts(self) -> bool {
        !matches!(self, Self::Rejected | Self::Cancelled)
    }
}

/// An answer to a received invoice, or a payment for a sent one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct InvoiceResponse {
    pub id: Id,
    /// Grows with each change.
    pub version: u32,
    pub client: ClientId,
    pub channel: Option<Channel>,
    /// Of an answer: the invoice in the inbox.
    pub received_invoice: Option<Id>,
    /// Of a payment: the invoice that was paid.
    pub invoice: Option<InvoiceId>,
    /// That invoice's.
    pub number: Option<String>,
    /// Null on a payment.
    pub status: Option<BuyerAnswer>,
    pub reason_code: Option<String>,
    /// On a payment, its note.
    pub reason: Option<String>,
    /// Null on an answer, like `amount`, `currency` and `date`.
    pub reference: Option<String>,
    pub amount: Option<Amount>,
    pub currency: Option<String>,
    pub date: Option<Date>,
    /// The network's code for it, such as `205`, `212` or `AP`. Null if it is only recorded.
    pub code: Option<String>,
    pub state: ResponseState,
    /// The network's id for the message.
    pub network_id: Option<String>,
    pub problem: Option<Problem>,
    pub attempts: Vec<ResponseAttempt>,
    /// Who gave it.
    pub actor: String,
    /// Who last retried or resolved it, and their note.
    pub decided_by: Option<String>,
    pub decision_note: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// One try at handing a response over.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ResponseAttempt {
    pub started_at: Timestamp,
    pub outcome: AttemptOutcome,
    /// What it can be looked up by at the network.
    pub session: Option<String>,
    pub reference: Option<String>,
}

impl InvoiceResponse {
    /// The id of the received or sent invoice that it is about.
    pub fn subject(&self) -> Option<String> {
        self.received_invoice.map(|id| id.to_string()).or(self.invoice.map(|id| id.to_string()))
    }

    /// Whether its latest attempt may have reached the network, with no verdict.
    pub fn is_unsettled(&self) -> bool {
        self.attempts.last().is_some_and(|it| !it.outcome.is_settled())
    }

    /// When it enters the care list, if it stays as it is.
    pub fn care_at(&self) -> Option<Timestamp> {
        match self.state {
            ResponseState::Rejected | ResponseState::Blocked => Some(self.updated_at),
            state if state.is_under_way() => Some(after(self.created_at, PATIENCE)),
            _ => None,
        }
    }

    /// The code that it has on the care list.
    pub fn care_code(&self) -> &str {
        self.problem.as_ref().filter(|_| !self.state.is_under_way()).map_or("undecided", |it| &it.code)
    }
}

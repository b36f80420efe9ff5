//! A copy of an invoice for its buyer, by mail or on a second channel.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Channel, ClientId, EmailAddress, Id, Invoice, InvoiceId, Language, Problem, State, waits::after,
};

/// How long a mail may be held up before a person is told.
const PATIENCE: Duration = Duration::from_secs(3600);

words! {
    /// How far a copy has got.
    pub enum CopyState {
        /// For its invoice to be accepted, or for the copy of the invoice that it corrects.
        Waiting = "waiting",
        /// Waiting for its turn, or its next try.
        Queued = "queued",
        /// The mail's end is being written, or the second channel is delivering it.
        Sending = "sending",
        /// The relay has taken the mail, or the second channel has delivered it.
        Sent = "sent",
        /// Cannot go on until a setting changes or a person decides.
        Blocked = "blocked",
        /// By a person, or because its invoice is not filed.
        Cancelled = "cancelled",
        /// A person got it to the buyer in another way.
        Resolved = "resolved",
    }
}

impl CopyState {
    /// Whether it has not left, and a person can still decide about it.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Waiting | Self::Queued | Self::Blocked)
    }

    /// Whether Kwit is working on it now.
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Queued | Self::Sending)
    }

    /// That of a copy whose delivery on the second channel is in `state`.
    pub fn of_delivery(state: State) -> Self {
        match state {
            State::Queued | State::Sending | State::Submitted | State::Reconciling => Self::Sending,
            State::Accepted => Self::Sent,
            State::Rejected | State::Blocked | State::DeadLetter => Self::Blocked,
            State::Cancelled => Self::Cancelled,
            State::Resolved => Self::Resolved,
        }
    }
}

/// A copy of an invoice for its buyer. It has either an `email` or a `channel`, unless it lacks an address.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct InvoiceCopy {
    pub id: Id,
    /// Grows with each change. The invoice's own does not.
    pub version: u32,
    pub client: ClientId,
    pub invoice: InvoiceId,
    /// The invoice's.
    pub number: String,
    pub email: Option<EmailAddress>,
    pub channel: Option<Channel>,
    /// Of a mail and its PDF.
    pub lang: Option<Language>,
    pub state: CopyState,
    pub problem: Option<Problem>,
    /// Once it is on its second channel: the id under which `/invoices/{id}` has its document, attempts and receipt.
    pub delivery: Option<InvoiceId>,
    /// The mail's Message-ID, or the second channel's id for it.
    pub network_id: Option<String>,
    /// What the relay answered when it took the mail. It usually has the relay's queue id.
    pub relay_reply: Option<String>,
    /// It was mailed before the invoice had its number, with the two offline codes.
    pub sent_offline: bool,
    pub sent_at: Option<Timestamp>,
    /// Who asked for it after intake or last decided about it, and why.
    pub decided_by: Option<String>,
    pub decision_note: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl InvoiceCopy {
    /// The problem of a copy that is cancelled only for as long as its invoice is not filed.
    pub const INVOICE_NOT_FILED: &str = "invoice-not-filed";

    /// The problem of a mail that has gone to somebody other than the buyer.
    pub const WRONG_ADDRESS: &str = "wrong-address";

    /// Whether it is a mail that may have gone, so that only a person's word can settle it.
    pub fn is_in_doubt(&self) -> bool {
        let is_unknown =
            |it: &Problem| [Problem::MAIL_UNCONFIRMED, Problem::RESTORED_BACKUP].contains(&&*it.code);
        self.state == CopyState::Blocked
            && self.delivery.is_none()
            && self.problem.as_ref().is_some_and(is_unknown)
    }

    /// Whether it is cancelled only because its invoice is not filed.
    pub fn is_withheld(&self) -> bool {
        self.state == CopyState::Cancelled
            && self.problem.as_ref().is_some_and(|it| it.code == Self::INVOICE_NOT_FILED)
    }

    /// Whether it is a mail that the relay has taken, and that nobody has called misdirected.
    pub fn is_mailed(&self) -> bool {
        self.state == CopyState::Sent && self.channel.is_none() && self.is_wanted()
    }

    /// Whether nobody has decided against it.
    pub fn is_wanted(&self) -> bool {
        let is_misdelivered = self.problem.as_ref().is_some_and(|it| it.code == Self::WRONG_ADDRESS);
        !is_misdelivered && (self.state != CopyState::Cancelled || self.is_withheld())
    }

    /// Whether it goes to the same place.
    pub fn has_recipient_of(&self, other: &Self) -> bool {
        let is_same_mail = other.email.as_ref().map_or(self.email.is_none(), |to| self.is_mailed_to(to));
        is_same_mail && self.channel == other.channel
    }

    pub fn is_mailed_to(&self, address: &EmailAddress) -> bool {
        self.email.as_ref().is_some_and(|own| own.is_same_mailbox(address))
    }

    /// The state that it takes now that its invoice has changed, with its new problem, if it takes another.
    pub fn after_change_of(&self, invoice: &Invoice) -> Option<(CopyState, Option<Problem>)> {
        let is_withheld = self.is_withheld();
        match invoice.state {
            // A person has to find out what became of it, whatever becomes of the invoice.
            _ if self.is_in_doubt() => None,
            state if state.is_given_up() && self.state.is_open() => {
                let problem = Problem::new(
                    Self::INVOICE_NOT_FILED,
                    format!("The invoice is {state}, so the buyer gets no copy of it."),
                    "A rejected invoice's mended form is mailed in its place. Otherwise ask for the copy again with the new invoice.",
                );
                Some((CopyState::Cancelled, Some(problem)))
            }
            state if state.is_given_up() => None,
            _ if invoice.may_be_copied() && (is_withheld || self.state == CopyState::Waiting) => {
                Some((CopyState::Queued, None))
            }
            _ => is_withheld.then_some((CopyState::Waiting, None)),
        }
    }

    /// When it enters the care list if it stays as it is. A delivery on a second channel has an entry of its own.
    pub fn care_at(&self, held_up_since: Option<Timestamp>) -> Option<Timestamp> {
        match self.state {
            _ if self.delivery.is_some() => None,
            CopyState::Blocked => Some(self.updated_at),
            CopyState::Queued => held_up_since.map(|since| after(since, PATIENCE)),
            _ => None,
        }
    }
}

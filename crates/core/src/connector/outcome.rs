//! The ways in which a call can end.

use bytes::Bytes;
use jiff::Timestamp;

use crate::{Finding, InvoiceId, Problem, Proof, Secret};

/// What became of one invoice's attempt.
#[derive(Debug, Clone)]
pub enum Outcome {
    /// The network has it and has not decided. It stays `submitted` for as long as it takes.
    Pending {
        reference: Option<String>,
    },
    /// Pending too, and the network says what is in its way.
    Delayed {
        reference: String,
        cause: Problem,
    },
    Accepted(Box<Acceptance>),
    /// The content was refused.
    Rejected(Problem),
    /// This attempt is over and filed nothing, and another would be refused too, as for lack of a
    /// permission. A new credential may put that right.
    Refused(Problem),
    /// This attempt is over and filed nothing, because the network has other content under the
    /// invoice's number. Only a person can put that right.
    NumberClash(Problem),
    /// The attempt is dead. It counts towards `dead_letter`.
    Failed(Problem),
    /// The attempt is over and may have filed the invoice. No proof can be had, but the network
    /// will detect a copy, so it is treated as failed, except that it can never be cancelled.
    Doubtful(Problem),
    /// The call did not file anything and its cause can be mended, so it goes again at once. A
    /// few in a row count as a failure.
    NotSent(Problem),
    /// A 429, or an earlier one's pause met before the call was written. It costs no attempt, and the
    /// limiter holds the invoice back.
    Throttled,
    /// The invoice may or may not be there. It is reconciled, and never simply sent again.
    Unknown(Problem),
    /// Still unknown, and asking again will not help. It waits for a person.
    Unsettleable(Problem),
}

impl Outcome {
    /// Whether the network has the invoice, and has not turned it down.
    pub fn is_taken(&self) -> bool {
        matches!(self, Self::Pending { .. } | Self::Delayed { .. } | Self::Accepted(_))
    }
}

/// The network's yes for exactly the bytes that were sent.
#[derive(Debug, Clone)]
pub struct Acceptance {
    pub network_id: String,
    /// By the network's clock.
    pub at: Timestamp,
    pub proof: Proof,
    /// The network recorded the invoice as issued offline.
    pub marked_offline: bool,
    /// The network's reference for this attempt, if it was not known before.
    pub reference: Option<String>,
    /// The session that holds the accepted copy, where that is not this attempt's.
    pub session: Option<String>,
    /// Its own receipt, if that is at hand and checked. Otherwise it is fetched later.
    pub receipt: Option<Receipt>,
    /// Comes back in [`WantedReceipt::hint`](super::WantedReceipt::hint).
    pub receipt_hint: Option<Secret<String>>,
    /// What a person should know about how it got there. It becomes one of the invoice's warnings.
    pub remark: Option<Finding>,
}

impl Acceptance {
    /// One of which nothing else is known.
    pub fn new(network_id: String, at: Timestamp, proof: Proof) -> Self {
        Self {
            network_id,
            at,
            proof,
            marked_offline: false,
            reference: None,
            session: None,
            receipt: None,
            receipt_hint: None,
            remark: None,
        }
    }
}

/// A network's own proof, as the bytes it sent.
#[derive(Clone, PartialEq, Eq)]
pub struct Receipt {
    pub media_type: String,
    pub bytes: Bytes,
}

impl std::fmt::Debug for Receipt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Receipt({}, {} bytes)", self.media_type, self.bytes.len())
    }
}

/// What a step learnt about a shipment. It is committed as a whole.
#[derive(Debug, Default)]
pub struct ShipmentReport {
    /// A member that is left out stays as it is.
    pub outcomes: Vec<(InvoiceId, Outcome)>,
    /// Replaces the shipment's progress.
    pub progress: Option<Secret<Vec<u8>>>,
    /// When to look again, if any member is still unsettled. Without it the engine backs off by
    /// the shipment's age.
    pub again_at: Option<Timestamp>,
}

/// A step towards archiving receipts.
#[derive(Debug)]
pub enum ReceiptFind {
    /// Checked against the invoice's hash.
    Found(InvoiceId, Receipt),
    /// Where to find the receipt of any accepted invoice of the account, asked for or not. That
    /// invoice is due again at once, and the round does not count as a try.
    Hint { network_id: String, hint: Secret<String> },
    /// Nothing is wrong, but it has to wait, perhaps for quota. It does not count as a try.
    Later(InvoiceId, Timestamp),
    /// The network no longer keeps it.
    Gone(InvoiceId),
}

/// Why a step stopped before it had anything to report. It never gives a verdict.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Halt {
    /// Kwit's own limiter, a stored pause or an open breaker. No fault at all.
    #[error("waiting until {0}")]
    WaitUntil(Timestamp),
    /// The network answered 429, and the pause is stored.
    #[error("throttled until {0}")]
    Throttled(Timestamp),
    /// A transient fault, or a reply that makes no sense. The engine backs off.
    #[error("unavailable: {}", .0.code)]
    Unavailable(Box<Problem>),
    /// The network refuses the credential, so the account's invoices are blocked. With `retest`
    /// it is tried again now and then; without, only when a person asks.
    #[error("credential refused: {}", problem.code)]
    Credential { problem: Box<Problem>, retest: bool },
    /// Only from `prepare`: these invoices cannot go, for a cause that the account's others do not share.
    #[error("deferred")]
    Deferred(Box<Deferral>),
    /// The lease is lost or the store is failing. Make no further call.
    #[error("interrupted")]
    Interrupted,
}

/// What becomes of invoices that are deferred. No attempt is recorded, and no try is used up.
#[derive(Debug, Clone)]
pub enum Deferral {
    /// They wait for a person.
    Blocked(Problem),
    /// They are tried again after a growing wait, and are blocked once `retry.budget` is spent.
    Later(Problem),
    /// The same, until a known time.
    Until(Problem, Timestamp),
    /// They let the others pass until then. That is Kwit's own choice, so it spends no budget.
    GiveWay(Problem, Timestamp),
}

impl Halt {
    pub fn blocked(problem: Problem) -> Self {
        Self::Deferred(Box::new(Deferral::Blocked(problem)))
    }

    pub fn later(problem: Problem) -> Self {
        Self::Deferred(Box::new(Deferral::Later(problem)))
    }
}

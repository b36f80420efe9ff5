//! When an invoice needs a person, and why.

use std::time::Duration;

use jiff::Timestamp;

use crate::{Invoice, Problem, State, waits::after};

/// How long the network may take over a verdict before a person is told.
const UNDECIDED_PATIENCE: Duration = Duration::from_secs(3600);

/// A new invoice has this long to get through before its deadline is checked, so that one which
/// is handed in late and goes at once raises no alert.
const HEAD_START: Duration = Duration::from_secs(10);

words! {
    /// Why something is on the care list.
    pub enum CareKind {
        /// A credential that is refused or has expired.
        Credential = "credential",
        Rejected = "rejected",
        Blocked = "blocked",
        DeadLetter = "dead_letter",
        /// Still under way, and past its deadline.
        Late = "late",
        /// Handed over more than an hour ago, with no verdict.
        Undecided = "undecided",
        /// Accepted, but a later word of the network casts doubt on that, or it was filed by mistake.
        Doubted = "doubted",
        /// Accepted by the network, and disputed or refused by the buyer.
        Disputed = "disputed",
        /// An answer to a received invoice, or a payment's status, that has not got through.
        Response = "response",
        /// A copy for the buyer that has not been mailed, or cannot be handed to its second channel.
        Copy = "copy",
        /// A document from a billing system, such as Stripe, that is held up.
        Source = "source",
        /// A file in a watched folder that was refused, or cannot be taken yet.
        File = "file",
        /// A watched folder that does not work.
        Folder = "folder",
    }
}

/// What happens to an undelivered invoice if it stays as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CareForecast<'a> {
    pub kind: CareKind,
    /// The code of the problem that has stopped it, if it has stopped.
    pub code: Option<&'a str>,
    /// When it enters the care list. `None` if time alone never puts it there.
    pub care_at: Option<Timestamp>,
    /// When to check first whether it needs an alert.
    pub check_at: Timestamp,
}

impl<'a> CareForecast<'a> {
    /// `None` for an invoice that needs nothing more. `handed_at` is when its latest attempt began,
    /// and `superseded` says that another invoice has taken its place.
    pub fn of(
        invoice: &'a Invoice,
        handed_at: Option<Timestamp>,
        superseded: bool,
        now: Timestamp,
    ) -> Option<Self> {
        let deadline_at = invoice.open_deadline();
        let stopped = |kind| (kind, invoice.problem.as_ref().map(|problem| problem.code.as_str()), Some(now));
        let (kind, code, care_at) = match invoice.state {
            // The copies of later corrections wait for a copy until a person has settled it.
            State::Rejected if !superseded || invoice.copy_of.is_some() => stopped(CareKind::Rejected),
            State::Accepted if invoice.problem.as_ref().is_some_and(Problem::is_dispute) => {
                stopped(CareKind::Disputed)
            }
            State::Accepted if invoice.problem.is_some() => stopped(CareKind::Doubted),
            State::Blocked => stopped(CareKind::Blocked),
            State::DeadLetter => stopped(CareKind::DeadLetter),
            State::Queued => (CareKind::Late, None, deadline_at),
            State::Sending | State::Submitted | State::Reconciling => {
                return Some(Self::undecided(invoice.created_at, deadline_at, handed_at, now));
            }
            State::Accepted | State::Rejected | State::Cancelled | State::Resolved => return None,
        };
        let check_at = if code.is_some() { now } else { after(invoice.created_at, HEAD_START).max(now) };
        Some(Self { kind, code, care_at, check_at })
    }

    /// Of an invoice that has been handed over and has no verdict.
    pub fn undecided(
        created_at: Timestamp,
        deadline_at: Option<Timestamp>,
        handed_at: Option<Timestamp>,
        now: Timestamp,
    ) -> Self {
        let overdue_at = handed_at.map(|at| after(at, UNDECIDED_PATIENCE));
        let care_at = overdue_at.into_iter().chain(deadline_at).min();
        Self {
            kind: CareKind::Undecided,
            code: None,
            care_at,
            check_at: after(created_at, HEAD_START).max(now),
        }
    }
}

//! What a planner sees of the queue, and what it answers.

use jiff::{Timestamp, civil::Date};

use crate::Mode;

/// The traits that decide which invoices may travel together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lot {
    pub mode: Mode,
    pub offline: bool,
    pub attachment: bool,
    pub technical_correction: bool,
    /// It is the copy of an invoice that another channel has accepted.
    pub copy: bool,
}

/// The invoices of one lot that are ready to go.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pile {
    pub lot: Lot,
    /// At least one. Counting stops at [`Pile::COUNTED`], so planning costs the same for any backlog.
    pub count: u32,
    /// Of the first in line, which has the earliest deadline.
    pub deadline_at: Option<Timestamp>,
    pub issue_date: Date,
    /// When the longest waiting of those counted was taken in.
    pub waiting_since: Timestamp,
}

impl Pile {
    pub const COUNTED: u32 = 200;
}

/// One account's invoices that are ready to go.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Backlog {
    /// Never empty; earliest deadline first.
    pub piles: Vec<Pile>,
    /// When the account last took an invoice in. A moment ago means that more may be coming.
    pub last_arrival: Timestamp,
}

/// A planner's answer. It is asked again after each shipment and each arrival.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Plan {
    Ship(Load),
    WaitUntil(Timestamp),
}

/// Which invoices make the next shipment. The engine takes them earliest deadline first, and at
/// least one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Load {
    /// The connector's word for the way it goes, such as `online`. Users see it on the attempt.
    pub method: &'static str,
    pub lots: Vec<Lot>,
    pub max_invoices: u32,
    pub max_bytes: u64,
}

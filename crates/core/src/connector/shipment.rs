//! A group of invoices that is handed over in one irreversible call.

use jiff::Timestamp;

use super::{Grant, Lot, Meter};
use crate::{InvoiceId, Secret, Sha256};

/// One invoice in a shipment. Its bytes come from [`Documents`](super::Documents).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    pub id: InvoiceId,
    pub sha256: Sha256,
    pub size: u32,
    pub lot: Lot,
    /// For a technical correction, the hash of the rejected bytes.
    pub replaces: Option<Sha256>,
    /// The sessions of its earlier attempts, oldest first. It must not go into one of them again, or
    /// the two attempts' rows could not be told apart. Only `prepare` is told.
    pub tried_sessions: Vec<String>,
    /// An earlier attempt ended without proof that it filed nothing.
    pub maybe_filed: bool,
    /// It comes from a restored backup, so it may have had attempts that are not on record. Only
    /// `prepare` is told, and only where the network would file a copy.
    pub restored: bool,
    /// The network's reference for this attempt, once a report has given one.
    pub reference: Option<String>,
    /// Whether it has had its outcome. Reports on it are then ignored.
    pub settled: bool,
    /// A person has since dealt with the invoice in another way. Its outcome is still wanted, but
    /// nothing more may be done to get it filed.
    pub withdrawn: bool,
}

impl Member {
    pub fn last_session(&self) -> Option<&str> {
        self.tried_sessions.last().map(String::as_str)
    }
}

/// A shipment that is ready for its irreversible call.
#[derive(Debug)]
pub struct Prepared {
    /// The network's container that the call goes into. It is recorded with the attempts.
    pub session: Option<String>,
    /// All that the later steps need. Opaque to the engine, and encrypted at rest.
    pub progress: Secret<Vec<u8>>,
    /// The quota of the irreversible call, which the engine takes as it records the attempts.
    pub meter: Meter,
}

/// A shipment whose attempts are on record.
#[derive(Debug, Clone)]
pub struct Shipment {
    /// The key for [`Journal::save_progress`](super::Journal::save_progress).
    pub key: i64,
    pub method: String,
    pub session: Option<String>,
    pub progress: Secret<Vec<u8>>,
    /// In the order in which they were prepared.
    pub members: Vec<Member>,
    pub dispatched_at: Timestamp,
}

impl Shipment {
    /// The members that still need an outcome.
    pub fn unsettled(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| !member.settled)
    }
}

/// Proof that the attempts are committed and the call's quota is taken. It cannot be copied, so
/// it pays for one call.
#[derive(Debug)]
pub struct Permit(Grant);

impl Permit {
    /// For the engine's commit alone; `clippy.toml` refuses it anywhere else.
    #[doc(hidden)]
    pub fn issue(grant: Grant) -> Self {
        Self(grant)
    }

    pub fn into_grant(self) -> Grant {
        self.0
    }
}

/// An accepted invoice whose own receipt is not archived yet.
#[derive(Debug, Clone)]
pub struct WantedReceipt {
    pub id: InvoiceId,
    pub sha256: Sha256,
    pub network_id: String,
    /// The session that holds the accepted copy, as far as is known.
    pub session: Option<String>,
    /// The connector's latest note on where the receipt is, such as a signed link.
    pub hint: Option<Secret<String>>,
    /// How often it has been asked for in vain.
    pub tries: u32,
}

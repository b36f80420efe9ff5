//! What the ledger lists for phoss AP and Peppyrus.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::simulator::LedgerRow;
use crate::store::Tx;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AccessPoint {
    Phoss,
    Peppyrus,
}

/// One copy of a document, handed to an access point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandOff {
    pub access_point: AccessPoint,
    /// What the caller can ask for it by.
    pub id: String,
    /// The caller's key.
    pub context: String,
    pub sender: String,
    pub receiver: String,
    pub document_type: String,
    pub process: String,
    /// SHA-256 of the bytes, in hex.
    pub hash: String,
    pub number: Option<String>,
    pub taken_at: Timestamp,
    /// The truth from `final_at` on. Until then the access point is still trying.
    pub outcome: HandOffOutcome,
    pub final_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HandOffOutcome {
    Delivered,
    /// Delivered, and shown as failed.
    DeliveredUnconfirmed,
    RejectedByReceiver,
    Undelivered,
    Unregistered,
    /// The access point keeps looking the buyer up.
    NoEndpoint,
    Invalid,
}

impl LedgerRow for HandOff {
    fn read_all(tx: &Tx) -> Result<Vec<Self>> {
        tx.records("SELECT record FROM hand_offs ORDER BY id", [])
    }

    fn count(tx: &Tx) -> Result<(u32, u32)> {
        Ok(tx.row("SELECT count(*), coalesce(sum(delivered), 0) FROM hand_offs", [])?.unwrap_or_default())
    }
}

//! What the ledger lists for Peppol's access point.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::simulator::LedgerRow;
use crate::store::Tx;

/// A valid message that reached the access point, and was not refused by a fault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PeppolMessage {
    pub message_id: String,
    /// The `InstanceIdentifier` of its SBDH.
    pub instance_id: String,
    pub sender: String,
    pub receiver: String,
    pub document_type: String,
    pub number: Option<String>,
    /// SHA-256 of the invoice's root element, in Base64.
    pub hash: String,
    /// SHA-256 of the whole request's body, in Base64.
    pub request_hash: String,
    pub taken_at: Timestamp,
    /// False for a repeat that was recognised.
    pub delivered: bool,
}

impl LedgerRow for PeppolMessage {
    fn read_all(tx: &Tx) -> Result<Vec<Self>> {
        tx.records("SELECT record FROM peppol_messages ORDER BY id", [])
    }

    fn count(tx: &Tx) -> Result<(u32, u32)> {
        Ok(tx.row("SELECT count(*), count(remembered_until) FROM peppol_messages", [])?.unwrap_or_default())
    }
}

//! What the ledger lists for the French platform.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::simulator::LedgerRow;
use crate::store::Tx;

/// One copy of an invoice that the French platform took in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowCopy {
    pub flow_id: String,
    pub tracking_id: Option<String>,
    pub company: String,
    pub syntax: String,
    /// SHA-256 of the bytes, in hex.
    pub hash: String,
    /// Absent, like `seller`, when the document could not be read.
    pub number: Option<String>,
    /// A SIREN.
    pub seller: Option<String>,
    pub taken_at: Timestamp,
    /// The truth from `final_at` on, whatever the acknowledgement shows.
    pub outcome: FlowOutcome,
    pub final_at: Timestamp,
    /// The lifecycle messages about this copy, including those that are still to come.
    pub statuses: Vec<StatusSent>,
    /// The lifecycle messages that its buyer or seller has uploaded.
    #[serde(default)]
    pub given: Vec<StatusGiven>,
    /// Filed by [`Effect::AlreadyFiled`](crate::Effect::AlreadyFiled), not by a caller.
    pub planted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FlowOutcome {
    Accepted,
    /// The number is held by the flow with this id.
    Duplicate {
        original: String,
    },
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StatusSent {
    pub flow_id: String,
    pub code: u16,
    pub at: Timestamp,
}

/// A status that a company gave. Each upload is one, since none is ever taken for a repeat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StatusGiven {
    pub tracking_id: Option<String>,
    pub code: u16,
    pub reason_code: Option<String>,
    /// Of a 212: each VAT rate with its amount.
    pub amounts: Vec<(String, String)>,
}

impl LedgerRow for FlowCopy {
    fn read_all(tx: &Tx) -> Result<Vec<Self>> {
        tx.records("SELECT record -> 'copy' FROM fr_pa_flows WHERE outgoing ORDER BY id", [])
    }

    fn count(tx: &Tx) -> Result<(u32, u32)> {
        Ok(tx.row("SELECT count(*), count(claim) FROM fr_pa_flows WHERE outgoing", [])?.unwrap_or_default())
    }
}

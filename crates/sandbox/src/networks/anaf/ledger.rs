//! What the ledger lists for RO e-Factura.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::upload::Record;
use crate::error::Result;
use crate::simulator::LedgerRow;
use crate::store::Tx;

/// One document that RO e-Factura gave an index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnafUpload {
    pub index: i64,
    /// SHA-256 of the bytes, in Base64.
    pub hash: String,
    /// Empty for a buyer's message.
    pub number: String,
    /// The seller's CIF.
    pub cif: String,
    pub buyer_cif: Option<String>,
    pub standard: String,
    /// It came through `uploadb2c`.
    pub consumer: bool,
    /// `extern=DA`.
    pub foreign: bool,
    /// `autofactura=DA`.
    pub self_billed: bool,
    pub taken_at: Timestamp,
    /// In the future while it is `in prelucrare`.
    pub final_at: Timestamp,
    pub outcome: AnafOutcome,
    /// Filed by [`Effect::AlreadyFiled`](crate::Effect::AlreadyFiled) or as a [`Supply`](crate::Supply), not by a caller.
    pub planted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AnafOutcome {
    Filed,
    /// `nok`, naming the upload with this index.
    Duplicate {
        original: i64,
    },
    Invalid {
        reason: String,
    },
    NotTakenIn,
}

impl LedgerRow for AnafUpload {
    fn read_all(tx: &Tx) -> Result<Vec<Self>> {
        let records: Vec<Record> = tx.records("SELECT record FROM anaf_uploads ORDER BY id", [])?;
        Ok(records.into_iter().map(|record| record.upload).collect())
    }

    fn count(tx: &Tx) -> Result<(u32, u32)> {
        Ok(tx.row("SELECT count(*), count(claim) FROM anaf_uploads", [])?.unwrap_or_default())
    }
}

//! What the ledger lists for the mail relay.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::simulator::LedgerRow;
use crate::store::Tx;

/// One mail that the relay accepted, whether or not its reply reached the sender.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mail {
    pub queue_id: String,
    pub message_id: Option<String>,
    pub from: String,
    pub to: Vec<String>,
    /// SHA-256 of the whole message, in hex.
    pub hash: String,
    pub attachments: Vec<Attachment>,
    pub taken_at: Timestamp,
    /// False if the recipient dropped it in silence, as the federal portal does with a mail from
    /// an unknown sender, or one that holds several invoices.
    pub delivered: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// SHA-256 of the decoded bytes, in hex.
    pub hash: String,
    /// Absent unless it is an invoice.
    pub number: Option<String>,
}

impl LedgerRow for Mail {
    fn read_all(tx: &Tx) -> Result<Vec<Self>> {
        tx.records("SELECT record FROM mails ORDER BY id", [])
    }

    fn count(tx: &Tx) -> Result<(u32, u32)> {
        Ok(tx
            .row("SELECT count(*), coalesce(sum(record ->> 'delivered'), 0) FROM mails", [])?
            .unwrap_or_default())
    }
}

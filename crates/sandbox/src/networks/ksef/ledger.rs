//! What the ledger lists for KSeF.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Group;
use super::invoice::Invoice;
use super::session::Session;
use crate::Call;
use crate::error::Result;
use crate::simulator::LedgerRow;
use crate::store::Tx;

/// One copy of a document, taken into a session. A batch is taken in when it is closed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DocumentCopy {
    /// SHA-256 of the bytes, in Base64.
    pub hash: String,
    /// Absent, like `seller`, when the document could not be read.
    pub number: Option<String>,
    pub seller: Option<String>,
    pub context: String,
    pub session: String,
    pub reference: String,
    pub kind: SessionKind,
    /// The sender's flag.
    pub offline: bool,
    /// The flag, or an issue date before the day of sending.
    pub marked_offline: bool,
    /// The hash of the document that this one corrects technically.
    pub corrects: Option<String>,
    pub taken_at: Timestamp,
    /// The truth from `final_at` on. Until then the copy is live.
    pub outcome: Outcome,
    /// In the future while the copy is still being processed.
    pub final_at: Timestamp,
    /// The status that callers are shown from `final_at` on.
    pub shown_status: u16,
    pub ksef_number: Option<String>,
    /// Filed by [`Effect::AlreadyFiled`](crate::Effect::AlreadyFiled) or as a [`Supply`](crate::Supply), not by a caller.
    pub planted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionKind {
    Online,
    Batch,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Accepted,
    /// The number is held by the invoice with this KSeF number.
    Duplicate {
        original: String,
    },
    /// Refused or cancelled; the shown status says which.
    Failed,
}

impl Call {
    /// The limit group of a call to KSeF. The signed links and the outage feed have none.
    pub fn ksef_group(&self) -> Option<Group> {
        serde_json::from_value(self.group.as_deref()?.into()).ok()
    }
}

impl LedgerRow for DocumentCopy {
    fn read_all(tx: &Tx) -> Result<Vec<Self>> {
        let mut copies = Vec::new();
        let mut last: Option<Session> = None;
        tx.scan("SELECT record FROM ksef_invoices ORDER BY id", [], |invoice: Invoice| {
            if last.as_ref().is_none_or(|session| session.id != invoice.session) {
                last = Session::get(tx, invoice.session)?;
            }
            copies.extend(last.as_ref().map(|session| copy(invoice, session)));
            Ok(true)
        })?;
        Ok(copies)
    }

    fn count(tx: &Tx) -> Result<(u32, u32)> {
        Ok(tx.row("SELECT count(*), count(claim) FROM ksef_invoices", [])?.unwrap_or_default())
    }
}

fn copy(invoice: Invoice, session: &Session) -> DocumentCopy {
    let (number, seller) = invoice.facts.map(|facts| (facts.number, facts.seller)).unzip();
    DocumentCopy {
        hash: invoice.hash,
        number,
        seller,
        context: session.context.value.clone(),
        session: session.reference.clone(),
        reference: invoice.reference,
        kind: session.kind(),
        offline: invoice.offline,
        marked_offline: invoice.marked_offline,
        corrects: invoice.corrects,
        taken_at: invoice.taken.timestamp(),
        outcome: match invoice.original {
            Some(original) => Outcome::Duplicate { original: original.ksef_number },
            None if invoice.ksef_number.is_some() => Outcome::Accepted,
            None => Outcome::Failed,
        },
        final_at: invoice.final_at.timestamp(),
        shown_status: invoice.shown,
        ksef_number: invoice.ksef_number,
        planted: invoice.planted,
    }
}

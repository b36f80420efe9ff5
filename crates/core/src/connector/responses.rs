//! Telling the other party what has become of an invoice: a buyer's answer, or a seller's payment.
//!
//! A status cannot be taken back, and two payments add up. So it goes as an invoice does, as a
//! [`Shipment`] of one [`Member`] whose document is the status. The connector's own
//! [`dispatch`](super::Connector::dispatch) hands it over.

use async_trait::async_trait;
use bytes::Bytes;
use jiff::{Timestamp, civil::Date};

use super::{Account, Halt, Member, Prepared, Shipment, ShipmentReport};
use crate::{Amount, BuyerAnswer, Id, TaxId};

#[async_trait]
pub trait Responses: Send + Sync {
    /// The codes that may be given as the reason for `answer`, each with its meaning.
    fn reasons(&self, answer: BuyerAnswer) -> Vec<(&'static str, &'static str)>;

    /// Writes the message, and calls no one. `None` if the way that the invoice came by has no such
    /// message. The error is for the user.
    fn write(&self, draft: &ResponseDraft) -> Result<Option<WrittenResponse>, ResponseRefusal>;

    async fn prepare(&self, account: Account<'_>, member: &Member) -> Result<Prepared, Halt>;

    /// Learns what it can of an attempt that is pending or unknown.
    async fn follow(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt>;
}

#[derive(Clone)]
pub struct ResponseDraft {
    pub id: Id,
    pub at: Timestamp,
    /// Who speaks.
    pub taxpayer: TaxId,
    /// The XML of the invoice that it is about.
    pub invoice: Bytes,
    /// The addresses that a received invoice came from and to.
    pub addresses: Option<(String, String)>,
    pub says: Says,
    /// Free text: a buyer's reason, or a payment's note.
    pub words: Option<String>,
}

#[derive(Debug, Clone)]
pub enum Says {
    Answer { answer: BuyerAnswer, reason_code: Option<String>, previous: Option<BuyerAnswer> },
    Payment { amount: Amount, date: Date, paid_before: Amount },
}

pub struct WrittenResponse {
    /// The network's own, such as `205` or `AP`.
    pub code: &'static str,
    pub reason_code: Option<&'static str>,
    pub document: Vec<u8>,
}

impl ResponseDraft {
    /// The given reason among those that the network has for this answer. `None` if it wants none.
    pub fn reason_among(
        &self,
        reasons: &[(&'static str, &'static str)],
    ) -> Result<Option<(&'static str, &'static str)>, ResponseRefusal> {
        let Says::Answer { answer, reason_code, .. } = &self.says else { return Ok(None) };
        let found = reasons
            .iter()
            .find(|(code, _)| reason_code.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(code)));
        if found.is_some() || (reasons.is_empty() && reason_code.is_none()) {
            return Ok(found.copied());
        }
        let codes: Vec<_> = reasons.iter().map(|(code, meaning)| format!("{code} ({meaning})")).collect();
        Err(ResponseRefusal::Reason(match codes.is_empty() {
            true => format!("`{answer}` takes no `reason_code`."),
            false => format!(
                "On this channel, `{answer}` needs one of these as its `reason_code`: {}.",
                codes.join(", ")
            ),
        }))
    }
}

/// Why a status cannot be written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ResponseRefusal {
    /// The reason is missing, or is not one of the network's.
    Reason(String),
    /// The network lets it not follow the previous answer.
    OutOfOrder(String),
    /// The invoice lacks something that the message needs.
    Invoice(String),
}

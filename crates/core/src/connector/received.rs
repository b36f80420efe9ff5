//! What arrives for a taxpayer: documents, what they came in, and statuses of its own invoices.

use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Bearing, NetworkStatus, Receipt};
use crate::{Amount, Amounts, Booking, Finding, Id, Party, Qr, Sha256};

/// All that came in one message.
#[derive(Default)]
pub struct Parcel {
    pub arrivals: Vec<Arrival>,
    /// What they came in, such as a signed ZIP or a mail, exactly as it came.
    pub envelope: Option<Receipt>,
    /// If this is about one of the client's own invoices, it joins that one's history in place of `arrivals`.
    pub status: Option<HeardStatus>,
}

impl Parcel {
    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        let documents: usize = self.arrivals.iter().map(|it| it.bytes.len()).sum();
        documents + self.envelope.as_ref().map_or(0, |it| it.bytes.len())
    }
}

/// One document, as the network holds it.
pub struct Arrival {
    pub network_id: String,
    pub bytes: Vec<u8>,
    pub sha256: Sha256,
    pub particulars: Particulars,
}

/// A status that came among the incoming documents.
#[derive(Debug, Clone)]
pub struct HeardStatus {
    pub about: StatusSubject,
    pub status: NetworkStatus,
    pub bearing: Bearing,
}

#[derive(Debug, Clone)]
pub enum StatusSubject {
    /// Anybody can name a number, so the status counts only if it is `from` that invoice's buyer.
    Invoice { number: String, issue_date: Option<Date>, from: String, to: String },
    /// The id under which a message was sent.
    Message(String),
}

/// What could be learnt of a received invoice. Any of it may be missing from an odd one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Particulars {
    pub number: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// What the document is, such as `FA (3)`, `UBL`, `Factur-X`, `ZUGFeRD 1` or a plain `PDF`.
    pub form: Option<String>,
    /// Of the document.
    #[serde(default)]
    #[schema(required)]
    pub media_type: MediaType,
    pub issue_date: Option<Date>,
    pub seller: Party,
    pub buyer: Party,
    pub currency: Option<String>,
    pub total: Option<Amount>,
    /// Null if the document's sums cannot be read.
    pub amounts: Option<Amounts>,
    /// The earliest, where the document names several.
    pub due_date: Option<Date>,
    /// It is stored apart, and only a register reads it back.
    #[serde(skip)]
    pub booking: Booking,
    /// The bank accounts that it asks to be paid into.
    #[serde(default)]
    #[schema(required)]
    pub accounts: Vec<String>,
    #[serde(default)]
    #[schema(required)]
    pub payment: PaymentTerms,
    #[serde(default)]
    #[schema(required)]
    pub corrects: Vec<ReceivedOriginal>,
    /// When the network gave it its number, or received it.
    pub accepted_at: Option<Timestamp>,
    pub qr: Qr,
    /// The Peppol address that it came from or, as the mail claims, the mailbox.
    pub sent_from: Option<String>,
    /// The Peppol address that it came to.
    pub sent_to: Option<String>,
    /// What to look at before paying, and then the rules that it breaks.
    #[serde(default)]
    #[schema(required)]
    pub warnings: Vec<Finding>,
}

/// How a received invoice asks to be paid, apart from when and where.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PaymentTerms {
    /// As a JSON invoice names it, or `direct_debit`.
    pub method: Option<String>,
    /// What to quote with the payment.
    pub reference: Option<String>,
    /// Poland's split payment is required.
    pub split_payment: bool,
    /// Those of its accounts that are a factor's.
    pub factor_accounts: Vec<String>,
    /// The factor's name.
    pub factor: Option<String>,
    /// Null unless it is an advance invoice, or the correction of one.
    pub advance: Option<Advance>,
    /// Whether its type says that it takes the place of the invoice that it corrects.
    pub replaces: bool,
}

words! {
    /// Whether the money of an advance invoice has come. In Poland such an invoice usually follows the payment.
    pub enum Advance {
        Received = "received",
        Requested = "requested",
        Unclear = "unclear",
    }
}

words! {
    /// The kind of file that a received document is.
    #[derive(Default)]
    pub enum MediaType {
        #[default]
        Xml = "application/xml",
        Pdf = "application/pdf",
        Zip = "application/zip",
        Mail = "message/rfc822",
        Other = "application/octet-stream",
    }
}

impl MediaType {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Xml => "xml",
            Self::Pdf => "pdf",
            Self::Zip => "zip",
            Self::Mail => "eml",
            Self::Other => "bin",
        }
    }
}

/// An invoice that a received one corrects.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ReceivedOriginal {
    pub number: String,
    pub issue_date: Option<Date>,
    pub network_id: Option<String>,
    /// Null while it is not in the inbox.
    pub id: Option<Id>,
}

impl Particulars {
    /// Whether it takes money off, or changes an earlier invoice.
    pub fn is_correction(&self) -> bool {
        self.is_credit() || !self.corrects.is_empty()
    }

    pub fn is_credit(&self) -> bool {
        self.amounts.as_ref().is_some_and(|it| it.gross < Amount::default())
    }
}

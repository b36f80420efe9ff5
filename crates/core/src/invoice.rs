//! The invoice as users see it.

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Amount, Amounts, Channel, ClientId, Corrected, Finding, Id, InvoiceCopy, InvoiceId, Party, Problem,
    Sha256, State,
};

/// The caller's own labels.
pub type Metadata = BTreeMap<String, String>;

words! {
    /// How an invoice travels, on a network that has more than one way.
    #[derive(Default)]
    pub enum Mode {
        #[default]
        Auto = "auto",
        Online = "online",
        Batch = "batch",
    }
}

words! {
    /// What `accepted` rests on.
    pub enum Proof {
        Clearance = "clearance",
        Platform = "platform",
        AccessPoint = "access_point",
        MailRelay = "mail_relay",
        Operator = "operator",
    }
}

words! {
    /// How a person's word that an invoice is filed compares with what the network has.
    pub enum FilingCheck {
        /// The network has this very document under that number.
        Confirmed = "confirmed",
        /// It has another file there, with the same number, date, parties and total.
        Equivalent = "equivalent",
        /// It has not answered yet. Kwit keeps asking, and takes the word back if it proves wrong.
        Pending = "pending",
        /// It cannot be asked, or will not show the document to this credential.
        Impossible = "impossible",
    }
}

/// The links that a printed copy carries as QR codes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Qr {
    /// Verifies the invoice (KSeF's code I).
    pub invoice: Option<String>,
    /// Verifies the issuer of an offline invoice (KSeF's code II).
    pub certificate: Option<String>,
}

/// An invoice and how far its delivery has got.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Invoice {
    pub id: InvoiceId,
    /// Grows with each change.
    pub version: u32,
    pub client: ClientId,
    pub external_id: Option<String>,
    #[schema(value_type = BTreeMap<String, String>)]
    pub metadata: Metadata,
    pub upload_id: Option<Id>,
    pub channel: Channel,
    pub state: State,
    pub number: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub issue_date: Date,
    pub seller: Party,
    pub buyer: Party,
    pub currency: String,
    pub total: Amount,
    /// Null if the document's sums cannot be read.
    pub amounts: Option<Amounts>,
    /// The earliest, where the document names several.
    pub due_date: Option<Date>,
    pub corrects: Vec<Corrected>,
    /// Of the bytes sent. Null while a correction waits for its original's number.
    pub sha256: Option<Sha256>,
    /// The network's number for the invoice, such as the KSeF number.
    pub network_id: Option<String>,
    pub proof: Option<Proof>,
    /// With the proof `operator`: what the network says to that person's word.
    pub filing_check: Option<FilingCheck>,
    pub accepted_at: Option<Timestamp>,
    /// Whether the invoice's own receipt has been archived.
    pub receipt_ready: bool,
    pub mode: Mode,
    pub issued_offline: bool,
    /// Whether the network itself recorded the invoice as offline, as KSeF does when it arrives
    /// after its issue day.
    pub marked_offline: bool,
    /// The offline invoice that this one replaces as a technical correction, if Kwit has it.
    pub technical_correction_of: Option<InvoiceId>,
    /// Of the file that this one replaces as a technical correction.
    pub replaces_sha256: Option<Sha256>,
    pub qr: Qr,
    /// The instant at which the last day ends. Null on a channel with no deadline.
    pub deadline_at: Option<Timestamp>,
    /// The legal deadline after an announced outage.
    pub extended_deadline_at: Option<Timestamp>,
    pub late: bool,
    pub problem: Option<Problem>,
    pub warnings: Vec<Finding>,
    /// Its copies for the buyer, oldest first.
    pub copies: Vec<InvoiceCopy>,
    /// Set if this is only the delivery of that invoice's copy on a second channel. Lists and registers leave it out.
    pub copy_of: Option<InvoiceId>,
    pub next_attempt_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Invoice {
    /// Whether its state rests on nothing but a person's word, which can be taken back.
    pub fn rests_on_a_person(&self) -> bool {
        let is_unconfirmed = self.filing_check != Some(FilingCheck::Confirmed);
        self.state == State::Resolved
            || self.state == State::Accepted && self.proof == Some(Proof::Operator) && is_unconfirmed
    }

    /// Whether the network has refused it because another invoice has its number.
    pub fn has_number_clash(&self) -> bool {
        self.problem.as_ref().is_some_and(Problem::is_number_clash)
    }

    /// Whether it is accepted, with a problem that a person only has to know of.
    pub fn has_notice(&self) -> bool {
        self.state == State::Accepted && self.problem.as_ref().is_some_and(Problem::is_notice)
    }

    /// Whether a correction may name its network number. A person's word is not enough while the
    /// network has yet to be asked.
    pub fn can_be_quoted(&self) -> bool {
        self.state == State::Accepted && self.filing_check != Some(FilingCheck::Pending)
    }

    /// Where it is to be copied to, besides by mail.
    pub fn second_channel(&self) -> Option<Channel> {
        self.copies.iter().filter(|it| it.is_wanted()).find_map(|it| it.channel)
    }

    /// Whether the buyer may be given it as a filed invoice.
    pub fn may_be_copied(&self) -> bool {
        self.can_be_quoted() && self.problem.as_ref().is_none_or(Problem::is_notice)
    }

    /// Whether it has no verdict yet, and both the codes that an offline invoice must bear.
    pub fn has_offline_codes(&self) -> bool {
        self.state != State::Accepted && self.live_codes().certificate.is_some()
    }

    /// Whether the network itself has given or confirmed its number.
    pub fn has_proven_number(&self) -> bool {
        let is_borne_out =
            matches!(self.filing_check, Some(FilingCheck::Confirmed | FilingCheck::Equivalent));
        self.state == State::Accepted && (self.proof != Some(Proof::Operator) || is_borne_out)
    }

    /// Whether its QR codes lead to it at the network, or will once it is delivered.
    pub fn codes_lead_somewhere(&self) -> bool {
        match self.state {
            State::Accepted => self.has_proven_number(),
            state if state.is_given_up() => false,
            _ => self.issued_offline && !self.has_number_clash(),
        }
    }

    /// Those of its QR links that lead somewhere. The second is signed for its own bytes, which the network
    /// does not have if the invoice is filed as another file.
    pub fn live_codes(&self) -> Qr {
        match self.filing_check {
            _ if !self.codes_lead_somewhere() => Qr::default(),
            Some(FilingCheck::Equivalent) => Qr { certificate: None, ..self.qr.clone() },
            _ => self.qr.clone(),
        }
    }

    /// The deadline that it has yet to meet, with any extension.
    pub fn open_deadline(&self) -> Option<Timestamp> {
        let is_met = match self.state {
            State::Accepted => self.problem.as_ref().is_none_or(Problem::is_notice),
            state => matches!(state, State::Cancelled | State::Resolved),
        };
        self.extended_deadline_at.or(self.deadline_at).filter(|_| !is_met)
    }

    /// Whether the deadline was missed, or has been by `now`.
    pub fn is_late(&self, now: Timestamp) -> bool {
        let Some(deadline) = self.extended_deadline_at.or(self.deadline_at) else {
            return false;
        };
        match self.state {
            State::Accepted => self.accepted_at.is_some_and(|at| at >= deadline),
            State::Cancelled | State::Resolved => false,
            _ => now >= deadline,
        }
    }
}

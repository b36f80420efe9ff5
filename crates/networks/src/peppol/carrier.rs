//! What takes an invoice on its way: an access point, or a mail relay.

use std::fmt;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{
    Finding, Proof, Secret, TaxId,
    breaker::Access,
    connector::{
        Acceptance, Account, Halt, Member, Meter, Outcome, Permit, Receipt, Shipment, ShipmentReport,
    },
};

use super::{addressed::AddressedInvoice, seats::Seat};

/// The steps of a [`Connector`](kwit_core::connector::Connector), for one invoice whose route is chosen.
#[async_trait]
pub trait Carrier: Send + Sync {
    /// Does all that can be done without delivering.
    async fn prepare(
        &self,
        account: Account<'_>,
        member: &Member,
        addressed: &AddressedInvoice,
    ) -> Result<Ready, Halt>;

    async fn dispatch(
        &self,
        account: Account<'_>,
        shipment: &Shipment,
        member: &Member,
        permit: Permit,
    ) -> ShipmentReport;

    /// Learns what it can of an attempt that is pending or unknown.
    async fn follow(
        &self,
        account: Account<'_>,
        shipment: &Shipment,
        member: &Member,
    ) -> Result<ShipmentReport, Halt>;

    /// Tries its part of the credential, and sends nothing.
    async fn test(&self, account: Account<'_>) -> Result<(), Halt>;
}

pub struct Ready {
    /// What a person can look the message up by.
    pub id: String,
    pub progress: Secret<Vec<u8>>,
    pub meter: Meter,
    /// If the irreversible call waits for the buyer.
    pub seat: Option<Seat>,
}

/// Names a carrier.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Via {
    As4,
    Phoss,
    Peppyrus,
    Mail,
}

impl Via {
    pub const ALL: [Self; 4] = [Self::As4, Self::Phoss, Self::Peppyrus, Self::Mail];

    /// It is stored with each attempt, so it never changes.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::As4 => "as4",
            Self::Phoss => "phoss",
            Self::Peppyrus => "peppyrus",
            Self::Mail => "mail",
        }
    }

    pub fn is_hand_off(self) -> bool {
        matches!(self, Self::Phoss | Self::Peppyrus)
    }

    /// None has a published limit, so this only holds the pause after a 429.
    pub fn meter(self, seller: &TaxId) -> Meter {
        Meter::new(seller.as_str(), self.as_str())
    }

    /// The same, for the call that hands an invoice to `host`, which its breaker hears of.
    pub fn dispatch_meter(self, seller: &TaxId, host: String) -> Meter {
        Meter { access: Some(Access::Dispatch), host, ..self.meter(seller) }
    }
}

/// An attempt's `session`, as in `phoss:<id>`. It is how the route is stored.
#[derive(Debug, Clone, Copy)]
pub struct Session<'a> {
    pub via: Via,
    pub id: &'a str,
}

impl<'a> Session<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        let (name, id) = text.split_once(':')?;
        Some(Self { via: Via::ALL.into_iter().find(|via| via.as_str() == name)?, id })
    }

    pub fn of(shipment: &'a Shipment) -> Option<Self> {
        Self::read(shipment.session.as_deref()?)
    }

    pub fn id_of(shipment: &'a Shipment) -> &'a str {
        Self::of(shipment).map_or("", |session| session.id)
    }

    /// The id of the invoice's last attempt, if that went by `via`.
    pub fn last_id(member: &'a Member, via: Via) -> Option<&'a str> {
        Self::read(member.last_session()?).filter(|it| it.via == via).map(|it| it.id)
    }
}

impl fmt::Display for Session<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.via.as_str(), self.id)
    }
}

pub async fn document(account: Account<'_>, member: &Member) -> Result<Bytes, Halt> {
    account.documents.load(&[member.id]).await?.pop().ok_or(Halt::Interrupted)
}

pub fn report(member: &Member, outcome: Outcome) -> ShipmentReport {
    ShipmentReport { outcomes: vec![(member.id, outcome)], ..ShipmentReport::default() }
}

pub fn accepted(id: &str, at: Timestamp, proof: Proof, receipt: Receipt, remark: Option<Finding>) -> Outcome {
    Outcome::Accepted(Box::new(Acceptance {
        reference: Some(id.to_owned()),
        receipt: Some(receipt),
        remark,
        ..Acceptance::new(id.to_owned(), at, proof)
    }))
}

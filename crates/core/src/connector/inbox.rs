//! Fetching the invoices that a network holds for a taxpayer.
//!
//! The engine keeps the cursor and stores each invoice once, so a connector may hand one over as
//! often as it likes. Its [`Account`] has a state of its own, apart from that of sending, since the
//! two work side by side. No halt here blocks an invoice or marks a credential.

use async_trait::async_trait;
use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Account, Halt};
use crate::{Amount, Amounts, Party, Problem, Qr, Secret, Sha256};

words! {
    /// What a taxpayer is on an invoice.
    pub enum InboxRole {
        Buyer = "buyer",
        Seller = "seller",
        /// Such as a factor, a payer or a unit that receives the goods.
        ThirdParty = "third_party",
        /// Such as a tax representative or a bailiff.
        Authorised = "authorised",
    }
}

/// A network's store of invoices.
#[async_trait]
pub trait Inbox: Send + Sync {
    /// Where a first sync starts.
    fn beginning(&self) -> Timestamp;

    /// Takes one step towards the invoices that the network has stored since `request.from`.
    async fn fetch(&self, account: Account<'_>, request: &FetchRequest) -> Result<Fetch, Halt>;
}

/// Which invoices the engine wants next.
#[derive(Debug)]
pub struct FetchRequest {
    pub role: InboxRole,
    /// By the network's clock, and included.
    pub from: Timestamp,
    /// A person is waiting.
    pub urgent: bool,
    /// From the last [`Fetch::Pending`].
    pub progress: Option<Secret<Vec<u8>>>,
}

pub enum Fetch {
    /// The network is getting them ready.
    Pending {
        progress: Secret<Vec<u8>>,
        again_at: Timestamp,
    },
    /// What was asked for will never come, and must be asked for afresh.
    Lapsed(Problem),
    Ready(Box<dyn Download>),
}

/// Invoices that have been downloaded, and are too many to hold in memory.
#[async_trait]
pub trait Download: Send {
    /// The next few megabytes. It is not called again once it has given an [`Extent`].
    async fn unpack(&mut self) -> Result<(Vec<Arrival>, Option<Extent>), Halt>;
}

/// Which period a download covers.
#[derive(Debug, Clone)]
pub struct Extent {
    /// The next [`FetchRequest::from`].
    pub until: Timestamp,
    /// The network has more already.
    pub more: bool,
    pub gap: Option<Gap>,
}

/// Invoices that should have been in a download, but are missing or do not match their hashes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Gap {
    /// None of them was stored before this.
    pub from: Timestamp,
    pub problem: Problem,
}

/// One invoice, as the network holds it.
pub struct Arrival {
    /// Up to 60 ASCII letters, digits and hyphens.
    pub network_id: String,
    pub bytes: Vec<u8>,
    pub sha256: Sha256,
    pub particulars: Particulars,
}

/// What could be learnt of a received invoice. Any of it may be missing from an odd one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Particulars {
    pub number: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// The document's format as the network names it, such as `FA (3)`.
    pub form: Option<String>,
    pub issue_date: Option<Date>,
    pub seller: Party,
    pub buyer: Party,
    pub currency: Option<String>,
    pub total: Option<Amount>,
    /// Null if the document's sums cannot be read.
    pub amounts: Option<Amounts>,
    /// The earliest, where the document names several.
    pub due_date: Option<Date>,
    /// When the network gave it its number.
    pub accepted_at: Option<Timestamp>,
    pub qr: Qr,
}

//! Fetching the invoices that a network holds for a taxpayer.
//!
//! A network either hands over all of a period as one [`Download`], or has a list whose [`Item`]s are
//! then collected one by one. The engine keeps the cursor and stores each invoice once, so a connector may
//! hand one over as often as it likes. Its [`Account`] has a state of its own, apart from that of sending,
//! since the two work side by side. No halt here blocks an invoice or marks a credential.

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Account, Arrival, Halt, Material, Parcel};
use crate::{Problem, Secret};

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

words! {
    /// Where a sync fetches from. One credential can have both an access point and a mailbox.
    pub enum InboxSource {
        Network = "network",
        AccessPoint = "access_point",
        Mailbox = "mailbox",
        /// What the network holds under the seller, read for the month's end. None of it goes into the inbox.
        Filings = "filings",
    }
}

/// Before any network's first invoice: the start of 2020.
pub const BEFORE_ALL_NETWORKS: Timestamp = Timestamp::constant(1_577_836_800, 0);

/// A network's store of invoices.
#[async_trait]
pub trait Inbox: Send + Sync {
    /// Where the credential receives. The error tells the user why it cannot.
    fn sources(&self, _credential: &Material) -> Result<Vec<InboxSource>, String> {
        Ok(vec![InboxSource::Network])
    }

    /// Those that a taxpayer can fetch in.
    fn roles(&self) -> &'static [InboxRole] {
        &[InboxRole::Buyer]
    }

    /// Whether the credential names this as its own address in the network.
    fn has_address(&self, _credential: &Material, _address: &str) -> bool {
        false
    }

    /// Where a first sync starts.
    fn beginning(&self, _now: Timestamp) -> Timestamp {
        BEFORE_ALL_NETWORKS
    }

    /// Takes one step towards the invoices that the network has stored since `request.from`.
    async fn fetch(&self, account: Account<'_>, request: &FetchRequest) -> Result<Fetch, Halt>;

    /// Downloads the first of `items`, and as many after it as there is time and memory for. An error
    /// for the whole means that none could be asked for.
    async fn collect(
        &self,
        _account: Account<'_>,
        _source: InboxSource,
        _items: &[Item],
        _bookmark: Option<&str>,
    ) -> Result<Vec<Result<Collected, Halt>>, Halt> {
        Ok(Vec::new())
    }

    /// Whether the source wants to be told of each item that has been stored.
    fn wants_confirming(&self, _source: InboxSource) -> bool {
        false
    }

    /// Tells the network that the item is on disk. It may be repeated.
    async fn confirm(&self, _account: Account<'_>, _item: &Item) -> Result<(), Halt> {
        Ok(())
    }

    /// Tries the parts of a new login that only fetching uses.
    async fn test(&self, _account: Account<'_>) -> Result<(), Halt> {
        Ok(())
    }
}

/// Which invoices the engine wants next.
#[derive(Debug)]
pub struct FetchRequest {
    pub role: InboxRole,
    pub source: InboxSource,
    /// By the network's clock, and included.
    pub from: Timestamp,
    /// How far earlier runs have got. `from` may be before that.
    pub reached: Option<Timestamp>,
    /// When the backup was made, if the store has been restored since `reached`.
    pub restored_to: Option<Timestamp>,
    /// A person is waiting.
    pub urgent: bool,
    /// From the last [`Fetch::Pending`].
    pub progress: Option<Secret<Vec<u8>>>,
    /// From the last [`ListPage`], of this run or an earlier one.
    pub bookmark: Option<String>,
    /// How many different items have ever been listed.
    pub items_listed: u64,
    /// How often in a row this step has failed.
    pub faults: u32,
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
    Listed(ListPage),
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

/// One page of a network's list. It commits as a whole.
#[derive(Debug, Default)]
pub struct ListPage {
    pub items: Vec<Item>,
    /// What is known to be there, or may have been, and can never be collected.
    pub lost: Vec<(Item, Problem)>,
    /// Opaque to the engine. It is not encrypted.
    pub bookmark: Option<String>,
    /// On the last page: all that the network had stored before this has been listed.
    pub complete_until: Option<Timestamp>,
    /// On the last page: what has held `complete_until` back for too long. It stalls the sync.
    pub overdue: Option<Problem>,
}

/// Something in a network's list, such as a message or a mail.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    /// An item is collected once, however often it is listed.
    pub id: String,
    /// When the network stored it, or earlier.
    pub at: Timestamp,
    /// What else the connector needs of the list's entry.
    pub note: Option<String>,
}

pub enum Collected {
    /// It is empty if the item holds nothing for this taxpayer.
    Arrived(Box<Parcel>),
    /// Asking again is of no use.
    Lost(Problem),
    /// Its id no longer holds, and it can be settled only once the network has been listed anew.
    Renamed,
}

impl Collected {
    pub fn of(parcel: Parcel) -> Self {
        Self::Arrived(Box::new(parcel))
    }

    pub fn nothing() -> Self {
        Self::Arrived(Box::default())
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        match self {
            Self::Arrived(parcel) => parcel.size(),
            Self::Lost(_) | Self::Renamed => 0,
        }
    }
}

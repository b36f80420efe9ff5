//! The boundary between the engine, which names no country, and a network's connector, which
//! holds no SQL.
//!
//! Work is done for one [`Account`] at a time, under a lease, so no two workers use one account's
//! tokens and sessions together, unless one has been paused past its lease. Whatever such a stale
//! worker saves is refused, but a call that it was about to make can still reach the network.
//!
//! A step may be dropped at any `await` and never sleeps for long: it returns a [`Halt`] or a
//! time, and the engine calls it again. Anything that must survive goes through the [`Journal`].

mod collective;
mod filings;
mod inbox;
mod keychain;
mod lifecycle;
mod logins;
mod lookup;
mod outcome;
mod plan;
mod ports;
mod received;
mod responses;
mod shipment;

use std::time::Duration;

use async_trait::async_trait;
use jiff::{Timestamp, civil::Date};

pub use self::{
    collective::{CollectiveIdentifiers, CoveredInvoice, Creation, Mention},
    filings::{Claim, Filing, Filings, NetworkNumber},
    inbox::{
        BEFORE_ALL_NETWORKS, Collected, Download, Extent, Fetch, FetchRequest, Gap, Inbox, InboxRole,
        InboxSource, Item, ListPage,
    },
    keychain::{Keychain, KeychainLock, Keys},
    lifecycle::{Bearing, Case, Lifecycle, Listing, Message, NetworkStatus, Notice, Ruling},
    logins::{CertificatePurpose, LoginAdvice, LoginDetails, LoginRequest, Logins, Rights},
    lookup::{Lookup, Participant, Reception, ResponseCache},
    outcome::{Acceptance, Deferral, Halt, Outcome, Receipt, ReceiptFind, ShipmentReport},
    plan::{Backlog, Load, Lot, Pile, Plan},
    ports::{Answer, Documents, Grant, Journal, Limits, Meter, Quota, SubjectLimit},
    received::{
        Advance, Arrival, HeardStatus, MediaType, Parcel, Particulars, PaymentTerms, ReceivedOriginal,
        StatusSubject,
    },
    responses::{ResponseDraft, ResponseRefusal, Responses, Says, WrittenResponse},
    shipment::{Member, Permit, Prepared, Shipment, WantedReceipt},
};
use crate::{Channel, Qr, Random, Secret, Sha256, TaxId, deadline::Announcement, spec::ChannelSpec};

/// How long a step of a turn goes on starting calls. Then its account goes to the back of the line.
pub const STEP_TIME: Duration = Duration::from_secs(2);

/// A credential's channel-specific fields, as the user gave them.
pub type Material = Secret<serde_json::Value>;

/// One client's dealings for one seller on one network, and the ports that serve it.
#[derive(Clone, Copy)]
pub struct Account<'a> {
    pub seller: &'a TaxId,
    pub credential: &'a Material,
    /// Differs whenever the credential, or one that it borrows from, has been replaced. Tokens
    /// saved under another stamp belong to the old one.
    pub credential_stamp: &'a str,
    pub journal: &'a dyn Journal,
    pub keychain: &'a dyn Keychain,
    pub quota: &'a dyn Quota,
    pub documents: &'a dyn Documents,
    pub cache: &'a dyn ResponseCache,
    pub random: &'a dyn Random,
}

impl Account<'_> {
    /// The store's time, which all nodes share.
    pub fn now(&self) -> Timestamp {
        self.journal.now()
    }
}

/// What may be shown of a credential.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CredentialFacts {
    /// The seller that it files for.
    pub seller: TaxId,
    /// The taxpayer that it logs in under and that its calls are counted for, if that is named apart.
    pub context: Option<TaxId>,
    /// How it logs in, such as `token` or `certificate`.
    pub kind: &'static str,
    /// The earliest expiry of its certificates, until its [`Keys`] say otherwise.
    pub expires_at: Option<Timestamp>,
    /// Whether it can sign for invoices issued offline.
    pub signs_offline: bool,
}

/// What a network can establish about an attempt whose answer was lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Proves {
    /// It can be asked in a way that shows that the invoice is not there and never will be.
    pub absence: bool,
    /// It recognises a second copy of an invoice and files only the first.
    pub duplicates: bool,
}

/// A network's answer to a call that needs no credential.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Probe {
    pub address: String,
    /// By its own clock.
    pub time: Option<Timestamp>,
}

/// One network.
#[async_trait]
pub trait Connector: Send + Sync {
    fn spec(&self) -> &'static ChannelSpec;

    fn channel(&self) -> Channel {
        self.spec().channel
    }

    fn proves(&self) -> Proves;

    /// Whether the network deletes a receipt after a time, so that fetching it cannot be left for some later run.
    fn receipts_expire(&self) -> bool {
        false
    }

    /// Chooses which waiting invoices go now, and how. Files nothing.
    async fn plan(&self, account: Account<'_>, backlog: &Backlog) -> Result<Plan, Halt>;

    /// Does all that can be done without filing: logs in, opens a session, uploads.
    ///
    /// The engine may drop the result, and then nothing prepared may ever be filed.
    async fn prepare(&self, account: Account<'_>, method: &str, members: &[Member])
    -> Result<Prepared, Halt>;

    /// Lets go of what `prepare` holds for a shipment that will not be dispatched.
    fn abandon(&self, _prepared: &Prepared) {}

    /// The most shipments of one account that may be in flight. With more than one, `prepare`,
    /// `dispatch`, `poll` and `reconcile` all run side by side, and must take turns to change the
    /// account's state.
    fn sends_at_once(&self) -> usize {
        1
    }

    /// Whether a call can be slow because of its invoice's buyer, while the network is well. `prepare`
    /// must then defer the other invoices to that buyer.
    fn waits_for_buyers(&self) -> bool {
        false
    }

    /// Makes the one irreversible call, once, and reports on every member.
    ///
    /// A member left out of the report counts as [`Outcome::Unknown`].
    async fn dispatch(&self, account: Account<'_>, shipment: &Shipment, permit: Permit) -> ShipmentReport;

    /// Asks for the verdicts on a shipment that the network is known to have.
    async fn poll(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt>;

    /// How many of an account's shipments may be polled, or lifecycle messages read, at once. Calls that
    /// run side by side must not race for the account's state.
    fn polls_at_once(&self) -> usize {
        1
    }

    /// Finds out what became of a shipment in which some member's outcome is unknown. Reports
    /// [`Outcome::Failed`] only with proof that the attempt is dead.
    async fn reconcile(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt>;

    /// Whether anybody is left to ask about an attempt that went into `session` at `dispatched_at`.
    fn can_ask(&self, _session: Option<&str>, _dispatched_at: Timestamp, _now: Timestamp) -> bool {
        true
    }

    /// Fetches receipts of accepted invoices. Those left out are asked for again later, and so are
    /// those that it has no time for after [`STEP_TIME`].
    async fn fetch_receipts(
        &self,
        account: Account<'_>,
        wanted: &[WantedReceipt],
    ) -> Result<Vec<ReceiptFind>, Halt>;

    /// Does the account's chores, such as closing an idle session, and says when the next is due.
    /// It is called after every turn, so it must cost nothing when nothing is due.
    async fn upkeep(&self, account: Account<'_>) -> Result<Option<Timestamp>, Halt>;

    /// `None` if the network has no more to say once it has given its verdict.
    fn lifecycle(&self) -> Option<&dyn Lifecycle> {
        None
    }

    /// `None` if the network keeps no record of a seller's invoices.
    fn filings(&self) -> Option<&dyn Filings> {
        None
    }

    /// `None` if the network has no QR codes, and so no invoices that are issued offline.
    fn codes(&self) -> Option<&dyn Codes> {
        None
    }

    /// `None` if the network only takes or refuses a login.
    fn logins(&self) -> Option<&dyn Logins> {
        None
    }

    fn inbox(&self) -> &dyn Inbox;

    /// `None` if the network carries no answers to invoices.
    fn responses(&self) -> Option<&dyn Responses> {
        None
    }

    /// `None` if the network has no identifier for paying several invoices at once.
    fn collective_identifiers(&self) -> Option<&dyn CollectiveIdentifiers> {
        None
    }

    /// Whether each invoice of `lot` needs a shipment of its own, so that the pace of calls bounds it.
    fn travels_alone(&self, _lot: Lot) -> bool {
        true
    }

    /// When the quotas of `context` allow the last of `waiting` to have been handed over.
    async fn forecast(
        &self,
        context: &TaxId,
        quota: &dyn Quota,
        waiting: &[(Lot, u64)],
    ) -> Result<Timestamp, Halt>;

    /// Reads a credential that has passed [`ChannelSpec::check_credential`], and checks that its fields
    /// fit together. It calls no one. The error is shown to the user, so it must quote no secret.
    fn read_credential(&self, material: &Material) -> Result<CredentialFacts, String>;

    /// Names the [`Keychain`] of a credential whose tokens rotate. It must be cheap, and hash the
    /// login's secrets and nothing else, so that all who hold one login meet on one keychain.
    fn keychain_name(&self, _material: &Material) -> Option<Sha256> {
        None
    }

    /// Fills in a credential that names its own taxpayer and uses another's certificate.
    fn borrow_credential(&self, own: &Material, lender: &Material) -> Result<Material, String>;

    /// A credential that the sandbox accepts for `seller`.
    fn sandbox_credential(&self, seller: &TaxId) -> Material;

    /// Logs in afresh. [`Halt::Credential`] means that the network refuses it.
    async fn test_credential(&self, account: Account<'_>) -> Result<(), Halt>;

    /// Shows that the network can be reached. `None` if it answers only those who log in.
    async fn probe(&self, _quota: &dyn Quota) -> Result<Option<Probe>, Halt> {
        Ok(None)
    }
}

/// A network whose invoices are printed with QR codes.
pub trait Codes: Send + Sync {
    /// `None` if the credential cannot sign. Opening its key may be slow by design, so never call this in a
    /// transaction or on the runtime's threads.
    fn offline_signer(&self, material: &Material) -> Option<Box<dyn OfflineSigner>>;

    /// The links for a printed copy. Calls no one, so it works during an outage.
    /// `offline_signer` is given for an invoice issued offline, if its seller has one.
    fn links(
        &self,
        seller: &TaxId,
        issue_date: Date,
        sha256: Sha256,
        offline_signer: Option<&dyn OfflineSigner>,
    ) -> Qr;
}

/// An opened key that signs for any number of invoices that are issued offline.
pub trait OfflineSigner: Send + Sync {
    /// Whether its certificate is in force.
    fn is_valid_at(&self, now: Timestamp) -> bool;

    /// The link that shows who issued the file with this hash.
    fn link(&self, seller: &TaxId, sha256: Sha256) -> Option<String>;
}

/// A network's official announcements of outages, which can extend legal deadlines.
#[async_trait]
pub trait OutageFeed: Send + Sync {
    fn channel(&self) -> Channel;

    /// Whether its announcements have legal effect on the invoices of this environment.
    fn is_binding(&self) -> bool;

    async fn announcements(&self, quota: &dyn Quota) -> Result<Vec<Announcement>, Halt>;
}

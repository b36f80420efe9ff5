//! France: any approved platform, through the Flow API of AFNOR XP Z12-013.
//!
//! A platform promises neither that a search is complete nor that it detects a copy. So nothing
//! here ever reports an attempt as absent, and a duplicate is settled by finding the first flow.

mod cdar;
mod client;
mod credential;
mod filings;
mod flows;
mod follow;
mod inbox;
mod lifecycle;
mod logins;
mod namesakes;
mod paging;
mod problems;
mod responses;
mod send;
mod settings;
mod spec;
mod status_message;
mod token;

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    TaxId,
    connector::{
        Account, Backlog, Connector, CredentialFacts, Filings, Halt, Inbox, Lifecycle, Load, Lot, Material,
        Member, Permit, Plan, Prepared, Proves, Quota, ReceiptFind, Responses, Shipment, ShipmentReport,
        WantedReceipt,
    },
    spec::ChannelSpec,
};

pub use self::settings::FrPaSettings;
pub(crate) use self::settings::NETWORK;
use self::{
    client::{Client, UPLOAD},
    credential::Credential,
    logins::Logins,
};
use crate::Transport;

/// How long a flow is searched for before a person is asked. No platform publishes its lag.
const SEARCH_PATIENCE: Duration = Duration::from_secs(30 * 60);

/// Of each kind, for one account. No platform publishes a limit, and a 429 narrows it.
const CALLS_AT_ONCE: usize = 16;

/// The connector for `FR-PA`.
pub struct FrPa {
    transport: Transport,
    settings: FrPaSettings,
    logins: Logins,
}

impl FrPa {
    fn new(transport: Transport, settings: FrPaSettings) -> Self {
        Self { transport, settings, logins: Logins::default() }
    }

    fn client<'a>(&'a self, account: Account<'a>) -> Result<Client<'a>, Halt> {
        Client::new(&self.transport, &self.settings, &self.logins, account)
    }
}

#[async_trait]
impl Connector for FrPa {
    fn spec(&self) -> &'static ChannelSpec {
        &spec::SPEC
    }

    fn proves(&self) -> Proves {
        Proves { absence: false, duplicates: self.settings.resend_after.is_some() }
    }

    async fn plan(&self, _: Account<'_>, backlog: &Backlog) -> Result<Plan, Halt> {
        let lots = backlog.piles.iter().map(|pile| pile.lot).collect();
        Ok(Plan::Ship(Load { method: "flow", lots, max_invoices: 1, max_bytes: u64::MAX }))
    }

    async fn prepare(&self, account: Account<'_>, _: &str, members: &[Member]) -> Result<Prepared, Halt> {
        send::prepare(&mut self.client(account)?, members.first().ok_or(Halt::Interrupted)?).await
    }

    async fn dispatch(&self, account: Account<'_>, shipment: &Shipment, permit: Permit) -> ShipmentReport {
        match (self.client(account), shipment.members.first()) {
            (Ok(mut client), Some(member)) => send::dispatch(&mut client, shipment, member, permit).await,
            _ => ShipmentReport::default(),
        }
    }

    fn sends_at_once(&self) -> usize {
        CALLS_AT_ONCE
    }

    fn polls_at_once(&self) -> usize {
        CALLS_AT_ONCE
    }

    async fn poll(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt> {
        self.reconcile(account, shipment).await
    }

    async fn reconcile(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt> {
        let Some(member) = shipment.unsettled().next() else { return Ok(ShipmentReport::default()) };
        follow::follow(self.client(account)?, shipment, member, self.settings.resend_after).await
    }

    /// An acceptance brings its acknowledgement along, so none is ever left to fetch.
    async fn fetch_receipts(&self, _: Account<'_>, _: &[WantedReceipt]) -> Result<Vec<ReceiptFind>, Halt> {
        Ok(Vec::new())
    }

    async fn upkeep(&self, _: Account<'_>) -> Result<Option<Timestamp>, Halt> {
        Ok(None)
    }

    fn lifecycle(&self) -> Option<&dyn Lifecycle> {
        Some(self)
    }

    fn inbox(&self) -> &dyn Inbox {
        self
    }

    fn responses(&self) -> Option<&dyn Responses> {
        Some(self)
    }

    fn filings(&self) -> Option<&dyn Filings> {
        Some(self)
    }

    async fn forecast(&self, seller: &TaxId, quota: &dyn Quota, _: &[(Lot, u64)]) -> Result<Timestamp, Halt> {
        Ok(quota.outlook(&UPLOAD.meter(seller)).await?.next_call())
    }

    fn read_credential(&self, material: &Material) -> Result<CredentialFacts, String> {
        let seller = Credential::read(material)?.seller;
        Ok(CredentialFacts {
            seller,
            context: None,
            kind: "client_credentials",
            expires_at: None,
            signs_offline: false,
        })
    }

    fn borrow_credential(&self, own: &Material, lender: &Material) -> Result<Material, String> {
        credential::borrow(own, lender)
    }

    fn sandbox_credential(&self, seller: &TaxId) -> Material {
        credential::for_sandbox(seller)
    }

    async fn test_credential(&self, account: Account<'_>) -> Result<(), Halt> {
        let mut client = self.client(account)?;
        client.log_in().await?;
        client.check_access().await
    }
}

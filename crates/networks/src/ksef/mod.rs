//! Poland's KSeF 2.0.
//!
//! This file maps the engine's steps to the modules that do them. Each step works through a
//! [`Client`], which holds the account's tokens and sessions and is saved when the step ends.

mod api;
mod auth;
mod batch;
mod collective;
mod crypto;
mod duplicates;
mod filings;
mod inbox;
mod latarnia;
mod limits;
mod logins;
mod online;
mod planner;
mod probe;
mod problems;
mod qr;
mod receipts;
mod settings;
mod spec;
mod state;
mod upkeep;
mod upo;
mod verdict;

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    Environment, Mode, TaxId,
    connector::{
        Account, Backlog, Codes, CollectiveIdentifiers, Connector, CredentialFacts, Filings, Halt, Inbox,
        Logins, Lot, Material, Member, Permit, Plan, Prepared, Probe, Proves, Quota, ReceiptFind, Shipment,
        ShipmentReport, WantedReceipt,
    },
    spec::ChannelSpec,
};

#[cfg(test)]
pub(crate) use self::settings::KsefSettings;
pub(crate) use self::settings::NETWORK;
use self::{api::Client, auth::credential, planner::Quotas};
use crate::Transport;

const ONLINE: &str = "online";
const BATCH: &str = "batch";
const ZONE: &str = spec::SPEC.time_zone;

/// The connector for `PL-KSEF`.
pub struct Ksef {
    transport: Transport,
    environment: Environment,
    url: String,
    memory_budget: inbox::MemoryBudget,
}

impl Ksef {
    fn new(transport: Transport, environment: Environment, url: String) -> Self {
        Self { transport, environment, url, memory_budget: inbox::MemoryBudget::default() }
    }

    fn client<'a>(&'a self, account: Account<'a>) -> Result<Client<'a>, Halt> {
        Client::new(self, account)
    }

    /// Polling and reconciling ask the same questions. They differ in whether a shipment that is
    /// simply under way is news.
    async fn follow(
        &self,
        account: Account<'_>,
        shipment: &Shipment,
        doubted: bool,
    ) -> Result<ShipmentReport, Halt> {
        let mut client = self.client(account)?;
        let report = async {
            limits::refresh(&mut client).await?;
            match shipment.method.as_str() {
                BATCH => batch::follow(&mut client, shipment, doubted).await,
                _ => online::follow(&mut client, shipment).await,
            }
        };
        let report = report.await;
        client.finish(report).await
    }
}

#[async_trait]
impl Connector for Ksef {
    fn spec(&self) -> &'static ChannelSpec {
        &spec::SPEC
    }

    fn proves(&self) -> Proves {
        Proves { absence: true, duplicates: true }
    }

    async fn plan(&self, account: Account<'_>, backlog: &Backlog) -> Result<Plan, Halt> {
        let mut client = self.client(account)?;
        let refreshed = limits::refresh(&mut client).await;
        client.finish(refreshed).await?;
        let has_session = client.state.usable_session(account.now()).is_some();
        let quotas = Quotas::read(account.quota, &client.context, has_session).await?;
        Ok(planner::plan(backlog, &quotas, client.state.caps.batch))
    }

    async fn prepare(
        &self,
        account: Account<'_>,
        method: &str,
        members: &[Member],
    ) -> Result<Prepared, Halt> {
        let mut client = self.client(account)?;
        let prepared = match method {
            BATCH => batch::prepare(&mut client, members).await,
            _ => online::prepare(&mut client, members).await,
        };
        client.finish(prepared).await
    }

    async fn dispatch(&self, account: Account<'_>, shipment: &Shipment, permit: Permit) -> ShipmentReport {
        let Ok(mut client) = self.client(account) else { return ShipmentReport::default() };
        let report = match shipment.method.as_str() {
            BATCH => batch::dispatch(&mut client, shipment, permit).await,
            _ => online::dispatch(&mut client, shipment, permit).await,
        };
        // The report is evidence even if the lease has gone. What could not be saved, a spent token
        // or session, is found out again by the next call.
        client.save().await.ok();
        report
    }

    async fn poll(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt> {
        self.follow(account, shipment, false).await
    }

    async fn reconcile(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt> {
        self.follow(account, shipment, true).await
    }

    async fn fetch_receipts(
        &self,
        account: Account<'_>,
        wanted: &[WantedReceipt],
    ) -> Result<Vec<ReceiptFind>, Halt> {
        let mut client = self.client(account)?;
        let finds = receipts::fetch(&mut client, wanted).await;
        client.finish(finds).await
    }

    async fn upkeep(&self, account: Account<'_>) -> Result<Option<Timestamp>, Halt> {
        let mut client = self.client(account)?;
        let next = upkeep::run(&mut client).await;
        client.finish(next).await
    }

    fn collective_identifiers(&self) -> Option<&dyn CollectiveIdentifiers> {
        Some(self)
    }

    fn filings(&self) -> Option<&dyn Filings> {
        Some(self)
    }

    fn codes(&self) -> Option<&dyn Codes> {
        Some(self)
    }

    fn logins(&self) -> Option<&dyn Logins> {
        Some(self)
    }

    fn inbox(&self) -> &dyn Inbox {
        self
    }

    fn travels_alone(&self, lot: Lot) -> bool {
        lot.mode == Mode::Online && !lot.attachment
    }

    async fn forecast(
        &self,
        context: &TaxId,
        quota: &dyn Quota,
        waiting: &[(Lot, u64)],
    ) -> Result<Timestamp, Halt> {
        // Whether it has a session is not known here, and one that waits to open it is the likelier to have a backlog.
        Ok(planner::forecast(waiting, &Quotas::read(quota, context, false).await?))
    }

    fn read_credential(&self, material: &Material) -> Result<CredentialFacts, String> {
        credential::facts(material)
    }

    fn borrow_credential(&self, own: &Material, lender: &Material) -> Result<Material, String> {
        credential::borrow(own, lender)
    }

    fn sandbox_credential(&self, seller: &TaxId) -> Material {
        credential::for_sandbox(seller)
    }

    async fn test_credential(&self, account: Account<'_>) -> Result<(), Halt> {
        let mut client = self.client(account)?;
        let login = auth::log_in(&mut client).await;
        client.finish(login).await
    }

    async fn probe(&self, quota: &dyn Quota) -> Result<Option<Probe>, Halt> {
        probe::ask(&self.transport, &self.url, quota).await.map(Some)
    }
}

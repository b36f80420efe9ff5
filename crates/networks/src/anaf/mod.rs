//! Romania's RO e-Factura, run by ANAF.
//!
//! A shipment is one invoice. `upload` hands it over, `verdict` follows its index, and `search`
//! looks for it in the message lists when the index was lost. `inbox` fetches what suppliers have sent.

mod api;
mod archive;
mod credential;
mod filings;
mod inbox;
mod login;
mod problems;
mod receipts;
mod replies;
mod search;
mod settings;
mod spec;
mod state;
mod upload;
mod verdict;

use async_trait::async_trait;
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use kwit_core::{
    Sha256, TaxId,
    connector::{
        Account, Backlog, Connector, CredentialFacts, Filings, Halt, Inbox, Lot, Material, Member, Permit,
        Plan, Prepared, Proves, Quota, ReceiptFind, Shipment, ShipmentReport, WantedReceipt,
    },
    spec::ChannelSpec,
};

pub use self::settings::AnafSettings;
pub(crate) use self::settings::NETWORK;
use self::{api::Client, credential::Credential, state::State};
use crate::Transport;

/// Reads that one account makes at once, so that a round trip's length does not set the pace.
const READS_AT_ONCE: usize = 8;

/// An upload, a status and a download.
const CALLS_AN_INVOICE: u64 = 3;

/// The connector for `RO-EFACTURA`.
pub struct Anaf {
    transport: Transport,
    settings: AnafSettings,
}

impl Anaf {
    fn new(transport: Transport, settings: AnafSettings) -> Self {
        Self { transport, settings }
    }

    fn client<'a>(&'a self, account: Account<'a>) -> Client<'a> {
        Client { transport: &self.transport, settings: &self.settings, account }
    }
}

#[async_trait]
impl Connector for Anaf {
    fn spec(&self) -> &'static ChannelSpec {
        &spec::SPEC
    }

    /// Copies are often caught, but nothing promises it.
    fn proves(&self) -> Proves {
        Proves { absence: false, duplicates: false }
    }

    fn receipts_expire(&self) -> bool {
        true
    }

    async fn plan(&self, account: Account<'_>, backlog: &Backlog) -> Result<Plan, Halt> {
        upload::plan(account, backlog)
    }

    async fn prepare(&self, account: Account<'_>, _: &str, _: &[Member]) -> Result<Prepared, Halt> {
        upload::prepare(self.client(account)).await
    }

    async fn dispatch(&self, account: Account<'_>, shipment: &Shipment, permit: Permit) -> ShipmentReport {
        upload::dispatch(self.client(account), shipment, permit).await
    }

    fn polls_at_once(&self) -> usize {
        READS_AT_ONCE
    }

    async fn poll(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt> {
        self.reconcile(account, shipment).await
    }

    async fn reconcile(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt> {
        let Some(member) = shipment.unsettled().next() else { return Ok(ShipmentReport::default()) };
        match &member.reference {
            Some(index) => verdict::follow(self.client(account), shipment, member.id, index).await,
            None => search::look(self.client(account), shipment, member).await,
        }
    }

    async fn fetch_receipts(
        &self,
        account: Account<'_>,
        wanted: &[WantedReceipt],
    ) -> Result<Vec<ReceiptFind>, Halt> {
        receipts::fetch(self.client(account), wanted).await
    }

    async fn upkeep(&self, account: Account<'_>) -> Result<Option<Timestamp>, Halt> {
        let mut state = State::of(account)?;
        if state.forget_old(account.now()) {
            state.save(account).await?;
        }
        login::keep_alive(self.client(account)).await
    }

    fn inbox(&self) -> &dyn Inbox {
        self
    }

    fn filings(&self) -> Option<&dyn Filings> {
        Some(self)
    }

    async fn forecast(
        &self,
        _: &TaxId,
        quota: &dyn Quota,
        waiting: &[(Lot, u64)],
    ) -> Result<Timestamp, Halt> {
        let invoices: u64 = waiting.iter().map(|(_, count)| count).sum();
        let calls = (invoices * CALLS_AN_INVOICE).saturating_sub(CALLS_AN_INVOICE - 1);
        Ok(quota.outlook(&upload::meter()).await?.last_of(calls))
    }

    fn read_credential(&self, material: &Material) -> Result<CredentialFacts, String> {
        Credential::read(material).map(|credential| credential.facts())
    }

    fn keychain_name(&self, material: &Material) -> Option<Sha256> {
        Credential::read(material).ok().map(|credential| credential.keychain_name())
    }

    fn borrow_credential(&self, own: &Material, lender: &Material) -> Result<Material, String> {
        credential::borrow(own, lender)
    }

    fn sandbox_credential(&self, seller: &TaxId) -> Material {
        credential::for_sandbox(seller)
    }

    async fn test_credential(&self, account: Account<'_>) -> Result<(), Halt> {
        self.client(account).check_rights().await
    }
}

/// ANAF's times name no zone, and are taken to be Bucharest's.
fn zone() -> TimeZone {
    TimeZone::get(spec::SPEC.time_zone).unwrap_or(TimeZone::UTC)
}

fn last_second_of(day: Date) -> Option<Timestamp> {
    zone().to_timestamp(day.at(23, 59, 59, 0)).ok()
}

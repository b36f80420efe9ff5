//! Stripe's invoices and credit notes, as invoices for KSeF.
//!
//! `prepare` gathers a document and decides whether it is filed at all; `filing` turns what was
//! gathered into a JSON invoice, with no I/O.

mod api;
mod currency;
mod event;
mod filing;
mod look_back;
mod objects;
mod prepare;
mod settings;

use std::sync::LazyLock;

use async_trait::async_trait;
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use kwit_core::{
    Channel, Environment,
    billing::{BadEvent, DocumentNotice, FactCache, Found, Link, PreparedDocument, Source, Task},
};
use serde_json::Value;

use self::{api::Api, prepare::Preparation, settings::Settings};
use crate::{Result, ServiceClient, client::Stopwatch, nbp::Nbp};

/// The metadata key that the KSeF number is written to.
const NUMBER_KEY: &str = "ksef_number";
/// The metadata key that lists the doubts to let through.
const ALLOW_KEY: &str = "kwit_allow";

// The zone database is compiled in, so the lookup cannot fail.
static WARSAW: LazyLock<TimeZone> = LazyLock::new(|| TimeZone::get("Europe/Warsaw").unwrap_or(TimeZone::UTC));

/// Where the two services are, with no slash at the end.
#[derive(Debug, Clone)]
pub struct StripeAddresses {
    pub stripe: String,
    pub nbp: String,
}

impl StripeAddresses {
    pub fn live() -> Self {
        Self { stripe: "https://api.stripe.com/v1".to_owned(), nbp: "https://api.nbp.pl/api".to_owned() }
    }

    pub fn sandbox(origin: &str) -> Self {
        Self { stripe: format!("{origin}/stripe/v1"), nbp: format!("{origin}/nbp/api") }
    }
}

pub struct Stripe {
    client: ServiceClient,
    url: String,
    nbp: Nbp,
    environment: Environment,
}

impl Stripe {
    pub fn new(client: ServiceClient, environment: Environment, addresses: StripeAddresses) -> Self {
        Self {
            nbp: Nbp { client: client.clone(), url: addresses.nbp },
            client,
            url: addresses.stripe,
            environment,
        }
    }

    fn api(&self, link: &Link, now: Timestamp) -> Api<'_> {
        let key = settings::secret(link, settings::API_KEY).to_owned();
        Api { client: &self.client, url: &self.url, key, clock: Stopwatch::start(now) }
    }

    /// Nothing from Stripe's test mode is filed in production, and no real customer's data goes to a test system.
    fn admits(&self, livemode: bool) -> bool {
        match self.environment {
            Environment::Production => livemode,
            Environment::Test | Environment::Demo => !livemode,
            Environment::Sandbox => true,
        }
    }
}

#[async_trait]
impl Source for Stripe {
    fn name(&self) -> &'static str {
        "stripe"
    }

    fn title(&self) -> &'static str {
        "Stripe"
    }

    fn channel(&self) -> Channel {
        Channel::PlKsef
    }

    fn configure(
        &self,
        given: Value,
        former: Option<&Link>,
        seller: Option<Value>,
        now: Timestamp,
    ) -> Result<Link, String> {
        settings::configure(given, former, seller, self.environment, now)
    }

    async fn try_out(&self, link: &Link, now: Timestamp) -> Result<()> {
        let api = self.api(link, now);
        for list in ["invoices", "credit_notes", "tax_rates", "customers", "events"] {
            api.get::<serde::de::IgnoredAny>(list, &[("limit", "1")]).await?;
        }
        Ok(())
    }

    fn receive(
        &self,
        link: &Link,
        signature: &str,
        body: &[u8],
        now: Timestamp,
    ) -> Result<Option<DocumentNotice>, BadEvent> {
        event::verify(settings::secret(link, settings::SIGNING_SECRET), signature, body, now)?;
        let event: event::Event = serde_json::from_slice(body).map_err(|_| BadEvent::Unreadable)?;
        let Some(mut notice) = event.notice()? else { return Ok(None) };
        // It will be skipped, and its original is not to be looked for.
        notice.original = notice.original.filter(|_| self.admits(event.livemode) && event.account.is_none());
        notice.event = Some((event.id, kwit_core::Secret::new(body.to_vec())));
        Ok(Some(notice))
    }

    async fn prepare(
        &self,
        link: &Link,
        task: &Task,
        cache: &dyn FactCache,
        now: Timestamp,
    ) -> PreparedDocument {
        let mut prepared =
            Preparation { stripe: self, api: self.api(link, now), cache, number: None, issue_date: None };
        let outcome = match Settings::of(link) {
            Ok(settings) => prepared.run(&settings, task).await,
            Err(stop) => Err(stop),
        };
        PreparedDocument { number: prepared.number, issue_date: prepared.issue_date, outcome }
    }

    fn how_to_allow(&self, document: &str, rules: &str) -> String {
        format!(
            "Put it right in its metadata. If it is right as it is, add `{rules}` to `{ALLOW_KEY}` in its metadata, or to the client's `allow` for all its invoices. Then run it again with `kwit stripe retry {document}`."
        )
    }

    fn is_sale(&self, skipped_as: &str) -> bool {
        !matches!(skipped_as, "zero-total" | "voided" | "test-mode" | "live-mode" | "connected-account")
    }

    fn writes_back(&self, link: &Link) -> bool {
        link.settings["write_back"] == true
    }

    async fn write_back(&self, link: &Link, task: &Task, number: &str, now: Timestamp) -> Result<()> {
        self.api(link, now).set_metadata(task.kind, &task.document, NUMBER_KEY, number).await
    }

    async fn look_back(
        &self,
        link: &Link,
        since: Option<Timestamp>,
        cursor: Option<&str>,
        now: Timestamp,
    ) -> Result<Found> {
        look_back::page(&self.api(link, now), Settings::of(link)?.start_date, since, cursor).await
    }
}

/// The seller's day at a Unix time.
fn day_of(seconds: i64) -> Option<Date> {
    Timestamp::from_second(seconds).ok().map(|at| WARSAW.to_datetime(at).date())
}

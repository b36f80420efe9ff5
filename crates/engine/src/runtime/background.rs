//! The background jobs of a server: alerts and their mail, outage feeds, credentials, webhooks, sources and deleting old rows.

use std::time::Duration;

use kwit_core::waits::between;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::{
    Engine, Result, WebhookTransport, monitoring::RecentPasses, monitoring::Recounts,
    webhooks::HttpWebhookTransport,
};

const INVOICE_SCAN: Duration = Duration::from_secs(1);
const CONDITION_SCAN: Duration = Duration::from_secs(3);
const CREDENTIAL_SCAN: Duration = Duration::from_secs(15);
const FILINGS_SCAN: Duration = Duration::from_secs(10 * 60);
const SOURCE_SCAN: Duration = Duration::from_secs(5 * 60);
const TIDYING: Duration = Duration::from_secs(3600);

/// After a node's death, its scans are taken over within this, or three of their periods.
const SHORTEST_LEASE: Duration = Duration::from_secs(12);

impl Engine {
    /// Runs the background jobs until `stop`. It runs beside [`Engine::deliver`], and like that it
    /// spawns nothing. Any number of nodes may run it.
    pub async fn run_background_jobs(&self, stop: &CancellationToken) {
        self.run_background_jobs_with(&HttpWebhookTransport::new(self.config.webhooks_allow_private), stop)
            .await;
    }

    /// The same, with another way to the webhooks' receivers, as a simulation needs.
    pub async fn run_background_jobs_with(&self, post: &dyn WebhookTransport, stop: &CancellationToken) {
        // Each step of a scan is a transaction, so one may be cut off anywhere.
        let scans = async {
            tokio::join!(biased; self.scan_invoices(), self.scan_conditions(), self.scan_feeds(), self.scan_credentials(), self.scan_filings(), self.scan_sources(), self.tidy())
        };
        let sources = stop.run_until_cancelled(self.follow_sources());
        tokio::join!(biased; stop.run_until_cancelled(scans), self.send_webhooks(post, stop), self.mail_alerts(stop), sources);
        if let Err(error) = self.write(|engine, tx| Ok(tx.release_jobs(engine.node)?)).await {
            tracing::warn!(%error, "this node's background jobs could not be handed on, and their leases will run out");
        }
    }

    async fn scan_invoices(&self) {
        let (mut changes, period) = (self.changed.subscribe(), self.period(INVOICE_SCAN));
        loop {
            changes.mark_unchanged();
            let next = self.run_job("invoice alerts", period, self.alert_on_invoices()).await.flatten();
            let wait = next.map_or(period, |at| between(self.now(), at).min(period));
            // Always wait at least this long, so that invoices which fail at about the same time share
            // one alert.
            sleep(INVOICE_SCAN).await;
            let _ = tokio::time::timeout(wait.saturating_sub(INVOICE_SCAN), changes.changed()).await;
        }
    }

    async fn scan_conditions(&self) {
        let (mut recounts, period) = (Recounts::default(), self.period(CONDITION_SCAN));
        loop {
            self.run_job("condition alerts", period, self.alert_on_conditions(&mut recounts)).await;
            self.run_job("condition alerts", period, self.alert_on_sources()).await;
            sleep(period).await;
            // After the pause, so that a server which has just started has reported on its folders.
            self.run_job("condition alerts", period, self.alert_on_folders()).await;
        }
    }

    async fn scan_feeds(&self) {
        let (mut passes, period) = (RecentPasses::default(), self.period(self.feed_period()));
        loop {
            if self.run_job("outage feeds", period, self.follow_outages(&mut passes)).await.is_none() {
                passes = RecentPasses::default();
            }
            sleep(period).await;
        }
    }

    async fn scan_credentials(&self) {
        let period = self.period(CREDENTIAL_SCAN);
        loop {
            self.run_job("credential upkeep", period, Box::pin(self.keep_up_credentials())).await;
            sleep(period).await;
        }
    }

    /// It waits first, so that a node which has just started sees to the sending before anything else.
    async fn scan_filings(&self) {
        loop {
            sleep(FILINGS_SCAN).await;
            self.run_job("filings elsewhere", FILINGS_SCAN, self.keep_filings_known()).await;
        }
    }

    async fn scan_sources(&self) {
        loop {
            sleep(SOURCE_SCAN).await;
            self.run_job("catching up", SOURCE_SCAN, Box::pin(self.catch_up_with_sources())).await;
        }
    }

    async fn tidy(&self) {
        loop {
            self.run_job("tidying", TIDYING, self.forget_what_is_old()).await;
            Box::pin(self.carry_on_erasures()).await;
            sleep(TIDYING).await;
        }
    }

    /// Deletes old events, alerts and the like. A server does it every hour.
    pub async fn forget_what_is_old(&self) -> Result<()> {
        while self.write(|_, tx| Ok(tx.forget_old_events()?)).await? {}
        while self.write(|_, tx| Ok(tx.forget_old_files()?)).await? {}
        self.write(|_, tx| Ok(tx.forget_old_alerts().and_then(|()| tx.forget_old_throughput())?)).await?;
        self.write(|_, tx| Ok(tx.forget_old_responses()?)).await?;
        self.write(|_, tx| Ok(tx.forget_old_idempotency_keys()?)).await
    }

    /// A node that is set to poll seldom also scans seldom.
    fn period(&self, wanted: Duration) -> Duration {
        wanted.max(self.config.idle_poll)
    }

    /// Does `work`, unless another node has the job's lease. A failure is logged, and left for the next
    /// time.
    async fn run_job<T>(
        &self,
        name: &'static str,
        period: Duration,
        work: impl Future<Output = Result<T>>,
    ) -> Option<T> {
        let done = async {
            let has_lease = self.has_job_lease(name, SHORTEST_LEASE.max(period * 3)).await?;
            if has_lease { work.await.map(Some) } else { Ok(None) }
        };
        done.await
            .inspect_err(|error| tracing::warn!(job = name, %error, "a background job failed"))
            .ok()
            .flatten()
    }

    async fn has_job_lease(&self, name: &'static str, length: Duration) -> Result<bool> {
        // It reads first, so that most scans write nothing.
        match self.read(move |_, tx| Ok(tx.job_lease(name)?)).await? {
            Some((node, _)) if node != self.node => Ok(false),
            Some((_, until)) if between(self.now(), until) > length / 2 => Ok(true),
            _ => self.write(move |engine, tx| Ok(tx.lease_job(name, engine.node, length)?)).await,
        }
    }
}

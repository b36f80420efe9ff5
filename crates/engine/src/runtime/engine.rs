//! The handle that ties store, connectors and settings together.

use std::{ops::Deref, sync::Arc};

use jiff::Timestamp;
use kwit_core::{
    Channel, ClientId, Id, Random, Sha256,
    billing::Source,
    connector::{Connector, Lookup, OutageFeed},
    mail::Mailer,
};
use kwit_store::{ApiKey, Store, Tx};
use tokio::sync::{Notify, watch};

use super::{FairSemaphore, Gatherer, opened_keys::OpenedKeys, validators::Validators};
use crate::{
    Config, Error, Result,
    delivery::{Seats, Widths, review::KeptReviews},
    intake::Arrivals,
    monitoring::Counters,
    quota::Lines,
};

/// The networks that an engine can reach.
#[derive(Default)]
pub struct Networks {
    pub connectors: Vec<Arc<dyn Connector>>,
    pub sources: Vec<Arc<dyn Source>>,
    pub lookups: Vec<Arc<dyn Lookup>>,
    pub outage_feeds: Vec<Arc<dyn OutageFeed>>,
    pub mailer: Option<Arc<dyn Mailer>>,
}

/// One node's engine. Clones are cheap and share everything.
#[derive(Clone)]
pub struct Engine(Arc<Parts>);

/// What an [`Engine`] is made of.
pub struct Parts {
    pub(crate) store: Store,
    pub(crate) config: Config,
    pub(crate) networks: Networks,
    pub(crate) random: Arc<dyn Random>,
    pub(crate) node: Id,
    /// Tells this node's worker that something may be due. Other nodes find out by polling.
    pub(crate) wake: Notify,
    pub(crate) wake_copies: Notify,
    pub(crate) wake_sources: Notify,
    pub(crate) wake_webhooks: Notify,
    /// Tells those who wait for a verdict that this node has changed an invoice.
    pub(crate) changed: watch::Sender<()>,
    pub(crate) validators: Validators,
    pub(crate) opened_keys: OpenedKeys,
    pub(crate) kept_reviews: KeptReviews,
    /// Bounds how many workers are fetching invoices, so that the rest are free to send.
    pub(crate) sync_seats: FairSemaphore<ClientId>,
    pub(crate) copy_work: crate::copies::CopyWork,
    pub(crate) seats: Seats,
    /// Turns that are called from a line have seats of their own, so that neither kind can crowd out the other.
    pub(crate) line_seats: Seats,
    pub(crate) lines: Lines,
    pub(crate) counters: Counters,
    pub(crate) arrivals: Arrivals,
    pub(crate) widths: Widths,
    /// Bounds the bytes of the large invoices that are being sent.
    pub(crate) large_in_flight: FairSemaphore<ClientId>,
    /// By the hash of the key that is looked up.
    pub(crate) key_lookups: Gatherer<Sha256, (), Option<ApiKey>>,
}

impl Deref for Engine {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl Engine {
    pub fn new(store: Store, config: Config, networks: Networks, random: Arc<dyn Random>) -> Self {
        Self(Arc::new(Parts {
            node: Id::new(store.now(), &*random),
            sync_seats: FairSemaphore::new(config.concurrency.div_ceil(4), 2),
            store,
            config,
            networks,
            random,
            wake: Notify::new(),
            wake_copies: Notify::new(),
            copy_work: Default::default(),
            wake_sources: Notify::new(),
            wake_webhooks: Notify::new(),
            seats: Seats::default(),
            line_seats: Seats::default(),
            lines: Lines::default(),
            counters: Counters::default(),
            arrivals: Arrivals::default(),
            widths: Widths::default(),
            large_in_flight: FairSemaphore::new(10_000_000, 10_000_000),
            key_lookups: Gatherer::default(),
            changed: watch::Sender::new(()),
            validators: Validators::default(),
            opened_keys: OpenedKeys::default(),
            kept_reviews: KeptReviews::default(),
        }))
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The store's time.
    pub fn now(&self) -> Timestamp {
        self.store.now()
    }

    /// Whether the store answers.
    pub async fn ready(&self) -> Result<()> {
        self.read(|_, tx| Ok(tx.next_account_due(&kwit_store::Claimable::default()).map(drop)?)).await
    }

    /// The networks that this engine delivers through.
    pub fn channels(&self) -> impl Iterator<Item = Channel> {
        self.networks.connectors.iter().map(|connector| connector.channel())
    }

    pub(crate) fn connector(&self, channel: Channel) -> Result<&dyn Connector> {
        let found = self.networks.connectors.iter().find(|connector| connector.channel() == channel);
        found.map(AsRef::as_ref).ok_or_else(|| {
            Error::invalid("unsupported-channel", format!("This release does not deliver through {channel}."))
        })
    }

    pub(crate) fn jitter(&self) -> f64 {
        self.random.fraction()
    }

    pub(crate) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine, &mut Tx<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let engine = self.clone();
        self.store.read(move |tx| work(&engine, tx)).await
    }

    pub(crate) async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine, &mut Tx<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let engine = self.clone();
        self.store.write(move |tx| work(&engine, tx)).await
    }

    /// A write that does not wait for the disk, so that a read which makes one stays cheap. A power cut may undo it.
    pub(crate) async fn write_unsynced<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.store.write_unsynced(work).await
    }

    /// A write that may change invoices or make work due.
    pub(crate) async fn change<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine, &mut Tx<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let value = self.write(work).await?;
        self.wake.notify_one();
        self.changed.send_replace(());
        Ok(value)
    }
}

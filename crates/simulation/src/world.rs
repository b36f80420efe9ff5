//! One store, one sandbox and any number of nodes.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use jiff::{SignedDuration, Timestamp, civil::Date};
use kwit_core::{Clock, Environment, InvoiceId, Mode, settings::NoSettings};
use kwit_engine::{
    Config, Engine, Format, Intake, IntakeOptions, InvoiceDetail, Networks, Role, Submission, TenantScope,
};
use kwit_networks::{
    Connections, Links, NetworkSettings, PeppolSandboxKeys, SandboxAccess, SettingsReader, Transport,
};
use kwit_sandbox::{Options, PeppolCa, Sandbox};
use kwit_sources::{ServiceClient, Stripe, StripeAddresses};
use kwit_store::{Location, SecretKey, Store};
use tokio::{task::JoinHandle, time::Instant};
use tokio_util::sync::CancellationToken;

use crate::{
    fa3,
    sources::{Detour, RuntimeClock, SandboxDial, SandboxWire, Seeded, SettableClock},
};

/// The NIP that [`World::submit`] files for.
pub const SELLER: &str = "9999999999";

const SANDBOX: SandboxAccess = SandboxAccess {
    origin: "http://127.0.0.1:9090",
    peppol_keys: PeppolSandboxKeys {
        smp_ca: || PeppolCa::Smp.pem().ok(),
        ap_ca: || PeppolCa::AccessPoint.pem().ok(),
        sender: || PeppolCa::sender_pem().ok(),
    },
};

/// How a world begins.
#[derive(Clone)]
pub struct Setup {
    pub seed: u64,
    pub start: Timestamp,
    /// In the `sandbox` environment any seller has a credential; in `test` none has.
    pub config: Config,
    /// Anything but memory needs real time.
    pub location: Location,
    /// They point to the sandbox, whatever the environment in `config`.
    pub networks: NetworkSettings,
    /// Of the wire, each way.
    pub latency: Duration,
    pub detour: Option<Detour>,
    /// Whether the sandbox keeps every request and reply.
    pub record_exchanges: bool,
}

impl Default for Setup {
    /// A Tuesday morning, with nodes that seldom poll, so that idle hours cost nothing.
    fn default() -> Self {
        Self {
            seed: 1,
            start: "2027-02-02T08:00:00Z".parse().unwrap(),
            config: Config { idle_poll: Duration::from_secs(120), ..Config::new(Environment::Sandbox) },
            location: Location::Memory,
            networks: NetworkSettings::read(&mut SettingsReader::new(
                Environment::Sandbox,
                SANDBOX,
                &mut NoSettings,
            ))
            .unwrap(),
            latency: Duration::from_millis(10),
            detour: None,
            record_exchanges: false,
        }
    }
}

pub struct World {
    pub sandbox: Sandbox,
    /// The engine that takes invoices in. It delivers once it is [started](World::start).
    pub engine: Engine,
    pub setup: Setup,
    store: Store,
    clock: Arc<SettableClock>,
    random: Arc<Seeded>,
}

/// A running node. Dropping it is a crash.
pub struct Node {
    task: JoinHandle<()>,
    stop: CancellationToken,
}

/// Runs `work` on a runtime of the kind that a world needs.
pub(crate) fn in_virtual_time<T>(work: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.unwrap().block_on(work)
}

impl World {
    pub async fn new(setup: Setup) -> Self {
        let clock = RuntimeClock { start: setup.start, started: Instant::now() };
        let options = Options {
            clock: Arc::new(move || clock.now()),
            seed: setup.seed,
            record_exchanges: setup.record_exchanges,
            ..Options::default()
        };
        let sandbox = Sandbox::new(options).unwrap();
        let clock = Arc::new(SettableClock { truth: clock, lead: Mutex::default() });
        let key = SecretKey::generate().unwrap();
        let store = Store::open(
            &setup.location,
            setup.config.environment,
            &key,
            clock.clone(),
            kwit_store::testing::NO_UPGRADE,
        )
        .await
        .unwrap();
        let random = Arc::new(Seeded(Mutex::new(fastrand::Rng::with_seed(setup.seed))));
        let engine =
            Engine::new(store.clone(), setup.config.clone(), networks(&setup, &sandbox), random.clone());
        Self { sandbox, engine, setup, store, clock, random }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Another node's engine, on the same store.
    pub fn another_engine(&self) -> Engine {
        self.engine_through(|networks| networks)
    }

    /// The same, with settings of its own.
    pub fn engine_with(&self, config: Config) -> Engine {
        Engine::new(self.store.clone(), config, networks(&self.setup, &self.sandbox), self.random.clone())
    }

    /// The same, with something between it and the networks.
    pub(crate) fn engine_through(&self, wrap: impl FnOnce(Networks) -> Networks) -> Engine {
        let networks = wrap(networks(&self.setup, &self.sandbox));
        Engine::new(self.store.clone(), self.setup.config.clone(), networks, self.random.clone())
    }

    /// The same networks and time, and an empty store, to play a restored backup with.
    pub async fn with_another_store(&self) -> Self {
        let (setup, key) = (self.setup.clone(), SecretKey::generate().unwrap());
        let store = Store::open(
            &Location::Memory,
            setup.config.environment,
            &key,
            self.clock.clone(),
            kwit_store::testing::NO_UPGRADE,
        );
        let (store, sandbox, random) = (store.await.unwrap(), self.sandbox.clone(), self.random.clone());
        let engine =
            Engine::new(store.clone(), setup.config.clone(), networks(&setup, &sandbox), random.clone());
        Self { sandbox, engine, setup, store, clock: self.clock.clone(), random }
    }

    /// Has [`World::engine`] deliver.
    #[must_use]
    pub fn start(&self) -> Node {
        Node::start(self.engine.clone())
    }

    /// The true time, which the networks have.
    pub fn now(&self) -> Timestamp {
        self.clock.truth.now()
    }

    /// Moves Kwit's wall clock alone.
    pub fn set_clock(&self, step: SignedDuration) {
        *self.clock.lead.lock().unwrap() += step;
    }

    /// In Warsaw.
    pub fn today(&self) -> Date {
        jiff::tz::TimeZone::get("Europe/Warsaw").unwrap().to_datetime(self.now()).date()
    }

    /// Hands in an invoice of [`SELLER`]'s, dated today.
    pub async fn submit(&self, number: &str, mode: Mode) -> InvoiceId {
        let options = IntakeOptions { mode: Some(mode), ..IntakeOptions::default() };
        self.hand_in(fa3(SELLER, number, self.today()), options).await.unwrap().invoice.id
    }

    pub async fn hand_in(&self, bytes: Vec<u8>, options: IntakeOptions) -> Intake {
        let submission = Submission { format: Format::of(&bytes), bytes, options, name: None };
        self.engine.intake(&TenantScope::Operator).submit(submission, None).await
    }

    pub async fn invoice(&self, id: InvoiceId) -> InvoiceDetail {
        self.engine.invoices(&TenantScope::Operator).get(id).await.unwrap()
    }

    /// The invoice once it has a verdict or needs a person, or as it is after `patience`.
    pub async fn verdict(&self, id: InvoiceId, patience: Duration) -> InvoiceDetail {
        self.engine.invoices(&TenantScope::Operator).await_verdict(id, patience).await.unwrap()
    }
}

fn networks(setup: &Setup, sandbox: &Sandbox) -> Networks {
    let wire = SandboxWire { sandbox: sandbox.clone(), detour: setup.detour.clone(), latency: setup.latency };
    let wire = Arc::new(wire);
    let client = ServiceClient::new(wire.clone(), setup.config.network_timeout);
    let transport = Transport::new(wire, setup.config.network_timeout);
    let environment = setup.config.environment;
    let Connections { connectors, lookups, outage_feeds, mailer } = setup.networks.connect(&Links {
        environment,
        guarded: transport.clone(),
        transport,
        dial: &|_| Arc::new(SandboxDial(sandbox.clone())),
    });
    let stripe = Arc::new(Stripe::new(client, environment, StripeAddresses::sandbox(SANDBOX.origin)));
    Networks { connectors, sources: vec![stripe], lookups, outage_feeds, mailer: Some(mailer) }
}

impl Node {
    #[must_use]
    pub fn start(engine: Engine) -> Self {
        let stop = CancellationToken::new();
        let stopped = stop.clone();
        Self { task: tokio::spawn(async move { engine.deliver(Role::Server, &stopped).await }), stop }
    }

    /// Lets it finish the calls under way.
    pub async fn stop(mut self) {
        self.stop.cancel();
        (&mut self.task).await.unwrap();
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.task.abort();
    }
}

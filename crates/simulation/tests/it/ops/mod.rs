//! What an operator relies on: the care list, alerts, outages, webhooks, papers and metrics.

mod alerts;
mod both_engines;
mod care;
mod exports;
mod http;
mod metrics;
mod outages;
mod webhooks;

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use jiff::civil::Date;
use kwit_core::{ClientId, InvoiceId, Mode};
use kwit_engine::{
    Alert, AlertFilter, AlertKind, Audience, CareEntry, CareFilter, ClientSettings, Decision, Engine, Format,
    IntakeOptions, Paging, ShownWebhook, Submission, TenantScope, WebhookRequest, WebhookResponse,
    WebhookSettings, WebhookTransport,
};
use kwit_sandbox::{Effect, Fault, KsefEffect};
use kwit_simulation::{SELLER, Setup, World, fa3};
use tokio::{
    task::JoinHandle,
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;

const ALL: &TenantScope = &TenantScope::Operator;
const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

/// A node's background duties. Dropping it is a crash.
struct Attendant(JoinHandle<()>);

impl Attendant {
    fn start(engine: &Engine, receivers: &Receivers) -> Self {
        let (engine, receivers) = (engine.clone(), receivers.clone());
        Self(tokio::spawn(async move {
            engine.run_background_jobs_with(&receivers, &CancellationToken::new()).await
        }))
    }

    fn alone(engine: &Engine) -> Self {
        Self::start(engine, &Receivers::default())
    }
}

impl Drop for Attendant {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// `None` is silence.
type Manner = Box<dyn Fn(&WebhookRequest) -> Option<WebhookResponse> + Send>;

/// Every webhook's receiver. They answer 204 until they are told otherwise.
#[derive(Clone, Default)]
struct Receivers {
    manner: Arc<Mutex<Option<Manner>>>,
    heard: Arc<Mutex<Vec<(Instant, WebhookRequest)>>>,
}

impl Receivers {
    fn answer(&self, manner: impl Fn(&WebhookRequest) -> Option<WebhookResponse> + Send + 'static) {
        *self.manner.lock().unwrap() = Some(Box::new(manner));
    }

    fn heard_by(&self, name: &str) -> Vec<(Instant, WebhookRequest)> {
        self.heard.lock().unwrap().iter().filter(|(_, request)| request.url == url(name)).cloned().collect()
    }

    fn bodies(&self, name: &str) -> Vec<serde_json::Value> {
        self.heard_by(name).iter().map(|(_, request)| serde_json::from_str(&request.body).unwrap()).collect()
    }
}

#[async_trait]
impl WebhookTransport for Receivers {
    async fn post(&self, request: WebhookRequest) -> Result<WebhookResponse, String> {
        let reply = self.manner.lock().unwrap().as_ref().map_or(status(204), |manner| manner(&request));
        self.heard.lock().unwrap().push((Instant::now(), request));
        sleep(Duration::from_millis(5)).await;
        match reply {
            Some(reply) => Ok(reply),
            None => std::future::pending().await,
        }
    }
}

fn status(status: u16) -> Option<WebhookResponse> {
    Some(WebhookResponse { status, retry_after: None })
}

fn url(name: &str) -> String {
    format!("http://127.0.0.1/{name}")
}

fn settings(name: &str, client: &str) -> WebhookSettings {
    let client = Some(Audience::try_from(client.to_owned()).unwrap());
    WebhookSettings { client, url: url(name), ..WebhookSettings::default() }
}

async fn hook(world: &World, name: &str, client: &str) -> ShownWebhook {
    world.engine.webhooks(ALL).create(settings(name, client)).await.unwrap()
}

async fn world() -> World {
    World::new(Setup::default()).await
}

/// For tests that last days.
async fn drowsy_world() -> World {
    let mut setup = Setup::default();
    setup.config.idle_poll = HOUR;
    World::new(setup).await
}

async fn new_client(world: &World, name: &str) -> ClientId {
    world.engine.clients(ALL).create(name.parse().unwrap(), ClientSettings::default()).await.unwrap().id
}

async fn submit(world: &World, client: &str, number: &str, issued: Date) -> InvoiceId {
    let options = IntakeOptions { client: client.parse().ok(), ..IntakeOptions::default() };
    world.hand_in(fa3(SELLER, number, issued), options).await.unwrap().invoice.id
}

async fn upload(world: &World, count: usize, issued: Date, mode: Mode) -> Vec<InvoiceId> {
    let upload = world.engine.intake(ALL).begin_upload(false);
    let submissions = (0..count).map(|place| Submission {
        bytes: fa3(SELLER, &format!("{issued}/{place}"), issued),
        format: Format::Xml,
        options: IntakeOptions { mode: Some(mode), ..IntakeOptions::default() },
        name: None,
    });
    let taken = upload.store(upload.check(submissions.collect()).await.unwrap()).await.unwrap();
    upload.finish().await.unwrap();
    taken.into_iter().map(|it| it.unwrap().invoice.id).collect()
}

/// Makes one event, without the network.
async fn cancelled(world: &World, client: &str, number: &str) -> InvoiceId {
    let id = submit(world, client, number, world.today()).await;
    world.engine.invoices(ALL).cancel(id, decision()).await.unwrap().id
}

fn decision() -> Decision {
    Decision { actor: "test".to_owned(), note: Some("looked into it".to_owned()) }
}

fn days_ago(world: &World, days: i64) -> Date {
    world.today() - jiff::Span::new().days(days)
}

fn script_for(world: &World, number: &str, effect: impl Into<Effect>) {
    world.sandbox.script(Fault::new(effect).for_invoice(number).once()).unwrap();
}

/// Oldest first.
async fn alerts(world: &World, kind: AlertKind) -> Vec<Alert> {
    let filter = AlertFilter { kind: Some(kind), client: None };
    world
        .engine
        .monitoring(ALL)
        .alerts(filter, Paging::first(1000))
        .await
        .unwrap()
        .items
        .into_iter()
        .rev()
        .collect()
}

async fn care(world: &World) -> Vec<CareEntry> {
    world.engine.care(ALL).list(CareFilter::default(), Paging::default()).await.unwrap().items
}

/// Runs a program, and gives what it printed if it succeeded.
fn run(command: &mut std::process::Command) -> String {
    let output = command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{printed}{}", String::from_utf8_lossy(&output.stderr));
    printed
}

//! From Stripe's objects to KSeF's ledger. No expected figure comes from the code under test.

mod amounts;
mod books;
mod buyers;
mod care;
mod catch_up;
mod copies;
mod corrections;
mod doubts;
mod events;
mod faults;
mod objects;
mod supplies;

use std::time::Duration;

use kwit_core::{ClientId, State};
use kwit_engine::{
    CareEntry, CareFilter, Decision, Engine, Paging, SourceDocument, SourceState, TenantScope,
};
use kwit_sandbox::{Route, StripeEvent};
use kwit_simulation::{Setup, World};
use serde_json::{Value, json};
use tokio::{task::JoinSet, time::sleep};
use tokio_util::sync::CancellationToken;

const STRIPE: &str = "stripe";
const ALL: &TenantScope = &TenantScope::Operator;

/// A world whose client `local` is connected to Stripe.
struct Shop {
    world: World,
}

/// A server. Dropping it is a crash.
fn serve(engine: Engine) -> JoinSet<()> {
    let mut node = JoinSet::new();
    node.spawn(async move {
        let never = CancellationToken::new();
        tokio::join!(biased; engine.deliver(kwit_engine::Role::Server, &never), engine.run_background_jobs(&never));
    });
    node
}

fn with(mut object: Value, changes: Value) -> Value {
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    object
}

fn decision() -> Decision {
    Decision { actor: "test".to_owned(), note: None }
}

/// The texts of all elements of that name.
fn texts<'a>(xml: &'a str, name: &str) -> Vec<&'a str> {
    xml.split(&format!("<{name}>")).skip(1).map(|rest| rest.split('<').next().unwrap()).collect()
}

/// Each of `expected` is `Name=text`, with `|` between the texts of a repeated element.
#[track_caller]
fn shows(xml: &str, expected: &str) {
    for (name, text) in expected.split("; ").map(|pair| pair.split_once('=').unwrap()) {
        assert_eq!(texts(xml, name).join("|"), text, "{name} in {xml}");
    }
}

impl Shop {
    async fn open(settings: Value) -> Self {
        Self::on(Setup::default(), settings).await
    }

    async fn on(setup: Setup, settings: Value) -> Self {
        let shop = Self { world: World::new(setup).await };
        objects::rates().into_iter().for_each(|rate| drop(shop.put(rate)));
        shop.connect(settings).await.unwrap();
        shop
    }

    async fn connect(&self, changes: Value) -> kwit_engine::Result<Value> {
        let usual = serde_json::from_str(include_str!("../../../templates/stripe/settings.json")).unwrap();
        let settings = with(with(usual, json!({"write_back": false})), changes);
        self.world.engine.sources(ALL).connect(ClientId::local(), STRIPE, settings).await
    }

    fn serve(&self) -> JoinSet<()> {
        serve(self.world.engine.clone())
    }

    fn put(&self, object: Value) -> Option<StripeEvent> {
        self.world.sandbox.put_in_stripe(object).unwrap()
    }

    async fn deliver(&self, event: &StripeEvent) {
        let signature = event.signature(self.world.now());
        let received =
            self.world.engine.receive_event(ClientId::local(), STRIPE, &signature, event.body.as_bytes());
        assert!(received.await.unwrap());
    }

    /// Gives Stripe the object, delivers its event, and gives the document once it has been read.
    async fn issue(&self, object: Value) -> SourceDocument {
        self.deliver(&self.put(object.clone()).unwrap()).await;
        self.read(object["id"].as_str().unwrap()).await
    }

    async fn document(&self, id: &str) -> SourceDocument {
        self.world.engine.sources(ALL).document(ClientId::local(), STRIPE, id.to_owned()).await.unwrap().0
    }

    async fn read(&self, id: &str) -> SourceDocument {
        self.until(id, |it| !matches!(it.state, SourceState::Pending | SourceState::Waiting)).await
    }

    async fn until(&self, id: &str, holds: impl Fn(&SourceDocument) -> bool) -> SourceDocument {
        for round in 0..300 {
            let document = self.document(id).await;
            if holds(&document) {
                return document;
            }
            sleep(Duration::from_millis(100 + round * round)).await;
        }
        panic!("it stays as {:#?}", self.document(id).await);
    }

    async fn retry(&self, id: &str) -> SourceDocument {
        let engine = &self.world.engine;
        engine.sources(ALL).retry(ClientId::local(), STRIPE, id.to_owned(), decision()).await.unwrap();
        self.read(id).await
    }

    /// The XML that KSeF accepted.
    async fn accepted(&self, document: &SourceDocument) -> String {
        let id = document.invoice_id.unwrap_or_else(|| panic!("it has no invoice: {document:#?}"));
        let detail = self.world.verdict(id, Duration::from_secs(3600)).await;
        assert_eq!(detail.invoice.state, State::Accepted, "{detail:#?}");
        String::from_utf8(self.world.engine.invoices(ALL).document(id).await.unwrap().1.to_vec()).unwrap()
    }

    async fn file(&self, object: Value) -> String {
        self.accepted(&self.issue(object).await).await
    }

    async fn care(&self) -> Vec<CareEntry> {
        self.world.engine.care(ALL).list(CareFilter::default(), Paging::default()).await.unwrap().items
    }

    /// The number of every copy that KSeF has been sent, sorted.
    fn sent(&self) -> Vec<String> {
        let copies = json!(self.world.sandbox.ledger().unwrap().copies);
        let mut numbers: Vec<_> =
            copies.as_array().unwrap().iter().map(|it| it["number"].as_str().unwrap().to_owned()).collect();
        numbers.sort();
        numbers
    }

    fn calls(&self, route: impl Into<Route>) -> usize {
        let route = route.into();
        self.world.sandbox.ledger().unwrap().calls.iter().filter(|call| call.route == route).count()
    }

    async fn metadata(&self, path: &str) -> Value {
        let request =
            http::Request::get(format!("/stripe/v1/{path}")).header("authorization", "Bearer rk_test_1");
        let reply = self.world.sandbox.call(request.body(Default::default()).unwrap()).await.unwrap();
        serde_json::from_slice::<Value>(reply.body()).unwrap()["metadata"].take()
    }
}

#[track_caller]
fn stopped(document: &SourceDocument, state: SourceState, code: &str) {
    assert_eq!((document.state, document.code()), (state, code), "{document:#?}");
}

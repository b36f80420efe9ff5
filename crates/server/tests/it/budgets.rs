//! The API's own limits.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::future::join_all;
use jiff::Timestamp;
use kwit_core::{ClientId, Clock, Environment, waits::after};
use kwit_engine::{ApiBudget, Config, Engine, Networks, NewKey, Scope, SystemRandom, TenantScope};
use kwit_store::{Location, SecretKey, Store, testing::Database};
use serde_json::json;

use crate::rig::{Answer, Caller, Rig, Server};

/// Stands still until it is moved, so that a slow machine does not stretch a burst.
struct HeldClock(Mutex<Timestamp>);

impl Clock for HeldClock {
    fn now(&self) -> Timestamp {
        *self.0.lock().unwrap()
    }
}

impl HeldClock {
    fn advance(&self, millis: u64) {
        let later = after(self.now(), Duration::from_millis(millis));
        *self.0.lock().unwrap() = later;
    }
}

async fn held_engine(location: &Location) -> (Engine, Arc<HeldClock>) {
    let clock = Arc::new(HeldClock(Mutex::new(Timestamp::now())));
    let key = SecretKey::generate().unwrap();
    let store =
        Store::open(location, Environment::Sandbox, &key, clock.clone(), kwit_store::testing::NO_UPGRADE)
            .await
            .unwrap();
    (
        Engine::new(store, Config::new(Environment::Sandbox), Networks::default(), Arc::new(SystemRandom)),
        clock,
    )
}

fn refused(answers: &[Answer]) -> usize {
    answers.iter().filter(|answer| answer.status == 429).count()
}

async fn burst(caller: &Caller, path: &str, body: &str, calls: usize) -> Vec<Answer> {
    join_all((0..calls).map(|_| caller.post(path, body.to_owned()))).await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_burst_is_counted_against_its_client_and_scope() {
    let (rig, (engine, clock)) = (Rig::new().await, held_engine(&Location::Memory).await);
    let server = Server::start(engine.clone(), true).await;
    let caller = async |client: Option<&str>| {
        let new =
            NewKey { client: client.map(|it| it.parse().unwrap()), scopes: Scope::ALL.to_vec(), label: None };
        rig.operator
            .at(&server)
            .with_key(engine.keys(&TenantScope::Operator).create(new).await.unwrap().key.expose())
    };
    let (acme, acme_too, operator) =
        (caller(Some("acme")).await, caller(Some("acme")).await, caller(None).await);

    let answers = burst(&acme, "/invoices/xml", "", 25).await;
    assert_eq!(refused(&answers), 5);
    let over = acme_too.post("/validate", "").await;
    assert!(over.problem(429, "rate-limited").contains("20 calls in 1 s"));
    assert_eq!(over.header("retry-after"), "1");
    acme.get("/invoices").await.expect(200);
    acme.get("/keys").await.expect(200);

    // The operator's key spends what the client that it names has left, and otherwise `local`'s.
    operator.post("/invoices/xml?client=acme", "").await.expect(429);
    operator.post_json("/invoices", &json!({"client": "acme"})).await.expect(429);
    assert_eq!(refused(&burst(&operator, "/invoices/xml?client=typo", "", 12).await), 0);
    assert_eq!(refused(&burst(&operator, "/invoices", "{}", 12).await), 4);

    clock.advance(999);
    acme.post("/validate", "").await.expect(429);
    clock.advance(1);
    assert_eq!(refused(&burst(&acme, "/invoices/xml", "", 21).await), 1);
}

#[tokio::test]
async fn the_minute_slides_and_outlasts_the_second() {
    let (engine, clock) = held_engine(&Location::Memory).await;
    let spend = async || engine.count_api_call(ClientId::local(), ApiBudget::Submit).await.unwrap();
    for _ in 0..600 {
        assert_eq!(spend().await, None);
        clock.advance(50);
    }
    let spent = spend().await.unwrap();
    assert_eq!((spent.window.calls, spent.wait), (600, Duration::from_secs(30)));
    clock.advance(30_000);
    assert_eq!(spend().await, None);
    assert_eq!(spend().await.unwrap().wait, Duration::from_millis(50));
}

kwit_store::on_both_engines!(nodes_share_one_budget);

async fn nodes_share_one_budget(database: Database) {
    let rig = Rig::with(database, Config::new(Environment::Sandbox), true).await;
    let other_node = Server::start(rig.world.another_engine(), true).await;
    let callers = [rig.operator.clone(), rig.operator.at(&other_node)];
    let answers = join_all((0..40).map(|call| callers[call % 2].get("/care"))).await;
    assert_eq!(answers.iter().filter(|it| it.status == 200).count(), 30);
    assert_eq!(refused(&answers), 10);
    let wait: u32 = rig.operator.get("/care").await.header("retry-after").parse().unwrap();
    assert!((2..=60).contains(&wait));
}

#[tokio::test(flavor = "multi_thread")]
async fn budgets_can_be_lifted() {
    let rig = Rig::new().await;
    let answers = join_all((0..40).map(|_| rig.operator.get("/care"))).await;
    assert!(answers.iter().all(|it| it.status == 200));
}

//! The care list, events, webhooks, exports and metrics.

use std::io::{Cursor, Read};

use axum::{Router, http::HeaderMap, routing::post};
use kwit_core::Environment;
use kwit_engine::{Config, Scope};
use kwit_sandbox::{Fault, KsefEffect};
use kwit_store::testing::Database;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::mpsc};

use crate::rig::{Answer, Rig};

fn unzipped(answer: &Answer) -> Vec<Vec<u8>> {
    let mut zip = zip::ZipArchive::new(Cursor::new(&answer.bytes)).unwrap();
    let read = |index| {
        let mut bytes = Vec::new();
        zip.by_index(index).ok()?.read_to_end(&mut bytes).unwrap();
        Some(bytes)
    };
    (0..).map_while(read).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dead_letter_is_listed_alerted_and_retried() {
    let config = Config { retry_waits: Vec::new(), ..Config::new(Environment::Sandbox) };
    let rig = Rig::with(Database::sqlite(), config, false).await;
    rig.world.sandbox.script(Fault::new(KsefEffect::InvoiceStatus { code: 550 }).once()).unwrap();
    let (api, _node) = (&rig.operator, rig.start_all());
    let path = rig.submit(api, "FV/1").await;
    assert_eq!(api.get(&format!("{path}?wait=60")).await.field("state"), "dead_letter");
    assert_eq!(api.list("/care?kind=dead_letter", "invoice").await[0]["number"], "FV/1");
    api.until("/alerts", |it| !it.each("kind").is_empty()).await;

    let stranger = rig.caller(Some("other"), Scope::ALL).await;
    for list in ["/care", "/alerts", "/events", "/outages"] {
        assert!(stranger.list(list, "id").await.is_empty(), "{list}");
    }
    assert_eq!(stranger.post("/care/retry", "").await.json()["retried"], 0);
    assert_eq!(api.post("/care/retry?kind=blocked", "").await.json()["retried"], 0);
    assert_eq!(api.post_json("/care/retry", &json!({"kind": "blocked"})).await.json()["retried"], 0);
    let filter = json!({"kind": "dead_letter", "note": "KSeF is back"});
    api.post_json("/care/retry?kind=blocked", &filter).await.problem(422, "invalid-request");
    assert_eq!(api.post_json("/care/retry", &filter).await.json(), json!({"retried": 1, "skipped": 0}));
    assert_eq!(api.get(&format!("{path}?wait=60")).await.field("state"), "accepted");
    assert!(api.list("/care", "id").await.is_empty());

    let events = api.get("/events?type=invoice.accepted").await;
    assert_eq!(events.each("type"), ["invoice.accepted"]);
    let later = format!("/events?type=invoice.accepted&cursor={}", events.field("cursor"));
    assert!(api.list(&later, "id").await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_webhook_is_made_sent_to_replayed_and_removed() {
    let (post_box, mut letters) = mpsc::unbounded_channel();
    let receive = move |headers: HeaderMap, body: String| async move {
        post_box.send((headers, serde_json::from_str::<Value>(&body).unwrap())).unwrap();
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/", post(receive))).into_future());

    let config = Config { webhooks_allow_private: true, ..Config::new(Environment::Sandbox) };
    let rig = Rig::with(Database::sqlite(), config, false).await;
    let (api, _node) = (&rig.operator, rig.start_all());
    let settings = json!({"client": "*", "url": url, "events": ["invoice.accepted"]});
    let made = api.post_json("/webhooks", &settings).await.expect(201);
    let path = format!("/webhooks/{}", made.field("id"));
    rig.submit(api, "FV/1").await;
    let (first, event) = letters.recv().await.unwrap();
    assert_eq!((&event["type"], &event["data"]["number"]), (&json!("invoice.accepted"), &json!("FV/1")));

    let log = api.until(&format!("{path}/deliveries?state=delivered"), |it| it.each("id").len() == 1).await;
    let rotated = api.post(&format!("{path}/rotate"), "").await.expect(200);
    assert_ne!(rotated.field("secret"), made.field("secret"));
    let replayed = api.post_json(&format!("{path}/replay"), &json!({"delivery": log.each("id")[0]})).await;
    assert_eq!(replayed.json()["queued"], 1);
    assert_eq!(letters.recv().await.unwrap().0["webhook-id"], first["webhook-id"]);

    let disabled = api.put(&path, &json!({"url": url, "disabled": true})).await.expect(200);
    assert_eq!(disabled.json()["disabled"], true);
    for answer in [disabled, api.get(&path).await, api.get("/webhooks").await] {
        assert!(answer.text().contains(&url) && !answer.text().contains(&rotated.field("secret")));
    }
    api.delete(&path).await.expect(204);
    api.get(&path).await.problem(404, "not-found");
}

#[tokio::test(flavor = "multi_thread")]
async fn evidence_and_exports_are_files_within_one_budget() {
    let rig = Rig::with(Database::sqlite(), Config::new(Environment::Sandbox), true).await;
    let acme = rig.caller(Some("acme"), Scope::ALL).await;
    let path = rig.submit(&acme, "FV/1").await;
    rig.submit(&acme, "FV/2").await;
    rig.submit(&rig.operator, "FV/3").await;

    assert!(unzipped(&acme.get(&format!("{path}/evidence")).await.expect(200)).contains(&rig.xml("FV/1")));
    let files = unzipped(&acme.get("/export").await.expect(200));
    assert_eq!(["FV/1", "FV/2", "FV/3"].map(|it| files.contains(&rig.xml(it))), [true, true, false]);
    for _ in 0..8 {
        let table = acme.get("/export?format=csv&number=FV/2").await.expect(200);
        assert!(table.text().contains("FV/2") && !table.text().contains("FV/1"));
        assert!(table.header("content-disposition").ends_with(".csv\""));
    }
    acme.get(&format!("{path}/evidence")).await.problem(429, "rate-limited");

    acme.get("/metrics").await.problem(403, "forbidden");
    assert!(rig.operator.get("/metrics").await.expect(200).text().contains("# TYPE kwit_"));
}

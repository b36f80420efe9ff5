//! Real events of every type, against their schemas.

use std::collections::BTreeSet;

use axum::{Router, http::HeaderMap, routing::post};
use kwit_core::Environment;
use kwit_engine::{Config, EventKind};
use kwit_sandbox::{Fault, KsefEffect};
use kwit_store::testing::Database;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::mpsc};

use super::conformance::{assert_matches, check};
use crate::rig::{Answer, OPENAPI, Rig};

/// Makes every type of event happen, and gives all the events that `GET /events` then lists.
pub async fn of_every_type(rig: &Rig) -> Vec<Value> {
    let api = &rig.operator;
    let cancelled = rig.submit(api, "FV/cancelled").await;
    api.post(&format!("{cancelled}/cancel"), "").await.expect(200);
    let blocked = rig.submit(api, "FV/blocked").await;
    api.post_json(&format!("{blocked}/resolve"), &json!({"outcome": "elsewhere"})).await.expect(200);
    api.post(&format!("{blocked}/reopen"), "").await.expect(200);

    let credential = json!({"channel": "PL-KSEF", "nip": kwit_simulation::SELLER, "token": "t"});
    api.post_json("/credentials", &credential).await.expect(201);
    crate::inbox::receive(rig, api).await;
    for (number, code) in [("FV/rejected", 450), ("FV/dead-letter", 550)] {
        rig.world.sandbox.script(Fault::new(KsefEffect::InvoiceStatus { code }).for_invoice(number)).unwrap();
        rig.submit(api, number).await;
    }
    let accepted = rig.submit(api, "FV/accepted").await;
    api.post_json(&format!("{accepted}/copies"), &json!({"email": "buyer@buyer.example"})).await.expect(201);

    let platform = json!({"channel": "FR-PA", "siren": "999999998", "client_id": "a", "client_secret": "b"});
    api.post_json("/credentials", &platform).await.expect(201);
    let french = kwit_simulation::french::invoice("999999998", "FA-1", rig.world.today());
    let french = api.post("/invoices/xml", french).await.expect(202).header("location").to_owned();
    let payment = json!({"reference": "1", "amount": "10.00", "date": "2026-12-01"});
    api.post_json(&format!("{french}/payments"), &payment).await.expect(201);

    let _node = rig.start_all();
    api.until(&format!("{accepted}/receipt"), |it| it.status == 200).await;
    let has_all = |it: &Answer| EventKind::ALL.iter().all(|kind| it.each("type").contains(&json!(kind)));
    api.until("/events", has_all).await.json()["items"].as_array().unwrap().clone()
}

/// With no credential and no retries, so that an invoice can be blocked or become a dead letter at once.
pub async fn rig() -> Rig {
    let config =
        Config { retry_waits: Vec::new(), webhooks_allow_private: true, ..Config::new(Environment::Test) };
    Rig::with(Database::sqlite(), config, false).await
}

#[tokio::test(flavor = "multi_thread")]
async fn an_event_of_each_type_matches_its_own_schema_and_no_other() {
    let mapping = OPENAPI["components"]["schemas"]["Event"]["discriminator"]["mapping"].as_object().unwrap();
    assert_eq!(mapping.len(), EventKind::ALL.len());
    for event in of_every_type(&rig().await).await {
        for (kind, to) in mapping {
            let result = check(&event, &json!({"$ref": to}));
            assert_eq!(result.is_ok(), event["type"] == *kind, "as {kind}: {result:?} in {event}");
        }
        // Every field of `data` is always sent, so the schema must notice when one is not.
        for name in event["data"].as_object().unwrap().keys() {
            let mut partial = event.clone();
            partial["data"].as_object_mut().unwrap().remove(name);
            let schema = json!({"$ref": mapping[event["type"].as_str().unwrap()]});
            assert!(check(&partial, &schema).is_err(), "`{name}` is not required in {}", event["type"]);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_receiver_gets_what_the_webhooks_section_describes() {
    let (sender, mut posts) = mpsc::unbounded_channel();
    let receive = move |headers: HeaderMap, body: String| async move {
        let _ = sender.send((headers, body));
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/", post(receive))).into_future());

    let rig = rig().await;
    of_every_type(&rig).await;
    let id = rig.operator.post_json("/webhooks", &json!({"url": url})).await.expect(201).field("id");
    let everything = json!({"since": "2020-01-01T00:00:00Z"});
    rig.operator.post_json(&format!("/webhooks/{id}/replay"), &everything).await.expect(200);
    let _node = rig.start_all();

    let (webhook, mut seen) = (&OPENAPI["webhooks"]["event"]["post"], BTreeSet::new());
    while seen.len() < EventKind::ALL.len() {
        let post = tokio::time::timeout(std::time::Duration::from_secs(60), posts.recv());
        let (headers, body) = post.await.unwrap().unwrap();
        for parameter in webhook["parameters"].as_array().unwrap() {
            assert!(headers.contains_key(parameter["name"].as_str().unwrap()), "{parameter}");
        }
        let media = &webhook["requestBody"]["content"][headers["content-type"].to_str().unwrap()];
        let event: Value = serde_json::from_str(&body).unwrap();
        assert!(media["schema"].is_object());
        assert_matches(&event, &media["schema"]);
        seen.insert(event["type"].to_string());
    }
}

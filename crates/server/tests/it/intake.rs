//! Taking one invoice.

use futures_util::{StreamExt, stream::FuturesUnordered};
use kwit_core::Sha256;
use reqwest::Method;
use serde_json::json;

use crate::rig::{Rig, send};

#[tokio::test(flavor = "multi_thread")]
async fn the_same_content_is_one_invoice_and_other_content_clashes() {
    let rig = Rig::new().await;
    let first = rig.operator.post("/invoices/xml", rig.xml("FV/1")).await.expect(202);
    assert_eq!(first.field("state"), "queued");
    assert_eq!(first.field("client"), "local");
    assert_eq!(first.field("sha256"), Sha256::of(&rig.xml("FV/1")).to_string());
    let again = rig.operator.post("/invoices/xml", rig.xml("FV/1")).await.expect(200);
    assert_eq!(again.json(), first.json());

    let clash = rig.operator.post_json("/invoices", &rig.json("FV/1")).await;
    clash.problem(409, "duplicate-number");
    assert_eq!(clash.field("invoice_id"), first.field("id"));

    rig.operator.post(&format!("{}/cancel", first.header("location")), "").await.expect(200);
    let anew = rig.operator.post_json("/invoices", &rig.json("FV/1")).await.expect(202);
    assert_eq!(anew.field("total"), "246.00");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_invalid_invoice_gets_its_findings_and_is_not_stored() {
    let rig = Rig::new().await;
    let mut invoice = rig.json("FV/1");
    invoice["colour"] = json!("red");
    invoice["lines"][0]["quantity"] = json!("two");
    let refused = rig.operator.post_json("/invoices", &invoice).await;
    refused.problem(422, "invalid-invoice");
    let findings = refused.json()["findings"].to_string();
    assert!(findings.contains("colour") && findings.contains("/lines/0/quantity"), "{findings}");

    for (path, body) in
        [("/invoices/xml", ""), ("/invoices/xml", "%PDF-1.7"), ("/invoices", "{"), ("/invoices", "")]
    {
        rig.operator.post(path, body).await.problem(422, "invalid-invoice");
    }
    rig.operator.post("/invoices/xml?client=typo", rig.xml("FV/1")).await.problem(422, "unknown-client");
    assert!(rig.operator.list("/invoices", "id").await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn options_come_as_parameters_or_fields() {
    let rig = Rig::new().await;
    let query =
        "external_id=zam%C3%B3wienie+7&mode=batch&issued_offline&metadata={\"a\":\"1\"}&metadata[b]=2";
    let taken =
        rig.operator.post(&format!("/invoices/xml?{query}"), rig.xml("FV/1")).await.expect(202).json();
    assert_eq!(taken["external_id"], "zamówienie 7");
    assert_eq!(taken["metadata"], json!({"a": "1", "b": "2"}));
    assert_eq!((&taken["mode"], &taken["issued_offline"]), (&json!("batch"), &json!(true)));
    assert!(taken["qr"]["invoice"].is_string() && taken["qr"]["certificate"].is_string());

    let mut invoice = rig.json("FV/2");
    (invoice["external_id"], invoice["mode"]) = (json!("field"), json!("online"));
    let taken = rig.operator.post_json("/invoices?external_id=parameter", &invoice).await.expect(202);
    assert_eq!([taken.field("external_id"), taken.field("mode")], ["parameter", "online"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_idempotency_key_is_bound_to_its_content() {
    let rig = Rig::new().await;
    let with_key = |key: &str, number| {
        let request = rig.operator.request(Method::POST, "/invoices/xml");
        send(request.header("Idempotency-Key", key).body(rig.xml(number)))
    };
    let first = with_key("k1", "FV/1").await.expect(202);
    assert_eq!(with_key("k1", "FV/1").await.expect(200).field("id"), first.field("id"));
    with_key("k1", "FV/2").await.problem(422, "idempotency-key-reused");
    with_key(&"k".repeat(256), "FV/2").await.problem(400, "invalid-parameter");
    assert_eq!(rig.operator.list("/invoices", "number").await, ["FV/1"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dry_run_takes_either_format_and_stores_nothing() {
    let rig = Rig::new().await;
    for body in [rig.xml("FV/1"), format!("\u{feff}{}", rig.json("FV/1")).into_bytes()] {
        let checked = rig.operator.post("/validate", body).await.expect(200).json();
        assert_eq!((&checked["valid"], &checked["channel"]), (&json!(true), &json!("PL-KSEF")));
        assert!(checked["deadline_at"].is_string());
    }
    let checked = rig.operator.post("/validate", rig.xml("")).await.expect(200).json();
    assert_eq!(checked["valid"], false);
    assert!(checked["findings"][0]["line"].is_number());
    assert!(rig.operator.list("/invoices", "id").await.is_empty());
}

#[test]
fn a_dry_run_is_turned_away_while_every_validator_is_busy() {
    // With the only blocking thread held, each check keeps its validator for as long as we like.
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    runtime.max_blocking_threads(1).enable_all().build().unwrap().block_on(async {
        let rig = Rig::new().await;
        let (release, hold) = std::sync::mpsc::channel::<()>();
        tokio::task::spawn_blocking(move || hold.recv());

        let validators = std::thread::available_parallelism().unwrap().get();
        // A small file would be checked on the spot.
        let large = [rig.xml("FV/1"), vec![b'\n'; 10_000]].concat();
        let dry_run = |_| rig.operator.post("/validate", large.clone());
        let mut replies: FuturesUnordered<_> = (0..=validators).map(dry_run).collect();
        let refused = replies.next().await.unwrap();
        refused.problem(503, "busy");
        assert_eq!(refused.header("retry-after"), "1");

        // Another client's dry run still finds a seat, and this client's real invoice waits for its turn.
        let other = rig.caller(Some("other"), kwit_engine::Scope::ALL).await;
        let more = async {
            dry_run(0).await.problem(503, "busy");
            dry_run(0).await.problem(503, "busy");
            drop(release);
        };
        let (others, own, ()) = tokio::join!(
            other.post("/validate", large.clone()),
            rig.operator.post("/invoices/xml", large.clone()),
            more
        );
        others.expect(200);
        own.expect(202);
        let valid: Vec<_> = replies.map(|reply| reply.expect(200).json()["valid"].clone()).collect().await;
        assert_eq!(valid, vec![true; validators]);
    });
}

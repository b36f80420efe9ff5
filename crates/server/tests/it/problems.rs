//! Every error is a problem that names its cause, and gives nothing away.

use std::{
    io::Write,
    sync::{Arc, Mutex},
};

use kwit_store::Location;
use reqwest::Method;
use serde_json::json;

use crate::rig::{Rig, send};

#[tokio::test(flavor = "multi_thread")]
async fn wrong_routes_methods_and_ids_are_problems() {
    let rig = Rig::new().await;
    let api = &rig.operator;
    for path in ["/nothing", "/invoices/", "/invoices/not-an-id", "/invoices/%FF/pdf", "/clients/a%20b"] {
        api.get(path).await.problem(404, "not-found");
    }
    let wrong = api.delete("/invoices").await;
    wrong.problem(405, "method-not-allowed");
    assert!(wrong.header("allow").contains("POST") && wrong.header("allow").contains("GET"));
    api.post("/docs", "").await.problem(405, "method-not-allowed");
    let packed = api.request(Method::POST, "/invoices/xml").header("content-encoding", "gzip");
    send(packed).await.problem(415, "unsupported-encoding");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_parameter_is_named_and_its_value_is_not() {
    let rig = Rig::new().await;
    for (path, named) in [
        ("/invoices?state=hush", "`state`: expected one of `queued`"),
        ("/invoices?state=queued&state=accepted", "`state`: it is given more than once"),
        ("/invoices?limit=hush", "`limit`: expected a whole number"),
        ("/invoices?upload_id=hush", "`upload_id`: expected a UUID"),
        ("/invoices?issued_from=2026-02-30", "`issued_from`: expected a date"),
        ("/invoices?updated_since=hush", "`updated_since`: expected an instant"),
        ("/invoices?number=hush%00", "`number`: it has a NUL"),
        ("/invoices?client=hush/", "`client`: a client's name"),
        ("/summary?by=hush", "`by`: expected `client`"),
        ("/deadline?channel=PL-KSEF", "`issue_date` is required"),
    ] {
        let detail = rig.operator.get(path).await.problem(400, "invalid-parameter");
        assert!(detail.contains(named) && !detail.contains("hush"), "{detail}");
    }
    let labels = rig.operator.post("/invoices/xml?metadata={\"a\":1}", rig.xml("FV/1")).await;
    assert!(labels.problem(400, "invalid-parameter").contains("`metadata`"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_field_is_named_and_its_value_is_not() {
    let rig = Rig::new().await;
    for (path, body, named) in [
        ("/keys", json!({"scopes": ["read"], "scope": "hush"}), "unknown field `scope`"),
        ("/keys", json!({"scopes": ["hush"]}), "`scopes[0]`: expected one of"),
        ("/keys", json!({"scopes": "hush, expected hush"}), "`scopes`: expected a sequence"),
        ("/keys", json!({"scopes": ["read"], "label": "hush\0"}), "NUL"),
        ("/clients", json!({}), "`name`"),
        ("/credentials", json!("hush"), "JSON object"),
        ("/credentials", json!({"token": "hush"}), "`channel`"),
        ("/credentials", json!({"channel": "hush"}), "`channel`: expected one of"),
        ("/credentials", json!({"channel": "PL-KSEF", "uses": "hush"}), "`uses`: expected a UUID"),
        ("/credentials", json!({"channel": "PL-KSEF", "sync": "hush"}), "`sync`: expected a boolean"),
        ("/credentials", json!({"channel": "PL-KSEF", "tokn": "hush"}), "unknown field `tokn`"),
    ] {
        let refused = rig.operator.post_json(path, &body).await.expect(422);
        assert!(refused.field("detail").contains(named) && !refused.text().contains("hush"), "{refused:?}");
    }
    let detail = rig.operator.post("/credentials", "{\n\"token\": hush}").await.problem(400, "invalid-json");
    assert!(detail.contains("line 2") && !detail.contains("hush"), "{detail}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failing_store_is_a_503_that_keeps_its_message() {
    let rig = Rig::new().await;
    let Location::Sqlite(path) = &rig.database.location else { panic!("the rig is on SQLite") };
    let damage = "ALTER TABLE documents RENAME TO mislaid";
    rusqlite::Connection::open(path).unwrap().execute_batch(damage).unwrap();

    for refused in [
        rig.operator.post("/invoices/xml", rig.xml("FV/1")).await,
        rig.operator.post("/invoices/bulk", rig.json("FV/1").to_string()).await,
    ] {
        let detail = refused.problem(503, "store-unavailable");
        assert!(!detail.contains("documents") && !detail.contains("table"), "{detail}");
        assert_eq!(refused.header("retry-after"), "5");
    }
    assert!(rig.operator.list("/invoices", "id").await.is_empty());

    let anyone = rig.operator.with_key("");
    anyone.get("/ready").await.expect(200);
    rusqlite::Connection::open(path).unwrap().execute_batch("ALTER TABLE accounts RENAME TO gone").unwrap();
    anyone.get("/ready").await.problem(503, "store-unavailable");
    anyone.get("/health").await.expect(200);
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_log_has_a_routes_template_and_nothing_of_the_request() {
    let log = Log::default();
    let writer = log.clone();
    tracing_subscriber::fmt().with_ansi(false).with_writer(move || writer.clone()).init();
    let rig = Rig::new().await;
    rig.operator.post("/invoices/xml?external_id=unlogged", rig.xml("unlogged")).await.expect(202);
    rig.operator.get("/clients/unlogged").await.expect(404);
    rig.operator.get("/unlogged").await.expect(404);

    let text = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    assert!(text.contains("method=GET route=\"/clients/{id}\" status=404 ms="), "{text}");
    assert!(!text.contains("unlogged") && !text.contains(&rig.operator.key));
}

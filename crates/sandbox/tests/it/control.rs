use kwit_sandbox::{Effect, Fault, KsefRoute, Ledger, Sandbox};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::client::*;

async fn read(client: &Client, path: &str) -> Value {
    client.call("GET", path, Value::Null).await.unwrap().json
}

#[tokio::test(start_paused = true)]
async fn faults_are_scripted_read_and_cleared_over_http() {
    let client = Client::new().await;
    let fault = json!({ "effect": { "http_error": { "status": 503, "html": true } }, "duration": "6h" });
    assert_eq!(client.call("POST", "/sandbox/faults", fault).await.unwrap().json["id"], 1);
    assert_eq!(client.get("/rate-limits").await.status, 503);
    assert_eq!(client.call("DELETE", "/sandbox/faults/2", Value::Null).await.unwrap().status, 404);
    assert_eq!(client.call("DELETE", "/sandbox/faults/1", Value::Null).await.unwrap().status, 204);
    assert_eq!(client.get("/rate-limits").await.status, 200);
    assert_eq!(read(&client, "/sandbox/faults").await[0]["fired"], 1);
    assert_eq!(
        serde_json::from_value::<Ledger>(read(&client, "/sandbox/ledger").await).unwrap(),
        client.sandbox.ledger().unwrap()
    );
    assert_eq!(
        read(&client, "/sandbox/totals").await,
        json!({ "copies": 0, "accepted": 0, "calls": 6, "throttled": 0 })
    );

    assert_eq!(read(&client, "/sandbox/exchanges").await, json!([]));
    client.call("PUT", "/sandbox/recording", json!({ "enabled": true })).await.unwrap();
    let reply = client.get("/limits/context").await;
    assert_eq!(read(&client, "/sandbox/exchanges").await[0]["reply_body"], reply.text);
}

#[tokio::test(start_paused = true)]
async fn a_mistyped_fault_is_refused_with_its_cause() {
    let client = Client::new().await;
    for (fault, cause) in [
        (json!({ "effect": "lose_reply", "cuont": 1 }), "cuont"),
        (json!({ "effect": "lose_replies" }), "lose_replies"),
        (json!({ "effect": { "http_error": { "status": 500, "after": true } } }), "`after`"),
        (json!({ "effect": "refuse", "route": "send" }), "send_invoice"),
        (json!({ "effect": "refuse", "count": 0 }), "count"),
        (json!({ "effect": "refuse", "duration": "-1h" }), "negative"),
        (json!({ "effect": { "invoice_status": { "code": 440 } } }), "already_filed"),
    ] {
        let reply = client.call("POST", "/sandbox/faults", fault).await.unwrap();
        assert!(reply.status == 400 && text(&reply.json["detail"]).contains(cause), "{reply:?}");
    }
    assert_eq!(client.sandbox.faults().unwrap(), []);
}

#[tokio::test(start_paused = true)]
async fn a_fault_of_any_network_is_listed_as_it_was_scripted() {
    let client = Client::new().await;
    for (network, route, effect) in [
        ("anaf", "anaf_upload", json!({ "anaf": { "invalid": { "reason": "BR-1" } } })),
        ("fr_pa", "flow_search", json!("offer_cursor")),
        ("ksef", "invoice_status", json!({ "invoice_status": { "code": 550 } })),
        ("nbp", "exchange_rates", json!("refuse")),
        ("peppol", "as4_message", json!({ "peppol": "wrong_digest" })),
        ("peppyrus", "peppyrus_send", json!({ "hand_off": "invalid" })),
        ("phoss", "phoss_status", json!({ "hand_off": "archived" })),
        ("smtp", "smtp_dot", json!("drop_mail")),
        ("stripe", "stripe_list", json!({ "throttle": { "retry_after": 5 } })),
    ] {
        let fault = json!({ "network": network, "route": route, "effect": effect });
        assert_eq!(client.call("POST", "/sandbox/faults", fault.clone()).await.unwrap().status, 201);
        let faults = read(&client, "/sandbox/faults").await;
        let listed = &faults.as_array().unwrap().last().unwrap()["fault"];
        for field in ["network", "route", "effect"] {
            assert_eq!(listed[field], fault[field]);
        }
    }
}

#[test]
fn every_fault_in_the_manual_can_be_scripted() {
    let manual = include_str!("../../../../docs/reference/sandbox.md");
    let (_, tables) = manual.split_once("### Effects").unwrap();
    let tables = tables.split("\n## ").next().unwrap();
    let effects: Vec<&str> =
        tables.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    assert!(effects.len() > 30, "the tables were not found");
    let sandbox = Sandbox::new(Default::default()).unwrap();
    for effect in effects {
        sandbox.script(Fault::new(serde_json::from_str::<Effect>(effect).unwrap())).unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn the_outage_feed_follows_announcements() {
    let client = Client::new().await;
    let announce = async |body| client.call("POST", "/sandbox/announcements", body).await.unwrap();
    let types = async || {
        read(&client, "/latarnia/messages")
            .await
            .as_array()
            .unwrap()
            .iter()
            .map(|message| text(&message["type"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(announce(json!({ "category": "MAINTENANCE" })).await.status, 400);
    announce(
        json!({ "category": "MAINTENANCE", "start": "2026-12-21T11:00:00Z", "end": "2026-12-21T13:00:00Z" }),
    )
    .await;
    assert_eq!(read(&client, "/latarnia/status").await, json!({ "status": "AVAILABLE" }));
    wait(3600).await;
    let failure = announce(json!({ "category": "FAILURE" })).await.json["event_id"].take();
    assert_eq!(read(&client, "/latarnia/status").await["status"], "FAILURE");
    announce(json!({ "category": "FAILURE", "event_id": failure, "end": "2026-12-21T12:00:00Z" })).await;
    assert_eq!(types().await, ["MAINTENANCE_ANNOUNCEMENT", "FAILURE_START"]);
    wait(3600).await;
    assert_eq!(read(&client, "/latarnia/status").await["status"], "MAINTENANCE");
    let end = read(&client, "/latarnia/messages").await[2].take();
    assert_eq!(
        [&end["type"], &end["start"], &end["end"]],
        ["FAILURE_END", "2026-12-21T11:00:00Z", "2026-12-21T12:00:00Z"]
    );
    assert_eq!(end["eventId"], failure);
    wait(31 * 86_400).await;
    assert_eq!(types().await.len(), 0);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn over_real_http_a_lost_reply_is_a_closed_connection() {
    let sandbox = Sandbox::new(Default::default()).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    sandbox.script(Fault::new(Effect::LoseReply).on(KsefRoute::Challenge).once()).unwrap();
    let server = tokio::spawn(async move { sandbox.serve(listener, async { drop(stopped.await) }).await });
    let challenge = async |length: u64| {
        let mut stream = TcpStream::connect(address).await.unwrap();
        let request = format!(
            "POST /v2/auth/challenge HTTP/1.1\r\nHost: {address}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
        );
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).await.unwrap();
        reply
    };
    assert_eq!(challenge(0).await, "");
    assert!(challenge(0).await.starts_with("HTTP/1.1 200"));
    assert!(challenge(200_000_000).await.starts_with("HTTP/1.1 413"));
    drop(stop);
    server.await.unwrap();
}

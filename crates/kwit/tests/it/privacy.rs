//! Markers are planted in invoices and secrets, and looked for where they must never be.

use serde_json::json;

use crate::site::{SELLER, Site, eventually, fa3};

const CONTENT: &str = "CONTENTMARK";
const SECRET: &str = "SECRETMARK";
const BUYER: &str = "1111111111";

#[tokio::test]
async fn content_and_secrets_reach_no_log_or_metric_and_secrets_no_disk() {
    let network = Site::new();
    let ksef = network.sandbox();
    let site = Site::new().in_test(&ksef).with("KWIT_LOG__LEVEL", "trace").with("KWIT_RETRY__WAITS", "0,0,0");
    let mut server = site.serve();
    let credential =
        |token: &str| json!({"channel": "PL-KSEF", "nip": SELLER, "token": format!("{token}{SECRET}")});
    assert_eq!(server.post("/credentials", credential("bad")).await.0, 422);
    assert_eq!(server.post("/credentials", credential("good")).await.0, 201);
    ksef.call(reqwest::Method::PUT, "/sandbox/recording", json!({"enabled": true})).await;

    let marked = |number: usize| {
        fa3(SELLER, &format!("{CONTENT}/{number}")).replace("Kawa", CONTENT).replace("Fikcyjna", CONTENT)
    };
    let stories = [
        ("online", json!({"effect": "lose_reply", "route": "send_invoice"}), "accepted"),
        ("online", json!({"effect": {"invoice_status": {"code": 450}}}), "rejected"),
        ("online", json!({"effect": {"already_filed": {"same_bytes": false}}}), "blocked"),
        ("batch", json!({"effect": "lose_request", "route": "upload_part"}), "accepted"),
        ("batch", json!({"effect": "lose_reply", "route": "upo_link"}), "accepted"),
    ];
    for (number, (mode, mut fault, state)) in stories.into_iter().enumerate() {
        fault["count"] = 1.into();
        ksef.script(fault).await;
        let (_, invoice) = server.post(&format!("/invoices/xml?mode={mode}"), marked(number)).await;
        server.once(&invoice, state).await;
    }
    assert_eq!(server.post("/invoices/xml", marked(9).replace("PLN", CONTENT)).await.0, 422);
    server.get(&format!("/invoices?number={CONTENT}/0")).await;
    eventually("an alert", async || server.get("/alerts").await["items"].get(0).map(drop)).await;

    let metrics = server.get("/metrics").await.as_str().unwrap().to_owned();
    server.signal("TERM");
    assert_eq!(server.wait(), Some(0));
    let log = server.log();
    assert!(
        log.contains("number-clash") && metrics.contains("invoiceSend"),
        "the log and the metrics are in use"
    );

    let exchanges = ksef.get("/sandbox/exchanges").await.to_string();
    let bearer = exchanges.rsplit_once("Bearer ").unwrap().1;
    let access_token = bearer.split('"').next().unwrap();
    for marker in [CONTENT, SECRET, BUYER, access_token, "/storage/", &server.key] {
        assert!(!log.contains(marker) && !metrics.contains(marker), "{marker} has leaked");
    }
    let store = String::from_utf8_lossy(&std::fs::read(site.path("data/kwit.db")).unwrap()).into_owned();
    assert!(store.contains(CONTENT), "the store is what is being searched");
    for marker in [SECRET, access_token, "/storage/", &server.key] {
        assert!(!store.contains(marker), "{marker} is stored in the clear");
    }
}

//! `kwit doctor` and `kwit serve` on who hears the alerts.

use serde_json::{Value, json};

use crate::site::Site;

fn alerts_row(site: &Site) -> Value {
    site.kwit("doctor --json").exits(0).rows().into_iter().find(|row| row["check"] == "alerts").unwrap()
}

#[tokio::test]
async fn the_clients_that_nobody_hears_are_named_until_a_webhook_hears_all() {
    let site = Site::new();
    let server = site.serve();
    let url = format!("{}/health", server.url);
    for number in 10..23 {
        assert_eq!(server.post("/clients", json!({"name": format!("c{number}")})).await.0, 201);
    }
    let row = alerts_row(&site);
    assert!(
        row["message"]
            .as_str()
            .unwrap()
            .ends_with("c19 and 4 more. Nor does any get those about the whole installation.")
    );

    for client in ["local", "c10"] {
        assert_eq!(server.post("/webhooks", json!({"url": url, "client": client})).await.0, 201);
    }
    let row = alerts_row(&site);
    let message = row["message"].as_str().unwrap();
    assert!(
        row["status"] == "warning" && message.contains(": c11, c12") && message.ends_with("c20 and 2 more.")
    );
    assert!(row["next_step"].as_str().unwrap().contains("POST /webhooks"));

    assert_eq!(server.post("/webhooks", json!({"url": url})).await.0, 201);
    assert_eq!(alerts_row(&site)["status"], "ok");
}

#[tokio::test]
async fn a_server_outside_the_sandbox_warns_at_its_start_until_somebody_hears() {
    const WARNING: &str = "no mailbox gets the alerts";
    let network = Site::new();
    assert!(!network.serve().log().contains(WARNING));
    let ksef = network.sandbox();
    let site = Site::new().in_test(&ksef).with("KWIT_WEBHOOKS__ALLOW_PRIVATE", "true");
    let server = site.serve();
    assert!(server.log().contains(WARNING));
    assert_eq!(server.post("/webhooks", json!({"url": format!("{}/health", server.url)})).await.0, 201);
    assert!(!site.serve().log().contains(WARNING));
}

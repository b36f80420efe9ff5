//! Only what the operator has set or added decides whose invoice an upload is.

use kwit_engine::Scope;
use kwit_simulation::SELLER;
use serde_json::{Value, json};

use crate::rig::{Answer, Rig};

fn token(client: &str, token: &str) -> Value {
    json!({"client": client, "channel": "PL-KSEF", "nip": SELLER, "token": token})
}

async fn routed(rig: &Rig, number: &str) -> Answer {
    rig.operator.post("/invoices/xml?route=seller", rig.xml(number)).await
}

async fn list_seller(rig: &Rig, client: &str) {
    rig.operator.put(&format!("/clients/{client}"), &json!({"tax_ids": [SELLER]})).await.expect(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clients_own_credential_routes_only_once_the_operator_lists_its_seller() {
    let rig = Rig::new().await;
    let own = rig.caller(Some("acme"), Scope::ALL).await;
    assert_eq!(
        own.post_json("/credentials", &token("acme", "any")).await.expect(201).field("added_by"),
        "client"
    );
    let detail = routed(&rig, "FV/1").await.problem(422, "unknown-client");
    assert!(detail.contains("`acme`") && detail.contains("`tax_ids`"), "{detail}");
    // Nor does it make the operator's invoice for `local` doubtful.
    rig.operator.post("/invoices/xml", rig.xml("FV/2")).await.expect(202);

    list_seller(&rig, "acme").await;
    assert_eq!(routed(&rig, "FV/1").await.expect(202).field("client"), "acme");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clients_own_credential_neither_blocks_a_route_nor_silences_the_doubt() {
    let rig = Rig::new().await;
    rig.operator.post_json("/credentials", &token("acme", "any")).await.expect(201);
    let (acme, other) =
        (rig.caller(Some("acme"), Scope::ALL).await, rig.caller(Some("other"), Scope::ALL).await);
    assert_eq!(acme.post_json("/credentials", &token("acme", "renewed")).await.field("added_by"), "operator");
    other.post_json("/credentials", &token("other", "any")).await.expect(201);
    assert_eq!(routed(&rig, "FV/1").await.expect(202).field("client"), "acme");

    list_seller(&rig, "acme").await;
    let doubted = rig.operator.post("/invoices/xml?client=other", rig.xml("FV/2")).await.expect(422);
    assert_eq!(doubted.json()["findings"][0]["rule"], "seller-of-other-client");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_disabled_clients_seller_does_not_fall_through_to_another() {
    let rig = Rig::new().await;
    let former = json!({"name": "former", "tax_ids": [SELLER], "disabled": true});
    rig.operator.post_json("/clients", &former).await.expect(201);
    rig.operator.post_json("/credentials", &token("former", "any")).await.expect(201);
    routed(&rig, "FV/1").await.problem(422, "client-disabled");
    rig.operator.post_json("/credentials", &token("other", "any")).await.expect(201);
    assert!(routed(&rig, "FV/1").await.problem(422, "ambiguous-client").contains("former (disabled)"));

    rig.operator.put("/clients/former", &json!({"tax_ids": null})).await.expect(200);
    list_seller(&rig, "other").await;
    assert_eq!(routed(&rig, "FV/1").await.expect(202).field("client"), "other");
}

//! Clients, credentials and keys.

use kwit_sandbox::{Effect, Fault};
use kwit_simulation::SELLER;
use serde_json::{Value, json};

use crate::rig::Rig;

fn token(token: &str) -> Value {
    json!({"channel": "PL-KSEF", "nip": SELLER, "token": token})
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_is_made_changed_and_removed() {
    let rig = Rig::new().await;
    let api = &rig.operator;
    let new = json!({"name": "acme", "seller_defaults": rig.json("")["seller"]});
    api.post_json("/clients", &new).await.expect(201);
    api.post_json("/clients", &new).await.problem(409, "client-exists");
    assert_eq!(api.list("/clients", "name").await, ["acme", "local"]);

    let mut invoice = rig.json("FV/1");
    invoice.as_object_mut().unwrap().remove("seller");
    let taken = api.post_json("/invoices?client=acme", &invoice).await.expect(202);
    assert_eq!(taken.json()["seller"]["name"], "Fikcyjny Sprzedawca");
    api.delete("/clients/acme").await.problem(409, "client-in-use");

    let own = rig.caller(Some("acme"), kwit_engine::Scope::ALL).await;
    let mut client = own.get("/clients/acme").await.expect(200).json();
    client["disabled"] = json!(true);
    assert_eq!(api.put("/clients/acme", &client).await.expect(200).json(), client);
    own.get("/invoices").await.problem(401, "unauthorized");
    api.post("/invoices/xml?client=acme", rig.xml("FV/2")).await.problem(422, "client-disabled");
    api.put("/clients/local", &client).await.problem(422, "invalid-request");

    api.post_json("/clients", &json!({"name": "brief"})).await.expect(201);
    api.delete("/clients/brief").await.expect(204);
    api.get("/clients/brief").await.problem(404, "not-found");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_credential_is_tried_never_shown_and_lets_invoices_go() {
    let rig = Rig::without_credentials().await;
    let (api, _node) = (&rig.operator, rig.world.start());
    let invoice = rig.submit(api, "FV/1").await;
    assert_eq!(api.get(&invoice).await.json()["problem"]["code"], "no-credential");

    let refused = api.post_json("/credentials", &token("bad-hush")).await;
    refused.problem(422, "credential-refused");
    assert!(refused.json()["problem"]["next_step"].is_string());
    let made = api.post_json("/credentials", &token("hush")).await.expect(201);
    assert_eq!(made.field("status"), "working");
    assert_eq!(api.get(&format!("{invoice}?wait=60")).await.field("state"), "accepted");

    let path = format!("/credentials/{}", made.field("id"));
    let replaced = api.put(&path, &token("hush-2")).await.expect(200);
    assert_eq!(replaced.json()["version"], 2);
    let tested = api.post(&format!("{path}/test"), "").await.expect(200);
    for answer in [refused, made, replaced, tested, api.get(&path).await, api.get("/credentials").await] {
        assert!(!answer.text().contains("hush"));
    }
    api.delete(&path).await.expect(204);
    assert!(api.list("/credentials", "id").await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn with_the_network_down_a_credential_is_kept_untested() {
    let rig = Rig::without_credentials().await;
    rig.world.sandbox.script(Fault::new(Effect::Refuse)).unwrap();
    let made = rig.operator.post_json("/credentials", &token("hush")).await.expect(201);
    assert_eq!(made.field("status"), "untested");
    let tested = rig.operator.post(&format!("/credentials/{}/test", made.field("id")), "").await;
    tested.problem(503, "network-unavailable");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_key_is_shown_once_and_stops_when_removed() {
    let rig = Rig::new().await;
    let api = &rig.operator;
    let made = api.post_json("/keys", &json!({"client": "acme", "scopes": ["read"]})).await.expect(201);
    assert_eq!(made.header("cache-control"), "no-store");
    let reader = api.with_key(&made.field("key"));
    reader.get("/invoices").await.expect(200);
    let listed = api.get("/keys?client=acme").await;
    assert_eq!(listed.each("id"), [made.field("id")]);
    assert!(!listed.text().contains(&reader.key));
    api.delete(&format!("/keys/{}", made.field("id"))).await.expect(204);
    reader.get("/invoices").await.problem(401, "unauthorized");
}

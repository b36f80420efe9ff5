//! The inbox's routes, and its event.

use kwit_engine::Scope;
use kwit_sandbox::Supply;
use serde_json::json;

use crate::rig::{Caller, Rig};

/// Has `caller` receive the invoice `IN/1`, and gives its id.
pub async fn receive(rig: &Rig, caller: &Caller) -> String {
    rig.world.sandbox.supply(&Supply::of(String::from_utf8(rig.xml("IN/1")).unwrap())).unwrap();
    let credential = json!({"channel": "PL-KSEF", "nip": "1111111111", "token": "t", "sync": true});
    assert_eq!(
        caller.post_json("/credentials", &credential).await.expect(201).json()["sync_roles"][0],
        "buyer"
    );
    assert_eq!(caller.post("/inbox/sync", "").await.expect(202).each("state"), ["running"]);
    let node = rig.world.start();
    caller.until("/inbox/sync", |answer| answer.each("state") == ["idle"]).await;
    node.stop().await;
    caller.list("/inbox", "id").await[0].as_str().unwrap().to_owned()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_received_invoice_is_read_from_the_store_by_its_client_alone() {
    let rig = Rig::new().await;
    let (acme, other) =
        (rig.caller(Some("acme"), Scope::ALL).await, rig.caller(Some("other"), Scope::ALL).await);
    let path = format!("/inbox/{}", receive(&rig, &acme).await);
    let calls = rig.world.sandbox.totals().unwrap().calls;

    let invoice = acme.get(&path).await.expect(200).json();
    assert_eq!([&invoice["number"], &invoice["total"], &invoice["type"]], ["IN/1", "984.00", "VAT"]);
    assert_eq!(acme.list("/events?type=inbox.received", "data").await, [invoice]);
    assert_eq!(acme.get(&format!("{path}/document")).await.expect(200).bytes, rig.xml("IN/1"));
    assert!(acme.get(&format!("{path}/pdf?lang=en")).await.expect(200).bytes.starts_with(b"%PDF"));
    assert_eq!(acme.list("/inbox?q=palarnia&total_from=984&seller=9999999999", "number").await, ["IN/1"]);
    assert!(acme.list("/inbox?total_to=983.99", "number").await.is_empty());
    assert!(acme.get("/inbox?total_to=9,5").await.problem(400, "invalid-parameter").contains("point"));
    assert!(acme.get("/inbox/export").await.expect(200).text().contains("IN/1"));
    assert_eq!(rig.world.sandbox.totals().unwrap().calls, calls);

    assert!(
        other.list("/inbox", "id").await.is_empty() && other.list("/inbox/sync", "role").await.is_empty()
    );
    assert!(!other.get("/inbox/export").await.expect(200).text().contains("IN/1"));
    other.post("/inbox/sync", "").await.problem(409, "nothing-to-sync");
    other.post("/inbox/sync?client=acme", "").await.problem(403, "forbidden");
    acme.post("/inbox/sync?since=0026-01-01", "").await.problem(422, "invalid-date");
    rig.operator.delete("/clients/acme").await.problem(409, "client-in-use");
}

//! The payment list's routes, and marking in bulk.

use kwit_engine::Scope;
use kwit_sandbox::{Effect, Fault, KsefRoute, Supply};
use serde_json::json;

use crate::{inbox::receive, rig::Rig};

#[tokio::test(flavor = "multi_thread")]
async fn a_client_lists_joins_and_marks_its_own_purchases_alone() {
    let rig = Rig::new().await;
    let (acme, other) =
        (rig.caller(Some("acme"), Scope::ALL).await, rig.caller(Some("other"), Scope::ALL).await);
    let second = String::from_utf8(rig.xml("=IN/2")).unwrap().replace("2027-01-04", "2027-02-01");
    rig.world.sandbox.supply(&Supply::of(second)).unwrap();
    receive(&rig, &acme).await;

    let due = acme.get("/payments?due_to=2027-01-31").await.expect(200).json();
    let it = &due["items"][0];
    assert_eq!(
        json!([it["amount"], it["due_date"], it["split_payment"], due["next"]]),
        json!(["984.00", "2027-01-04", false, null])
    );
    assert_eq!(it["title"], format!("{} IN/1", it["network_id"].as_str().unwrap()));
    let table = acme.get("/payments?format=csv").await.expect(200).text();
    assert!(
        table.lines().count() == 3 && table.contains(",984.00,PLN,") && table.contains(",'=IN/2,"),
        "{table}"
    );
    acme.get("/payments?format=csv&limit=1").await.problem(400, "invalid-parameter");
    assert!(acme.get("/payments?state=late").await.problem(400, "invalid-parameter").contains("owed_back"));
    rig.operator.get("/payments?client=acne").await.problem(422, "unknown-client");

    let ids = acme.list("/payments", "id").await;
    let (join, mark) = (json!({"invoices": ids}), json!({"ids": ids, "paid": true, "note": " Run 7 "}));
    assert!(other.list("/payments", "id").await.is_empty());
    other.get("/payments?client=acme").await.problem(403, "forbidden");
    other.post_json("/payments/identifiers", &join).await.problem(404, "not-found");
    assert_eq!(other.post_json("/inbox/marks", &mark).await.expect(200).json()["not_found"], json!(ids));
    let all = json!({"all": true, "paid": true});
    other.post_json("/inbox/marks?client=acme", &all).await.problem(403, "forbidden");
    assert_eq!(other.post_json("/inbox/marks", &all).await.expect(200).json()["marked"], 0);

    rig.world.sandbox.script(Fault::new(Effect::Refuse).on(KsefRoute::MakeIdentifier).times(1)).unwrap();
    acme.post_json("/payments/identifiers", &join).await.problem(503, "network-unavailable");
    let made = acme.post_json("/payments/identifiers", &join).await.expect(201).json();
    assert_eq!([&made["amount"], &made["title"]], [&json!("1968.00"), &made["identifier"]]);
    assert_eq!(acme.post_json("/payments/identifiers", &join).await.expect(200).json(), made);
    assert_eq!(
        acme.list("/payments", "identifier").await,
        [made["identifier"].clone(), made["identifier"].clone()]
    );
    let lookup = format!("/payments/lookup?title={}", made["identifier"].as_str().unwrap());
    assert_eq!(acme.list(&lookup, "amount").await, ["984.00", "984.00"]);
    acme.get("/payments/lookup?title=thanks").await.problem(422, "nothing-quoted");

    for bad in [json!({"paid": true}), json!({"ids": ids}), json!({"ids": ids, "all": true, "paid": true})] {
        acme.post_json("/inbox/marks", &bad).await.problem(422, "invalid-request");
    }
    acme.post_json("/inbox/marks?number=IN/1", &mark).await.problem(422, "invalid-request");
    assert_eq!(acme.post_json("/inbox/marks", &mark).await.expect(200).json()["marked"], 2);
    assert_eq!(acme.list("/inbox?paid=true&booked=false", "note").await, ["Run 7", "Run 7"]);
    assert!(acme.list("/payments", "id").await.is_empty());
}

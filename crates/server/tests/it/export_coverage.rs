//! An export says what it leaves out.

use std::io::Cursor;

use kwit_core::Environment;
use kwit_engine::{Config, Scope};
use kwit_store::testing::Database;
use serde_json::json;

use crate::rig::{Answer, Rig};

/// Whether it is empty, and how many received invoices, documents and receipts it lacks.
fn told(answer: &Answer) -> [&str; 4] {
    ["empty", "left-out-received", "left-out-documents", "left-out-receipts"]
        .map(|name| answer.header(&format!("kwit-{name}")))
}

fn notes(answer: &Answer) -> String {
    let mut zip = zip::ZipArchive::new(Cursor::new(&answer.bytes)).unwrap();
    std::io::read_to_string(zip.by_name("LEFT-OUT.txt").unwrap()).unwrap()
}

kwit_store::on_both_engines!(each_export_counts_what_it_lacks_for_its_client_and_period);

async fn each_export_counts_what_it_lacks_for_its_client_and_period(database: Database) {
    let rig = Rig::with(database, Config::new(Environment::Sandbox), false).await;
    let (api, acme) = (&rig.operator, rig.caller(Some("acme"), Scope::ALL).await);
    crate::inbox::receive(&rig, &acme).await;
    let only_purchases = api.get("/export?client=acme").await.expect(200);
    assert_eq!(told(&only_purchases), ["true", "1", "0", "0"]);
    assert!(notes(&only_purchases).contains("`GET /inbox/export?client=acme`"));
    for elsewhere in ["client=local", "issued_to=2020-01-01", "issued_from=2999-01-01"] {
        assert_eq!(told(&api.get(&format!("/export?{elsewhere}")).await), ["true", "0", "0", "0"]);
    }

    let original = acme.post_json("/invoices", &rig.json("FV/1")).await.expect(202).field("id");
    let correction = json!({"number": "KOR/1", "issue_date": rig.world.today(), "corrects": [{"id": original}],
        "correction": {"cancel": true, "reason": "A mistake"}});
    acme.post_json("/invoices", &correction).await.expect(202);
    acme.post(&format!("{}/cancel", rig.submit(&acme, "FV/2").await), "").await.expect(200);
    rig.submit(api, "FV/3").await;
    let undelivered = acme.get("/export").await.expect(200);
    assert_eq!(told(&undelivered), ["false", "1", "1", "2"]);
    assert_eq!(notes(&undelivered).lines().count(), 3);
    assert_eq!(told(&acme.get("/export?number=KOR/1").await), ["true", "1", "1", "1"]);
    assert_eq!(told(&acme.get("/export?format=csv").await), ["false", "1", "0", "0"]);

    for (query, expected) in [("acme", ["false", "3"]), ("local", ["true", "1"])] {
        let table = api.get(&format!("/inbox/export?client={query}")).await.expect(200);
        assert_eq!([table.header("kwit-empty"), table.header("kwit-left-out-sent")], expected);
    }
    for path in ["/export", "/inbox/export"] {
        api.get(&format!("{path}?client=acne")).await.problem(422, "unknown-client");
    }
}

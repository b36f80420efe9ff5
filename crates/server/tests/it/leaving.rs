//! A client's export and erasure over the API, and its `other_software`.

use std::io::{Cursor, Read};

use kwit_core::Sha256;
use kwit_engine::Scope;
use serde_json::json;

use crate::rig::Rig;

#[tokio::test(flavor = "multi_thread")]
async fn a_client_downloads_its_own_zip_with_a_key_that_may_read_all_of_it() {
    let rig = Rig::new().await;
    let acme = rig.caller(Some("acme"), Scope::ALL).await;
    rig.submit(&acme, "FV/1").await;
    rig.submit(&rig.operator, "OTHER/1").await;
    for (scope, lacking) in [(Scope::Read, "admin"), (Scope::Admin, "read")] {
        let refused = rig.caller(Some("acme"), &[scope]).await.get("/clients/acme/export").await;
        assert!(refused.problem(403, "forbidden").contains(lacking));
    }
    acme.get("/clients/local/export").await.problem(404, "not-found");

    let reply = acme.get("/clients/acme/export").await.expect(200);
    assert!(reply.header("content-disposition").starts_with("attachment; filename=\"acme_2"));
    let mut zip = zip::ZipArchive::new(Cursor::new(reply.bytes)).unwrap();
    let count = zip.len();
    let mut file = |name: &str| {
        let mut bytes = Vec::new();
        zip.by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
        bytes
    };
    let sums = String::from_utf8(file("SHA256SUMS")).unwrap();
    assert_eq!((sums.lines().count(), count), (9, 10), "{sums}");
    for (hash, name) in sums.lines().map(|line| line.split_once("  ").unwrap()) {
        assert_eq!(Sha256::of(&file(name)).to_string(), hash);
        assert!(!String::from_utf8_lossy(&file(name)).contains("OTHER/1"));
    }
    assert!(sums.contains(&Sha256::of(&rig.xml("FV/1")).to_string()));
    assert!(file("LEFT-OUT.txt").starts_with(b"Invoices with no verdict, and so no receipt: 1."));
}

#[tokio::test(flavor = "multi_thread")]
async fn erasing_needs_the_operator_the_name_and_no_work_under_way() {
    let rig = Rig::new().await;
    let (api, acme) = (&rig.operator, rig.caller(Some("acme"), Scope::ALL).await);
    let (invoice, confirmed) = (rig.submit(&acme, "FV/1").await, json!({"confirm": "acme"}));
    acme.post_json("/clients/acme/erase", &confirmed).await.problem(403, "forbidden");
    acme.get("/clients/acme/erasure").await.problem(403, "forbidden");
    api.post_json("/clients/local/erase", &json!({"confirm": "local"})).await.problem(409, "client-in-use");
    api.post_json("/clients/nobody/erase", &json!({"confirm": "nobody"})).await.problem(404, "not-found");
    let detail = api.post_json("/clients/acme/erase", &confirmed).await.problem(409, "work-under-way");
    assert!(detail.contains("1 queued") && detail.contains("kwit cancel"), "{detail}");
    assert_eq!(
        api.get("/clients/acme/erasure").await.expect(200).json()["obstacles"][0]["code"],
        "invoices-under-way"
    );

    acme.post(&format!("{invoice}/cancel"), "").await.expect(200);
    for wrong in [json!({}), json!({"confirm": "ACME"}), json!({"confirm": "yes"}), json!({"confirm": null})]
    {
        api.post_json("/clients/acme/erase", &wrong).await.problem(422, "not-confirmed");
    }
    acme.get(&invoice).await.expect(200);
    let erased = api.post_json("/clients/acme/erase", &confirmed).await.expect(200).json();
    assert_eq!(erased, json!({"client": "acme", "sent": 1, "received": 0, "responses": 0, "finished": true}));
    for gone in [&invoice, "/clients/acme", "/clients/acme/erasure"] {
        api.get(gone).await.problem(404, "not-found");
    }
    api.post_json("/clients", &json!({"name": "acme"})).await.expect(201);
    acme.get("/invoices").await.problem(401, "unauthorized");
    assert!(api.list("/events?client=acme", "id").await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn other_software_stays_unless_it_is_given() {
    let api = Rig::new().await;
    let api = &api.operator;
    let created =
        api.post_json("/clients", &json!({"name": "acme", "other_software": true})).await.expect(201).json();
    let changes = [
        (json!({"allow": []}), true),
        (json!({"other_software": null}), false),
        (created, true),
        (json!({"other_software": false}), false),
    ];
    for (change, expected) in changes {
        api.put("/clients/acme", &change).await.expect(200);
        assert_eq!(api.get("/clients/acme").await.json()["other_software"], expected, "{change}");
    }
}

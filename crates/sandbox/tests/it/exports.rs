//! Exports, and invoices supplied from outside. What a package holds is checked by a peer.

use kwit_sandbox::{Fault, KsefEffect, Supply};
use serde_json::{Value, json};

use crate::client::*;

pub async fn export(client: &Client, dates: Value) -> Reply {
    let mut range = json!({ "dateType": "PermanentStorage", "restrictToPermanentStorageHwmDate": true });
    range.as_object_mut().unwrap().extend(dates.as_object().unwrap().clone());
    let filters = json!({ "subjectType": "Subject1", "dateRange": range });
    let encryption = client.open_request().await["encryption"].take();
    client.post("/invoices/exports", json!({ "encryption": encryption, "filters": filters })).await
}

pub async fn status(client: &Client, started: &Reply) -> Reply {
    client.get(&format!("/invoices/exports/{}", started.reference())).await
}

#[tokio::test(start_paused = true)]
async fn a_package_tells_where_it_was_cut_and_how_far_it_is_complete() {
    let client = Client::new().await;
    let supply = Supply { count: 5, ago: seconds(300), every: seconds(60), ..Supply::of(invoice("FV/{n}")) };
    client.sandbox.supply(&supply).unwrap();
    assert!(client.sandbox.supply(&supply).is_err(), "the numbers are taken");
    let package = async |dates| status(&client, &export(&client, dates).await).await.json["package"].take();
    let (from, to) = ("2026-12-21T09:00:00Z", "2026-12-21T09:56:00Z");

    let closed = package(json!({ "from": from, "to": to })).await;
    assert_eq!((&closed["invoiceCount"], &closed["permanentStorageHwmDate"]), (&json!(2), &json!(to)));
    client.script(Fault::new(KsefEffect::SmallExports { invoices: Some(2), part_bytes: None }).once());
    let cut = package(json!({ "from": from })).await;
    assert_eq!((&cut["isTruncated"], &cut["lastPermanentStorageDate"]), (&json!(true), &json!(to)));

    client.script(Fault::new(KsefEffect::StorageLags { by: seconds(150) }));
    let lagging = package(json!({ "from": from })).await;
    assert_eq!(lagging["invoiceCount"], 3);
    assert_eq!(lagging["permanentStorageHwmDate"], "2026-12-21T09:57:30Z");
    assert_eq!(
        status(&client, &export(&client, json!({ "from": START })).await).await.json["status"]["code"],
        420
    );
    assert_eq!(export(&client, json!({ "from": "2026-09-01T00:00:00Z" })).await.exception(), 21405);
}

#[tokio::test(start_paused = true)]
async fn an_export_is_its_contexts_alone_and_ten_run_at_once_and_it_expires() {
    let mut client = Client::new().await;
    client.sandbox.supply(&Supply::of(invoice("FV/1"))).unwrap();
    client.script(Fault::new(KsefEffect::SlowExport { duration: seconds(60) }));
    let started = export(&client, json!({ "from": START })).await;
    for _ in 0..9 {
        wait(1).await;
        export(&client, json!({ "from": START })).await.reference();
    }
    assert_eq!(export(&client, json!({ "from": START })).await.exception(), 21182);
    assert_eq!(status(&client, &started).await.json["status"]["code"], 100);
    assert_eq!(
        status(&Client::logged_in(&client.sandbox, OTHER_NIP).await, &started).await.exception(),
        21175
    );

    client.wait(60).await;
    let link = status(&client, &started).await.json["package"]["parts"][0]["url"].take();
    assert_eq!(client.follow(&link).await.status, 200);
    client.wait(4 * 86_400).await;
    assert_eq!(client.follow(&link).await.status, 403);
    assert_eq!(status(&client, &started).await.json["status"]["code"], 210);
    wait(4 * 86_400).await;
    assert_eq!(status(&Client::logged_in(&client.sandbox, NIP).await, &started).await.status, 410);
}

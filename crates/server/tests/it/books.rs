//! Registers, month-end reports and workbooks over HTTP.

use std::io::{Cursor, Read};

use kwit_core::{Environment, Month};
use kwit_engine::{Config, Scope};
use kwit_store::testing::Database;
use serde_json::json;

use crate::rig::{Answer, Rig};

const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

fn sheet(answer: Answer, place: usize) -> String {
    assert_eq!(answer.header("content-type"), XLSX);
    let (mut book, mut xml) = (zip::ZipArchive::new(Cursor::new(answer.bytes)).unwrap(), String::new());
    book.by_name(&format!("xl/worksheets/sheet{place}.xml")).unwrap().read_to_string(&mut xml).unwrap();
    xml
}

/// With the clients `acme`, which has delivered numbers 1 and 3 of last month, and `other`.
async fn office() -> (Rig, Month) {
    let rig = Rig::new().await;
    let month = Month::of(rig.world.today()).previous();
    let node = rig.world.start();
    for name in ["acme", "other"] {
        rig.operator.post_json("/clients", &json!({"name": name})).await.expect(201);
    }
    for number in ["001", "003"] {
        let mut invoice = rig.json(number);
        (invoice["issue_date"], invoice["buyer"]["name"]) =
            (json!(month.last_day()), json!("=1+1 <Żółć> _x0041_"));
        let path = rig
            .operator
            .post_json("/invoices?client=acme", &invoice)
            .await
            .expect(202)
            .header("location")
            .to_owned();
        rig.operator.until(&path, |it| it.json()["state"] == "accepted").await;
    }
    node.stop().await;
    (rig, month)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_register_comes_as_json_csv_and_a_workbook_whose_text_stays_text() {
    let (rig, month) = office().await;
    let path = format!("/register?client=acme&month={month}");
    let page = rig.operator.get(&format!("{path}&limit=1")).await.expect(200).json();
    assert_eq!(
        (&page["totals"]["vat"], &page["items"][0]["jpk"]["K_19"]),
        (&json!("92.00"), &json!("200.00"))
    );
    let next =
        rig.operator.get(&format!("{path}&cursor={}", page["next"].as_str().unwrap())).await.expect(200);
    assert_eq!((next.each("number"), &next.json()["totals"]), (vec![json!("003")], &page["totals"]));

    let table = rig.operator.get(&format!("{path}&format=csv")).await.expect(200).text();
    assert!(table.contains(&format!(",1111111111,'=1+1 <Żółć> _x0041_,001,{}", month.last_day())), "{table}");
    let purchases = rig.operator.get(&format!("{path}&side=purchases&format=xlsx")).await.expect(200);
    assert_eq!(purchases.header("kwit-unfetched"), "true");
    assert!(sheet(purchases, 2).contains("the purchase register lacks"));
    for path in [path, "/export?client=acme".to_owned()] {
        let xml = sheet(rig.operator.get(&format!("{path}&format=xlsx")).await.expect(200), 1);
        for part in ["<t>=1+1 &lt;Żółć&gt; _x005F_x0041_</t>", "<t>001</t>", "<v>246</v>"] {
            assert!(xml.replace(".0</v>", "</v>").contains(part), "no {part} in {xml}");
        }
        assert!(!xml.contains("<f>"));
    }
    for path in ["/inbox/export?format=xlsx".to_owned(), format!("/month-end?month={month}&format=xlsx")] {
        assert!(sheet(rig.operator.get(&path).await.expect(200), 1).contains("<t>client</t>"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_month_is_closed_through_the_api_and_within_its_walls() {
    let (rig, month) = office().await;
    let _node = rig.world.start();
    let (acme, other) =
        (rig.caller(Some("acme"), Scope::ALL).await, rig.caller(Some("other"), Scope::ALL).await);
    let (path, accept) = (format!("/month-end?month={month}"), "/month-end/accept");
    let report = acme.until(&path, |it| !it.json()["checked_until"].is_null()).await.json();
    assert_eq!((&report["complete"], &report["number_gaps"][0]["first"]), (&json!(false), &json!("002")));

    let word = json!({"month": month, "items": ["002"], "note": "Skipped"});
    acme.post_json(accept, &json!({"month": month, "items": ["002"]})).await.problem(422, "note-required");
    other.post_json(accept, &word).await.problem(422, "invalid-items");
    rig.caller(Some("acme"), &[Scope::Read, Scope::Submit])
        .await
        .post_json(accept, &word)
        .await
        .problem(403, "forbidden");
    for path in [format!("{path}&client=acme"), format!("/register?client=acme&month={month}&format=xlsx")] {
        other.get(&path).await.problem(403, "forbidden");
    }
    assert_eq!(
        other.get(&format!("/register?month={month}")).await.expect(200).json()["totals"]["invoices"],
        0
    );
    assert_eq!(acme.post_json(accept, &word).await.expect(200).json()["complete"], true);
    assert_eq!(
        acme.post(&format!("/month-end/check?month={month}"), "").await.expect(202).json()["checking"],
        true
    );

    let office = rig.operator.get(&path).await.expect(200);
    assert_eq!(
        (office.each("client"), office.each("complete")),
        (vec![json!("acme"), json!("other")], vec![json!(true), json!(false)])
    );
    rig.operator.get("/register?month=12.2026").await.problem(400, "invalid-parameter");
    rig.operator.get(&format!("/register?month={month}")).await.problem(422, "client-required");
    rig.operator.get(&format!("{path}&client=acne")).await.problem(422, "unknown-client");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_registers_file_counts_as_an_export() {
    let rig = Rig::with(Database::sqlite(), Config::new(Environment::Sandbox), true).await;
    for _ in 0..10 {
        rig.operator.get("/register?month=2026-12&format=xlsx").await.expect(200);
    }
    rig.operator.get("/register?month=2026-12&format=csv").await.problem(429, "rate-limited");
    rig.operator.get("/register?month=2026-12").await.expect(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_file_keeps_its_month_open_and_its_client_from_being_erased() {
    let rig = Rig::new().await;
    rig.operator.post_json("/clients", &json!({"name": "acme"})).await.expect(201);
    let files = [("old.xml", Some("2026-11-30")), ("new.xml", Some("2026-12-01")), ("broken.xml", None)];
    crate::watched_folders::troubled_folder(&rig.world.engine, "acme", &files).await;
    let each = |list: &serde_json::Value, field: &str| {
        json!(list.as_array().unwrap().iter().map(|it| &it[field]).collect::<Vec<_>>())
    };

    let report = rig.operator.get("/month-end?client=acme&month=2026-12").await.expect(200).json();
    assert_eq!(each(&report["undelivered"], "number"), json!(["new.xml", "broken.xml"]));
    assert_eq!(
        each(&report["reasons"], "code"),
        json!(["undelivered", "folder-not-working", "nothing-known"])
    );
    let plan = rig.operator.get("/clients/acme/erasure").await.expect(200).json();
    assert_eq!(each(&plan["obstacles"], "code"), json!(["files-not-taken", "folder-watched"]));
}

//! Reading invoices and deciding about them.

use kwit_core::Environment;
use kwit_engine::Config;
use kwit_store::testing::Database;
use serde_json::json;

use crate::rig::Rig;

kwit_store::on_both_engines!(an_invoice_goes_in_and_its_papers_come_out);

async fn an_invoice_goes_in_and_its_papers_come_out(database: Database) {
    let rig = Rig::with(database, Config::new(Environment::Sandbox), false).await;
    let api = &rig.operator;
    let path =
        api.post("/invoices/xml?mode=batch", rig.xml("FV/\"ż\"/1")).await.header("location").to_owned();
    api.get(&format!("{path}/receipt")).await.problem(409, "receipt-pending");
    api.get(&format!("{path}/session-receipt")).await.problem(409, "receipt-pending");
    assert_eq!(api.get(&format!("{path}?wait=1")).await.field("state"), "queued");
    assert_eq!(api.get("/limits").await.json()["backlogs"][0]["queued"], 1);
    let early = api.get(&format!("{path}/pdf")).await.expect(200);

    let _node = rig.world.start();
    let done = api.get(&format!("{path}?wait=60")).await.expect(200);
    assert_eq!([done.field("state"), done.field("proof")], ["accepted", "clearance"]);
    assert_eq!(done.json()["attempts"].as_array().unwrap().len(), 1);
    let document = api.get(&format!("{path}/document")).await.expect(200);
    assert_eq!(document.bytes, rig.xml("FV/\"ż\"/1"));
    assert_eq!(document.header("content-disposition"), "attachment; filename=\"FV_____1.xml\"");
    for file in ["receipt", "session-receipt"] {
        let receipt = api.until(&format!("{path}/{file}"), |it| it.status != 409).await.expect(200);
        assert!(receipt.text().contains(&done.field("network_id")));
    }

    let polish = api.get(&format!("{path}/pdf")).await.expect(200);
    assert!(polish.bytes.starts_with(b"%PDF"));
    assert!(polish.bytes.len() > early.bytes.len() + 500, "the QR code comes with the verdict");
    assert_ne!(api.get(&format!("{path}/pdf?lang=en")).await.expect(200).bytes, polish.bytes);

    api.post(&format!("{path}/cancel"), "").await.problem(409, "not-cancellable");
    api.post(&format!("{path}/retry"), "").await.problem(409, "not-retryable");
    let summary = api.get("/summary?by=client").await.json();
    assert_eq!((&summary["states"]["accepted"], &summary["states"]["queued"]), (&json!(1), &json!(0)));
    assert_eq!(summary["clients"]["local"], summary["states"]);
    assert!(!api.get("/limits").await.json()["quotas"].as_array().unwrap().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn lists_are_filtered_and_paged() {
    let rig = Rig::new().await;
    let api = &rig.operator;
    let first = rig.submit(api, "FV/1").await;
    api.post("/invoices/xml?external_id=second", rig.xml("FV/2")).await.expect(202);
    rig.submit(api, "FV/3").await;
    let cancelled = api.post(&format!("{first}/cancel"), "").await.expect(200);

    let page = api.get("/invoices?limit=2").await;
    assert_eq!(page.each("number"), ["FV/3", "FV/2"]);
    let last = api.get(&format!("/invoices?limit=2&cursor={}", page.field("next"))).await;
    assert_eq!((last.each("number"), &last.json()["next"]), (vec![json!("FV/1")], &json!(null)));
    api.get("/invoices?cursor=nonsense").await.problem(400, "bad-cursor");

    let (today, changed) = (rig.world.today(), cancelled.field("updated_at").replace('Z', "+00:00"));
    for (query, expected) in [
        ("state=cancelled".to_owned(), &["FV/1"][..]),
        ("number=FV/3".to_owned(), &["FV/3"]),
        ("external_id=second&seller=999-999-99-99&channel=PL-KSEF".to_owned(), &["FV/2"]),
        ("seller=PL1111111111".to_owned(), &[]),
        ("network_id=none".to_owned(), &[]),
        ("channel=PEPPOL".to_owned(), &[]),
        (format!("issued_from={today}&issued_to={today}"), &["FV/3", "FV/2", "FV/1"]),
        (format!("issued_to={}", today.yesterday().unwrap()), &[]),
        (format!("updated_since={changed}"), &["FV/1"]),
    ] {
        assert_eq!(api.list(&format!("/invoices?{query}"), "number").await, expected, "{query}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn decisions_are_recorded_with_their_key_and_note() {
    let rig = Rig::without_credentials().await;
    let api = &rig.operator;
    let (filed, elsewhere) = (rig.submit(api, "FV/1").await, rig.submit(api, "FV/2").await);
    api.post(&format!("{filed}/retry"), "").await.problem(409, "no-credential");
    let resolve = format!("{filed}/resolve");
    for wrong in [json!({}), json!({"outcome": "filed"}), json!({"outcome": "elsewhere", "network_id": "N"})]
    {
        api.post_json(&resolve, &wrong).await.problem(422, "invalid-request");
    }

    api.post_json(&resolve, &json!({"outcome": "filed", "network_id": "N-1"}))
        .await
        .problem(422, "wrong-network-id");

    let number = kwit_simulation::invented_ksef_number(kwit_simulation::SELLER, rig.world.today());
    let word = json!({"outcome": "filed", "network_id": number, "note": "Seen in the portal"});
    let done = api.post_json(&resolve, &word).await.expect(200);
    assert_eq!(["state", "proof", "network_id"].map(|it| done.field(it)), ["accepted", "operator", &number]);
    let history = api.get(&filed).await.json()["history"].take();
    let step = history.as_array().unwrap().last().unwrap();
    assert_eq!(step["note"], "Seen in the portal");
    assert_eq!(step["actor"], format!("key {}", &api.key[..11]));
    api.get(&format!("{filed}/receipt")).await.problem(404, "not-found");

    let done = api.post_json(&format!("{elsewhere}/resolve"), &json!({"outcome": "elsewhere"})).await;
    assert_eq!(done.field("state"), "resolved");

    let reopen = format!("{filed}/reopen");
    api.post_json(&reopen, &json!({"version": 1})).await.problem(409, "changed-meanwhile");
    assert_eq!(api.post_json(&reopen, &json!({"version": 2})).await.expect(200).field("state"), "blocked");
    api.post(&reopen, "").await.problem(409, "not-reopenable");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_second_code_comes_once_there_is_an_offline_certificate() {
    let rig = Rig::without_credentials().await;
    let submitter = rig.caller(Some("local"), &[kwit_engine::Scope::Submit]).await;
    let offline = format!("{}/offline", rig.submit(&submitter, "FV/1").await);
    let without = submitter.post(&offline, "").await.expect(200).json();
    assert_eq!(
        (&without["issued_offline"], &without["qr"]["certificate"], &without["warnings"][0]["rule"]),
        (&json!(true), &json!(null), &json!("offline-certificate-missing"))
    );

    let (certificate, key) = kwit_simulation::offline_pem(2040);
    let credential = json!({
        "channel": "PL-KSEF", "nip": "9999999999", "token": "sandbox",
        "offline_certificate": certificate, "offline_private_key": key,
    });
    rig.operator.post_json("/credentials", &credential).await.expect(201);
    let with = submitter.post(&offline, "").await.expect(200).json();
    assert!(with["qr"]["certificate"].is_string() && with["warnings"] == json!([]), "{with}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_technical_correction_takes_a_hash_in_the_query_or_in_the_invoice() {
    let rig = Rig::new().await;
    let in_query = "/invoices/xml?technical_correction_of=47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=";
    let taken = rig.operator.post(in_query, rig.xml("FV/1")).await.expect(202);
    assert_eq!(taken.field("replaces_sha256"), kwit_core::Sha256::of(b"").to_string());
    let (mut invoice, hash) = (rig.json("FV/2"), kwit_core::Sha256::of(b"refused").to_string());
    invoice["technical_correction_of"] = hash.as_str().into();
    assert_eq!(
        rig.operator.post_json("/invoices", &invoice).await.expect(202).field("replaces_sha256"),
        hash
    );
    rig.operator
        .post("/invoices/xml?technical_correction_of=FV/1", rig.xml("FV/3"))
        .await
        .problem(400, "invalid-parameter");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deadline_is_worked_out_where_there_is_one() {
    let rig = Rig::new().await;
    let polish = rig.operator.get("/deadline?channel=PL-KSEF&issue_date=2026-12-23").await;
    assert_eq!(polish.json(), json!({"last_day": "2026-12-28", "deadline_at": "2026-12-28T23:00:00Z"}));
    let none = rig.operator.get("/deadline?channel=PEPPOL&issue_date=2026-12-23").await;
    assert_eq!(none.json(), json!({"last_day": null, "deadline_at": null}));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_extra_holiday_moves_its_own_channel_only() {
    let mut config = kwit_engine::Config::new(kwit_core::Environment::Sandbox);
    config.extra_holidays.insert(kwit_core::Channel::PlKsef, vec![jiff::civil::date(2027, 2, 2)]);
    let rig = Rig::with(kwit_store::testing::Database::sqlite(), config, false).await;
    for (channel, due) in [("PL-KSEF", "2027-02-03T23:00:00Z"), ("RO-EFACTURA", "2027-02-08T22:00:00Z")] {
        let deadline = rig.operator.get(&format!("/deadline?channel={channel}&issue_date=2027-02-01")).await;
        assert_eq!(deadline.field("deadline_at"), due);
    }
}

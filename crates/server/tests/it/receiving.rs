//! Adding, reading, marking and answering through the API, on both stores.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use kwit_core::Environment;
use kwit_engine::{Config, Scope};
use kwit_sandbox::{AnafEffect, Effect, Fault, FrPaRoute};
use kwit_simulation::{Trade, Way};
use kwit_store::testing::Database;
use reqwest::Method;
use serde_json::{Value, json};

use crate::rig::{Answer, Caller, Rig, send};

async fn rig(database: Database) -> Rig {
    Rig::with(database, Config::new(Environment::Sandbox), false).await
}

async fn patch(caller: &Caller, path: &str, body: Value) -> Answer {
    send(caller.request(Method::PATCH, path).body(body.to_string())).await
}

fn rules(invoice: &Value) -> Vec<&str> {
    invoice["warnings"].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap()).collect()
}

kwit_store::on_both_engines!(
    an_added_invoice_is_read_marked_and_checked_against_the_others,
    a_french_invoice_is_answered_and_paid,
    a_gap_is_shown_until_it_is_accepted,
);

async fn an_added_invoice_is_read_marked_and_checked_against_the_others(database: Database) {
    let rig = rig(database).await;
    let api = rig.caller(Some("acme"), Scope::ALL).await;
    let document = |number: &str| Way::Peppyrus.document(number, rig.world.today());
    let before_seller = |document: String, part: String| {
        document.replace("<cac:AccountingSupplierParty>", &format!("{part}<cac:AccountingSupplierParty>"))
    };
    let attachment = format!(
        "<cac:AdditionalDocumentReference><cbc:ID>1</cbc:ID><cac:Attachment><cbc:EmbeddedDocumentBinaryObject \
         mimeCode=\"application/pdf\" filename=\"../hours.pdf\">{}</cbc:EmbeddedDocumentBinaryObject>\
         </cac:Attachment></cac:AdditionalDocumentReference>",
        BASE64_STANDARD.encode("<script>")
    );
    let first = before_seller(document("=A-1"), attachment);
    let added = api.post("/inbox", first.clone()).await.expect(201).json();
    let path = format!("/inbox/{}", added["id"].as_str().unwrap());
    assert_eq!(api.post("/inbox", first).await.expect(200).json(), added);
    assert_eq!((&added["channel"], &added["amounts"]["vat"]), (&json!(null), &json!("147.00")));

    let content = api.get(&format!("{path}/content")).await.expect(200).json();
    assert_eq!([&content["lines"][0]["net"], &content["payment"]["due_date"]], ["700.00", "2027-01-20"]);
    assert_eq!(api.list(&format!("{path}/attachments"), "name").await, ["hours.pdf"]);
    let file = api.get(&format!("{path}/attachments/1")).await.expect(200);
    assert_eq!((&*file.text(), file.header("content-type")), ("<script>", "application/octet-stream"));
    api.get(&format!("{path}/attachments/2")).await.problem(404, "not-found");
    api.get(&format!("{path}/envelope")).await.problem(404, "not-found");
    assert!(api.get(&format!("{path}/pdf?lang=de")).await.expect(200).bytes.starts_with(b"%PDF"));

    let original = "<cac:BillingReference><cac:InvoiceDocumentReference><cbc:ID>=A-1</cbc:ID>\
                    </cac:InvoiceDocumentReference></cac:BillingReference>";
    let elsewhere = |number| document(number).replace("BE68539007547034", "BE71096123456769");
    let correction = api
        .post("/inbox", before_seller(elsewhere("K-1").replace(">380<", ">383<"), original.into()))
        .await
        .expect(201)
        .json();
    assert_eq!(
        (rules(&correction), &correction["corrects"][0]["id"]),
        (vec!["account-changed"], &added["id"])
    );
    assert_eq!(api.get(&path).await.json()["corrected_by"], json!([correction["id"]]));

    let other = format!("/inbox/{}", correction["id"].as_str().unwrap());
    patch(&api, &other, json!({"paid": true, "note": "Confirmed by phone"})).await.expect(200);
    let marked = patch(&api, &other, json!({"booked": true})).await.expect(200).json();
    assert_eq!(
        json!([marked["booked"], marked["paid"], marked["note"]]),
        json!([true, true, "Confirmed by phone"])
    );
    assert_eq!(rules(&api.post("/inbox", elsewhere("A-2")).await.expect(201).json()), [""; 0]);
    assert_eq!(api.list("/inbox?booked=false", "number").await, ["A-2", "=A-1"]);
    assert_eq!(api.list("/inbox?paid=true&note=phone", "number").await, ["K-1"]);
    assert!(api.get("/inbox/export").await.expect(200).text().contains("'=A-1"));

    let answer = api.post_json(&format!("{path}/responses"), &json!({"status": "refused"})).await.expect(201);
    assert_eq!(answer.field("state"), "recorded");

    // As long as a name and a number can be, in letters that no index entry can squeeze.
    let letters: String = (0..512).filter_map(|at| char::from_u32(0x2_0000 + at * 7919 % 40_000)).collect();
    let longest = document(&letters).replace("Voorbeeld Advies BV", &letters).replace("BE0999999922", "");
    api.post("/inbox", longest).await.expect(201);
    api.post("/inbox", "%PDF-1.4 a scan").await.problem(422, "invalid-invoice");
}

async fn a_french_invoice_is_answered_and_paid(database: Database) {
    let rig = rig(database).await;
    let trade = Trade::open(&rig.world, Way::FrPa).await;
    let (api, _node) = (&rig.operator, rig.start_all());
    let sold = format!("/invoices/{}", trade.sell("FA-1").await);
    api.until(&sold, |it| it.json()["state"] == "accepted").await;
    api.post("/inbox/sync", "").await.expect(202);
    let received = api.until("/inbox", |it| !it.each("id").is_empty()).await.each("id").remove(0);

    let answers = format!("/inbox/{}/responses", received.as_str().unwrap());
    let lacking = api.post_json(&answers, &json!({"status": "disputed"})).await;
    assert!(lacking.problem(422, "invalid-request").contains("QTE_ERR"));
    let dispute = json!({"status": "disputed", "reason_code": "qte_err", "reason": "Two days, not three"});
    let given = format!("/responses/{}", api.post_json(&answers, &dispute).await.expect(201).field("id"));
    api.post_json(&answers, &dispute).await.expect(200);
    api.until(&given, |it| it.json()["state"] == "accepted").await;
    assert!(api.get(&format!("{given}/document")).await.expect(200).text().contains(">QTE_ERR<"));
    api.until("/care", |it| it.each("kind") == ["disputed"]).await;
    assert_eq!(api.list("/events?type=invoice.status", "type").await.len(), 2);

    rig.world
        .sandbox
        .script(
            Fault::new(Effect::Exception { code: 403, after_effect: false })
                .on(FrPaRoute::FlowUpload)
                .times(1),
        )
        .unwrap();
    let payment = json!({"reference": "bank-1", "amount": "100.00", "date": "2026-12-28"});
    let paid = api.post_json(&format!("{sold}/payments"), &payment).await.expect(201).field("id");
    api.until("/care?kind=response", |it| it.each("kind") == ["response"]).await;
    assert_eq!(api.list("/responses?state=blocked", "id").await, [json!(paid)]);
    api.post_json(&format!("/responses/{paid}/retry"), &json!({"version": 1}))
        .await
        .problem(409, "changed-meanwhile");
    api.post(&format!("/responses/{paid}/retry"), "").await.expect(200);
    api.until(&format!("{sold}/payments"), |it| it.each("state") == ["accepted"]).await;
    let given = rig.world.sandbox.ledger().unwrap().fr_pa.remove(0).given;
    assert_eq!(given.iter().map(|it| it.code).collect::<Vec<_>>(), [207, 212]);
}

async fn a_gap_is_shown_until_it_is_accepted(database: Database) {
    let rig = rig(database).await;
    let (trade, api) = (Trade::open(&rig.world, Way::Anaf).await, &rig.operator);
    trade.supply(trade.document("N{n}"), 3, std::time::Duration::from_secs(9 * 3600));
    rig.world.sandbox.script(Fault::new(AnafEffect::FileExpired).times(1)).unwrap();
    let _node = rig.start_all();
    let status = api.until("/inbox/sync", |it| it.each("state") == ["idle"]).await.json()["items"][0].take();
    assert_eq!(status["gaps"][0]["problem"]["code"], "expired-at-network");
    assert_eq!(status["complete_until"], status["gaps"][0]["at"]);

    let received = api.list("/inbox?channel=RO-EFACTURA", "id").await;
    let envelope = api.get(&format!("/inbox/{}/envelope", received[1].as_str().unwrap())).await.expect(200);
    let again = api.post("/inbox?client=buyer", envelope.bytes).await.expect(200);
    assert_eq!((received.len(), &again.json()["id"]), (2, &received[1]));
    assert_eq!(api.post("/inbox/sync?accept_gaps=true", "").await.expect(202).each("gap_count"), [0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_forward_spends_no_budget_and_goes_to_no_other_client_than_its_keys() {
    let rig = Rig::with(Database::sqlite(), Config::new(Environment::Sandbox), true).await;
    let trade = Trade::open(&rig.world, Way::Phoss).await;
    trade.supply(trade.document("A-1"), 1, std::time::Duration::ZERO);
    let next = axum::http::Request::post("/sandbox/phoss/next").body(Default::default()).unwrap();
    let envelope = rig.world.sandbox.call(next).await.unwrap().into_body();

    let stranger = rig.caller(Some("stranger"), &[Scope::Submit]).await;
    stranger.post("/inbox/peppol", envelope.clone()).await.expect(200);
    assert!(trade.received().await.is_empty());
    let reply = rig.operator.post("/inbox/peppol", envelope).await.expect(200);
    assert_eq!((reply.json(), trade.received().await.len()), (json!({"countryCodeC4": "BE"}), 1));

    let calls = (0..60).map(|_| stranger.post("/inbox/peppol", "<Invoice/>"));
    assert!(futures_util::future::join_all(calls).await.iter().all(|it| it.status == 422));
}

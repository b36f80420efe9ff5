//! Copies, mail settings and logos through the API.

use kwit_engine::Scope;
use reqwest::Method;
use serde_json::json;

use crate::rig::{Rig, send};

pub const LOGO: &[u8] = include_bytes!("../../../../examples/copies/logo.png");

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_is_asked_for_with_the_invoice_or_later_and_goes_once() {
    let rig = Rig::new().await;
    let (api, _node) = (&rig.operator, rig.world.start());
    let mut invoice = rig.json("FV/1");
    invoice["copy_to_email"] = json!("first@buyer.example");
    let taken = api.post_json("/invoices", &invoice).await.expect(202);
    assert_eq!(taken.json()["copies"][0]["state"], "waiting");
    api.post("/invoices/xml?copy_to_email=second@buyer.example&copy_lang=fr", rig.xml("FV/2"))
        .await
        .expect(202);

    let (copies, third) =
        (format!("{}/copies", taken.header("location")), json!({"email": "third@buyer.example"}));
    let asked = api.post_json(&copies, &third).await.expect(201).field("id");
    assert_eq!(api.post_json(&copies, &third).await.expect(200).field("id"), asked);
    api.post_json(&copies, &json!({"email": "a@b.example, c@d.example"}))
        .await
        .problem(422, "invalid-request");
    api.post_json(&copies, &json!({"email": "buyer"})).await.problem(422, "no-address");

    let sent = api.until("/copies", |it| it.each("state") == ["sent"; 3]).await;
    assert_eq!(sent.each("lang"), ["pl", "fr", "pl"]);
    assert_eq!(rig.world.sandbox.delivered_mails().unwrap().len(), 3);
    api.post(&format!("/copies/{asked}/retry"), "").await.problem(409, "not-retryable");
    assert!(api.list("/copies?state=blocked", "id").await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_relays_password_is_stored_and_never_shown() {
    let rig = Rig::new().await;
    let acme = rig.caller(Some("acme"), Scope::ALL).await;
    let mail = json!({"from": "invoices@acme.example", "smtp_host": "mail.acme.example",
        "smtp_user": "acme", "smtp_password": "hunter2"});
    let saved =
        acme.put("/clients/acme", &json!({"mail": mail, "alert_emails": ["office@acme.example"]})).await;
    let misplaced = acme.put("/clients/acme", &json!({"mail": {"smtp_port": "hunter2"}})).await;

    assert_eq!(saved.json()["mail"]["smtp_host"], "mail.acme.example");
    assert_eq!(misplaced.status / 100, 4);
    for reply in [saved.expect(200), misplaced, acme.get("/clients/acme").await, acme.get("/clients").await] {
        assert!(!reply.text().contains("hunter2"), "{}", reply.text());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_logo_is_on_the_pdfs_until_it_is_removed() {
    let rig = Rig::new().await;
    let (api, _node, logo) = (&rig.operator, rig.world.start(), "/clients/local/logo");
    let invoice = rig.submit(api, "FV/1").await;
    api.until(&invoice, |it| it.json()["state"] == "accepted").await;
    let has_image =
        async || api.get(&format!("{invoice}/pdf")).await.expect(200).text().contains("/BitsPerComponent");
    let put = |body: &'static [u8]| send(api.request(Method::PUT, logo).body(body));

    put(b"<svg xmlns='http://www.w3.org/2000/svg'/>").await.problem(422, "invalid-logo");
    api.get(logo).await.problem(404, "not-found");
    assert!(!has_image().await);
    assert_eq!(put(LOGO).await.expect(200).json()["has_logo"], true);
    assert_eq!(api.get(logo).await.bytes, LOGO);
    assert!(has_image().await);
    assert_eq!(api.delete(logo).await.expect(200).json()["has_logo"], false);
    assert!(!has_image().await);
}

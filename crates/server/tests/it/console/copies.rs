//! Copies, a client's mail and logo, and the test of alerts.

use std::collections::BTreeSet;

use kwit_engine::Scope;
use kwit_sandbox::{Effect, Fault, SmtpRoute};

use super::rig::Rig;

#[tokio::test]
async fn a_copy_that_a_relay_refuses_is_sent_to_another_address_from_the_care_list() {
    let rig = Rig::sandbox().await;
    let (mut ours, mut theirs) = (rig.operator().await, rig.visitor(Some("theirs"), Scope::ALL).await);
    let (invoice, _node) =
        (format!("/console/invoices/{}", rig.invoice("local", "FV/1").await), rig.world.start());
    let refusal = Fault::new(Effect::Exception { code: 550, after_effect: false });
    rig.world.sandbox.script(refusal.on(SmtpRoute::SmtpRecipient).once()).unwrap();

    let copies = format!("{invoice}/copies");
    ours.post(&copies, &[("email", "buyer.example")]).await.has(400, "value=\"buyer.example\"");
    theirs.post(&copies, &[("email", "x@buyer.example")]).await.has(404, "no such invoice");
    ours.submit(&copies, &[("email", "typo@buyer.example")]).await.has(200, "Copy to typo@buyer.example");
    let care = ours.until("/console/care", "/console/copies/").await;
    let copy = format!("/console/copies/{}", care.between("href=\"/console/copies/", "\""));
    theirs.get(&copy).await.has(404, "no such copy");

    let page = ours.get(&copy).await;
    let version = page.has(200, "550").between("name=\"version\" value=\"", "\"");
    let retry = [("action", "retry"), ("email", "right@buyer.example"), ("version", version)];
    theirs.post(&copy, &retry).await.has(404, "no such copy");
    ours.submit(&copy, &retry).await.has(200, "right@buyer.example");
    ours.until(&invoice, "Handed to the relay").await.has(200, "Cancelled");
    assert_eq!(rig.world.sandbox.delivered_mails().unwrap()[0].0, "right@buyer.example");
    assert!(!ours.get("/console/care").await.text.contains("/console/copies/"));
}

#[tokio::test]
async fn a_client_sets_where_its_alerts_go_and_sends_a_test() {
    let rig = Rig::sandbox().await;
    let (mut ours, mut theirs) =
        (rig.visitor(Some("ours"), Scope::ALL).await, rig.visitor(Some("theirs"), Scope::ALL).await);
    let (page, test) = ("/console/clients/ours/mail", [("client", "ours")]);

    ours.post(page, &[("alert_emails", "office@ours.example; ours")]).await.has(400, "Check “ours”");
    let relay = [
        ("alert_emails", "office@ours.example; boss@ours.example"),
        ("from", "invoices@ours.example"),
        ("smtp_host", "mail.ours.example"),
        ("smtp_user", "ours"),
        ("smtp_password", "hunter2"),
    ];
    assert!(
        !ours
            .submit(page, &relay)
            .await
            .has(200, "boss@ours.example, office@ours.example")
            .text
            .contains("hunter2")
    );
    theirs.get(page).await.has(404, "no such");
    assert_eq!(theirs.post("/console/alerts", &test).await.status, 403);
    ours.submit("/console/alerts", &test).await.has(200, "has taken the test");

    let mails = rig.world.sandbox.delivered_mails().unwrap();
    let recipients = BTreeSet::from_iter(mails.iter().map(|it| it.0.as_str()));
    assert_eq!(recipients, ["boss@ours.example", "office@ours.example"].into());
}

#[tokio::test]
async fn a_logo_is_set_shown_and_removed() {
    let rig = Rig::sandbox().await;
    let (mut visitor, logo) = (rig.operator().await, "/console/clients/local/logo");

    visitor.upload_as("logo", logo, &[], &[]).await.has(400, "Choose a PNG");
    visitor.upload_as("logo", logo, &[], &[("logo.png", b"GIF89a")]).await.has(400, "GIF");
    visitor.upload_as("logo", logo, &[], &[("logo.png", crate::copies::LOGO)]).await.has(303, "");
    visitor.get("/console/clients/local/mail").await.has(200, "The present logo");
    assert_eq!(visitor.get(logo).await.header("content-type"), "image/png");
    visitor.submit(logo, &[("remove", "yes")]).await.has(200, "Its PDFs have none");
}

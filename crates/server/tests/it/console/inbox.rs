//! The inbox page, from a credential's form to a download.

use std::time::Duration;

use kwit_engine::Scope;
use kwit_sandbox::Supply;
use kwit_simulation::{SELLER, Way, fa3};

use super::rig::{PATIENCE, Rig};

#[tokio::test]
async fn a_ticked_role_fills_the_inbox_and_a_strangers_text_stays_text() {
    let rig = Rig::sandbox().await;
    let xml = String::from_utf8(fa3(SELLER, "&lt;i&gt;7", rig.world.today())).unwrap();
    rig.world.sandbox.supply(&Supply::of(&xml)).unwrap();
    let mut ours = rig.visitor(Some("ours"), Scope::ALL).await;
    ours.get("/console/inbox").await.has(200, "Nothing is being fetched");
    let login = [("nip", "1111111111"), ("way", "token"), ("token.token", "good"), ("sync_roles", "buyer")];
    let list = ours.submit("/console/credentials/new", &login).await;
    let id = list.between("action=\"/console/credentials/", "/");
    ours.get(&format!("/console/credentials/{id}")).await.has(200, "value=\"buyer\" checked");
    ours.submit("/console/inbox/sync", &[]).await.has(200, "Fetching");

    let _node = rig.world.start();
    let fetched = async {
        while !ours.get("/console/inbox").await.text.contains("Up to date") {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(PATIENCE, fetched).await.unwrap();
    let page = ours.get("/console/inbox?q=palarnia&total_from=984%2C00&total_to=1+000").await;
    assert!(!page.has(200, "&lt;i&gt;7").text.contains("<i>"));
    ours.get("/console/inbox?total_from=984.01").await.has(200, "No invoice matches");
    ours.get("/console/inbox?total_from=1%2C234").await.has(400, "Write an amount");
    ours.get("/console/inbox/export").await.has(200, "<i>7");
    let path = format!("/console/inbox/{}", page.between("/pdf\">PDF</a><a href=\"/console/inbox/", "\""));
    let document = ours.get(&path).await;
    assert!(document.text == xml && document.header("content-security-policy").starts_with("sandbox"));

    let mut theirs = rig.visitor(Some("theirs"), &[Scope::Read]).await;
    theirs.get("/console/inbox").await.has(200, "No invoices have been received");
    theirs.get(&path).await.has(404, "no such invoice");
    theirs.post("/console/inbox/sync", &[]).await.has(403, "scope");
}

#[tokio::test]
async fn an_invoice_is_added_marked_and_answered_by_its_client_alone() {
    let rig = Rig::sandbox().await;
    let xml = Way::Peppyrus.document("A-1", rig.world.today()).replace("Training manual", "&lt;i&gt;Manual");
    let mut ours = rig.visitor(Some("ours"), Scope::ALL).await;
    let files = [("a.xml", xml.as_bytes()), ("scan.pdf", b"%PDF-1.4"), ("again.xml", xml.as_bytes())];
    let results = ours.upload_to("/console/inbox/add", &[], &files).await;
    results
        .has(200, "first invoice from this supplier")
        .has(200, "has no invoice data")
        .has(200, "Had it already");

    let path = format!("/console/inbox/{}", results.between("</span> <a href=\"/console/inbox/", "\""));
    assert!(
        !ours.get(&path).await.has(200, "&lt;i&gt;Manual").has(200, "BE68539007547034").text.contains("<i>")
    );
    ours.submit(&path, &[("booked", "yes"), ("note", "Account 6100")]).await.has(200, "Nothing was sent");
    // A page that was loaded before that.
    ours.submit(&path, &[("paid", "yes")]).await.has(200, "Account 6100").has(200, ">Booked</span>");
    let answered = ours.submit(&path, &[("status", "refused"), ("reason", "Not ordered")]).await;
    let response = format!(
        "/console/responses/{}",
        answered.has(200, "tell the supplier yourself").between("href=\"/console/responses/", "\"")
    );

    let mut theirs = rig.visitor(Some("theirs"), Scope::ALL).await;
    for page in [&path, &response] {
        theirs.get(page).await.has(404, "no such");
        theirs.post(page, &[("status", "paid"), ("action", "cancelled")]).await.has(404, "no such");
    }
    rig.visitor(Some("ours"), &[Scope::Read])
        .await
        .post(&path, &[("status", "paid")])
        .await
        .has(403, "scope");
    ours.submit(&response, &[("action", "cancelled")]).await.has(200, "Cancelled");
}

#[tokio::test]
async fn a_payment_is_reported_once_from_the_invoices_page() {
    let rig = Rig::sandbox().await;
    let (id, _node) = (rig.invoice("local", "FV/1").await, rig.world.start());
    rig.world.verdict(id, PATIENCE).await;
    let (mut visitor, path) = (rig.operator().await, format!("/console/invoices/{id}/payments"));
    let payment = |amount| [("amount", amount), ("date", "2026-12-01"), ("reference", "bank-1")];
    visitor.post(&path, &payment("9999")).await.has(400, "total is 984.00");
    visitor.submit(&path, &payment("100,50")).await.has(200, "The payment is recorded");
    visitor.submit(&path, &payment("100.50")).await.has(200, "has that payment already");
}

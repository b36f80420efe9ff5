//! The inbox page, from a credential's form to a download.

use std::time::Duration;

use kwit_engine::Scope;
use kwit_sandbox::Supply;
use kwit_simulation::{SELLER, fa3};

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

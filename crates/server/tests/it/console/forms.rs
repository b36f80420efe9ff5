//! Forms that are refused, sent twice, or sent too late.

use kwit_core::Environment;
use kwit_engine::{ClientSettings, Paging, Scope};
use kwit_simulation::{SELLER, fa3, french};

use super::{
    office::ALL,
    rig::{Rig, Visitor, setup},
};

#[tokio::test]
async fn a_refused_credential_marks_every_wrong_field_by_its_label_and_says_what_to_give_again() {
    let rig = Rig::new(setup(Environment::Test)).await;
    let fields = [("nip", "123"), ("context", "x"), ("way", "pkcs12"), ("pkcs12.password", "MARKER")];
    let refused = rig.operator().await.post("/console/credentials/new", &fields).await;
    refused
        .has(400, "“Seller's NIP”")
        .has(400, "Fields to check: “Context”, “PKCS#12 file”.")
        .has(400, "Give this again");
    assert_eq!(refused.lacks("MARKER").lacks("<code>nip").text.matches("aria-invalid").count(), 3);
}

#[tokio::test]
async fn a_login_is_borrowed_on_any_channel_and_both_pages_say_so() {
    let rig = Rig::new(setup(Environment::Test)).await;
    let mut visitor = rig.operator().await;
    let lender = rig
        .world
        .engine
        .credentials(ALL)
        .put(None, french::credential("999999998"))
        .await
        .unwrap()
        .id
        .to_string();
    visitor
        .get("/console/credentials/new?channel=FR-PA")
        .await
        .has(200, &format!("<option value=\"{lender}\""));
    let fields = [("channel", "FR-PA"), ("siren", "888888880"), ("way", "borrow"), ("uses", &lender)];
    visitor
        .submit("/console/credentials/new", &fields)
        .await
        .has(200, "OAuth client, borrowed from <a")
        .lacks("client_credentials");
    let lent = visitor.get(&format!("/console/credentials/{lender}")).await;
    assert!(lent.between("Lent to", "</dd>").contains("888888880"));
}

#[tokio::test]
async fn a_form_that_makes_a_secret_works_once() {
    let rig = Rig::sandbox().await;
    let (engine, mut visitor) = (&rig.world.engine, rig.operator().await);
    let mut twice = async |page: &str, action: &str, fields: &[(&str, &str)]| {
        let shown = visitor.get(page).await;
        let fields = [fields, &[("once", shown.between("name=\"once\" value=\"", "\""))]].concat();
        visitor.post(action, &fields).await.has(200, "id=\"secret\"").has(200, "data-address");
        visitor.post(action, &fields).await.has(409, "has been sent already").lacks("id=\"secret\"");
    };
    twice("/console/keys", "/console/keys", &[("client", "local"), ("scopes", "read")]).await;
    twice("/console/webhooks", "/console/webhooks", &[("client", "*"), ("url", "http://127.0.0.1:1/")]).await;
    let [webhook] = &engine.webhooks(ALL).list(None, Paging::default()).await.unwrap().items[..] else {
        panic!()
    };
    let page = format!("/console/webhooks/{}", webhook.id);
    twice(&page, &format!("{page}/rotate"), &[]).await;
    assert_eq!(engine.keys(ALL).list(None, Paging::default()).await.unwrap().items.len(), 2);
}

#[tokio::test]
async fn a_form_names_its_client_and_never_brings_a_removed_one_back() {
    let rig = Rig::sandbox().await;
    let (mut operator, mut ours) = (rig.operator().await, rig.visitor(Some("ours"), Scope::ALL).await);
    operator.post("/console/keys", &[("scopes", "read")]).await.has(400, "Choose the client");
    let fields =
        [("client", "gone"), ("scopes", "read"), ("nip", SELLER), ("way", "token"), ("token.token", "t")];
    for path in ["/console/keys", "/console/credentials/new", "/console/webhooks"] {
        operator.post(path, &fields).await.has(409, "The client gone has been removed");
    }
    let file = fa3(SELLER, "FV/1", rig.world.today());
    operator.upload(&fields[..1], &[("a.xml", &file)]).await.has(409, "The client gone has been removed");
    ours.upload(&[("client", "local")], &[("a.xml", &file)]).await.has(403, "another client");
    assert!(rig.world.engine.clients(ALL).get("gone".parse().unwrap()).await.is_err());
}

#[tokio::test]
async fn signing_in_names_a_disabled_client_and_a_form_that_was_not_saved() {
    let rig = Rig::sandbox().await;
    let key = rig.key(Some("acme"), Scope::ALL).await;
    let mut visitor = Visitor::signed_in(&rig.url, &key).await;
    let disabled = ClientSettings { disabled: Some(true), ..ClientSettings::default() };
    rig.world.engine.clients(ALL).update("acme".parse().unwrap(), disabled).await.unwrap();

    let form = visitor
        .form("/console/clients/acme", &[("name", "Acme")])
        .header("referer", format!("{}/console/clients/acme", rig.url));
    let sent_on = visitor.send(form).await;
    visitor
        .get(sent_on.header("location"))
        .await
        .has(200, "was not saved")
        .has(200, "value=\"/console/clients/acme\"");
    visitor
        .post("/console/sign-in", &[("key", key.key.expose())])
        .await
        .has(403, "its client acme is disabled");
}

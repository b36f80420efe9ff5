//! The forms for a client and a credential save only what a person edits.

use kwit_core::Environment;
use kwit_engine::{ClientSettings, Credential, TenantScope};
use kwit_sandbox::{Effect, Fault};
use serde_json::{Value, json};

use super::rig::{Answer, Rig, Visitor, setup};

const ALL: &TenantScope = &TenantScope::Operator;

/// Sends the page's form as a browser would, with `edits` in place of those inputs. An empty edit unticks.
async fn send_edited(visitor: &mut Visitor, path: &str, page: &Answer, edits: &[(&str, &str)]) -> Answer {
    let form = page.between(&format!("action=\"{path}\""), "</form>");
    let mut fields = edits.iter().copied().filter(|(_, value)| !value.is_empty()).collect::<Vec<_>>();
    for input in form.split("<input ").skip(1).map(|rest| rest.split_once('>').unwrap().0) {
        let attribute = |name: &str| Some(input.split_once(&format!("{name}=\""))?.1.split_once('"')?.0);
        let (name, is_tick) =
            (attribute("name").unwrap(), matches!(attribute("type"), Some("checkbox" | "radio")));
        if name != "csrf"
            && edits.iter().all(|(edited, _)| *edited != name)
            && (!is_tick || input.contains("checked"))
        {
            fields.push((name, attribute("value").unwrap_or_default()));
        }
    }
    visitor.post(path, &fields).await
}

async fn add(rig: &Rig, fields: Value) -> Credential {
    rig.world.engine.credentials(ALL).put(None, serde_json::from_value(fields).unwrap()).await.unwrap()
}

async fn edit(rig: &Rig, credential: &Credential, edits: &[(&str, &str)]) -> Credential {
    let (mut visitor, path) = (rig.operator().await, format!("/console/credentials/{}", credential.id));
    let page = visitor.get(&path).await;
    send_edited(&mut visitor, &path, &page, edits).await.has(303, "");
    rig.world.engine.credentials(ALL).get(credential.id).await.unwrap()
}

#[tokio::test]
async fn a_client_form_that_was_left_open_undoes_nothing() {
    let rig = Rig::sandbox().await;
    let (clients, mut visitor, path) =
        (rig.world.engine.clients(ALL), rig.operator().await, "/console/clients/acme");
    let defaults = json!({"tax_id": "PL9999999999", "phone": "123", "accounts": [{"number": "PL73111111111111111111111111"}]});
    let settings = ClientSettings { seller_defaults: Some(defaults), ..Default::default() };
    let name = clients.create("acme".parse().unwrap(), settings).await.unwrap().name;
    let page = visitor.get(path).await;

    let meanwhile = ClientSettings {
        tax_ids: Some(vec![kwit_core::TaxId::new("PL1111111111")]),
        seller_defaults: Some(json!({"email": "new@acme.example"})),
        disabled: Some(true),
        other_software: Some(true),
        ..Default::default()
    };
    let mut expected = clients.update(name.clone(), meanwhile).await.unwrap();
    send_edited(&mut visitor, path, &page, &[("name", "Acme"), ("phone", "")]).await.has(303, "");
    let details = expected.seller_defaults.as_mut().unwrap().as_object_mut().unwrap();
    details.insert("name".to_owned(), json!("Acme"));
    details.remove("phone");
    assert_eq!(clients.get(name.clone()).await.unwrap(), expected);

    clients.remove(name.clone()).await.unwrap();
    assert_eq!(send_edited(&mut visitor, path, &page, &[("name", "Acme")]).await.status, 404);
    assert!(clients.get(name).await.is_err());
}

#[tokio::test]
async fn each_channels_form_changes_nothing_when_it_is_sent_as_shown() {
    let rig = Rig::new(setup(Environment::Test)).await;
    for spec in rig.world.engine.specs() {
        let fields = spec.credential.example.iter().copied().chain([("channel", spec.channel.as_str())]);
        let stored = add(&rig, fields.collect()).await;
        assert_eq!(json!(edit(&rig, &stored, &[]).await), json!(stored));
    }
}

#[tokio::test]
async fn a_token_is_renewed_without_losing_the_branch_or_the_inbox() {
    let rig = Rig::new(setup(Environment::Test)).await;
    let first = add(
        &rig,
        json!({"channel": "PL-KSEF", "internal_id": "9999999999-00013", "token": "old", "sync": true}),
    )
    .await;
    let mut visitor = rig.operator().await;
    let page = visitor.get(&format!("/console/credentials/{}", first.id)).await;
    page.has(200, "value=\"9999999999-00013\"")
        .has(200, "value=\"buyer\" checked")
        .has(200, "value=\"token\" checked");

    let again = [("channel", "PL-KSEF"), ("nip", "9999999999"), ("way", "token"), ("token.token", "second")];
    visitor.submit("/console/credentials/new", &again).await.has(200, "It fetches invoices.");
    let renewed = edit(&rig, &first, &[("token.token", "third")]).await;
    assert_eq!((renewed.version, renewed.sync, &renewed.settings), (3, true, &first.settings));
    let bare = edit(&rig, &first, &[("sync_roles", ""), ("remove", "internal_id")]).await;
    assert_eq!((bare.sync, json!(bare.settings)), (false, json!({"nip": "9999999999"})));
}

#[tokio::test]
async fn an_optional_part_goes_only_by_its_tick_or_with_its_way_to_log_in() {
    let rig = Rig::new(setup(Environment::Test)).await;
    let fields = json!({"channel": "DE-XRECHNUNG", "tax_id": "DE999999995", "access_point": "peppyrus", "api_key": "sandbox",
        "smtp_host": "relay.example", "smtp_tls": "off", "mail_from": "out@verkauf.example", "portal_email": "in@portal.example"});
    let stored = add(&rig, fields).await;
    assert_eq!(edit(&rig, &stored, &[("portal_email", "")]).await.settings, stored.settings);
    assert!(
        !edit(&rig, &stored, &[("remove", "portal_email")])
            .await
            .settings
            .unwrap()
            .contains_key("portal_email")
    );
    assert_eq!(edit(&rig, &stored, &[("way", "mail")]).await.kind, "mail");
}

#[tokio::test]
async fn a_pending_login_is_shown_and_can_be_discarded() {
    let rig = Rig::new(setup(Environment::Test)).await;
    let stored = add(&rig, json!({"channel": "PL-KSEF", "nip": "9999999999", "token": "old"})).await;
    rig.world.sandbox.script(Fault::new(Effect::Refuse)).unwrap();
    edit(&rig, &stored, &[("token.token", "MARKER")]).await;
    let (mut visitor, path) = (rig.operator().await, format!("/console/credentials/{}", stored.id));
    visitor.get("/console/credentials").await.has(200, "New login pending");
    assert!(!visitor.get(&path).await.has(200, "The old one is in use").text.contains("MARKER"));
    let after = visitor.submit(&format!("{path}/discard"), &[]).await;
    assert!(!after.has(200, "is discarded").text.contains("New login pending"));
}

//! Changing a client or a credential keeps what is left out, and checks the ids that are typed.

use kwit_core::Channel;
use kwit_engine::Scope;
use kwit_sandbox::{Effect, Fault};
use serde_json::{Value, json};

use crate::rig::Rig;

fn acme() -> Value {
    let address =
        json!({"street": "Testowa 1", "postal_code": "00-001", "city": "Warszawa", "country": "PL"});
    let accounts = json!([{"number": "PL73111111111111111111111111"}]);
    json!({
        "name": "acme", "tax_ids": ["PL9999999999"], "allow": ["total-lines"],
        "seller_defaults": {"tax_id": "PL9999999999", "name": "Acme", "address": address, "accounts": accounts},
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_keeps_what_is_left_out_and_null_clears() {
    let rig = Rig::new().await;
    let mut expected = rig.operator.post_json("/clients", &acme()).await.expect(201).json();
    let change = async |body| rig.operator.put("/clients/acme", &body).await.expect(200).json();
    expected["disabled"] = json!(true);
    assert_eq!(change(json!({"disabled": true})).await, expected);
    assert_eq!(change(json!({})).await, expected);

    expected["seller_defaults"]["name"] = json!("Acme SA");
    expected["seller_defaults"]["address"]["city"] = json!("Radom");
    assert_eq!(
        change(json!({"seller_defaults": {"name": "Acme SA", "address": {"city": "Radom"}}})).await,
        expected
    );
    expected["seller_defaults"].as_object_mut().unwrap().remove("accounts");
    assert_eq!(change(json!({"seller_defaults": {"accounts": null}})).await, expected);

    let cleared =
        change(json!({"tax_ids": null, "seller_defaults": null, "allow": null, "disabled": null})).await;
    let fields = ["tax_ids", "seller_defaults", "allow", "disabled"].map(|name| cleared[name].clone());
    assert_eq!(json!(fields), json!([[], null, [], false]));
    rig.operator
        .put("/clients/acme", &json!({"seller_defaults": {"name": "Nobody"}}))
        .await
        .problem(422, "invalid-request");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clients_key_neither_adds_nor_removes_tax_ids() {
    let rig = Rig::new().await;
    let client = rig.operator.post_json("/clients", &acme()).await.expect(201).json();
    let own = rig.caller(Some("acme"), Scope::ALL).await;
    for tax_ids in [json!([]), json!(null), json!(["PL9999999999", "PL1111111111"])] {
        own.put("/clients/acme", &json!({"tax_ids": tax_ids})).await.problem(403, "forbidden");
    }
    assert_eq!(own.put("/clients/acme", &client).await.expect(200).json(), client);
}

#[tokio::test(flavor = "multi_thread")]
async fn renewing_any_channels_secret_keeps_its_other_fields() {
    let rig = Rig::without_credentials().await;
    let relay = json!({"smtp_host": "relay.example", "smtp_tls": "off", "smtp_user": "acme", "smtp_password": "hush",
        "mail_from": "out@verkauf.example", "portal_email": "in@portal.example"});
    for spec in rig.world.engine.specs() {
        let mut fields: Value = spec.credential.example.iter().copied().collect();
        let (more, secret) = match spec.channel {
            Channel::PlKsef => (json!({"sync": true}), "token"),
            Channel::RoEfactura => (json!({}), "client_secret"),
            Channel::FrPa => (json!({"organization_id": "org-7"}), "client_secret"),
            Channel::Peppol => (json!({"participant_id": "0208:0999999922"}), "api_key"),
            Channel::DeXrechnung => (relay.clone(), "smtp_password"),
        };
        fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        fields["channel"] = json!(spec.channel);
        let first = rig.operator.post_json("/credentials", &fields).await.expect(201).json();

        let (path, seller) =
            (format!("/credentials/{}", first["id"].as_str().unwrap()), spec.credential.seller.name);
        let by_put = rig.operator.put(&path, &json!({secret: "hush-2"})).await.expect(200);
        let again = json!({"channel": spec.channel, seller: fields[seller], secret: "hush-3"});
        let by_post = rig.operator.post_json("/credentials", &again).await.expect(201);
        for (version, renewed) in [(2, by_put), (3, by_post)] {
            assert_eq!(renewed.json()["version"], version, "{}", spec.channel);
            assert!(!renewed.text().contains("hush"));
            for kept in ["id", "kind", "status", "sync", "settings", "secrets"] {
                assert_eq!(renewed.json()[kept], first[kept], "{} {kept}", spec.channel);
            }
        }
        if spec.channel == Channel::DeXrechnung {
            let moved = rig.operator.put(&path, &json!({"smtp_host": "other.example"})).await;
            assert!(moved.problem(422, "invalid-credential").contains("give `smtp_password` again"));
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replacement_is_shown_without_its_secret_until_a_test_puts_it_in_use() {
    let rig = Rig::without_credentials().await;
    let token = |token| json!({"channel": "PL-KSEF", "nip": "9999999999", "token": token});
    let id = rig.operator.post_json("/credentials", &token("old")).await.expect(201).field("id");
    rig.world.sandbox.script(Fault::new(Effect::Refuse).once()).unwrap();
    let given = rig.operator.post_json("/credentials", &token("hush")).await.expect(201);
    assert_eq!(
        (&given.json()["status"], &given.json()["replacement"]["status"]),
        (&json!("working"), &json!("pending"))
    );
    assert!(!given.text().contains("hush"));
    let tested = rig.operator.post(&format!("/credentials/{id}/test"), "").await.expect(200).json();
    assert_eq!((&tested["version"], &tested["replacement"]), (&json!(2), &Value::Null));
    assert!(crate::rig::OPENAPI["paths"]["/credentials/{id}/test"]["post"]["responses"].get("422").is_some());
}

/// The channel's example, with its seller named by `field` instead.
fn credential(rig: &Rig, channel: Channel, field: &str, id: &str) -> Value {
    let spec = &rig.world.engine.spec(channel).unwrap().credential;
    let login = spec.example.iter().copied().filter(|&(name, _)| name != spec.seller.name);
    login.chain([("channel", channel.as_str()), (field, id)]).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_credentials_seller_is_checked_and_read_as_an_invoice_would() {
    let rig = Rig::without_credentials().await;
    for (channel, field, wrong, typed, seller) in [
        (Channel::Peppol, "tax_id", "hello world", "be 0999.999.922", "BE0999999922"),
        (Channel::DeXrechnung, "tax_id", "DE12345", "201/113/40209", "201/113/40209"),
        (Channel::FrPa, "siren", "999999999", "FR 40 999.999.998", "FR999999998"),
        (Channel::RoEfactura, "cif", "9999999995", "ro 999.999.9994", "RO9999999994"),
        (Channel::PlKsef, "nip", "9999999998", "NIP: 999.999.99.99", "PL9999999999"),
        (Channel::PlKsef, "internal_id", "9999999999-00012", "pl 9999999999 00013", "PL9999999999"),
    ] {
        let refused = rig.operator.post_json("/credentials", &credential(&rig, channel, field, wrong)).await;
        assert!(refused.problem(422, "invalid-credential").contains(field));
        let stored = rig.operator.post_json("/credentials", &credential(&rig, channel, field, typed)).await;
        assert_eq!(stored.expect(201).field("seller"), seller);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_seller_that_has_invoices_or_a_credential_is_not_checked_again() {
    let rig = Rig::without_credentials().await;
    let mistyped = credential(&rig, Channel::RoEfactura, "cif", "9999999995");
    rig.operator.post_json("/credentials", &mistyped).await.expect(422);
    let invoice = kwit_simulation::romanian::invoice("9999999995", "A-1", rig.world.today());
    rig.operator.post("/invoices/xml", invoice).await.expect(202);
    let id = rig.operator.post_json("/credentials", &mistyped).await.expect(201).field("id");
    rig.operator.put(&format!("/credentials/{id}"), &mistyped).await.expect(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clients_tax_ids_are_checked_unless_it_has_them_already() {
    let rig = Rig::new().await;
    for wrong in ["PL9999999998", "999-999-99-98", "hello world", "RO9999999995", "FR999999999"] {
        for body in [json!({"tax_ids": [wrong]}), json!({"seller_defaults": {"tax_id": wrong}})] {
            rig.operator.put("/clients/local", &body).await.problem(422, "invalid-request");
        }
        rig.operator.post_json("/clients", &json!({"name": "acme", "tax_ids": [wrong]})).await.expect(422);
    }
    assert_eq!(rig.operator.list("/clients", "name").await, ["local"]);

    let as_released = rig.world.store().write(|tx| {
        let mut client = tx.client(&kwit_core::ClientId::local())?.unwrap();
        client.tax_ids = vec![kwit_core::TaxId::new("PL9999999998")];
        client.seller_defaults = Some(json!({"tax_id": "PL9999999998"}));
        tx.save_client(&client)
    });
    as_released.await.unwrap();
    let body = json!({"tax_ids": ["PL9999999998", "be 0999.999.922"], "seller_defaults": {"tax_id": "PL9999999998", "name": "A"}});
    let stored = rig.operator.put("/clients/local", &body).await.expect(200).json();
    assert_eq!(stored["tax_ids"], json!(["BE0999999922", "PL9999999998"]));
}

//! The Stripe page.

use kwit_core::ClientId;
use kwit_engine::{Scope, TenantScope};
use serde_json::{Value, json};

use super::rig::Rig;

const NOTICE: &str = "Sales under the reverse charge are held up";

#[tokio::test]
async fn it_names_the_clients_that_have_not_said_what_they_sell() {
    let rig = Rig::sandbox().await;
    let (mut operator, mut reader) = (rig.operator().await, rig.visitor(None, &[Scope::Read]).await);
    let mut settings: Value =
        serde_json::from_str(include_str!("../../../../../examples/stripe/settings.json")).unwrap();
    for (sells, is_told) in [(Value::Null, true), (json!("goods"), false)] {
        settings["sells"] = sells;
        let connected = rig.world.engine.sources(&TenantScope::Operator).connect(
            ClientId::local(),
            "stripe",
            settings.clone(),
        );
        connected.await.unwrap();
        assert_eq!(operator.get("/console/stripe").await.has(200, "Stripe").text.contains(NOTICE), is_told);
        assert!(!reader.get("/console/stripe").await.has(200, "Stripe").text.contains(NOTICE));
    }
}

#[tokio::test]
async fn a_client_is_connected_and_only_what_is_edited_changes() {
    let rig = Rig::sandbox().await;
    let (mut visitor, page) = (rig.operator().await, "/console/clients/local/stripe");
    let connection = [("api_key", "rk_test_MARKER"), ("start_date", "2026-01-01"), ("write_back", "yes")];
    visitor.post(page, &connection).await.has(400, "Give this again").lacks("MARKER");
    let seller = [
        ("tax_id", "PL9999999999"),
        ("name", "Acme"),
        ("street", "ul. Próbna 2"),
        ("postal_code", "30-001"),
        ("city", "Kraków"),
        ("country", "PL"),
    ];
    visitor.submit("/console/clients/local", &seller).await.has(200, "Saved.");
    visitor.submit(page, &connection).await.has(200, "Saved.").lacks("MARKER");

    visitor
        .submit(
            page,
            &[
                ("sells", "goods"),
                ("shown.sells", "[]"),
                ("write_back", "yes"),
                ("shown.write_back", "[yes]"),
            ],
        )
        .await;
    let stored =
        rig.world.engine.sources(&TenantScope::Operator).settings(ClientId::local(), "stripe").await.unwrap();
    assert_eq!(
        (&stored["sells"], &stored["write_back"], &stored["start_date"]),
        (&json!("goods"), &json!(true), &json!("2026-01-01"))
    );
}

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

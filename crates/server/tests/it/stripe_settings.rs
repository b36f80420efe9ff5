//! Changing a client's Stripe settings.

use kwit_sandbox::{Effect, Fault, StripeEvent, StripeRoute};
use reqwest::Method;
use serde_json::{Value, json};

use crate::rig::{Rig, send};

const PATH: &str = "/clients/local/stripe";

/// Gives the stored settings. None has its default.
async fn connect(rig: &Rig) -> Value {
    let mut settings: Value =
        serde_json::from_str(include_str!("../../../../examples/stripe/settings.json")).unwrap();
    settings["file_consumers"] = json!(true);
    settings["file_zero_totals"] = json!(true);
    settings["opt_out_key"] = json!("skip");
    settings["untaxed"] = json!({"poland": "zero", "outside_eu": "out_of_scope"});
    rig.operator.put(PATH, &settings).await.expect(200).json()
}

/// The status that an event with the sandbox's signature gets.
async fn event_status(rig: &Rig) -> u16 {
    let body = json!({"id": "evt_1", "type": "ping", "livemode": false, "data": {"object": {}}}).to_string();
    let event = StripeEvent { body };
    let request = rig.operator.request(Method::POST, "/stripe/local");
    send(request.header("stripe-signature", event.signature(rig.world.now())).body(event.body)).await.status
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_left_out_stays_and_null_clears() {
    let rig = Rig::new().await;
    let (api, mut expected) = (&rig.operator, connect(&rig).await);
    assert_eq!(api.put(PATH, &json!({"api_key": "rk_test_new"})).await.expect(200).json(), expected);
    assert_eq!(event_status(&rig).await, 200);

    let changes = json!({"sells": null, "write_back": null, "opt_out_key": null, "signing_secret": null,
        "untaxed": {"poland": null, "eu_business": "eu_services"}});
    expected["sells"] = Value::Null;
    expected["write_back"] = json!(false);
    expected["opt_out_key"] = json!("kwit_skip");
    expected["untaxed"] = json!({"poland": null, "eu_business": "eu_services", "eu_consumer": null, "outside_eu": "out_of_scope"});
    assert_eq!(api.put(PATH, &changes).await.expect(200).json(), expected);
    assert_eq!(event_status(&rig).await, 400);

    for name in ["api_key", "start_date", "seller"] {
        assert!(api.put(PATH, &json!({name: null})).await.problem(422, "invalid-request").contains(name));
    }
    assert_eq!(api.get(PATH).await.json(), expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_key_that_cannot_be_tried_replaces_none() {
    let rig = Rig::new().await;
    let (api, stored) = (&rig.operator, connect(&rig).await);
    let outage = Fault::new(Effect::Exception { code: 503, after_effect: false }).on(StripeRoute::StripeList);
    rig.world.sandbox.script(outage).unwrap();
    api.put(PATH, &json!({"api_key": "rk_test_new", "sells": "goods"}))
        .await
        .problem(503, "network-unavailable");
    assert_eq!(api.get(PATH).await.json(), stored);
    assert_eq!(api.put(PATH, &json!({"sells": "goods"})).await.expect(200).field("sells"), "goods");
}

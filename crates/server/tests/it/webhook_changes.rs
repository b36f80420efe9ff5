//! Whom a new webhook hears, and what an edit or a replay does to it.

use kwit_engine::{Scope, TenantScope};
use serde_json::{Value, json};

use crate::rig::{Answer, Caller, Rig};

const URL: &str = "http://127.0.0.1:1/hook";

async fn create(api: &Caller, settings: Value) -> String {
    format!("/webhooks/{}", api.post_json("/webhooks", &settings).await.expect(201).field("id"))
}

fn settings(answer: Answer) -> Value {
    let it = answer.expect(200).json();
    json!([it["client"], it["url"], it["events"], it["disabled"]])
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_webhook_hears_all_that_its_key_reaches() {
    let rig = Rig::new().await;
    let (api, acme) = (&rig.operator, rig.caller(Some("acme"), Scope::ALL).await);
    let all = create(api, json!({"url": URL})).await;
    let local = create(api, json!({"url": URL, "client": "local"})).await;
    create(&acme, json!({"url": URL})).await;
    assert_eq!(api.list("/webhooks", "client").await.iter().filter(|it| *it == "*").count(), 1);
    assert_eq!(acme.list("/webhooks", "client").await, ["acme"]);

    acme.post(&format!("{}/cancel", rig.submit(&acme, "FV/1").await), "").await.expect(200);
    for (webhook, heard) in [(all, 1), (local, 0)] {
        let replayed =
            api.post_json(&format!("{webhook}/replay"), &json!({"since": "2020-01-01T00:00:00Z"})).await;
        assert_eq!(replayed.json()["queued"], heard);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_an_edit_leaves_out_stays_and_null_clears() {
    let rig = Rig::new().await;
    let (api, moved) = (&rig.operator, "http://127.0.0.1:1/moved");
    let path =
        create(api, json!({"url": URL, "client": "local", "events": ["alert.raised"], "disabled": true}))
            .await;
    for (changes, expected) in [
        (json!({"url": moved}), json!(["local", moved, ["alert.raised"], true])),
        (json!({"client": null}), json!(["local", moved, ["alert.raised"], true])),
        (json!({"disabled": false}), json!(["local", moved, ["alert.raised"], false])),
        (
            json!({"events": ["inbox.received"], "disabled": true}),
            json!(["local", moved, ["inbox.received"], true]),
        ),
        (json!({"events": null}), json!(["local", moved, [], true])),
        (json!({"disabled": null}), json!(["local", moved, [], false])),
    ] {
        assert_eq!(settings(api.put(&path, &changes).await), expected, "{changes}");
    }
    for refused in [json!({"url": null}), json!({"url": ""}), json!({"client": "*", "disabled": true})] {
        api.put(&path, &refused).await.expect(422);
    }
    assert_eq!(settings(api.get(&path).await), json!(["local", moved, [], false]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replay_on_a_disabled_webhook_is_held_and_says_so() {
    let rig = Rig::new().await;
    let api = &rig.operator;
    let path = create(api, json!({"url": URL, "disabled": true})).await;
    api.post(&format!("{}/cancel", rig.submit(api, "FV/1").await), "").await.expect(200);
    let replay = async |what| api.post_json(&format!("{path}/replay"), &what).await.expect(200).json();

    assert_eq!(replay(json!({"since": "2020-01-01T00:00:00Z"})).await, json!({"queued": 0, "held": 1}));
    let one = json!({"delivery": api.list(&format!("{path}/deliveries"), "id").await[0]});
    assert_eq!(replay(one.clone()).await, json!({"queued": 0, "held": 1}));
    api.put(&path, &json!({"disabled": false})).await.expect(200);
    assert_eq!(replay(one).await, json!({"queued": 1, "held": 0}));
}

kwit_store::on_both_engines!(only_an_enabled_webhook_that_takes_alerts_hears_them);

async fn only_an_enabled_webhook_that_takes_alerts_hears_them(database: kwit_store::testing::Database) {
    let rig = Rig::with(database, kwit_engine::Config::new(kwit_core::Environment::Sandbox), false).await;
    let (api, acme) = (&rig.operator, rig.caller(Some("acme"), Scope::ALL).await);
    let unheard = async || {
        json!(rig.world.engine.webhooks(&TenantScope::Operator).clients_with_unheard_alerts().await.unwrap())
    };
    let all = create(api, json!({"url": URL, "disabled": true})).await;
    create(api, json!({"url": URL, "events": ["invoice.accepted"]})).await;
    assert_eq!(unheard().await, json!(["acme", "local"]));
    create(&acme, json!({"url": URL, "events": ["alert.raised"]})).await;
    assert_eq!(unheard().await, json!(["local"]));
    api.put(&all, &json!({"disabled": false})).await.expect(200);
    assert_eq!(unheard().await, json!([]));
}

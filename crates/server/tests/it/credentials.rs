//! The schema of each channel's credential is true of the server.

use serde_json::{Value, json};

use crate::rig::{OPENAPI, Rig, resolve};

/// The channel's example and its schema, as the OpenAPI document has them.
fn described(channel: &str) -> (&'static Value, &'static Value) {
    let body = &OPENAPI["paths"]["/credentials"]["post"]["requestBody"];
    assert_eq!(body["required"], true);
    let body = &body["content"]["application/json"];
    let pointer = resolve(&body["schema"])["discriminator"]["mapping"][channel].as_str().unwrap();
    (&body["examples"][channel]["value"], OPENAPI.pointer(&pointer[1..]).unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn each_channels_example_works_and_its_required_fields_cannot_be_left_out() {
    let rig = Rig::without_credentials().await;
    for channel in kwit_core::Channel::ALL {
        let (example, schema) = described(channel.as_str());
        let names =
            |rule: &'static Value| rule["required"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let mut methods = schema["else"]["anyOf"].as_array().unwrap().iter();
        let method = methods.find(|rule| names(rule).all(|name| example.get(name).is_some())).unwrap();
        for name in names(schema).chain(names(method)) {
            let mut lacking = example.clone();
            lacking.as_object_mut().unwrap().remove(name).unwrap();
            let refused = rig.operator.post_json("/credentials", &lacking).await.expect(422);
            assert!(refused.field("detail").contains(&format!("`{name}`")), "{}", refused.text());
        }
        let stored = rig.operator.post_json("/credentials", example).await.expect(201);
        assert_eq!(stored.field("status"), "working", "{channel}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_described_fields_are_those_that_the_server_knows() {
    let rig = Rig::without_credentials().await;
    for channel in kwit_core::Channel::ALL {
        let reply =
            rig.operator.post_json("/credentials", &json!({"channel": channel, "colour": "red"})).await;
        let detail = reply.problem(422, "invalid-credential");
        let listed = detail.rsplit_once(": ").unwrap().1.trim_end_matches('.').split(", ");
        let mut known: Vec<_> =
            listed.chain(["channel", "client", "uses", "force", "sync", "sync_roles"]).collect();

        let (_, schema) = described(channel.as_str());
        known.sort_unstable();
        assert_eq!(schema["properties"].as_object().unwrap().keys().collect::<Vec<_>>(), known, "{channel}");
    }
}

#[test]
fn whatever_is_named_like_a_secret_is_write_only() {
    let words = ["token", "password", "secret", "key", "pkcs12", "code"];
    for channel in kwit_core::Channel::ALL {
        for (name, field) in described(channel.as_str()).1["properties"].as_object().unwrap() {
            assert!(field["writeOnly"] == true || !words.iter().any(|word| name.ends_with(word)), "{name}");
        }
    }
}

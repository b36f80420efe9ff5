use kwit_sandbox::{Effect, Fault, Group, KsefEffect, KsefRoute, Throttle, ThrottleCause};
use serde_json::{Value, json};

use crate::client::*;

/// Its group allows 5 calls a second, 10 a minute and 60 an hour.
const LIST: &str = "/sessions?sessionType=Online";

async fn spend(client: &Client, calls: usize) {
    for _ in 0..calls {
        assert_eq!(client.get(LIST).await.status, 200);
    }
}

async fn assert_throttled(client: &Client, retry_after: u32, cause: ThrottleCause) {
    let reply = client.get(LIST).await;
    assert_eq!((reply.status, reply.header("retry-after")), (429, &*retry_after.to_string()));
    assert_eq!(reply.json["status"]["code"], 429);
    let call = client.last_call();
    assert_eq!(
        (call.throttle, call.ksef_group()),
        (Some(Throttle { retry_after, cause }), Some(Group::SessionList))
    );
}

#[tokio::test(start_paused = true)]
async fn three_windows_slide_together() {
    let mut client = Client::new().await;
    spend(&client, 5).await;
    assert_throttled(&client, 1, ThrottleCause::Earned).await;
    wait(30).await;
    spend(&client, 5).await;
    assert_throttled(&client, 30, ThrottleCause::Earned).await;
    for _ in 0..10 {
        wait(30).await;
        spend(&client, 5).await;
    }
    assert_throttled(&client, 3600 - 330, ThrottleCause::Earned).await;
    client.wait(3600 - 330).await;
    spend(&client, 5).await;
    wait(1).await;
    assert_throttled(&client, 29, ThrottleCause::Earned).await;
}

#[tokio::test(start_paused = true)]
async fn counters_belong_to_a_context_an_address_and_a_group() {
    let client = Client::new().await;
    spend(&client, 5).await;
    assert_throttled(&Client::logged_in(&client.sandbox, NIP).await, 1, ThrottleCause::Earned).await;
    spend(&Client::logged_in(&client.sandbox, OTHER_NIP).await, 5).await;
    spend(&Client { sandbox: client.sandbox.calling_from([127, 0, 0, 2].into()), ..client.clone() }, 5).await;
    for path in ["/rate-limits", "/limits/context"] {
        for call in 1..=11 {
            assert_eq!(client.get(path).await.status, if call <= 10 { 200 } else { 429 });
        }
    }
    wait(1).await;
    for call in 1..=61 {
        assert_eq!(
            client.post("/auth/challenge", Value::Null).await.status,
            if call <= 60 { 200 } else { 429 }
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_test_routes_change_the_limits() {
    let client = Client::new().await;
    let production = client.get("/rate-limits").await.json;
    assert_eq!(
        (production.as_object().unwrap().len(), &production["invoiceSend"]["perHour"]),
        (17, &json!(180))
    );
    let mut raised = production.clone();
    raised["sessionList"] = json!({ "perSecond": 20, "perMinute": 20, "perHour": 20 });
    assert_eq!(client.post("/testdata/rate-limits", json!({ "rateLimits": raised })).await.status, 200);
    assert_eq!(client.get("/rate-limits").await.json, raised);
    spend(&client, 20).await;
    assert_throttled(&client, 3600, ThrottleCause::Earned).await;
    client.post("/testdata/rate-limits/production", Value::Null).await;
    assert_eq!(client.get("/rate-limits").await.json, production);
    assert_eq!(client.post("/testdata/rate-limits", json!({ "rateLimits": {} })).await.exception(), 21405);
}

#[tokio::test(start_paused = true)]
async fn a_scripted_retry_after_shuts_the_group() {
    let mut client = Client::new().await;
    client.script(Fault::new(Effect::Throttle { retry_after: 3000 }).on(KsefRoute::Sessions).once());
    assert_throttled(&client, 3000, ThrottleCause::Scripted).await;
    assert_eq!(client.get("/rate-limits").await.status, 200);
    client.wait(2999).await;
    assert_throttled(&client, 1, ThrottleCause::DuringPause).await;
    wait(1).await;
    spend(&client, 1).await;
}

#[tokio::test(start_paused = true)]
async fn limits_are_lowered_for_a_while() {
    let client = Client::new().await;
    let lowered = KsefEffect::LowerLimits {
        group: Some(Group::SessionList),
        per_second: None,
        per_minute: Some(2),
        per_hour: None,
    };
    client.script(Fault::new(lowered).lasting(seconds(10)));
    assert_eq!(
        client.get("/rate-limits").await.json["sessionList"],
        json!({ "perSecond": 5, "perMinute": 2, "perHour": 60 })
    );
    spend(&client, 2).await;
    assert_throttled(&client, 60, ThrottleCause::LoweredLimit).await;
    wait(10).await;
    spend(&client, 5).await;
}

#[tokio::test(start_paused = true)]
async fn other_software_uses_up_the_quota() {
    let mut client = Client::new().await;
    client.script(Fault::new(Effect::OthersTraffic { calls: 60 }).on(KsefRoute::Sessions).once());
    assert_throttled(&client, 3600, ThrottleCause::OthersTraffic).await;
    client.wait(3600).await;
    spend(&client, 1).await;
}

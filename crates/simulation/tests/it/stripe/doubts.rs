//! Documents whose invoices raise doubts.

use kwit_engine::SourceState::Blocked;
use serde_json::{Value, json};

use super::{Shop, objects::*, shows, stopped, with};

fn at_rate_1(id: &str, allow: Value) -> Value {
    let mut metadata = json!({"kwit_exchange_rate": "1", "kwit_allow": allow});
    metadata.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    with(plain(id), json!({"currency": "eur", "metadata": metadata}))
}

#[tokio::test(start_paused = true)]
async fn a_doubt_is_held_up_until_the_metadata_allows_that_one() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    let document = shop.issue(at_rate_1("in_1", Value::Null)).await;
    stopped(&document, Blocked, "doubt");
    assert!(document.problem.unwrap().next_step.contains("`kwit stripe retry in_1`"));
    shop.put(at_rate_1("in_1", json!("total-vat, no-such-rule")));
    stopped(&shop.retry("in_1").await, Blocked, "doubt");
    assert_eq!((shop.care().await.len(), shop.sent().len()), (1, 0));

    shop.put(at_rate_1("in_1", json!("total-vat, Exchange-Rate,")));
    shows(&shop.accepted(&shop.retry("in_1").await).await, "KursWaluty=1");
    // Its correction has to repeat the rate.
    shows(&shop.file(with(half_back("cn_1", "in_1"), json!({"currency": "eur"}))).await, "KursWaluty=1");
    let own_rate = json!({"currency": "eur", "metadata": {"kwit_exchange_rate": "0.24"}});
    let problem = shop.issue(with(half_back("cn_2", "in_1"), own_rate)).await.problem.unwrap();
    assert!(problem.next_step.contains("correction-exchange-rate,exchange-rate"), "{problem:?}");
}

#[tokio::test(start_paused = true)]
async fn an_error_beside_a_doubt_cannot_be_allowed() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    for (id, allow) in [("in_1", Value::Null), ("in_2", json!("exchange-rate, json-required"))] {
        let nameless = with(at_rate_1(id, allow), json!({"customer_name": null}));
        stopped(&shop.issue(nameless).await, Blocked, "invalid-invoice");
    }
}

#[tokio::test(start_paused = true)]
async fn credit_notes_for_more_than_the_sale_are_held_up() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    for object in [plain("in_1"), half_back("cn_1", "in_1"), half_back("cn_2", "in_1")] {
        shop.file(object).await;
    }
    let third = shop.issue(half_back("cn_3", "in_1")).await;
    stopped(&third, Blocked, "doubt");
    assert!(third.problem.unwrap().next_step.contains("correction-below-zero"));
}

//! Customers with no tax id: consumers, or businesses whose id is missing.

use kwit_engine::SourceState::{Blocked, Skipped};
use kwit_sandbox::{Effect, Fault, StripeRoute as Route};
use kwit_simulation::{Detour, Setup, World};
use serde_json::{Value, json};

use super::{Shop, objects::*, shows, stopped, with};

const CODE: &str = "business-without-tax-id";

fn private(id: &str, changes: Value) -> Value {
    with(to(plain(id), "PL", None), changes)
}

fn company(id: &str, metadata: Value) -> Value {
    private(id, json!({"customer_name": "Nabywca sp. z o.o.", "metadata": metadata}))
}

#[tokio::test(start_paused = true)]
async fn a_business_is_neither_skipped_nor_filed_as_a_consumer() {
    for file_consumers in [false, true] {
        let shop = Shop::open(json!({"file_consumers": file_consumers})).await;
        let _node = shop.serve();
        let ids = json!({"data": [{"type": "eu_vat", "value": "PL1111111111"}], "has_more": false});
        shop.put(json!({"id": "cus_named", "object": "customer", "business_name": "Kot i Pies"}));
        shop.put(json!({"id": "cus_later", "object": "customer", "tax_ids": ids}));
        shop.put(json!({"id": "cus_noted", "object": "customer", "metadata": {"NIP": "1111111111"}}));
        let signs = [
            json!({"customer_name": "Nabywca S.A."}),
            json!({"customer_name": "Jan Kot 111-111-11-11"}),
            json!({"customer_address": {"line1": "Próbna 2", "line2": "NIP: 1111111111", "country": "PL"}}),
            json!({"custom_fields": [{"name": "NIP", "value": "1111111111"}]}),
            json!({"metadata": {"vat_id": "PL1111111111"}}),
            json!({"customer_tax_exempt": "reverse"}),
            json!({"customer": "cus_named"}),
            json!({"customer": "cus_later"}),
            json!({"customer": "cus_noted"}),
            json!({"customer": {"id": "cus_1", "business_name": "Kot i Pies"}}),
        ];
        for (number, sign) in signs.into_iter().enumerate() {
            stopped(&shop.issue(private(&format!("in_{number}"), sign)).await, Blocked, CODE);
        }
        assert_eq!((shop.care().await.len(), shop.sent().len()), (10, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn nobody_passes_for_a_consumer_because_the_key_may_not_read_customers() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    shop.put(
        json!({"id": "cus_1", "object": "customer", "business_name": "", "individual_name": "Anna Sas"}),
    );
    let fields =
        json!([{"name": "NIP", "value": "9999999999"}, {"name": "Zamówienie", "value": "1111111111"}]);
    let usual = json!({"customer": "cus_1", "custom_fields": fields});
    stopped(&shop.issue(private("in_1", usual.clone())).await, Skipped, "consumer");

    let forbidden = Effect::Exception { code: 403, after_effect: false };
    shop.world.sandbox.script(Fault::new(forbidden).on(Route::StripeCustomer)).unwrap();
    stopped(&shop.issue(private("in_2", usual)).await, Blocked, "stripe-key-refused");
    shop.file(with(plain("in_3"), json!({"customer": "cus_1"}))).await;
    assert_eq!(shop.calls(Route::StripeCustomer), 2);
}

#[tokio::test(start_paused = true)]
async fn a_person_can_say_which_it_is() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    let said = |id, word| company(id, json!({"kwit_consumer": word}));
    stopped(&shop.issue(said("consumer", "true")).await, Skipped, "consumer");
    stopped(&shop.issue(said("unsure", "maybe")).await, Blocked, "bad-metadata");
    shows(&shop.file(said("unregistered", "false")).await, "BrakID=1");

    stopped(&shop.issue(company("in_1", json!({}))).await, Blocked, CODE);
    shop.deliver(&shop.put(half_back("cn_1", "in_1")).unwrap()).await;
    shop.put(company("in_1", json!({"kwit_buyer_tax_id": "PL1111111111"})));
    shows(&shop.accepted(&shop.retry("in_1").await).await, "NIP=9999999999|1111111111");
    shows(&shop.accepted(&shop.read("cn_1").await).await, "NIP=9999999999|1111111111");
}

#[tokio::test(start_paused = true)]
async fn a_credit_note_for_an_earlier_invoice_to_a_business_is_held_up_too() {
    let shop = Shop::open(json!({"start_date": "2027-02-01"})).await;
    let _node = shop.serve();
    shop.put(with(company("in_1", json!({})), json!({"effective_at": at("2027-01-15T12:00:00Z")})));
    let note = shop.issue(half_back("cn_1", "in_1")).await;
    stopped(&note, Blocked, CODE);
    assert!(note.problem.unwrap().message.starts_with("In its original, in_1"));
}

#[tokio::test(start_paused = true)]
async fn a_key_that_may_not_read_customers_is_refused() {
    let detour = Detour::answering(403, r#"{"error": {}}"#, |it| it.uri().path().ends_with("/customers"));
    let shop = Shop { world: World::new(Setup { detour: Some(detour), ..Setup::default() }).await };
    assert_eq!(
        shop.connect(json!({})).await.unwrap_err().to_string(),
        "The API key may not read `customers`."
    );
}

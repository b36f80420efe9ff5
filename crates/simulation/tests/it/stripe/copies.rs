//! Copies by mail, to the address that Stripe has for the customer.

use kwit_core::CopyState;

use super::{objects::*, *};

const CUSTOMER: &str = "customer@buyer.example";

fn addressed(id: &str, address: Value) -> Value {
    with(plain(id), json!({"customer_email": address}))
}

async fn recipients(shop: &Shop) -> Vec<String> {
    sleep(Duration::from_secs(60)).await;
    shop.world.sandbox.delivered_mails().unwrap().into_iter().map(|(to, _)| to).collect()
}

#[tokio::test(start_paused = true)]
async fn a_customer_is_mailed_its_invoice_and_its_credit_note() {
    let shop = Shop::open(json!({"copy_to_email": true, "copy_lang": "de"})).await;
    let _node = shop.serve();
    let filed = shop.file(addressed("in_1", json!(CUSTOMER))).await;
    shop.file(half_back("cn_1", "in_1")).await;

    assert!(!filed.contains(CUSTOMER), "{filed}");
    assert_eq!(recipients(&shop).await, [CUSTOMER; 2]);
    for (_, mail) in shop.world.sandbox.delivered_mails().unwrap() {
        assert!(mail.contains("Guten Tag"), "{mail}");
    }
}

#[tokio::test(start_paused = true)]
async fn nobody_is_mailed_unless_the_settings_ask_for_it() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    shop.file(addressed("in_1", json!(CUSTOMER))).await;

    assert_eq!(recipients(&shop).await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn an_invoice_is_filed_although_stripe_has_no_address_to_mail_it_to() {
    let shop = Shop::open(json!({"copy_to_email": true})).await;
    let _node = shop.serve();
    for (id, address) in
        [("in_1", Value::Null), ("in_2", json!("not an address")), ("in_3", json!("klient@example"))]
    {
        let document = shop.issue(to_german_business(addressed(id, address))).await;
        shop.accepted(&document).await;
        sleep(Duration::from_secs(60)).await;
        let copies = shop.world.invoice(document.invoice_id.unwrap()).await.invoice.copies;
        assert_eq!(copies.iter().map(|copy| copy.state).collect::<Vec<_>>(), [CopyState::Blocked]);
    }

    assert_eq!((recipients(&shop).await.len(), shop.care().await.len()), (0, 3));
}

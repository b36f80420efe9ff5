//! Credit notes.

use std::time::Duration;

use kwit_core::{Mode, State};
use kwit_engine::{Resolution, SourceDocument, SourceState::*};
use kwit_sandbox::{Fault, KsefEffect, StripeRoute as Route};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{ALL, Shop, decision, objects::*, shows, stopped, with};

#[tokio::test(start_paused = true)]
async fn a_correction_has_its_originals_number_buyer_and_rate() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    let original = shop.issue(with(plain("in_1"), json!({"currency": "eur"}))).await;
    sleep(Duration::from_secs(24 * 3600)).await;
    let number = shop.world.invoice(original.invoice_id.unwrap()).await.invoice.network_id.unwrap();
    let note = with(half_back("cn_1", "in_1"), json!({"currency": "eur", "memo": "ż".repeat(300)}));
    for note in [old(note.clone()), note] {
        let xml = shop.file(note).await;
        shows(&xml, "RodzajFaktury=KOR; P_1=2027-02-03; P_8B=-1; P_13_1=-50.00; P_14_1=-11.50; P_15=-61.50");
        shows(&xml, "KursWaluty=4.2032; P_14_1W=-48.34; NIP=9999999999|1111111111; NrFaKorygowanej=in_1");
        shows(&xml, &format!("NrKSeFFaKorygowanej={number}"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_credit_of_a_bare_amount_follows_only_an_original_with_no_vat() {
    let shop = Shop::open(json!({"untaxed": {"poland": "zero"}})).await;
    let _node = shop.serve();
    let bare = |id, original| credit_note(id, original, vec![line(1, 500, Value::Null)], 500, 0);
    shop.issue(plain("taxed")).await;
    stopped(&shop.issue(bare("cn_1", "taxed")).await, Blocked, "tax-unclear");
    shop.issue(to_german_business(invoice(
        "eu",
        vec![line(1, 900, untaxed("de19", "reverse_charge"))],
        900,
        0,
    )))
    .await;
    shows(&shop.file(bare("cn_2", "eu")).await, "P_13_9=-5.00");
}

#[tokio::test(start_paused = true)]
async fn a_correction_waits_while_its_original_is_held_up() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    let nameless = with(plain("in_1"), json!({"customer_name": ""}));
    shop.put(nameless.clone());
    shop.deliver(&shop.put(half_back("cn_1", "in_1")).unwrap()).await;
    sleep(Duration::from_secs(3700)).await;
    stopped(&shop.document("cn_1").await, Waiting, "awaits-original");
    assert_eq!(shop.care().await.len(), 2);

    shop.put(with(nameless, json!({"metadata": {"kwit_buyer_name": "Nabywca"}})));
    shop.retry("in_1").await;
    shows(&shop.accepted(&shop.read("cn_1").await).await, "NrKSeF=1");
    assert!(shop.care().await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_invoice_from_before_the_start_is_corrected_once_its_ksef_number_is_given() {
    let shop = Shop::open(json!({"start_date": "2027-02-01"})).await;
    let _node = shop.serve();
    let early = |id| with(plain(id), json!({"effective_at": at("2027-01-15T12:00:00Z")}));
    shop.put(to(early("private"), "PL", None));
    stopped(&shop.issue(half_back("cn_private", "private")).await, Skipped, "original-skipped");

    let number = "9999999999-20270115-0123456789AB-74";
    for (id, note, given, expected) in [
        ("in_1", "cn_1", "none", "NrKSeFN=1".to_owned()),
        ("in_2", "cn_2", number, format!("NrKSeFFaKorygowanej={number}")),
    ] {
        shop.put(early(id));
        stopped(&shop.issue(half_back(note, id)).await, Blocked, "original-not-filed");
        shop.put(with(early(id), json!({"metadata": {"ksef_number": given}})));
        shows(
            &shop.accepted(&shop.retry(note).await).await,
            &format!("DataWystFaKorygowanej=2027-01-15; {expected}"),
        );
    }
    assert_eq!(shop.sent(), ["cn_1", "cn_2"]);
}

/// KSeF rejects the invoice, whose credit note `cn_1` is there from the start.
async fn rejected_with_a_credit_note(shop: &Shop, invoice: Value) -> SourceDocument {
    shop.world.sandbox.script(Fault::new(KsefEffect::InvoiceStatus { code: 450 }).once()).unwrap();
    shop.put(invoice);
    shop.deliver(&shop.put(half_back("cn_1", "in_1")).unwrap()).await;
    sleep(Duration::from_secs(60)).await;
    let reads = shop.calls(Route::StripeDocument);
    sleep(Duration::from_secs(3600)).await;
    assert_eq!(shop.calls(Route::StripeDocument), reads);
    let original = shop.document("in_1").await;
    assert_eq!(shop.world.invoice(original.invoice_id.unwrap()).await.invoice.state, State::Rejected);
    original
}

#[tokio::test(start_paused = true)]
async fn a_correction_repeats_the_buyer_of_an_original_that_was_mended() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    rejected_with_a_credit_note(&shop, plain("in_1")).await;
    shop.put(with(plain("in_1"), json!({"metadata": {"kwit_buyer_tax_id": "PL2222222222"}})));
    shows(&shop.accepted(&shop.retry("in_1").await).await, "NIP=9999999999|2222222222");
    shows(&shop.accepted(&shop.read("cn_1").await).await, "NIP=9999999999|2222222222");
    assert!(shop.care().await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_correction_is_held_up_if_its_original_was_mended_by_hand_for_another_buyer() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    rejected_with_a_credit_note(&shop, to(plain("in_1"), "PL", Some(("pl_nip", "2222222222")))).await;
    shop.world.submit("in_1", Mode::Auto).await;
    stopped(&shop.read("cn_1").await, Blocked, "original-differs");
}

#[tokio::test(start_paused = true)]
async fn an_invoice_that_was_dealt_with_elsewhere_is_not_filed_again_but_can_be_corrected() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    let id = rejected_with_a_credit_note(&shop, plain("in_1")).await.invoice_id.unwrap();
    shop.world.engine.invoices(ALL).resolve(id, Resolution::Elsewhere, decision()).await.unwrap();
    stopped(&shop.read("cn_1").await, Blocked, "original-not-filed");

    let labelled = |metadata| shop.put(with(plain("in_1"), json!({"metadata": metadata})));
    labelled(json!({"kwit_buyer_name": "Inny"}));
    assert_eq!(shop.retry("in_1").await.invoice_id, Some(id));
    labelled(json!({"ksef_number": "none"}));
    shows(&shop.accepted(&shop.retry("cn_1").await).await, "NrKSeFN=1");
    assert_eq!(shop.sent(), ["cn_1", "in_1"]);
}

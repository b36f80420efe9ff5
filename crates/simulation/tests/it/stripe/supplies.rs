//! Sales with no VAT: goods or services, exempt or at 0%.

use kwit_engine::SourceState::Blocked;
use serde_json::{Value, json};

use super::{Shop, objects::*, shows, stopped, with};

const HELD: &str = "";

fn bare(tax: Value) -> Value {
    invoice("", vec![line(1, 10_000, tax)], 10_000, 0)
}

fn reversed(country: &str, tax_id: (&str, &str)) -> Value {
    with(to(bare(Value::Null), country, Some(tax_id)), json!({"customer_tax_exempt": "reverse"}))
}

fn german() -> Value {
    reversed("DE", ("eu_vat", "DE999999999"))
}

fn british() -> Value {
    reversed("GB", ("gb_vat", "GB123456789"))
}

fn shipped(invoice: Value, country: &str, postal_code: &str) -> Value {
    with(invoice, json!({"shipping_details": {"address": {"country": country, "postal_code": postal_code}}}))
}

fn with_postage(invoice: Value) -> Value {
    let cost = json!({"amount_subtotal": 1000, "amount_tax": 0, "amount_total": 1000, "taxes": []});
    with(invoice, json!({"shipping_cost": cost, "total": 11_000, "total_excluding_tax": 11_000}))
}

fn named(invoice: Value, category: &str) -> Value {
    with(invoice, json!({"metadata": {"kwit_vat_category": category}}))
}

fn numbered(invoice: Value, id: &str) -> Value {
    with(invoice, json!({"id": id, "number": id}))
}

/// Each case is an invoice and its lines' rates in KSeF.
async fn check(settings: Value, cases: Vec<(Value, &str)>) {
    let shop = Shop::open(settings).await;
    let _node = shop.serve();
    for (number, (invoice, rates)) in cases.into_iter().enumerate() {
        let document = shop.issue(numbered(invoice, &format!("in_{number}"))).await;
        match rates {
            HELD => stopped(&document, Blocked, "tax-unclear"),
            _ => shows(&shop.accepted(&document).await, &format!("P_12={rates}")),
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_reverse_charge_is_held_up_until_the_settings_say_what_is_sold() {
    let shop = Shop::open(json!({"sells": null})).await;
    let _node = shop.serve();
    let automatic = to_german_business(bare(untaxed("de19", "reverse_charge")));
    for (id, invoice) in [("flag", german()), ("automatic", automatic), ("british", british())] {
        let document = shop.issue(numbered(invoice, id)).await;
        stopped(&document, Blocked, "tax-unclear");
        assert!(document.problem.unwrap().next_step.contains("`sells`"));
    }
    shop.deliver(&shop.put(credit_note("cn", "flag", vec![line(1, 500, Value::Null)], 500, 0)).unwrap())
        .await;
    shows(&shop.file(numbered(named(german(), "reverse_charge"), "service")).await, "P_12=np II");
    shop.file(plain("domestic")).await;

    shop.connect(json!({"sells": "goods"})).await.unwrap();
    for (id, rate) in [("flag", "0 WDT"), ("automatic", "0 WDT"), ("british", "0 EX"), ("cn", "0 WDT")] {
        shows(&shop.accepted(&shop.read(id).await).await, &format!("P_12={rate}; P_18=2"));
    }
    // A correction repeats its original, whatever the settings say by now.
    let note = credit_note("cn_service", "service", vec![line(1, 500, tax("reverse", 0))], 500, 0);
    shows(&shop.file(note).await, "P_12=np II");
}

#[tokio::test(start_paused = true)]
async fn goods_go_by_where_they_are_shipped() {
    let abroad = json!({"customer_shipping": {"address": {"country": "CH"}}});
    let cases = vec![
        (with_postage(german()), "0 WDT|0 WDT"),
        (shipped(german(), "AT", "1010"), "0 WDT"),
        (shipped(german(), "CH", "8001"), "0 EX"),
        (with(german(), abroad), "0 EX"),
        (with(german(), json!({"customer_address": null, "shipping_details": {}})), "0 WDT"),
        (to_german_business(bare(tax("reverse", 0))), "0 WDT"),
        (named(german(), "reverse_charge"), "np II"),
        (shipped(german(), "PL", "30-001"), HELD),
        (shipped(german(), "ES", "35001"), HELD),
        (shipped(british(), "DE", "10115"), HELD),
        (shipped(british(), "GB", "bt1 1aa"), HELD),
        (reversed("GB", ("eu_vat", "XI123456789")), HELD),
        (reversed("CH", ("eu_vat", "DE999999999")), HELD),
        (reversed("ES", ("es_cif", "A12345678")), HELD),
        (shipped(bare(untaxed("zero", "zero_rated")), "US", "10001"), HELD),
    ];
    check(json!({"sells": "goods"}), cases).await;
}

#[tokio::test(start_paused = true)]
async fn a_service_has_no_shipping() {
    let cases = vec![
        (with(german(), json!({"customer_shipping": {"address": {"country": "DE"}}})), "np II"),
        (with(british(), json!({"shipping_details": {}})), "np I"),
        (named(with_postage(german()), "intra_eu_supply"), "0 WDT|0 WDT"),
        (with_postage(german()), HELD),
        (shipped(british(), "GB", "N1 1AA"), HELD),
        (shipped(to_german_business(bare(tax("reverse", 0))), "DE", "10115"), HELD),
    ];
    check(json!({"sells": "services"}), cases).await;
}

#[tokio::test(start_paused = true)]
async fn a_standing_category_must_fit_the_sale() {
    let unflagged = |invoice| with(invoice, json!({"customer_tax_exempt": "none"}));
    let (german, british) = (unflagged(german()), unflagged(british()));
    let untaxed = json!({"eu_business": "reverse_charge", "outside_eu": "out_of_scope"});
    let cases =
        vec![(german.clone(), HELD), (british.clone(), "np I"), (with_postage(british.clone()), HELD)];
    check(json!({"sells": null, "untaxed": untaxed}), cases).await;

    let untaxed = json!({"eu_business": "reverse_charge", "outside_eu": "export"});
    let cases = vec![(german, "0 WDT"), (british.clone(), "0 EX"), (shipped(british, "DE", "10115"), HELD)];
    check(json!({"sells": "goods", "untaxed": untaxed}), cases).await;

    let shop = Shop::open(json!({})).await;
    for settings in [json!({"sells": "services", "untaxed": untaxed}), json!({"sells": "both"})] {
        assert!(shop.connect(settings).await.unwrap_err().to_string().contains("sells"));
    }
}

#[tokio::test(start_paused = true)]
async fn an_exempt_product_may_be_one_at_zero_percent() {
    let usual: Value = serde_json::from_str(include_str!("../../../templates/stripe/settings.json")).unwrap();
    let seller = with(usual["seller"].clone(), json!({"vat_exemption": {"reason": "art. 43"}}));
    let sale = || bare(untaxed("zero", "product_exempt"));
    let cases = vec![(sale(), HELD), (named(sale(), "zero"), "0 KR"), (named(sale(), "exempt"), "zw")];
    check(json!({"seller": seller}), cases).await;
    check(json!({"seller": seller, "untaxed": {"poland": "exempt"}}), vec![(sale(), "zw")]).await;
}

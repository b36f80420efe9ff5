//! What is written on the invoice.

use kwit_engine::SourceState::{Blocked, Taken};
use kwit_sandbox::{NbpRoute, StripeRoute as Route};
use serde_json::{Value, json};

use super::{Shop, objects::*, shows, stopped, texts, with};

#[tokio::test(start_paused = true)]
async fn each_kind_of_sale_is_written_alike_from_both_shapes() {
    let shop = Shop::open(json!({"file_consumers": true, "untaxed": {"outside_eu": "out_of_scope"}})).await;
    let _node = shop.serve();
    let reverse = json!({"customer_tax_exempt": "reverse"});
    let period = |start, end| json!({"period": {"start": at(start), "end": at(end)}});
    let shipping = json!({"shipping_cost": {
        "amount_subtotal": 1230, "amount_tax": 230, "amount_total": 1230,
        "taxes": [{"amount": 230, "rate": {"id": "pl23"}, "taxability_reason": "standard_rated"}],
    }});
    let cases = [
        (
            invoice(
                "discount",
                vec![discounted(line(3, 10_000, tax("pl23", 2070)), 1000), line(1, 999, tax("pl8", 80))],
                9999,
                2150,
            ),
            "P_9A=33.33333333|9.99; P_10=10.00; P_11=90.00|9.99; P_12=23|8; P_13_1=90.00; P_14_1=20.70; P_14_2=0.80; \
             P_15=121.49; NIP=9999999999|1111111111; P_1=2027-02-02",
        ),
        (
            to(
                invoice("inclusive", vec![discounted(line(1, 4900, included("pl23", 825)), 490)], 3585, 825),
                "PL",
                None,
            ),
            "P_9B=49.00; P_11A=44.10; P_13_1=35.85; P_14_1=8.25; P_15=44.10; BrakID=1",
        ),
        (
            invoice(
                "mixed",
                vec![line(1, 12_300, included("pl23", 2300)), line(1, 1000, tax("pl23", 230))],
                11_000,
                2530,
            ),
            "P_11=100.00|10.00; P_15=135.30",
        ),
        (
            invoice(
                "proration",
                vec![
                    with(
                        line(2, -3333, tax("pl23", -767)),
                        period("2027-01-20T10:00:00Z", "2027-01-31T23:00:00Z"),
                    ),
                    with(
                        line(5, 8333, tax("pl23", 1917)),
                        period("2027-01-20T10:00:00Z", "2027-01-31T23:00:00Z"),
                    ),
                    line(1, 0, Value::Null),
                ],
                5000,
                1150,
            ),
            "P_8B=-2|5; P_11=-33.33|83.33; P_14_1=11.50; P_6_Od=2027-01-20; P_6_Do=2027-01-31",
        ),
        // 23% of 0.10 three times is 0.06 by line and 0.07 on the sum. Stripe can be set to either.
        (invoice("by_line", vec![line(1, 10, tax("pl23", 2)); 3], 30, 6), "P_14_1=0.06; P_15=0.36"),
        (invoice("by_total", vec![line(1, 10, tax("pl23", 2)); 3], 30, 7), "P_14_1=0.07; P_15=0.37"),
        (
            to_german_business(invoice(
                "automatic",
                vec![line(1, 9900, untaxed("de19", "reverse_charge"))],
                9900,
                0,
            )),
            "P_12=np II; P_13_9=99.00; P_18=1; KodUE=DE; NrVatUE=999999999",
        ),
        (
            with(
                to_german_business(invoice(
                    "relieved",
                    vec![line(1, 12_300, included("pl23", 0))],
                    10_000,
                    0,
                )),
                reverse.clone(),
            ),
            "P_12=np II; P_13_9=100.00; P_15=100.00",
        ),
        (
            with(
                to(
                    invoice("british", vec![line(1, 100, Value::Null)], 100, 0),
                    "GB",
                    Some(("gb_vat", "GB123456789")),
                ),
                reverse,
            ),
            "P_12=np I; P_18=1",
        ),
        (
            to(invoice("oss", vec![line(1, 10_000, tax("de19", 1900))], 10_000, 1900), "DE", None),
            "P_12_XII=19; P_13_5=100.00; P_14_5=19.00",
        ),
        (
            with(
                to(
                    invoice("yen", vec![line(1, 5000, untaxed("us", "not_collecting"))], 5000, 0),
                    "JP",
                    Some(("jp_cn", "1234567891234")),
                ),
                json!({"currency": "jpy"}),
            ),
            "P_12=np I; P_15=5000.00; KodWaluty=JPY; KursWaluty=",
        ),
        (to_german_business(invoice("goods", vec![line(1, 100, tax("wdt", 0))], 100, 0)), "P_12=0 WDT"),
        (
            with(
                invoice("exempt", vec![line(1, 100, untaxed("zero", "product_exempt"))], 100, 0),
                json!({"metadata": {"kwit_vat_exemption": "art. 43"}}),
            ),
            "P_12=zw; P_19A=art. 43",
        ),
        (
            with(invoice("shipped", vec![line(1, 10_000, tax("pl23", 2300))], 11_000, 2530), shipping),
            "P_11=100.00|10.00; P_15=135.30",
        ),
    ];
    for (object, expected) in cases {
        shows(&shop.file(old(object.clone())).await, expected);
        shows(&shop.file(object).await, expected);
    }
    assert_eq!(shop.calls(NbpRoute::ExchangeRates), 0);
}

#[tokio::test(start_paused = true)]
async fn every_page_of_lines_is_read_and_each_rate_once() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    let lines = (1..=235).map(|i| line(1, i * 100, tax("pl23", i * 23))).collect();
    let xml = shop.file(invoice("long", lines, 2_773_000, 637_790)).await;
    assert_eq!(texts(&xml, "P_11"), Vec::from_iter((1..=235).map(|i| format!("{i}.00"))));
    assert_eq!(texts(&xml, "P_7")[0], "Plan &lt;Pro&gt; &amp; more");
    assert_eq!((shop.calls(Route::StripeLines), shop.calls(Route::StripeTaxRate)), (3, 1));
}

#[tokio::test(start_paused = true)]
async fn a_period_that_ends_at_midnight_is_read_by_the_kind_of_line() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    let item = |proration| json!({"parent": {"type": "invoice_item_details", "invoice_item_details": {"proration": proration}}});
    let cases = [
        (item(false), "01-01", "01-31", "01-31"),
        (json!({"type": "invoiceitem", "proration": false}), "01-01", "01-31", "01-31"),
        (item(false), "01-01", "02-01", "01-31"),
        (item(true), "01-10", "01-31", "01-30"),
        (json!({"type": "invoiceitem", "proration": true}), "01-10", "01-31", "01-30"),
        (json!({"parent": {"type": "subscription_item_details"}}), "01-24", "01-31", "01-30"),
        (json!({"type": "subscription"}), "01-24", "01-31", "01-30"),
    ];
    for (number, (kind, start, end, last)) in cases.into_iter().enumerate() {
        let midnight = |day| at(&format!("2027-{day}T00:00:00+01:00"));
        let period = json!({"period": {"start": midnight(start), "end": midnight(end)}});
        let line = with(with(line(1, 100, tax("pl23", 23)), kind), period);
        let xml = shop.file(invoice(&format!("in_{number}"), vec![line], 100, 23)).await;
        shows(&xml, &format!("P_6_Od=2027-{start}; P_6_Do=2027-{last}"));
    }
}

/// The sandbox's euro is 4.2 plus the day of the year in ten-thousandths.
#[tokio::test(start_paused = true)]
async fn vat_is_converted_at_the_rate_of_the_business_day_before_the_tax_point() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    let euros = |id, changes| with(with(plain(id), json!({"currency": "eur"})), changes);
    let mut arrears = euros("arrears", json!({}));
    arrears["lines"]["data"][0]["period"] =
        json!({"start": at("2026-12-27T23:00:00Z"), "end": at("2027-01-27T23:00:00Z")});
    for (object, expected) in [
        (euros("today", json!({})), "KursWaluty=4.2032; P_14_1W=96.67"),
        (euros("again", json!({})), "KursWaluty=4.2032"),
        // Still Sunday in London, but Monday in Warsaw.
        (
            euros("monday", json!({"effective_at": at("2027-01-31T23:30:00Z")})),
            "P_1=2027-02-01; KursWaluty=4.2029",
        ),
        (
            euros("epiphany", json!({"metadata": {"kwit_tax_point": "07.01.2027"}})),
            "KursWaluty=4.2005; P_6=2027-01-07",
        ),
        (arrears, "KursWaluty=4.2026"),
        (
            euros("renewal", json!({"subscription_details": {"metadata": {"kwit_exchange_rate": "4.5"}}})),
            "KursWaluty=4.2032",
        ),
        (
            euros("given", json!({"metadata": {"kwit_exchange_rate": " 4,5 "}})),
            "KursWaluty=4.5; P_14_1W=103.50",
        ),
    ] {
        shows(&shop.file(object).await, expected);
    }
    assert_eq!(shop.calls(NbpRoute::ExchangeRates), 4);
}

#[tokio::test(start_paused = true)]
async fn nothing_is_guessed() {
    let shop = Shop::open(json!({"file_consumers": true})).await;
    let _node = shop.serve();
    let one = |id, tax: Value| {
        let vat = tax["amount"].as_i64().unwrap_or(0);
        invoice(id, vec![line(1, 10_000, tax)], 10_000, vat)
    };
    let changed = |id, changes| with(plain(id), changes);
    let credits = json!({"pretax_credit_amounts": [{"amount": 1000, "type": "credit_balance_transaction"}]});
    let two_taxes = json!({"taxes": [tax("pl23", 2300), tax("pl8", 800)]});
    let two_ids =
        json!([{"type": "eu_vat", "value": "PL1111111111"}, {"type": "eu_vat", "value": "DE999999999"}]);
    for (object, code) in [
        (changed("cent", json!({"total": 12_301})), "totals-differ"),
        (changed("net", json!({"total": 12_301, "total_excluding_tax": 10_001})), "totals-differ"),
        (invoice("vat", vec![line(1, 10_000, tax("pl23", 2300))], 10_000, 2301), "totals-differ"),
        (one("rate", tax("pl23", 800)), "totals-differ"),
        (one("unpaid", tax("pl23", 0)), "totals-differ"),
        (one("bare", Value::Null), "tax-unclear"),
        (one("zero", tax("zero", 0)), "tax-unclear"),
        (one("novel", untaxed("zero", "some_new_reason")), "tax-unclear"),
        (one("domestic", untaxed("pl23", "reverse_charge")), "tax-unclear"),
        (to(one("no_id", untaxed("de19", "reverse_charge")), "DE", None), "tax-unclear"),
        (to_german_business(one("abroad", untaxed("zero", "zero_rated"))), "tax-unclear"),
        (to_german_business(one("german", tax("de19", 1900))), "tax-unclear"),
        (to(one("irish", tax("bare23", 2300)), "IE", None), "tax-unclear"),
        (to(one("sales", tax("us", 725)), "US", None), "tax-unclear"),
        (invoice("two", vec![with(line(1, 10_000, Value::Null), two_taxes)], 10_000, 3100), "tax-unclear"),
        (
            invoice("credits", vec![with(line(1, 10_000, tax("pl23", 2070)), credits)], 9000, 2070),
            "tax-unclear",
        ),
        (changed("ids", json!({"customer_tax_ids": two_ids})), "tax-unclear"),
        (to(plain("foreign_id"), "PL", Some(("ua_vat", "1111111111"))), "tax-unclear"),
        (
            with(
                to(plain("homeless"), "", Some(("ru_inn", "1111111111"))),
                json!({"customer_address": null}),
            ),
            "tax-unclear",
        ),
        (
            to(one("nip_abroad", untaxed("pl23", "reverse_charge")), "US", Some(("eu_vat", "PL1111111111"))),
            "tax-unclear",
        ),
        (invoice("negative", vec![line(1, -10_000, tax("pl23", -2300))], -10_000, -2300), "invalid-invoice"),
        (changed("ugx", json!({"currency": "ugx"})), "unsupported-currency"),
        (changed("aed", json!({"currency": "aed"})), "no-exchange-rate"),
        (changed("maybe", json!({"metadata": {"kwit_skip": "maybe"}})), "bad-metadata"),
        (changed("numbered", json!({"metadata": {"ksef_number": "x"}})), "already-numbered"),
        (changed("nameless", json!({"customer_name": null})), "invalid-invoice"),
        (one("lost_rate", tax("missing", 2300)), "stripe-not-found"),
        (
            invoice("huge", vec![line(i64::MAX, i64::MIN, included("pl23", i64::MAX))], 1, 0),
            "invalid-invoice",
        ),
    ] {
        stopped(&shop.issue(object).await, Blocked, code);
    }
    assert_eq!((shop.care().await.len(), shop.sent().len()), (28, 0));
}

/// They show Stripe's own field names, but are no sound invoices until they are made final.
#[tokio::test(start_paused = true)]
#[ignore = "needs ../shared"]
async fn stripes_own_fixtures_are_read_in_both_shapes() {
    for version in ["2025-02-14", "2026-07-29"] {
        let fixture = |name: &str| -> Value {
            let path = format!(
                "{}/../../../shared/contracts/stripe/fixtures/{version}/{name}.json",
                env!("CARGO_MANIFEST_DIR")
            );
            serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
        };
        let shop = Shop::open(json!({"start_date": "2009-01-01", "file_consumers": true})).await;
        let _node = shop.serve();
        let invoice = with(
            fixture("invoice"),
            json!({
                "status": "open", "number": "F-1", "effective_at": shop.world.now().as_second(), "shipping_cost": null,
                "due_date": null, "from_invoice": null,
                "metadata": {"kwit_buyer_name": "Nabywca", "kwit_vat_category": "out_of_scope"},
            }),
        );
        let document = shop.issue(invoice.clone()).await;
        assert_eq!(document.state, Taken, "{document:#?}");
        shows(&shop.accepted(&document).await, "P_11=10.00; P_15=10.00; KodWaluty=USD");

        let mut note = with(
            fixture("credit_note"),
            json!({"invoice": invoice["id"], "effective_at": invoice["effective_at"]}),
        );
        let rate_id = &note["lines"]["data"][0]["tax_rates"][0]["id"];
        shop.put(with(fixture("tax_rate"), json!({"id": rate_id})));
        let refused = shop.issue(note.clone()).await;
        assert!(refused.problem.is_some_and(|it| it.message.contains("Billing credits")));

        // Without the filler, and the tax that its original does not have.
        for line in note["lines"]["data"].as_array_mut().unwrap() {
            *line = with(line.take(), json!({"pretax_credit_amounts": [], "tax_amounts": []}));
        }
        let sound = with(note, json!({"id": "cn_sound", "shipping_cost": null, "tax_amounts": []}));
        // The two fixtures have nothing to do with each other, so the credit is for more than the sale.
        let sound = with(sound, json!({"metadata": {"kwit_allow": "correction-below-zero"}}));
        shows(&shop.file(sound).await, "P_11=-11.90|-5.00; P_15=-16.90");
    }
}

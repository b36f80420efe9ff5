//! Corrections that resemble a right one, and right ones that resemble a mistake.

use super::{books::*, *};

fn item(name: &str, quantity: i32, price: &str, rate: &str) -> Value {
    json!({"name": name, "quantity": quantity, "unit_price": price, "vat_rate": rate})
}

fn outcome(books: &mut Books, original: &Value, changes: Value) -> String {
    errors(&books.correct(correction_of(original, changes))).join(" ")
}

#[test]
fn a_line_of_the_same_value_does_not_stand_in_for_one_that_is_gone() {
    let (a, b) = (item("A", 10, "100", "23"), item("B", 10, "100", "23"));
    let original = with(json!({"lines": [a, b]}));
    let remove = |line: &Value| json!({"correction": {"before": {"lines": [line]}}});
    let mut books = Books::new(&original, false);
    assert_eq!(outcome(&mut books, &original, remove(&a)), "");
    assert_eq!(outcome(&mut books, &original, remove(&a)), "correction-stale");
    assert_eq!(outcome(&mut books, &original, remove(&item("B", 5, "200", "23"))), "correction-stale");
    assert_eq!(outcome(&mut books, &original, remove(&b)), "");
}

#[test]
fn the_endpoint_decides_who_gets_a_correction() {
    let mut original = invoice_for("PEPPOL", json!({"lines": [item("A", 10, "100", "20")]}));
    original["buyer"]["endpoint"] = "0208:0888888895".into();
    for (endpoint, expected) in
        [("0208:0888.888.895", ""), ("9925:BE0888888895", ""), ("0208:0123456749", "correction-buyer")]
    {
        let mut buyer = original["buyer"].clone();
        buyer["endpoint"] = endpoint.into();
        let changes = json!({"buyer": buyer, "lines": [item("A", -1, "100", "20")]});
        assert_eq!(outcome(&mut Books::new(&original, true), &original, changes), expected, "{endpoint}");
    }
}

#[test]
fn a_correction_may_keep_the_former_rate_of_its_original() {
    let original = with(json!({"delivery_date": "2010-12-01", "lines": [item("A", 1, "100", "22")]}));
    let mut books = Books::new(&original, false);
    assert_eq!(outcome(&mut books, &original, json!({"lines": [item("A", 1, "100", "22")]})), "");
    assert_eq!(
        outcome(&mut books, &original, json!({"lines": [item("B", 1, "100", "7")]})),
        "vat-rate-expired"
    );
}

#[test]
fn the_one_stop_shop_s_rates_are_told_apart() {
    let line = |quantity, rate| {
        let mut line = item("A", quantity, "100", rate);
        line["vat_category"] = "one_stop_shop".into();
        json!([line])
    };
    let buyer = json!({"name": "Konsument", "tax_id": null, "address": {"country": "DE"}});
    let original = with(json!({"buyer": buyer, "lines": line(10, "19")}));
    let mut books = Books::new(&original, true);
    assert_eq!(outcome(&mut books, &original, json!({"lines": line(-1, "21")})), "correction-below-zero");
    assert_eq!(outcome(&mut books, &original, json!({"lines": line(-1, "19")})), "");
}

#[test]
fn a_cancellation_keeps_the_buyer_s_further_id() {
    for channel in ["PL-KSEF", "PEPPOL"] {
        let mut original = invoice_for(channel, json!({}));
        original["buyer"]["customer_number"] = "C-1187".into();
        let cancelled = Books::new(&original, true).cancel().document.unwrap();
        assert!(String::from_utf8(cancelled.bytes).unwrap().contains(">C-1187<"), "{channel}");
    }
}

#[test]
fn a_rate_that_is_far_off_is_a_doubt_on_any_channel() {
    let original = invoice_for("RO-EFACTURA", json!({"currency": "HUF", "exchange_rate": "1.315"}));
    assert_eq!(errors(&draft(&original).preview(now(), None, None, Outputs::default())), ["exchange-rate"]);
}

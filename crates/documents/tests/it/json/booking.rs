//! What a register learns of a document: its day of sale, its marks, and its sums at home.

use kwit_core::{BookedSums, Figures};
use kwit_documents::read_figures;

use super::*;

fn at_home(figures: &Figures, home: &str) -> String {
    let sums = BookedSums::of(figures.amounts.as_ref().unwrap(), "EUR", &figures.booking, home);
    let show = |it: Option<kwit_core::Amount>| it.map_or("?".to_owned(), String::from);
    let rates: Vec<_> =
        sums.by_rate.iter().map(|it| format!("{}: {} {}", it.rate, show(it.net), show(it.vat))).collect();
    format!("{} + {} = {} [{}]", show(sums.net), show(sums.vat), show(sums.gross), rates.join(", "))
}

/// An invoice for 1,000.00 EUR at 23% and 100.00 EUR at 8%, at 4.2537, after `edit`.
fn in_zloty(edit: impl Fn(String) -> String) -> String {
    let lines = [line("1000.00", "23"), line("100.00", "8")];
    let document = written(json!({"currency": "EUR", "exchange_rate": "4.2537", "lines": lines}));
    at_home(&read_figures(edit(String::from_utf8(document.bytes).unwrap()).as_bytes()), "PLN")
}

#[test]
fn the_net_is_converted_only_at_a_rate_that_the_invoice_names_and_has_used() {
    const RATE: &str = "<KursWaluty>4.2537</KursWaluty>";
    const UNKNOWN: &str = "? + 1012.38 = ? [23: ? 978.35, 8: ? 34.03]";
    assert_eq!(in_zloty(|it| it), "4679.07 + 1012.38 = 5691.45 [23: 4253.70 978.35, 8: 425.37 34.03]");
    assert_eq!(in_zloty(|it| it.replace(RATE, "")), UNKNOWN);
    for wrong in ["425.37", "1", "0.2351"] {
        assert_eq!(in_zloty(|it| it.replace("4.2537", wrong)), UNKNOWN, "{wrong}");
    }
    assert_eq!(in_zloty(|it| it.replace("4.2537", "4.4")), UNKNOWN);
    let two_rates = in_zloty(|it| it.replacen("4.2537", "4.3", 1).replace("978.35", "989.00"));
    assert_eq!(two_rates, "4725.37 + 1023.03 = 5748.40 [23: 4300.00 989.00, 8: 425.37 34.03]");
}

#[test]
fn an_untaxed_invoice_with_no_rate_has_no_net_at_home() {
    let document = written(json!({"currency": "EUR", "lines": [line("500.00", "0 EX")]}));
    assert_eq!(at_home(&document.facts.figures, "PLN"), "? + 0.00 = ? [0: ? 0.00]");
}

#[test]
fn a_correction_of_the_rate_alone_changes_the_sums_at_home() {
    let lines = [line("1000.00", "23"), line("200.00", "0 KR")];
    let correction = json!({"reason": "Kurs", "before": {"lines": lines, "exchange_rate": "4.2"}});
    let document = written(json!({"type": "correction", "currency": "EUR", "exchange_rate": "4.3",
        "corrects": outside(), "correction": correction, "lines": lines}));
    assert_eq!(
        at_home(&document.facts.figures, "PLN"),
        "120.00 + 23.00 = 143.00 [23: 100.00 23.00, 0: 20.00 0.00]"
    );
}

#[test]
fn ubl_has_its_net_at_home_only_if_kwit_was_given_the_rate() {
    let mut invoice: Value =
        serde_json::from_slice(&std::fs::read(repository("examples/ro/services.json")).unwrap()).unwrap();
    (invoice["currency"], invoice["exchange_rate"]) = (json!("EUR"), json!("5.0913"));
    invoice["lines"] = json!([line("1000.00", "21"), line("100.00", "11")]);
    let document = read(invoice.to_string().as_bytes()).document.unwrap();
    let given = at_home(&document.facts.figures, "RON");
    assert_eq!(given, "5600.43 + 1125.17 = 6725.60 [21: 5091.30 1069.17, 11: 509.13 56.00]");
    let figures = read_figures(&document.bytes);
    assert_eq!(at_home(&figures, "RON"), "? + 1125.17 = ? [21: ? ?, 11: ? ?]");
    assert_eq!(at_home(&figures, "PLN"), "? + ? = ? [21: ? ?, 11: ? ?]", "its VAT is in lei");
}

#[test]
fn the_marks_and_the_last_day_of_supply_are_kept() {
    let marked = |day: &str, poland: Value| json!({"name": "Towar", "unit_price": "1", "vat_rate": "23", "delivery_date": day, "poland": poland});
    let lines =
        [marked("2026-12-20", json!({"gtu": "GTU_06"})), marked("2026-12-02", json!({"procedure": "B_SPV"}))];
    let poland = json!({"related_parties": true, "for_receipt": true, "cash_accounting": true});
    let booking = written(json!({"lines": lines, "poland": poland})).facts.figures.booking;
    assert_eq!(booking.codes, ["B_SPV", "FP", "GTU_06", "MK", "TP"]);
    assert_eq!((booking.sale_date.unwrap().to_string().as_str(), booking.conversion), ("2026-12-20", None));
}

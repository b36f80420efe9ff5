//! Amounts, each worked out apart from the code.

use super::*;

fn buyer_in(country: &str, tax_id: &str) -> Value {
    json!({"tax_id": tax_id, "address": {"country": country}})
}

#[test]
fn each_polish_rate_has_its_place() {
    let cases = [
        ("23", "P_13_1=100.00 P_14_1=23.00"),
        ("22", "P_13_1=100.00 P_14_1=22.00"),
        ("8", "P_13_2=100.00 P_14_2=8.00"),
        ("7", "P_13_2=100.00 P_14_2=7.00"),
        ("5", "P_13_3=100.00 P_14_3=5.00"),
        ("4", "P_13_4=100.00 P_14_4=4.00"),
        ("3", "P_13_4=100.00 P_14_4=3.00"),
        ("0 KR", "P_13_6_1=100.00"),
        ("0 WDT", "P_13_6_2=100.00"),
        ("0 EX", "P_13_6_3=100.00"),
        ("zw", "P_13_7=100.00"),
        ("np I", "P_13_8=100.00"),
        ("np II", "P_13_9=100.00"),
        ("oo", "P_13_10=100.00"),
    ];
    for (rate, sums) in cases {
        let document = written(json!({
            "buyer": buyer_in("DE", "DE999999999"), "lines": [line("100", rate)], "vat_exemption": {"reason": "art. 113"},
            "delivery_date": "2010-12-31",
        }));
        assert!(summary(&document).starts_with(&format!("{sums} P_15=")), "{rate}: {}", summary(&document));
        assert_eq!(show(&document, "P_12"), format!("P_12={rate}"));
        let notices = match rate {
            "zw" => "P_18=2 P_19A=art. 113",
            "np II" | "oo" => "P_18=1 P_19N=1",
            _ => "P_18=2 P_19N=1",
        };
        assert_eq!(show(&document, "P_18 P_19A P_19N"), notices, "{rate}");
    }
}

#[test]
fn the_kind_of_reverse_charge_follows_the_buyer() {
    let cases = [
        ("PL", "PL1111111111", "P_18=1 P_12=oo"),
        ("DE", "DE999999999", "PrefiksPodatnika=PL P_18=1 P_12=np II"),
        ("GB", "GB999999999", "P_18=1 P_12=np I"),
    ];
    for (country, tax_id, expected) in cases {
        let lines = json!([{"name": "Usługa", "unit_price": 100, "vat_category": "reverse_charge"}]);
        let document = written(json!({"buyer": buyer_in(country, tax_id), "lines": lines}));
        assert_eq!(show(&document, "PrefiksPodatnika P_18 P_12"), expected);
    }
}

#[test]
fn vat_is_rounded_on_the_sum_or_on_each_line() {
    let lines = json!([line("0.10", "23"), line("0.10", "23"), line("0.10", "23")]);
    assert_eq!(summary(&written(json!({"lines": lines}))), "P_13_1=0.30 P_14_1=0.07 P_15=0.37");
    assert_eq!(
        summary(&written(json!({"lines": lines, "vat_rounding": "line"}))),
        "P_13_1=0.30 P_14_1=0.06 P_15=0.36"
    );

    let own = json!([{"name": "Towar", "unit_price": "0.10", "vat_rate": 23, "vat_amount": "0.03"}]);
    assert_eq!(
        show(&written(json!({"lines": own, "vat_rounding": "line"})), "P_15 P_11Vat"),
        "P_15=0.13 P_11Vat=0.03"
    );
}

#[test]
fn json_numbers_keep_every_digit() {
    // As `f64`, the first is just below 1.005 and the second loses its last digits.
    let priced = |quantity, price| {
        let text = SMALLEST.replace(r#""2""#, quantity).replace(r#""100.00""#, price);
        show(&clean(read(text.as_bytes())), "P_9A P_11")
    };
    assert_eq!(priced("1", "1.005"), "P_9A=1.005 P_11=1.01");
    assert_eq!(priced("1", "123456789012.12345678"), "P_9A=123456789012.12345678 P_11=123456789012.12");
}

#[test]
fn gross_prices_are_kept_to_the_grosz() {
    let document = written(json!({"prices": "gross", "lines": [line("99.99", "23"), line("10", "8")]}));
    assert_eq!(summary(&document), "P_13_1=81.29 P_14_1=18.70 P_13_2=9.26 P_14_2=0.74 P_15=109.99");
    assert_eq!(show(&document, "P_9A P_9B P_11 P_11A"), "P_9B=99.99 P_11A=99.99 P_9B=10.00 P_11A=10.00");
}

#[test]
fn discounts_and_charges_are_spread_over_the_rates() {
    let document = written(json!({
        "lines": [
            {"name": "A", "quantity": 4, "unit_price": 100, "discount_percent": 25, "vat_rate": 23},
            {"name": "B", "unit_price": 110, "discount_amount": 10, "vat_rate": 8},
        ],
        "discounts": [{"amount": 40}, {"percent": 5, "vat_rate": 8}],
        "charges": [{"amount": 20, "vat_rate": 23}],
    }));
    assert_eq!(
        show(&document, "P_10 P_11"),
        "P_10=100.00 P_11=300.00 P_10=10.00 P_11=100.00 P_11=-10.00 P_11=-30.00 P_11=-5.00 P_11=20.00"
    );
    assert_eq!(summary(&document), "P_13_1=290.00 P_14_1=66.70 P_13_2=85.00 P_14_2=6.80 P_15=448.50");
}

#[test]
fn foreign_vat_is_also_shown_in_pln() {
    let document = written(json!({"currency": "EUR", "exchange_rate": "4.2537"}));
    assert_eq!(summary(&document), "P_13_1=200.00 P_14_1=46.00 P_14_1W=195.67 P_15=246.00");
    assert_eq!(show(&document, "KursWaluty KursWalutyZ"), "KursWaluty=4.2537");
}

#[test]
fn a_corrected_exchange_rate_changes_only_the_vat_in_pln() {
    let lines = json!([line("200", "23")]);
    let document = written(json!({
        "type": "correction", "corrects": outside(), "currency": "EUR", "exchange_rate": "4.3", "lines": lines,
        "correction": {"before": {"lines": lines, "exchange_rate": "4.2"}},
    }));
    assert_eq!(summary(&document), "P_13_1=0.00 P_14_1=0.00 P_14_1W=4.60 P_15=0.00");
    assert_eq!(show(&document, "KursWaluty StanPrzed"), "KursWaluty=4.2 StanPrzed=1 KursWaluty=4.3");
}

#[test]
fn a_return_takes_its_discount_back() {
    let lines =
        json!([{"name": "A", "quantity": -2, "unit_price": 100, "discount_amount": 20, "vat_rate": 23}]);
    let document = written(json!({"type": "correction", "corrects": outside(), "lines": lines}));
    assert_eq!(summary(&document), "P_13_1=-180.00 P_14_1=-41.40 P_15=-221.40");
}

#[test]
fn an_advance_may_name_its_rates_and_come_in_parts() {
    let document = written(json!({
        "type": "advance", "currency": "EUR", "exchange_rate": 4, "lines": [line("1000", "23"), line("1000", "8")],
        "advance_payments": [
            {"amount": 123, "date": "2026-12-01", "by_rate": [{"amount": 123, "vat_rate": 23}]},
            {"amount": 231, "date": "2026-12-02"},
        ],
    }));
    assert_eq!(
        summary(&document),
        "P_13_1=200.00 P_14_1=46.00 P_14_1W=184.00 P_13_2=100.00 P_14_2=8.00 P_14_2W=32.00 P_15=354.00"
    );
    assert_eq!(
        show(&document, "P_6 KursWalutyZ P_6Z P_15Z WartoscZamowienia"),
        "KursWalutyZ=4 P_6Z=2026-12-01 P_15Z=123.00 P_6Z=2026-12-02 P_15Z=231.00 WartoscZamowienia=2310.00"
    );
}

#[test]
fn an_orders_rows_are_net_after_any_discount() {
    let lines =
        json!([{"name": "A", "quantity": 2, "unit_price": 130, "discount_amount": 14, "vat_rate": 23}]);
    let payments = json!([{"amount": 100, "date": "2026-12-01"}]);
    let document =
        written(json!({"type": "advance", "prices": "gross", "lines": lines, "advance_payments": payments}));
    assert_eq!(show(&document, "P_9AZ P_11NettoZ P_11VatZ"), "P_9AZ=100.00 P_11NettoZ=200.00 P_11VatZ=46.00");
}

#[test]
fn advances_and_settlements_can_be_corrected_by_differences() {
    let advance = written(json!({
        "type": "advance_correction", "corrects": outside(), "lines": [line("-500", "23")],
        "advance_payments": [{"amount": -123, "date": "2026-12-01"}], "correction": {"order_total": 615},
    }));
    assert_eq!(summary(&advance), "P_13_1=-100.00 P_14_1=-23.00 P_15=-123.00");
    assert_eq!(show(&advance, "P_15ZK WartoscZamowienia"), "WartoscZamowienia=615.00");

    let settlement = written(json!({
        "type": "settlement_correction", "corrects": outside(), "lines": [line("-100", "23")],
        "advance_invoices": [{"number": "Z", "outside_network": true, "amount": 500}],
    }));
    assert_eq!(summary(&settlement), "P_13_1=-100.00 P_14_1=-23.00 P_15=-123.00");
}

#[test]
fn correcting_a_settlements_rate_leaves_the_advances_vat_as_invoiced() {
    let document = written(json!({
        "type": "settlement_correction", "corrects": outside(), "lines": [line("1000", "8")],
        "advance_invoices": [{"number": "Z", "outside_network": true, "amount": 123}],
        "correction": {"before": {"lines": [line("1000", "23")]}},
    }));
    assert_eq!(summary(&document), "P_13_1=-1000.00 P_14_1=-230.00 P_13_2=1000.00 P_14_2=80.00 P_15=-150.00");
    assert_eq!(show(&document, "P_15ZK"), "P_15ZK=1107.00");
}

#[test]
fn adjustments_and_payments_change_what_is_due() {
    let paid = |amount| json!({"amount": amount, "date": "2026-12-01"});
    let adjustments = json!([{"amount": 10, "reason": "Kaucja"}, {"amount": -56, "reason": "Nadpłata"}]);
    let names = "SumaObciazen SumaOdliczen DoZaplaty DoRozliczenia ZnacznikZaplatyCzesciowej";
    for (payments, due, mark) in [(json!([paid(50)]), 150, 1), (json!([paid(50), paid(150)]), 0, 2)] {
        let payment = json!({"adjustments": adjustments, "partial_payments": payments});
        assert_eq!(
            show(&written(json!({"payment": payment, "totals": {"gross": 246, "due": due}})), names),
            format!(
                "SumaObciazen=10.00 SumaOdliczen=56.00 DoZaplaty=200.00 ZnacznikZaplatyCzesciowej={mark}"
            )
        );
    }
    let overpaid = written(json!({"payment": {"adjustments": [{"amount": -300, "reason": "Nadpłata"}]}}));
    assert_eq!(show(&overpaid, names), "SumaOdliczen=300.00 DoRozliczenia=54.00");
}

#[test]
fn an_advance_can_be_cancelled() {
    let paid = |amount| json!([{"amount": amount, "date": "2026-12-01"}]);
    let document = written(json!({
        "type": "advance_correction", "corrects": outside(), "lines": [], "advance_payments": paid(0),
        "correction": {"before": {"lines": [line("1000", "23")], "advance_payments": paid(123)}},
    }));
    assert_eq!(summary(&document), "P_13_1=-100.00 P_14_1=-23.00 P_15=-123.00");
    assert_eq!(show(&document, "P_15ZK WartoscZamowienia"), "P_15ZK=123.00 WartoscZamowienia=0.00");
}

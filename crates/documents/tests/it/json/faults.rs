//! What is said of a faulty invoice, and where.

use super::*;

fn places(findings: &[Finding]) -> Vec<(&str, &str, u32)> {
    findings.iter().map(|finding| (&*finding.rule, &*finding.path, finding.line.unwrap_or(0))).collect()
}

#[test]
fn every_malformed_field_is_reported_with_its_line() {
    let text = r#"{
        "number": "A",
        "number": "B",
        "issue_date": "01/02/2026",
        "seller": {"taxId": "9999999999"},
        "lines": [
            {"name": "A", "unit_price": "1,234", "vat_rate": 23},
            {"quantity": [1]}
        ],
        "metadata": {"a/b": "1",
                     "a/b": "2"}
    }"#;
    let findings = read(text.as_bytes()).findings;
    let expected = [
        ("json-required", "/currency", 1),
        ("json-repeated-field", "/number", 3),
        ("json-value", "/issue_date", 4),
        ("json-unknown-field", "/seller/taxId", 5),
        ("json-value", "/lines/0/unit_price", 7),
        ("json-required", "/lines/1/name", 8),
        ("json-type", "/lines/1/quantity", 8),
        ("json-repeated-field", "/metadata/a~1b", 11),
    ];
    assert_eq!(places(&findings), expected);
    assert_eq!(findings[3].message, "`taxId` is not a known field; did you mean `tax_id`?");
    assert!(
        findings[4].message.starts_with("`lines[0].unit_price` is `1,234`, which could mean 1234 or 1.234")
    );
}

#[test]
fn the_models_and_the_forms_findings_come_together() {
    let text =
        SMALLEST.replace("PLN", "ZLT").replace("PL1111111111", "PL1111111112").replace(r#""23""#, "19");
    let expected = [
        ("json-required", "/exchange_rate", 1),
        ("value-code", "/currency", 1),
        ("nip-checksum", "/buyer/tax_id", 3),
        ("pl-vat-rate", "/lines/0/vat_rate", 4),
    ];
    assert_eq!(places(&read(text.as_bytes()).findings), expected);
}

#[test]
fn a_file_that_is_not_one_json_object_is_named() {
    let windows_1250 = [&SMALLEST.as_bytes()[..SMALLEST.find('…').unwrap()], b"\xA3\xF3d\x9F\"}}"].concat();
    let cases: [(&[u8], &str); 13] = [
        (b"```json\n{}\n```", "Markdown fence"),
        (b" \n", "is empty"),
        (b"[{}]", "this is a list"),
        (b"{}\n{}", "JSON Lines"),
        (b"<Faktura/>", "this is XML"),
        (b"42", "must be an object"),
        (b"{\"a\": 1,\n}", "comma after the last"),
        (b"{\"a\": 1,5}", "decimal point"),
        (b"{'a': 1}", "double quotes"),
        (b"{// note\n}", "no comments"),
        (b"{\"a\": {", "stops before"),
        (b"{\0\"\0", "not UTF-8"),
        (&windows_1250, "not UTF-8"),
    ];
    for (bytes, cause) in cases {
        let findings = read(bytes).findings;
        assert!(findings.len() == 1 && findings[0].message.contains(cause), "{cause}: {findings:?}");
    }
    assert_eq!(read(&windows_1250).findings[0].line, Some(2));
}

/// Each case has exactly one finding: at this path, with these words.
#[track_caller]
fn assert_each(is_error: bool, cases: &[(Value, &str, &str)]) {
    for (changes, path, words) in cases {
        let findings = findings(changes.clone());
        let [finding] = &findings[..] else { panic!("{changes}: {findings:#?}") };
        let fits = finding.path == *path && finding.message.contains(words) && finding.line.is_some();
        assert!(fits && finding.is_error() == is_error, "{changes}: {finding:#?}");
    }
}

fn line_with(changes: Value) -> Value {
    let mut line = line("100", "23");
    line.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json!({"lines": [line]})
}

#[test]
#[rustfmt::skip]
fn faulty_amounts() {
    assert_each(true, &[
        (json!({"totals": {"gross": "246.01"}}), "/totals/gross", "is 246.01, but the invoice's figures come to 246.00"),
        (json!({"totals": {"vat": 0}}), "/totals/vat", "46.00"),
        (json!({"lines": []}), "/lines", "at least one line"),
        (json!({"currency": "EUR"}), "/exchange_rate", "PLN for 1 EUR"),
        (json!({"exchange_rate": 4}), "/exchange_rate", "other than PLN"),
        (json!({"discounts": [{"amount": 201}]}), "/discounts/0", "more than the 200.00"),
        (json!({"discounts": [{"amount": 1, "vat_rate": 8}]}), "/discounts/0", "more than the 0.00"),
        (json!({"discounts": [{"amount": -1}]}), "/discounts/0/amount", "negative"),
        (json!({"charges": [{"reason": "x"}]}), "/charges/0/amount", "`percent`"),
        (json!({"type": "simplified", "lines": [line("365.86", "23")]}), "/type", "450 PLN"),
        (line_with(json!({"amount": 99})), "/lines/0/amount", "100.00"),
        (line_with(json!({"unit_price": null})), "/lines/0/unit_price", "is missing"),
        (line_with(json!({"unit_price": -1})), "/lines", "only a correction"),
        (line_with(json!({"quantity": 999_999_999_999_u64})), "/lines/0", "more than 12 digits"),
        (line_with(json!({"discount_amount": 101})), "/lines/0/discount_amount", "100.00"),
        (line_with(json!({"discount": 5})), "/lines/0/discount", "`discount_amount` or `discount_percent`"),
        (line_with(json!({"vat_amount": 23})), "/lines/0/vat_amount", "`vat_rounding`"),
        (line_with(json!({"vat_rate": null})), "/lines/0/vat_rate", "is missing"),
        (line_with(json!({"vat_rate": 0.23})), "/lines/0/vat_rate", "23, not 0.23"),
        (line_with(json!({"vat_rate": 23.5})), "/lines/0/vat_rate", "Poland's rates"),
        (line_with(json!({"vat_rate": "np"})), "/lines/0/vat_rate", "`np I` or `np II`"),
        (line_with(json!({"vat_category": "export"})), "/lines/0/vat_rate", "does not go with"),
        (line_with(json!({"vat_rate": "zw"})), "/vat_exemption", "provision"),
        (line_with(json!({"vat_rate": "0 WDT"})), "/buyer/tax_id", "another EU country"),
        (line_with(json!({"vat_rate": null, "vat_category": "margin"})), "/margin_scheme", "which scheme"),
    ]);
}

#[test]
#[rustfmt::skip]
fn faulty_text_and_parties() {
    assert_each(true, &[
        (json!({"issue_date": "2026-12-24"}), "/issue_date", "has not begun"),
        (json!({"number": "x".repeat(257)}), "/number", "257 characters"),
        (json!({"number": "a\u{1b}[0m"}), "/number", "U+001B"),
        (json!({"period": {"start": "2026-02-01", "end": "2026-01-01"}}), "/period/end", "before"),
        (json!({"seller": {"tax_id": "DE999999999"}}), "/seller/tax_id", "Polish NIP"),
        (json!({"seller": {"address": null}}), "/seller/address", "seller defaults"),
        (json!({"buyer": null}), "/buyer/name", "is missing"),
        (json!({"buyer": {"tax_id": "111111111"}}), "/buyer/tax_id", "ten digits"),
        (json!({"buyer": {"tax_id": "DE99999999"}}), "/buyer/tax_id", "wrong length"),
        (json!({"buyer": {"tax_id": "999999999", "address": {"country": "DE"}}}), "/buyer/tax_id", "country in front"),
        (json!({"buyer": {"address": {"country": "Polska"}}}), "/buyer/address/country", "two-letter"),
        (json!({"buyer": {"tax_id": null, "address": {"country": "UK"}}}), "/buyer/address/country", "`UK`"),
        (json!({"buyer": {"email": "nobody"}}), "/buyer/email", "`nobody`"),
        (json!({"third_parties": [{"role": "other", "name": "A"}]}), "/third_parties/0/role_description", "is missing"),
        (json!({"payment": {"accounts": [{"number": "12"}]}}), "/payment/accounts/0/number", "2 characters"),
        (json!({"payment": {"method": "barter"}}), "/payment/method", "transfer, card"),
        (line_with(json!({"name": "x".repeat(513)})), "/lines/0/name", "in `lines[0].name`, found 513 characters"),
    ]);
}

#[test]
#[rustfmt::skip]
fn faulty_references() {
    let correcting = |reference: Value| json!({"type": "correction", "corrects": [reference]});
    let settling = |amount: Value| {
        json!({"type": "settlement", "advance_invoices": [{"number": "Z", "outside_network": true, "amount": amount}]})
    };
    assert_each(true, &[
        (json!({"corrects": outside()}), "/corrects", "where `type` is correction"),
        (json!({"type": "correction"}), "/corrects", "is missing"),
        (correcting(json!({})), "/corrects/0/number", "is missing"),
        (correcting(json!({"number": "A", "outside_network": true})), "/corrects/0/issue_date", "is missing"),
        (correcting(json!({"number": "A", "issue_date": "2026-01-05", "network_id": "17"})), "/corrects/0/network_id", "`17`"),
        (
            json!({"type": "correction", "corrects": outside(), "correction": {"before": {"discounts": [{"amount": 1}]}}}),
            "/correction/before/lines",
            "even unchanged",
        ),
        (json!({"type": "advance_correction", "corrects": outside()}), "/correction/order_total", "new value"),
        (json!({"type": "advance"}), "/advance_payments", "is missing"),
        (json!({"type": "advance", "advance_payments": [{"amount": 247, "date": "2026-12-01"}]}), "/advance_payments", "246.00"),
        (json!({"type": "settlement"}), "/advance_invoices", "is missing"),
        (settling(Value::Null), "/advance_invoices/0/amount", "is missing"),
        (settling(json!(247)), "/advance_invoices", "more than the order's 246.00"),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_may_be_right_is_a_warning() {
    assert_each(false, &[
        (json!({"buyer": {"address": null}}), "/buyer/address", "VAT Act"),
        (json!({"buyer": {"address": {"country": "DE"}}, "lines": [line("1", "0")]}), "/lines/0/vat_rate", "domestic 0%"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_mistyped_number_or_a_missing_notice_is_a_doubt() {
    let mistyped = json!([{"number": "A", "issue_date": "2026-12-01", "network_id": "9999999999-20261201-0100001AF628-83"}]);
    let cases = [
        (json!({"type": "correction", "corrects": mistyped}), "/corrects/0/network_id", "typing mistake"),
        (json!({"payment": {"accounts": [{"number": "74111111111111111111111111"}]}}), "/payment/accounts/0/number", "check digits"),
        (line_with(json!({"unit_price": 12196, "poland": {"annex_15": true}})), "/poland/split_payment", "15,000 PLN"),
    ];
    assert_each(true, &cases);
    assert!(cases.into_iter().all(|(changes, ..)| findings(changes)[0].is_doubt()));
}

#[test]
fn input_past_a_limit_is_refused() {
    let rule = |bytes: &[u8]| read(bytes).findings.pop().unwrap().rule;
    assert_eq!(rule(&vec![b' '; 5_000_001]), "json-too-large");
    let deep =
        SMALLEST.replacen('{', &format!(r#"{{"notes": {}{},"#, "[".repeat(50_000), "]".repeat(50_000)), 1);
    assert_eq!(rule(deep.as_bytes()), "json-type");

    let rates: Vec<_> = (1..=33)
        .map(|rate| json!({"name": "A", "amount": 1, "vat_rate": rate, "vat_category": "one_stop_shop"}))
        .collect();
    assert_each(
        true,
        &[
            (json!({"notes": vec!["x"; 10_001]}), "/notes", "the limit is 10000"),
            (json!({"discounts": vec![json!({"amount": 1}); 101]}), "/discounts", "the limit is 100"),
            (json!({"lines": rates}), "/lines", "the limit is 32"),
            (json!({"notes": ["x".repeat(1_000_000)]}), "", "split it"),
        ],
    );
    let many = findings(json!({"lines": vec![json!({}); 500]}));
    assert_eq!((many.len(), &*many[100].rule), (101, "too-many-findings"));
}

//! Corrections that are held against their sale.

use std::collections::BTreeMap;

use super::{books::*, *};

fn item(name: &str, quantity: i32, price: &str, rate: &str) -> Value {
    json!({"name": name, "quantity": quantity, "unit_price": price, "vat_rate": rate})
}

fn usual_rate(channel: &str) -> &'static str {
    match channel {
        "PL-KSEF" => "23",
        "RO-EFACTURA" => "21",
        _ => "20",
    }
}

fn before_and_after(before: &Value, after: Value) -> Value {
    json!({"lines": after, "correction": {"before": {"lines": [before]}}})
}

#[test]
fn each_mistake_is_caught_on_every_channel_as_json_and_as_xml() {
    for channel in CHANNELS {
        let rate = usual_rate(channel);
        let (sold, other) = (item("Plan", 10, "100", rate), item("Setup", 1, "5000", rate));
        let original = invoice_for(channel, json!({"lines": [sold, other]}));
        let mut stranger = original["buyer"].clone();
        stranger["name"] = "Somebody Else".into();
        match channel {
            "PL-KSEF" => stranger["tax_id"] = "PL2222222222".into(),
            "RO-EFACTURA" => stranger["tax_id"] = "RO1234565".into(),
            _ => stranger["legal_id"] = "000000026".into(),
        }
        let returned = |quantity, rate| json!([item("Plan", quantity, "100", rate)]);
        let zero = json!([{"name": "Plan", "quantity": -1, "unit_price": "100", "vat_category": "zero"}]);
        let cases = [
            (json!({"lines": returned(-1, rate)}), None),
            (json!({"lines": returned(-60, rate)}), None),
            (json!({"lines": returned(-61, rate)}), Some("correction-below-zero")),
            (json!({"lines": zero}), Some("correction-below-zero")),
            (json!({"lines": returned(-1, rate), "buyer": stranger}), Some("correction-buyer")),
            (
                json!({"lines": returned(-1, "0"), "currency": "CHF", "exchange_rate": (channel != "PEPPOL").then_some("2.2")}),
                Some("correction-currency"),
            ),
        ];
        for ((changes, expected), as_xml) in cases.iter().flat_map(|case| [(case, false), (case, true)]) {
            let (mut books, mut correction) =
                (Books::new(&original, as_xml), correction_of(&original, changes.clone()));
            let expected = Vec::from_iter(*expected);
            (correction["number"], correction["issue_date"], correction["corrects"]) =
                ("K-1".into(), "2026-12-23".into(), outside());
            let xml = super::properties::valid(&correction).bytes;
            assert_eq!(books.errors_of_xml(&xml), expected, "{channel} as XML: {changes}");
            let reading = books.correct(correction);
            assert_eq!(errors(&reading), expected, "{channel}: {changes}");
            let is_fatal = expected == ["correction-currency"];
            assert_eq!(reading.document.is_none(), is_fatal);
            assert!(reading.findings.iter().all(|finding| finding.line.is_some()));
        }

        let mut books = Books::new(&original, false);
        let mut correct = |changes| errors(&books.correct(correction_of(&original, changes))).join(" ");
        assert_eq!(correct(before_and_after(&sold, json!([sold]))), "correction-empty", "{channel}");
        let cheaper = item("Plan", 10, "90", rate);
        assert_eq!(correct(before_and_after(&sold, json!([cheaper]))), "", "{channel}");
        assert_eq!(correct(before_and_after(&sold, json!([]))), "correction-stale", "{channel}");
        assert_eq!(correct(json!({"lines": [item("Plan", -2, "90", rate)]})), "", "{channel}");
        assert_eq!(correct(before_and_after(&cheaper, json!([]))), "correction-stale", "{channel}");
        assert_eq!(correct(before_and_after(&item("PLAN ", 8, "90", rate), json!([]))), "", "{channel}");
        assert_eq!(
            correct(before_and_after(&item("Set-up work", 1, "5000", rate), json!([]))),
            "",
            "{channel}"
        );
        assert_eq!(books.standing(), BTreeMap::new(), "{channel}");
    }
}

#[test]
fn terms_that_are_left_out_come_from_the_original() {
    let lines = json!([item("A", 1, "0.59", "23"), item("B", 1, "0.59", "23"), item("C", 1, "59", "23")]);
    let original = with(json!({
        "lines": lines, "prices": "gross", "vat_rounding": "line", "currency": "EUR", "exchange_rate": "4.2537",
    }));
    for as_xml in [false, true] {
        let mut books = Books::new(&original, as_xml);
        let undone = correction_of(
            &original,
            json!({"correction": {"before": {"lines": lines}}, "totals": {"gross": "-60.18"}}),
        );
        let document = clean(books.correct(undone.clone()));
        assert_eq!(
            show(&document, "P_15 KursWaluty"),
            "P_15=-60.18 KursWaluty=4.2537 KursWaluty=4.2537 KursWaluty=4.2537"
        );
        assert_eq!(books.standing(), BTreeMap::new());

        // With no store, it is valid if some original can make it so.
        let mut alone = undone;
        (alone["number"], alone["issue_date"], alone["corrects"]) =
            ("K".into(), "2026-12-23".into(), json!([{"number": "A"}]));
        assert_eq!(errors(&draft(&alone).preview(now(), None, None, Outputs::default())), [""; 0]);
    }

    let mut books = Books::new(&original, false);
    let net = correction_of(&original, json!({"prices": "net", "lines": [item("C", -1, "10", "23")]}));
    assert_eq!(clean(books.correct(net.clone())).facts.total.to_string(), "-12.30");
    let mut named = net;
    (named["number"], named["issue_date"]) = ("K".into(), "2026-12-23".into());
    assert!(String::from_utf8(draft(&named).stored()).unwrap().contains(r#""prices":"net""#));
    assert!(!String::from_utf8(draft(&named).canonical()).unwrap().contains("prices"));
}

#[test]
fn another_exchange_rate_is_a_doubt_unless_the_rate_is_what_is_corrected() {
    for (channel, own, other) in [("PL-KSEF", "4.2537", "4.31"), ("RO-EFACTURA", "5.0912", "5.15")] {
        let sold = item("Plan", 10, "100", usual_rate(channel));
        let original =
            invoice_for(channel, json!({"lines": [sold], "currency": "EUR", "exchange_rate": own}));
        for as_xml in [false, true] {
            let mut books = Books::new(&original, as_xml);
            let mut correct = |changes| errors(&books.correct(correction_of(&original, changes))).join(" ");
            let returned = json!([item("Plan", -1, "100", usual_rate(channel))]);
            assert_eq!(
                correct(json!({"lines": returned, "exchange_rate": other})),
                "correction-exchange-rate"
            );
            let before = json!({"lines": [sold], "exchange_rate": own});
            if channel == "PL-KSEF" {
                assert_eq!(
                    correct(
                        json!({"lines": [sold], "exchange_rate": other, "correction": {"before": before}})
                    ),
                    ""
                );
                assert_eq!(
                    correct(json!({"lines": returned, "exchange_rate": own})),
                    "correction-exchange-rate"
                );
            }
            assert_eq!(correct(json!({"lines": returned})), "");
            assert_eq!(errors(&books.cancel()), [""; 0]);
            assert_eq!(books.standing(), BTreeMap::new());
        }
    }
}

#[test]
fn a_correction_of_details_alone_changes_something() {
    let original = with(json!({"delivery_date": "2026-12-01"}));
    let sold = &original["lines"][0];
    let mut marked = sold.clone();
    marked["poland"] = json!({"gtu": "GTU_06"});
    let mut renamed = original["buyer"].clone();
    renamed["name"] = "Nowa Nazwa".into();
    for (changes, expected) in [
        (json!({"correction": {"reason": "none"}}), "correction-empty"),
        (json!({"delivery_date": "2026-12-01"}), "correction-empty"),
        (json!({"delivery_date": "2026-12-02"}), ""),
        (json!({"payment": {"due_date": "2027-01-31"}}), ""),
        (json!({"buyer": renamed, "correction": {"before": {"buyer": {"name": "…"}}}}), ""),
        (json!({"correction": {"right_number": "FV/2/2026"}}), ""),
        (before_and_after(sold, json!([marked])), ""),
    ] {
        let reading = Books::new(&original, false).correct(correction_of(&original, changes.clone()));
        assert_eq!(errors(&reading).join(" "), expected, "{changes}");
    }
}

#[test]
fn a_consumer_is_known_by_name() {
    let consumer = |name: &str| json!({"name": name, "tax_id": null, "address": {"country": "PL"}});
    let original = with(json!({"buyer": consumer("Konsument Pierwszy")}));
    let lines = json!([item("…", -1, "100", "23")]);
    for (changes, expected) in [
        (json!({"buyer": consumer("KONSUMENT  pierwszy.")}), ""),
        (json!({"buyer": consumer("Konsument Drugi")}), "correction-buyer"),
        (
            json!({"buyer": consumer("Konsument Drugi"), "correction": {"before": {"buyer": {"name": "Konsument Pierwszy"}}}}),
            "",
        ),
        (
            json!({"buyer": {"name": "Konsument Pierwszy", "tax_id": "1111111111", "address": {"country": "PL"}}}),
            "correction-buyer",
        ),
    ] {
        let mut correction = correction_of(&original, changes.clone());
        correction["lines"] = lines.clone();
        assert_eq!(
            errors(&Books::new(&original, false).correct(correction)).join(" "),
            expected,
            "{changes}"
        );
    }
}

#[test]
fn advances_and_settlements_are_held_against_their_own_totals() {
    let order = json!([item("Dom", 1, "1000", "23")]);
    let paid = |amount: &str| json!([{"amount": amount, "date": "2026-12-01"}]);
    let advance = with(json!({"type": "advance", "lines": order, "advance_payments": paid("615")}));
    let mut books = Books::new(&advance, false);
    let mut lower = |from, to| {
        let before = json!({"lines": order, "advance_payments": paid(from)});
        let changes = json!({"type": "advance_correction", "lines": order, "advance_payments": paid(to), "correction": {"before": before}});
        errors(&books.correct(correction_of(&advance, changes))).join(" ")
    };
    assert_eq!([lower("615", "500"), lower("615", "400")], ["", "correction-stale"]);
    assert_eq!(
        show(&clean(books.cancel()), "P_15 P_15ZK WartoscZamowienia"),
        "P_15=-500.00 P_15ZK=500.00 WartoscZamowienia=1230.00"
    );

    // The price may fall by more than the settlement was for, since the advance paid for the order too.
    let advances = json!([{"number": "Z", "outside_network": true, "amount": "1000"}]);
    let settlement = with(json!({"type": "settlement", "lines": order, "advance_invoices": advances}));
    for (price, expected) in [("-500", ""), ("-1001", "correction-below-zero")] {
        let changes = json!({"type": "settlement_correction", "lines": [item("Dom", 1, price, "23")]});
        let reading = Books::new(&settlement, false).correct(correction_of(&settlement, changes));
        assert_eq!(errors(&reading).join(" "), expected);
    }
}

#[test]
fn a_wrong_invoice_is_cancelled_exactly_as_it_was_filed() {
    let case = |name: &str| {
        std::fs::read_to_string(repository(&format!("crates/kwit/tests/cases/{name}.xml"))).unwrap()
    };
    let as_number = case("fa3-polish-buyer-as-eu-vat-id")
        .replace("<KodUE>PL</KodUE><NrVatUE>1111111111</NrVatUE>", "<NrID>111-111-11-11</NrID>");
    let wrong =
        ["fa3-vat-does-not-fit-net", "fa3-polish-buyer-as-eu-vat-id", "fa3-euro-invoice-without-vat-in-pln"];
    for xml in wrong.map(case).into_iter().chain([as_number]) {
        let xml =
            xml.replace("<P_1>2026-12-29", "<P_1>2026-12-01").replace("<P_1>2026-12-30", "<P_1>2026-12-01");
        let mut books = Books::of_xml(&xml, "PL-KSEF");
        let cancelled = clean(books.cancel());
        assert_eq!(books.standing(), BTreeMap::new());
        let ids = "NIP KodUE NrVatUE NrID";
        assert_eq!(show(&cancelled, ids), show(&books.documents[0], ids));
        // The same document is as welcome when other software writes it.
        assert_eq!(Books::of_xml(&xml, "PL-KSEF").errors_of_xml(&cancelled.bytes), [""; 0]);
    }
}

#[test]
fn a_cancellation_takes_what_is_given_and_refuses_figures() {
    let original = with(json!({}));
    let cancel = |changes: Value| {
        let mut correction = correction_of(&original, changes);
        correction["correction"]["cancel"] = true.into();
        let reading = Books::new(&original, false).correct(correction);
        reading
            .findings
            .iter()
            .map(|it| format!("{} {} {}", it.severity, it.rule, it.path))
            .collect::<Vec<_>>()
            .join(", ")
    };
    assert_eq!(cancel(json!({"totals": {"gross": "-246"}, "correction": {"reason": "Zwrot"}})), "");
    assert_eq!(cancel(json!({"lines": [line("-100", "23")]})), "error json-conflict /lines");
    let one_line = json!({"correction": {"before": {"lines": [line("100", "23")]}}});
    assert_eq!(cancel(one_line), "error json-conflict /correction/before/lines");
    assert_eq!(cancel(json!({"totals": {"gross": "-123"}})), "error json-total /totals/gross");
    assert_eq!(cancel(json!({"type": "invoice"})), "error json-conflict /type");
    assert_eq!(cancel(json!({"currency": "EUR"})), "error correction-currency /currency");
    let stranger = json!({"name": "Inna", "tax_id": "2222222222", "address": {"country": "PL"}});
    assert_eq!(cancel(json!({"buyer": stranger})), "error correction-buyer /buyer");
}

#[test]
#[ignore = "needs ../shared"]
fn the_public_samples_are_cancelled_to_zero() {
    let (mut cancelled, mut left) = (0, Vec::new());
    for folder in ["fa3", "more/fa3", "en16931/ubl", "more/en16931/ubl"] {
        for entry in std::fs::read_dir(repository(&format!("../shared/samples/{folder}"))).unwrap() {
            let (path, asked) = (entry.unwrap().path(), None);
            let Some(document) =
                kwit_documents::read_xml(std::fs::read(&path).unwrap(), asked, now()).document
            else {
                continue;
            };
            if kwit_documents::Content::read(&document.bytes).unwrap().kind.is_correction() {
                continue;
            }
            let mut books = Books::of_xml(std::str::from_utf8(&document.bytes).unwrap(), "");
            let reading = books.cancel();
            // A simplified invoice's cancellation states the sums that the original left to be worked out.
            let is_zero = |books: &Books| {
                books.standing().keys().all(|it| document.facts.kind == "UPR" && it != "P_15")
            };
            if reading.is_valid() {
                assert!(is_zero(&books), "{path:?}: {:?}", books.standing());
                cancelled += 1;
            } else {
                left.push(format!("{} {}", path.file_name().unwrap().display(), errors(&reading).join(" ")));
            }
        }
    }
    left.sort();
    // One is for 0.00, two have Italy's category B, and two have a seller with no tax id or legal id.
    let expected = [
        "mfapp-roz.xml correction-empty",
        "peppol-vat-category-O.xml json-conflict",
        "ro-ubl_b2g_example3.xml json-conflict",
        "ro-ubl_b2g_example9.xml json-conflict",
        "xr-01.05_minimal_test_ubl.xml json-conflict",
    ];
    assert_eq!((cancelled, left), (44, expected.map(str::to_owned).to_vec()));
}

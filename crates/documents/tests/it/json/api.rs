//! What the engine relies on: options, canonical content, lookups and seller defaults.

use jiff::civil::date;
use kwit_core::{Channel, Corrected, Mode, Sha256, TaxId};
use kwit_documents::{IntakeOptions, Original, Route, SellerDefaults, example_json};

use super::*;

const KSEF_NUMBER: &str = "9999999999-20261201-0100001AF629-83";
const ID: &str = "019b5600-0000-7000-8000-000000000001";

#[test]
fn the_smallest_invoice_comes_to_246() {
    let document = clean(read(SMALLEST.as_bytes()));
    assert_eq!(summary(&document), "P_13_1=200.00 P_14_1=46.00 P_15=246.00");
    assert_eq!(show(&document, "DataWytworzeniaFa"), "DataWytworzeniaFa=2026-12-23T12:00:00Z");
    let facts = document.facts;
    assert_eq!((&*facts.number, &*facts.kind, &*facts.total.to_string()), ("FV/1/2026", "VAT", "246.00"));
    assert_eq!(facts.buyer.tax_id, Some(TaxId::new("PL1111111111")));
}

#[test]
fn the_example_is_valid_and_small() {
    let text = example_json("A \"1\"", date(2026, 12, 23), &TaxId::new("PL5555555555"));
    let document = clean(read(text.as_bytes()));
    assert_eq!((&*document.facts.number, document.facts.seller.as_str()), ("A \"1\"", "PL5555555555"));
    assert_eq!(document.facts.total.to_string(), "1476.00");
    assert!((2_000..4_000).contains(&document.bytes.len()));
}

#[test]
fn options_are_read_and_are_no_part_of_the_content() {
    let given = draft(&with(json!({
        "$schema": "invoice.schema.json", "client": "acme", "mode": "batch", "issued_offline": false,
        "route": "seller", "external_id": 42, "metadata": {"a": " b  c "}, "technical_correction_of": ID,
        "allow": ["total-vat", "exchange-rate"], "format": "cii", "copy_to_email": "Buyer", "copy_to_channel": "PEPPOL",
        "copy_lang": "de",
    })));
    let expected = IntakeOptions {
        client: "acme".parse().ok(),
        channel: Some(Channel::PlKsef),
        mode: Some(Mode::Batch),
        issued_offline: Some(false),
        route: Some(Route::Seller),
        external_id: Some("42".to_owned()),
        metadata: Some([("a".to_owned(), " b  c ".to_owned())].into()),
        technical_correction_of: ID.parse().ok(),
        allow: Some(["exchange-rate, total-vat"].into_iter().collect()),
        format: Some(kwit_documents::OutputFormat::Cii),
        copy_to_email: Some(kwit_core::CopyRecipient::Buyer),
        copy_to_channel: Some(Channel::Peppol),
        copy_lang: Some(kwit_core::Language::German),
    };
    assert_eq!(given.options(), &expected);
    assert_eq!(given.canonical(), draft(&with(json!({"channel": null}))).canonical());
}

/// Stored invoices are recognised by this hash. If it changes, their repeats are refused.
#[test]
fn the_canonical_form_never_changes() {
    let canonical = Draft::parse(SMALLEST.as_bytes()).unwrap().canonical();
    let address = r#"{"city":"…","country":"PL","postal_code":"…","street":"…"}"#;
    let expected = format!(
        r#"{{"buyer":{{"address":{address},"name":"…","tax_id":"PL1111111111"}},"currency":"PLN","issue_date":"2026-12-23","lines":[{{"name":"…","quantity":"2","unit_price":"100","vat_rate":"23"}}],"number":"FV/1/2026","seller":{{"address":{address},"name":"…","tax_id":"PL9999999999"}}}}"#
    );
    assert_eq!(String::from_utf8_lossy(&canonical), expected);
    assert_ne!(Sha256::of(&canonical), Sha256::of(&draft(&with(json!({"notes": ["x"]}))).canonical()));
}

#[test]
fn the_channel_comes_from_the_invoice_or_the_request() {
    let rule = |own: Value, channel| {
        let reading = draft(&with(json!({"channel": own}))).render(&RenderContext { channel, ..context() });
        assert_eq!(reading.document.is_some(), reading.findings.is_empty());
        reading.findings.first().map(|finding| finding.rule.clone())
    };
    assert_eq!(rule(Value::Null, Some(Channel::PlKsef)), None);
    assert_eq!(rule(Value::Null, None).unwrap(), "json-required");
    assert_eq!(rule("PL-KSEF".into(), Some(Channel::Peppol)).unwrap(), "json-conflict");
    assert_eq!(rule("PEPPOL".into(), None).unwrap(), "json-required");
}

#[test]
fn only_references_without_a_network_number_must_be_found() {
    let draft = draft(&with(json!({
        "type": "settlement_correction",
        "corrects": [
            {"number": "A", "issue_date": "2026-01-05", "network_id": KSEF_NUMBER},
            {"id": ID},
            {"number": "B", "issue_date": "2026-01-05", "outside_network": true},
        ],
        "advance_invoices": [{"number": "Z"}],
    })));
    let wanted: Vec<_> = draft.originals().into_iter().map(|it| (it.id, it.number, it.is_required)).collect();
    let numbered = |number: &str, is_required| (None, Some(number.to_owned()), is_required);
    assert_eq!(
        wanted,
        [numbered("A", false), (ID.parse().ok(), None, true), numbered("B", false), numbered("Z", true)]
    );

    let original = |number: &str, network_id: &str| {
        Some(Original {
            number: number.into(),
            issue_date: date(2026, 12, 1),
            network_id: Some(network_id.into()),
            leads_to: Vec::new(),
        })
    };
    let (first, second) = ("9999999999-20261201-000000000001-00", "9999999999-20261201-000000000002-00");
    let originals = [None, original("C", first), None, original("Z", second)];
    let document = clean(draft.render(&RenderContext { originals: &originals, ..context() }));
    assert_eq!(
        show(&document, "NrFaKorygowanej NrKSeFFaKorygowanej NrKSeFN NrKSeFFaZaliczkowej"),
        format!(
            "NrFaKorygowanej=A NrKSeFFaKorygowanej={KSEF_NUMBER} NrFaKorygowanej=C NrKSeFFaKorygowanej={first} \
             NrFaKorygowanej=B NrKSeFN=1 NrKSeFFaZaliczkowej={second}"
        )
    );
}

#[test]
fn an_original_may_be_waiting_unknown_or_not_looked_up() {
    let draft = draft(&with(json!({"type": "correction", "corrects": [{"number": "A"}]})));
    let waiting = [Some(Original {
        number: "A".into(),
        issue_date: date(2026, 12, 1),
        network_id: None,
        leads_to: Vec::new(),
    })];
    let facts = clean(draft.render(&RenderContext { originals: &waiting, ..context() })).facts;
    assert_eq!(
        facts.corrects,
        [Corrected { number: "A".into(), issue_date: Some(date(2026, 12, 1)), network_id: None }]
    );

    for originals in [&[None][..], &[]] {
        let reading = draft.render(&RenderContext { originals, ..context() });
        let [finding] = &reading.findings[..] else { panic!("{:?}", reading.findings) };
        assert_eq!(
            (&*finding.rule, &*finding.path, reading.document),
            ("unknown-original", "/corrects/0", None)
        );
        assert!(finding.message.contains("`network_id`") && finding.message.contains("outside_network"));
    }

    let preview = draft.preview(now(), None, None, Outputs::default());
    assert_eq!(
        preview.findings.iter().map(|finding| &*finding.rule).collect::<Vec<_>>(),
        ["original-not-checked"]
    );
    assert!(preview.document.is_some());
}

#[test]
fn seller_defaults_fill_gaps_for_their_own_seller_only() {
    let defaults: SellerDefaults = serde_json::from_value(json!({
        "tax_id": "999-999-99-99", "name": "Standing", "address": {"city": "Łódź", "country": "PL"},
        "accounts": [
            {"number": "DE89370400440532013000", "currency": "EUR"},
            {"number": "73111111111111111111111111"},
        ],
    }))
    .unwrap();
    assert_eq!(defaults.tax_id().as_str(), "PL9999999999");
    assert_eq!(serde_json::from_str::<SellerDefaults>(&json!(defaults).to_string()).unwrap(), defaults);

    let render = |changes| {
        draft(&with(changes)).render(&RenderContext { seller_defaults: Some(&defaults), ..context() })
    };
    let filled = clean(render(json!({"seller": null})));
    assert_eq!(filled.facts.seller_name.as_deref(), Some("Standing"));
    assert_eq!(show(&filled, "NrRB"), "NrRB=73111111111111111111111111");

    let own = clean(render(json!({"seller": {"name": "Own"}, "payment": {"method": "cash"}})));
    assert_eq!((own.facts.seller_name.as_deref(), &*show(&own, "NrRB")), (Some("Own"), ""));

    assert_eq!(show(&clean(render(json!({"seller": {"tax_id": "5555555555"}}))), "NrRB"), "");
    assert_eq!(
        render(json!({"seller": {"tax_id": "5555555555", "name": null}})).findings[0].path,
        "/seller/name"
    );

    let mistyped = serde_json::from_value::<SellerDefaults>(json!({"tax_id": "9999999999", "adress": {}}));
    assert!(mistyped.unwrap_err().to_string().contains("did you mean `address`?"));
}

#[test]
fn a_seller_with_no_tax_id_gets_the_defaults_only_if_it_is_theirs() {
    let defaults: SellerDefaults = serde_json::from_value(json!({
        "tax_id": "9999999999", "name": "Stała sp. z o.o.", "legal_id": "123456824",
    }))
    .unwrap();
    for (name, legal_id, is_theirs) in [
        ("STAŁA Sp. z o. o.", None, true),
        ("Inna sp. z o.o.", None, false),
        ("Stała, oddział", Some("0009:123 456 824 00012"), true),
        ("Stała sp. z o.o.", Some("987654324"), false),
    ] {
        let invoice = with(json!({"seller": {"tax_id": null, "name": name, "legal_id": legal_id}}));
        let reading =
            draft(&invoice).render(&RenderContext { seller_defaults: Some(&defaults), ..context() });
        let expected = Vec::from_iter((!is_theirs).then_some("json-required /seller/tax_id"));
        assert_eq!(faults(&reading), expected, "{name}");
    }
}

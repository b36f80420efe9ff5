//! What must hold for any invoice.

use std::collections::BTreeMap;

use rust_decimal::Decimal;

use super::{generator::Generator, *};

#[track_caller]
pub(super) fn valid(invoice: &Value) -> Document {
    let reading = read(invoice.to_string().as_bytes());
    reading.document.unwrap_or_else(|| panic!("{invoice}\n{:#?}", reading.findings))
}

/// The summaries of these invoices added up, without the rows that come to zero.
fn added(invoices: &[&Value]) -> BTreeMap<String, Decimal> {
    let mut sums = BTreeMap::<String, Decimal>::new();
    for invoice in invoices {
        for (name, amount) in summary(&valid(invoice)).split(' ').filter_map(|each| each.split_once('=')) {
            *sums.entry(name.to_owned()).or_default() += amount.parse::<Decimal>().unwrap();
        }
    }
    sums.retain(|_, amount| !amount.is_zero());
    sums
}

#[test]
fn the_stored_form_reads_back_to_the_same_invoice() {
    let mut generator = Generator::new(1);
    for _ in 0..100 {
        let invoice = generator.invoice();
        let (document, canonical) = (valid(&invoice), draft(&invoice).canonical());
        let again = Draft::parse(&draft(&invoice).stored()).unwrap();
        assert_eq!(again.canonical(), canonical);
        let reading = again.render(&RenderContext { channel: Some(kwit_core::Channel::PlKsef), ..context() });
        assert_eq!(reading.document.as_ref(), Some(&document));
        // The XML's own checks add the totals up again.
        let mut findings = kwit_documents::read_xml(document.bytes, None, now()).findings;
        // The generator gives any category to any buyer, and any role to a party with no id.
        findings.retain(|finding| !["oss-for-business", "unit-unreachable"].contains(&&*finding.rule));
        assert_eq!(findings, [], "{invoice}");
    }
}

#[test]
fn a_correction_to_nothing_cancels_its_original() {
    let mut generator = Generator::new(2);
    for _ in 0..50 {
        let original = generator.ordinary();
        let mut correction = original.clone();
        for field in ["lines", "discounts", "charges"] {
            correction["correction"]["before"][field] = correction[field].take();
        }
        correction["type"] = "correction".into();
        correction["corrects"] = outside();
        assert!(!added(&[&original]).is_empty());
        assert_eq!(added(&[&original, &correction]), BTreeMap::new(), "{original}");
    }
}

#[test]
fn advances_and_their_settlement_add_up_to_the_order() {
    let mut generator = Generator::new(3);
    for round in 0..40 {
        let whole = generator.ordinary();
        let amounts = [format!("{round}.37"), "21.01".to_owned()];
        let [first, second] = amounts.each_ref().map(|amount| {
            let mut advance = whole.clone();
            advance["type"] = "advance".into();
            advance["advance_payments"] = json!([{"amount": amount, "date": "2026-12-01"}]);
            advance
        });
        let mut settlement = whole.clone();
        settlement["type"] = "settlement".into();
        settlement["advance_invoices"] = amounts
            .iter()
            .map(|amount| json!({"number": "Z", "outside_network": true, "amount": amount}))
            .collect();
        // Each invoice converts its own VAT to PLN, so those sums may differ by a grosz.
        let in_currency = |invoices| {
            added(invoices).into_iter().filter(|(name, _)| !name.ends_with('W')).collect::<Vec<_>>()
        };
        assert_eq!(in_currency(&[&first, &second, &settlement][..]), in_currency(&[&whole][..]), "{whole}");
    }
}

fn pointers(value: &Value, at: &str, all: &mut Vec<String>) {
    let fields = value.as_object().into_iter().flatten().map(|(name, each)| (name.clone(), each));
    let entries =
        value.as_array().into_iter().flatten().enumerate().map(|(index, each)| (index.to_string(), each));
    for (step, each) in fields.chain(entries) {
        all.push(format!("{at}/{step}"));
        pointers(each, &format!("{at}/{step}"), all);
    }
}

/// `KWIT_ROUNDS` makes a longer run of it.
#[test]
fn a_damaged_invoice_is_explained_in_json_terms() {
    let rounds = std::env::var("KWIT_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap());
    let (mut generator, mut rng) = (Generator::new(4), fastrand::Rng::with_seed(4));
    let values = json!([
        null,
        null,
        null,
        true,
        [],
        [{}],
        {},
        0,
        -1,
        100,
        "999999999999.99",
        "-999999999999",
        "0.000001",
        "1900-01-01",
        "9999-12-31",
        "ż".repeat(600),
        "-",
        "ZZ",
        "I_42",
        "other",
        "margin",
        "advance",
        "settlement_correction",
        "invoice",
    ]);
    let mut refused = 0;
    for _ in 0..rounds {
        let mut invoice = generator.invoice();
        let mut all = Vec::new();
        pointers(&invoice, "", &mut all);
        for _ in 0..rng.usize(1..3) {
            if let Some(target) = invoice.pointer_mut(rng.choice(&all).unwrap()) {
                *target = rng.choice(values.as_array().unwrap()).unwrap().clone();
            }
        }
        let reading = read(invoice.to_string().as_bytes());
        assert_eq!(reading.document.is_none(), reading.findings.iter().any(Finding::is_fatal));
        refused += usize::from(reading.document.is_none());
        for finding in reading.findings {
            let is_placed = finding.line.is_some() && !finding.path.is_empty();
            assert!(is_placed && !finding.rule.contains("element"), "{invoice}\n{finding:#?}");
        }
    }
    assert!(refused > rounds / 4 && refused < rounds, "{refused}");
}

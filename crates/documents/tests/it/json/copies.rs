//! The copy that a buyer gets on a second channel, of an invoice that is filed in KSeF.

use kwit_core::Channel;
use kwit_documents::{FiledAs, SellerDefaults, mark_as_filed, routing};
use rust_decimal::Decimal;

use super::{books::Books, *};

const FILED: FiledAs<'static> = FiledAs {
    network: "KSeF",
    number: "9999999999-20261222-0100001AF629-83",
    link: Some("https://qr.example/invoice/9999999999/22-12-2026/a-b_c?x=1&y=2"),
};
const BUYERS: [(&str, Channel); 2] = [("belgium", Channel::Peppol), ("germany", Channel::DeXrechnung)];

fn to(channel: Channel) -> Outputs {
    Outputs { format: None, copy_to: Some(channel) }
}

fn sale(name: &str, changes: Value) -> Value {
    let mut invoice = example(&format!("copies/{name}"));
    invoice.as_object_mut().unwrap().remove("exchange_rate");
    invoice.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    invoice
}

fn copied(invoice: &Value, channel: Channel) -> Reading {
    draft(invoice).render(&RenderContext { outputs: to(channel), ..context() })
}

/// Compares the XML itself, apart from Kwit's own comparison.
#[track_caller]
fn assert_same_sums(filed: &Document, copy: &Document) {
    let sum = |document: &Document, wanted: fn(&str) -> bool| -> Decimal {
        let values = elements(&document.bytes, wanted).into_iter();
        values.map(|it| it.split_once('=').unwrap().1.parse::<Decimal>().unwrap()).sum()
    };
    let sign = Decimal::from(if copy.facts.kind == "381" { -1 } else { 1 });
    assert_eq!(sum(filed, |it| it.starts_with("P_13")), sign * sum(copy, |it| it == "TaxExclusiveAmount"));
    assert_eq!(sum(filed, |it| it == "P_15"), sign * sum(copy, |it| it == "TaxInclusiveAmount"));
}

/// The copy as it is sent.
#[track_caller]
fn sent(reading: Reading, channel: Channel) -> Document {
    assert_eq!(faults(&reading), [""; 0], "{:#?}", reading.findings);
    let copy = reading.copy.unwrap();
    assert_same_sums(&reading.document.unwrap(), &copy);
    let marked = clean(mark_as_filed(&copy.bytes, &FILED, channel, now()));
    assert_eq!((marked.facts.channel, marked.facts.total), (channel, copy.facts.total));
    marked
}

/// Each ordinary kind of sale to each buyer, with a correction of each kind and then its cancellation.
pub(super) fn all_kinds() -> Vec<(Channel, Document)> {
    let item = |vat: &str| json!({"name": "Biurko", "quantity": "3", "unit": "paleta", "unit_code": "XPX", "unit_price": "33.33", "vat_rate": vat});
    let advance =
        json!([{"number": "Z/1", "issue_date": "2026-12-01", "outside_network": true, "amount": "50.00"}]);
    let kinds = [
        json!({"lines": [item("0 WDT")]}),
        json!({"lines": [item("np II")], "exchange_rate": "4.2537"}),
        json!({"lines": [item("np I")], "poland": {"reverse_charge": true}}),
        json!({"lines": [item("np I")]}),
        json!({"lines": [item("23"), item("8")], "exchange_rate": "4.2537", "discounts": [{"percent": "3"}]}),
        json!({"lines": [item("23")], "exchange_rate": "4.2537", "prices": "gross", "vat_currency": "PLN"}),
        json!({"lines": [item("23"), item("zw")], "currency": "PLN", "vat_exemption": {"reason": "art. 43"}, "vat_rounding": "line"}),
        json!({"lines": [item("23")], "currency": "PLN", "type": "advance", "advance_payments": [{"amount": "50.00", "date": "2026-12-01"}]}),
        json!({"lines": [item("23")], "exchange_rate": "4.2537", "type": "settlement", "advance_invoices": advance}),
    ];
    let mut copies = Vec::new();
    for ((name, channel), kind) in
        BUYERS.into_iter().flat_map(|buyer| kinds.iter().map(move |it| (buyer, it)))
    {
        let original = sale(name, kind.clone());
        let reading = copied(&original, channel);
        assert_eq!(reading.document, read(original.to_string().as_bytes()).document);
        let mut books = Books::new(&original, false);
        books.outputs = to(channel);
        let mut sale = vec![sent(reading, channel)];
        if kind["type"].is_null() {
            let line = |changes: Value| {
                let mut line = kind["lines"][0].clone();
                line.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
                line["unit_code"].take();
                json!([line])
            };
            let before = json!({"before": {"lines": line(json!({}))}});
            let rebate = json!([{"amount": "5.00", "vat_rate": kind["lines"][0]["vat_rate"]}]);
            for mut changes in [
                json!({"lines": line(json!({"unit_price": "40"})), "correction": before}),
                json!({"lines": line(json!({"unit_price": "40", "quantity": "-1"}))}),
                json!({"discounts": rebate, "correction": {"period": "grudzień 2026"}}),
            ] {
                changes["poland"] = kind["poland"].clone();
                sale.push(sent(books.correct(bare_correction(&original, changes)), channel));
            }
        }
        sale.push(sent(books.cancel(), channel));
        let addressed = |it: &Document| {
            let routed = routing(&it.bytes).unwrap();
            let details =
                show(it, "PostalZone CityName Telephone ActualDeliveryDate StartDate PaymentMeansCode");
            (routed.seller, routed.buyer, routed.buyer_reference, details)
        };
        sale.iter().for_each(|it| assert_eq!(addressed(it), addressed(&sale[0]), "{kind}"));
        let amounts = || sale.iter().map(|it| it.facts.figures.amounts.as_ref().unwrap());
        assert!(amounts().map(|it| it.gross.value()).sum::<Decimal>().is_zero());
        assert!(amounts().filter_map(|it| it.converted_vat).sum::<kwit_core::Amount>().is_zero());
        copies.extend(sale.into_iter().map(|copy| (channel, copy)));
    }
    copies
}

/// A correction with only what KSeF needs.
fn bare_correction(original: &Value, changes: Value) -> Value {
    let mut correction = books::correction_of(original, changes);
    for party in ["seller", "buyer"] {
        let fields = correction[party].as_object_mut().unwrap();
        fields.retain(|name, _| ["name", "tax_id", "address"].contains(&name.as_str()));
    }
    (correction["buyer_reference"], correction["payment"]) = (Value::Null, Value::Null);
    correction
}

#[test]
fn ordinary_sales_and_their_corrections_reach_both_buyers() {
    let kinds: Vec<_> = all_kinds().into_iter().map(|(_, copy)| copy.facts.kind).collect();
    assert_eq!((kinds.len(), kinds.iter().filter(|it| *it == "381").count()), (78, 46));
}

#[test]
fn the_examples_have_no_finding_and_their_copies_bear_the_ksef_number() {
    for (name, channel) in BUYERS {
        let reading = copied(&sale(name, json!({})), channel);
        assert_eq!(reading.findings, []);
        let expected = format!("DocumentDescription=KSeF URI={}", FILED.link.unwrap());
        let copy = sent(reading, channel);
        assert_eq!(show(&copy, "DocumentDescription URI"), expected);
        assert!(show(&copy, "ID").contains(FILED.number));
    }
    assert_eq!(faults(&mark_as_filed(b"<a/>", &FILED, Channel::Peppol, now())), ["unknown-document "]);
}

#[test]
fn the_vat_is_shown_in_pln_and_polish_notices_in_words() {
    let changes = json!({"lines": [line("100", "23")], "exchange_rate": "4.25", "poland": {"cash_accounting": true, "issue_place": "Łódź"}});
    let reading = copied(&sale("germany", changes), Channel::DeXrechnung);
    assert_eq!(reading.findings, []);
    assert_eq!(
        show(&reading.copy.unwrap(), "Note TaxCurrencyCode TaxAmount"),
        "Note=Metoda kasowa (cash accounting) TaxCurrencyCode=PLN TaxAmount=23.00 TaxAmount=23.00 TaxAmount=97.75"
    );
}

#[test]
fn what_only_the_copy_needs_is_named_as_such_and_stops_both() {
    let reading = copied(&sale("belgium", json!({"buyer_reference": null})), Channel::Peppol);
    assert_eq!(faults(&reading), ["json-required /buyer_reference"]);
    assert!(reading.findings[0].message.starts_with("for the copy on PEPPOL: `buyer_reference` is missing"));
    assert_eq!((reading.document, reading.copy), (None, None));
}

#[test]
fn a_finding_of_both_appears_once_and_a_doubt_stays_one() {
    let exempt = copied(&sale("belgium", json!({"lines": [line("1", "zw")]})), Channel::Peppol);
    assert_eq!(faults(&exempt), ["json-required /vat_exemption"]);
    let at_par = copied(
        &sale("belgium", json!({"lines": [line("100", "23")], "exchange_rate": "1"})),
        Channel::Peppol,
    );
    assert_eq!(faults(&at_par), ["exchange-rate /exchange_rate"]);
    assert!(at_par.findings[0].is_doubt() && at_par.document.is_some() && at_par.copy.is_some());
}

#[test]
fn what_the_copy_cannot_say_is_refused() {
    let mut foreign = line("100", "21");
    foreign["vat_category"] = "one_stop_shop".into();
    let cases = [
        (json!({"poland": {"self_billing": true}}), "json-conflict /poland/self_billing"),
        (
            json!({"third_parties": [{"role": "additional_buyer", "name": "B"}]}),
            "json-conflict /third_parties/0",
        ),
        (json!({"lines": [line("1", "np I"), line("1", "np II")]}), "json-conflict /lines"),
        (
            json!({"payment": {"adjustments": [{"amount": "5", "reason": "Kaucja"}]}}),
            "json-conflict /payment/adjustments",
        ),
        (json!({"vat_currency": "EUR"}), "json-conflict /vat_currency"),
        (
            json!({"lines": [foreign, line("100", "23")], "exchange_rate": "4.25"}),
            "copy-amounts /copy_to_channel",
        ),
    ];
    for (changes, expected) in cases {
        let reading = copied(&sale("belgium", changes), Channel::Peppol);
        let fatal = Reading::refused(None, reading.findings.into_iter().filter(Finding::is_fatal).collect());
        assert_eq!(faults(&fatal), [expected]);
    }
}

#[test]
fn a_copy_goes_only_from_ksef_to_peppol_or_xrechnung() {
    let from_ksef =
        [Channel::PlKsef, Channel::FrPa, Channel::RoEfactura].map(|it| (sale("belgium", json!({})), it));
    for (invoice, channel) in
        from_ksef.into_iter().chain([(example("peppol/services"), Channel::DeXrechnung)])
    {
        assert_eq!(faults(&copied(&invoice, channel)), ["intake-option /copy_to_channel"]);
    }
}

#[test]
fn a_cancellation_takes_the_seller_from_the_defaults_as_its_original_did() {
    let mut original = sale("germany", json!({}));
    let defaults: SellerDefaults = serde_json::from_value(original["seller"].take()).unwrap();
    let context =
        RenderContext { seller_defaults: Some(&defaults), outputs: to(Channel::DeXrechnung), ..context() };
    let first = draft(&original).render(&context);
    let mut books = Books::of(first.document.clone().unwrap(), Some(draft(&original)));
    (books.outputs, books.defaults) = (context.outputs, Some(defaults));
    let [first, last] = [first, books.cancel()].map(|it| sent(it, Channel::DeXrechnung));
    let seller = |it: &Document| kwit_documents::Content::read(&it.bytes).unwrap().seller;
    assert_eq!(seller(&last), seller(&first));
}

#[test]
fn a_correction_to_another_buyer_does_not_inherit_the_first_one_s_address() {
    let original = sale("belgium", json!({}));
    let mut books = Books::new(&original, false);
    books.outputs = to(Channel::Peppol);
    let mut correction = bare_correction(&original, json!({"lines": [line("-1", "0 WDT")]}));
    correction["buyer"]["tax_id"] = "BE0999999922".into();
    assert!(faults(&books.correct(correction)).contains(&"json-required /buyer/endpoint".to_owned()));
}

#[test]
fn without_a_store_a_correction_is_not_refused_for_what_it_may_inherit() {
    for (name, channel) in BUYERS {
        let mut item = line("-1", "23");
        item["unit"] = "paleta".into();
        let mut correction = bare_correction(&sale(name, json!({})), json!({"lines": [item]}));
        (correction["number"], correction["issue_date"]) = ("K/1".into(), "2026-12-23".into());
        correction["corrects"] = json!([{"number": "FV/1"}]);
        let reading = draft(&correction).preview(now(), None, None, to(channel));
        assert_eq!(faults(&reading), [""; 0]);
        assert!(reading.document.is_some() && reading.copy.is_none());

        correction["corrects"] = outside();
        let reading = draft(&correction).preview(now(), None, None, to(channel));
        assert!(faults(&reading).contains(&"json-required /buyer/endpoint".to_owned()));
    }
}

#[test]
fn random_invoices_get_a_copy_with_the_same_sums() {
    for (seed, (name, channel)) in (0..200).zip(BUYERS.into_iter().cycle()) {
        let (mut made, base) = (generator::Generator::new(seed).invoice(), sale(name, json!({})));
        for field in ["seller", "buyer", "buyer_reference", "third_parties", "margin_scheme"] {
            made[field] = base[field].clone();
        }
        (made["poland"]["self_billing"], made["payment"]["adjustments"]) = (Value::Null, Value::Null);
        for list in ["/lines", "/correction/before/lines"] {
            for line in made.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
                // These cannot share a copy with the other categories.
                if matches!(line["vat_category"].as_str(), Some("out_of_scope" | "margin" | "one_stop_shop"))
                {
                    (line["vat_category"], line["vat_rate"]) = ("exempt".into(), Value::Null);
                }
                (line["unit_code"], line["delivery_date"]) = ("KGM".into(), Value::Null);
            }
        }
        // A change of rate may move the VAT in PLN against the VAT itself, which both channels forbid.
        made.pointer_mut("/correction/before/exchange_rate").map(Value::take);
        let mut reading = copied(&made, channel);
        // The generator's rates and dates raise doubts, and break no rule.
        reading.findings.retain(Finding::is_fatal);
        assert_eq!(reading.findings, [], "seed {seed}");
        assert_same_sums(&reading.document.unwrap(), &reading.copy.unwrap());
    }
}

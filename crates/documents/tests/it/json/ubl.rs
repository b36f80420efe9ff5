//! UBL from JSON, in each channel's profile.

use std::process::Command;

use super::{generator::Generator, *};

pub(super) const CHANNELS: [&str; 4] = ["RO-EFACTURA", "FR-PA", "PEPPOL", "DE-XRECHNUNG"];

/// A valid invoice for the channel, with the top-level fields of `changes` put in.
pub(super) fn invoice(channel: &str, changes: Value) -> Value {
    let folder = if channel == "RO-EFACTURA" { "ro" } else { "fr" };
    let mut invoice = example(&format!("{folder}/services"));
    if matches!(channel, "PEPPOL" | "DE-XRECHNUNG") {
        invoice["france"] = Value::Null;
        invoice["buyer_reference"] = "991-33333TEST-33".into();
        invoice["buyer"]["endpoint"] = "0204:991-33333TEST-33".into();
        let seller = json!({"endpoint": "9957:FR40123456824", "contact_name": "Ventes", "phone": "+33 1 00 00 00 00", "email": "ventes@fournisseur.example"});
        invoice["seller"].as_object_mut().unwrap().extend(seller.as_object().unwrap().clone());
    }
    invoice["channel"] = channel.into();
    invoice.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    invoice
}

pub(super) fn reading(channel: &str, changes: Value) -> Reading {
    read(format!("{:#}", invoice(channel, changes)).as_bytes())
}

#[track_caller]
pub(super) fn ubl(channel: &str, changes: Value) -> Document {
    clean(reading(channel, changes))
}

/// The document, and each finding as its rule and its path.
#[track_caller]
pub(super) fn warned(channel: &str, changes: Value) -> (Document, Vec<String>) {
    let Reading { findings, document, .. } = reading(channel, changes);
    assert!(document.is_some(), "{channel}: {findings:#?}");
    (document.unwrap(), findings.iter().map(|it| format!("{} {}", it.rule, it.path)).collect())
}

/// Each error as its rule and its path.
pub(super) fn refusals(channel: &str, changes: Value) -> Vec<String> {
    faults(&reading(channel, changes))
}

/// The channel's usual seller or buyer, with the fields of `changes` put in.
pub(super) fn party(channel: &str, side: &str, changes: Value) -> Value {
    let mut party = invoice(channel, json!({}))[side].take();
    party.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    party
}

pub(super) fn lines_in(category: &str) -> Value {
    json!([{"name": "x", "unit_price": "10", "vat_category": category}])
}

/// The generator's invoices of every type, with the parties and codes that the channel needs.
pub(super) fn random(channel: &str, seed: u64) -> (Value, Document) {
    let mut made = Generator::new(seed).invoice();
    let base = invoice(channel, json!({}));
    for field in ["channel", "number", "seller", "buyer", "currency", "buyer_reference", "france"] {
        made[field] = base[field].clone();
    }
    made["buyer"]["tax_id"] = if channel == "RO-EFACTURA" { "RO987456126" } else { "FR14987654324" }.into();
    made["margin_scheme"] = Value::Null;
    if made["exchange_rate"].is_string() {
        made["currency"] = "USD".into();
        made["vat_currency"] = base["currency"].clone();
    }
    let payment = &mut made["payment"];
    (payment["adjustments"], payment["due_date"]) = (Value::Null, "2027-01-21".into());
    payment["accounts"].as_array_mut().into_iter().flatten().for_each(|account| account["bic"] = Value::Null);
    if seed.is_multiple_of(3) {
        payment["cash_discounts"] = json!([{"days": seed % 30, "percent": "2.5", "base_amount": "10"}]);
    }
    for party in made["third_parties"].as_array_mut().into_iter().flatten() {
        party["address"] = base["buyer"]["address"].clone();
        if party["role"] == "additional_buyer" {
            (party["role"], party["share_percent"]) = ("payer".into(), Value::Null);
        }
    }
    made["poland"]["self_billing"] = Value::Null;
    for list in ["/corrects", "/advance_invoices", "/correction/before/advance_invoices"] {
        for earlier in made.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            earlier["number"] = "EX-1".into();
        }
    }
    for list in ["/lines", "/correction/before/lines"] {
        for line in made.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            // Out of scope and margin lines cannot share an invoice with the others.
            if matches!(line["vat_category"].as_str(), Some("out_of_scope" | "margin")) {
                line["vat_category"] = "exempt".into();
            }
            if !line["vat_rate"].is_null() {
                line["vat_rate"] = if line["vat_rate"] == 23 { "20" } else { "5.5" }.into();
            }
            if let Some(quantity) =
                line["quantity"].as_str().map(|it| it.parse::<rust_decimal::Decimal>().unwrap())
            {
                line["quantity"] = quantity.round_dp(4).to_string().into();
            }
            (line["unit_code"], line["id"], line["delivery_date"]) = ("KGM".into(), Value::Null, Value::Null);
        }
    }
    let text = format!("{made:#}")
        .replace("\"vat_rate\": 23", "\"vat_rate\": 20")
        .replace("\"vat_rate\": 8", "\"vat_rate\": 10");
    let reading = read(text.as_bytes());
    // Its rates are the same for every country and currency, which raises doubts and breaks no rule.
    let errors: Vec<_> = reading.findings.iter().filter(|finding| finding.is_fatal()).collect();
    assert!(errors.is_empty(), "{channel}, seed {seed}: {errors:#?}");
    (serde_json::from_str(&text).unwrap(), reading.document.unwrap())
}

#[test]
fn each_channel_gets_its_own_profile_and_seller() {
    for (channel, seller) in
        CHANNELS.into_iter().zip(["RO1234567897", "FR123456824", "FR40123456824", "FR40123456824"])
    {
        let Document { bytes, facts } = ubl(channel, json!({}));
        assert_eq!(
            (facts.channel.as_str(), facts.seller.as_str(), facts.kind.as_str()),
            (channel, seller, "380")
        );
        // France has no profile of its own to declare.
        let declared = kwit_documents::read_xml(bytes, None, now()).channel.map(|it| it.as_str());
        assert_eq!(declared.unwrap_or("FR-PA"), channel);
    }
    let romanian = ubl("RO-EFACTURA", json!({}));
    assert_eq!(
        show(&romanian, "CountrySubentity PayableAmount"),
        "CountrySubentity=RO-B CountrySubentity=RO-CJ PayableAmount=1553.01"
    );
}

#[test]
fn a_correction_downwards_is_a_credit_note_and_upwards_an_invoice() {
    let correction = |price| {
        let before = json!({"before": {"lines": [line("100", "20")]}});
        ubl(
            "FR-PA",
            json!({"type": "correction", "corrects": outside(), "correction": before, "lines": [line(price, "20")]}),
        )
    };
    let (down, up) = (correction("70"), correction("110"));
    assert_eq!((down.facts.kind.as_str(), down.facts.corrects[0].number.as_str()), ("381", "FV/0/2026"));
    assert_eq!(
        show(&down, "PayableAmount CreditedQuantity"),
        "PayableAmount=36.00 CreditedQuantity=1 CreditedQuantity=-1"
    );
    assert_eq!(show(&up, "InvoiceTypeCode PayableAmount"), "InvoiceTypeCode=380 PayableAmount=12.00");
}

#[test]
fn an_advance_is_invoiced_and_then_deducted() {
    let lines = json!([line("1000", "20")]);
    let advance = ubl(
        "FR-PA",
        json!({"type": "advance", "lines": lines, "payment": null, "advance_payments": [{"amount": "300", "date": "2026-12-01"}]}),
    );
    assert_eq!(
        show(&advance, "InvoiceTypeCode PriceAmount PrepaidAmount PayableAmount"),
        "InvoiceTypeCode=386 PrepaidAmount=300.00 PayableAmount=0.00 PriceAmount=250.00"
    );
    for (date, payment, totals) in [
        ("2026-12-01", json!({"due_date": "2027-03-01"}), json!({})),
        ("2026-12-01", json!({}), json!({"due": "300"})),
        ("2027-01-15", json!({}), json!({})),
    ] {
        let asked = json!({"type": "advance", "lines": lines, "payment": payment, "totals": totals,
            "advance_payments": [{"amount": "300", "date": date}]});
        assert_eq!(show(&ubl("FR-PA", asked), "PrepaidAmount PayableAmount"), "PayableAmount=300.00");
    }
    let mut advances = outside();
    advances[0]["amount"] = "300".into();
    let settlement =
        ubl("FR-PA", json!({"type": "settlement", "lines": lines, "advance_invoices": advances}));
    assert_eq!(
        show(&settlement, "PayableAmount InvoicedQuantity"),
        "PayableAmount=900.00 InvoicedQuantity=1 InvoicedQuantity=-1"
    );
}

#[test]
fn gross_prices_keep_their_total_to_the_cent() {
    let document = ubl("PEPPOL", json!({"prices": "gross", "lines": vec![line("0.99", "20"); 7]}));
    assert_eq!(
        show(&document, "TaxExclusiveAmount PayableAmount"),
        "TaxExclusiveAmount=5.77 PayableAmount=6.93"
    );
}

#[test]
fn lines_with_no_vat_say_why() {
    let reasons = [("out_of_scope", "VATEX-EU-O"), ("export", "VATEX-EU-G"), ("margin", "VATEX-EU-F")];
    for (channel, (category, reason)) in
        CHANNELS.into_iter().flat_map(|channel| reasons.map(|it| (channel, it)))
    {
        let lines = json!([{"name": "x", "unit_price": "10", "vat_category": category}]);
        let document = ubl(
            channel,
            json!({"lines": lines, "margin_scheme": (category == "margin").then_some("second_hand_goods")}),
        );
        assert_eq!(show(&document, "TaxExemptionReasonCode"), format!("TaxExemptionReasonCode={reason}"));
        assert_eq!(document.facts.seller, ubl(channel, json!({})).facts.seller);
    }
}

#[test]
fn what_a_channel_lacks_is_named_in_the_json_s_words() {
    let paths = |channel, changes| {
        reading(channel, changes).findings.into_iter().map(|it| it.path).collect::<Vec<_>>()
    };
    let plain = invoice("FR-PA", json!({}));
    assert_eq!(
        paths("PEPPOL", json!({"buyer": plain["buyer"], "buyer_reference": null})),
        ["/buyer/endpoint", "/buyer_reference"]
    );
    assert_eq!(paths("RO-EFACTURA", json!({"currency": "EUR"})), ["/exchange_rate", "/currency"]);
    assert_eq!(paths("RO-EFACTURA", json!({"number": "no digit"})), ["/number"]);
    assert_eq!(
        paths("FR-PA", json!({"lines": [{"name": "x", "amount": "1", "vat_rate": 20, "unit": "bottes"}]})),
        ["/lines/0/unit_code"]
    );
    assert_eq!(
        paths("FR-PA", json!({"france": null, "poland": {"split_payment": true}})),
        ["/france/billing_mode"]
    );
}

#[test]
fn romania_needs_a_due_date_or_terms_while_an_amount_is_due() {
    let ro = "RO-EFACTURA";
    assert_eq!(refusals(ro, json!({"payment": null})), ["BR-CO-25 /payment/due_date"]);
    let discounts = json!({"cash_discounts": [{"days": 5, "percent": 1}]});
    for payment in [json!({"terms": "30 de zile"}), json!({"paid_date": "2026-12-22"}), discounts] {
        ubl(ro, json!({"payment": payment}));
    }
    let undone = json!({"before": {"lines": [line("100", "21")]}});
    ubl(
        ro,
        json!({"payment": null, "type": "correction", "corrects": outside(), "correction": undone, "lines": []}),
    );
    ubl("PEPPOL", json!({"payment": null}));
}

#[test]
fn a_user_s_note_cannot_pass_for_a_legal_one() {
    for channel in CHANNELS {
        let document = ubl(channel, json!({"notes": ["#ABL#<capital> & more"]}));
        assert!(show(&document, "Note").ends_with("Note=#AAI##ABL#<capital> & more"), "{channel}");
    }
}

#[test]
fn random_invoices_pass_their_profile_s_checks() {
    for (seed, channel) in (0..120).zip(CHANNELS.into_iter().cycle()) {
        let (made, document) = random(channel, seed);
        assert!(document.facts.total.value().is_sign_positive(), "{made:#}");
    }
}

#[test]
#[ignore = "needs the Python peers"]
fn random_invoices_pass_the_official_rules() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    for (seed, channel) in (0..200).zip(CHANNELS.into_iter().cycle()) {
        let folder = folders[usize::from(channel == "FR-PA")].path();
        std::fs::write(folder.join(format!("{channel}-{seed}.xml")), random(channel, seed).1.bytes).unwrap();
    }
    for (folder, profile, count) in [(&folders[0], "en16931", 150), (&folders[1], "fr-br", 50)] {
        let mut judge = Command::new("python3");
        judge.arg(repository("peers/en16931_verdicts.py")).args(["--profile", profile]).arg(folder.path());
        let table = String::from_utf8(judge.output().unwrap().stdout).unwrap();
        let (valid, others): (Vec<_>, Vec<_>) =
            table.lines().skip(1).partition(|row| row.contains("\tvalid\t"));
        assert_eq!((valid.len(), others), (count, vec![]));
    }
}

#[test]
fn polish_notices_become_notes_and_what_cannot_be_said_is_refused() {
    for channel in CHANNELS {
        let notices = json!({"split_payment": true, "cash_accounting": true, "reverse_charge": true, "triangular": true});
        let notes = show(&ubl(channel, json!({"poland": notices})), "Note");
        for words in
            ["Mechanizm podzielonej płatności", "Metoda kasowa", "Odwrotne obciążenie", "artykułu 141"]
        {
            assert!(notes.contains(words), "{channel}: {notes}");
        }
        let self_billed = json!({"poland": {"self_billing": true}});
        assert_eq!(refusals(channel, self_billed), ["json-conflict /poland/self_billing"]);
        let shared = json!({"third_parties": [{"role": "additional_buyer", "name": "Drugi"}]});
        assert_eq!(refusals(channel, shared), ["json-conflict /third_parties/0"]);
    }
}

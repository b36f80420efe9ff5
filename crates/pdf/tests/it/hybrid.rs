//! Factur-X and ZUGFeRD PDFs.

use std::path::Path;

use kwit_core::Environment;
use kwit_documents::{Document, Draft, Outputs, embedded_invoice, read_xml};
use kwit_pdf::{Error, Language, Logo, hybrid};
use serde_json::{Value, json};

use crate::{PLAIN, logo, peer, poppler};

fn now() -> jiff::Timestamp {
    "2026-12-23T12:00:00Z".parse().unwrap()
}

/// An example's CII, with the top-level fields of `changes` put in.
pub fn written(name: &str, changes: Value) -> Document {
    let example = std::fs::read(crate::repository(&format!("examples/factur-x/{name}.json"))).unwrap();
    let mut invoice: Value = serde_json::from_slice(&example).unwrap();
    invoice.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let draft = Draft::parse(invoice.to_string().as_bytes()).unwrap();
    let reading = draft.preview(now(), None, None, Outputs { format: draft.options().format, copy_to: None });
    reading.document.unwrap_or_else(|| panic!("{:#?}", reading.findings))
}

fn lines(count: usize) -> Value {
    let line = |number| json!({"name": format!("Artikel {number}"), "unit_price": "12.50", "vat_rate": "19"});
    json!({"lines": (0..count).map(line).collect::<Vec<_>>()})
}

/// Text that looks like a PDF's or XMP's own syntax, and characters that the font lacks.
fn awkward() -> Vec<Value> {
    let numbers = [
        "1>>stream\nendstream /Metadata 1 0 R /Size 2 trailer startxref 0 (\\".to_owned(),
        "</rdf:Bag></pdfaExtension:schemas></rdf:RDF> & \"Ü\" ]]>".to_owned(),
        "9".repeat(40_000),
    ];
    let notes = json!(["請求書 🧾 مرحبا \u{e000} \u{200d}\u{202e}"]);
    numbers.map(|number| json!({"number": number, "notes": notes})).into()
}

#[test]
fn the_pdf_holds_its_xml_and_has_the_same_facts() {
    let german = awkward().into_iter().chain([json!({})]).map(|changes| written("germany", changes));
    for Document { bytes, facts } in german.chain([written("france", json!({}))]) {
        let pdf = hybrid(&bytes, None, None, None).unwrap();
        assert!(embedded_invoice(&pdf).unwrap() == bytes);
        assert!(hybrid(&bytes, None, None, None).unwrap() == pdf);
        let reading = read_xml(pdf, Some(facts.channel), now());
        assert_eq!((reading.findings, reading.document.unwrap().facts), (vec![], facts));
    }
}

#[test]
fn the_default_language_is_the_buyer_s() {
    for (name, language) in [("france", Language::French), ("germany", Language::German)] {
        let pdf = |language| hybrid(&written(name, json!({})).bytes, language, None, None).unwrap();
        assert!(pdf(None) == pdf(Some(language)) && pdf(None) != pdf(Some(Language::English)));
    }
}

#[test]
fn only_cii_in_the_plain_profile_is_embedded() {
    let ubl = written("france", json!({"format": "ubl"})).bytes;
    let other =
        String::from_utf8(written("france", json!({})).bytes).unwrap().replace(":2017<", ":2017#other<");
    for file in [&ubl, other.as_bytes(), PLAIN.as_bytes(), b""] {
        assert!(matches!(hybrid(file, None, None, None), Err(Error::NotEmbeddable)));
    }
}

#[test]
#[ignore = "needs pdftotext"]
fn the_pages_show_the_invoice_and_outside_production_a_warning() {
    let xml = written("germany", json!({})).bytes;
    let text =
        |environment| poppler::text(&hybrid(&xml, Some(Language::English), None, Some(environment)).unwrap());
    let real = text(Environment::Production);
    for part in ["RE-2026-0933", "Umwälzpumpe", "2,086.07 EUR", "embedded XML"] {
        assert!(real.contains(part), "{part}: {real}");
    }
    assert!(!real.contains("Other data") && !real.contains("no legal effect"), "{real}");
    assert!(text(Environment::Sandbox).contains("no legal effect"));
}

/// The verdict of `peers/check_hybrids.py` on each PDF in the folder, by its name.
fn verdicts(folder: &Path) -> Vec<String> {
    peer("check_hybrids.py", folder).lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs veraPDF and the Python peers"]
fn independent_programs_pass_the_pdfs_and_fail_spoiled_ones() {
    let folder = tempfile::tempdir().unwrap();
    let mut expected = Vec::new();
    let mut add = |name: &str, xml: &[u8], pdf: &[u8], verdict: &str| {
        std::fs::write(folder.path().join(format!("{name}.xml")), xml).unwrap();
        std::fs::write(folder.path().join(format!("{name}.pdf")), pdf).unwrap();
        expected.push(format!("{name}\t{verdict}"));
    };
    let [french, german] = ["france", "germany"].map(|name| written(name, json!({})).bytes);
    for (&language, xml) in Language::ALL.iter().zip([&french, &german].into_iter().cycle()) {
        add(
            language.as_str(),
            xml,
            &hybrid(xml, Some(language), None, Some(Environment::Test)).unwrap(),
            "ok",
        );
    }
    for (changes, number) in awkward().into_iter().chain([lines(300)]).zip(1..) {
        let xml = written("germany", changes).bytes;
        add(&format!("odd-{number}"), &xml, &hybrid(&xml, None, None, None).unwrap(), "ok");
    }
    for (name, file) in logo::saved() {
        if let Ok(logo) = Logo::read(&file) {
            add(&name, &german, &hybrid(&german, None, Some(&logo), None).unwrap(), "ok");
        }
    }

    let good = hybrid(&german, None, None, None).unwrap();
    let spoiled = |from: &str, to: &str| {
        let at = good.windows(from.len()).position(|it| it == from.as_bytes()).unwrap();
        [&good[..at], to.as_bytes(), &good[at + to.len()..]].concat()
    };
    add("x-other-xml", &french, &good, "xml");
    add("x-undeclared", &german, &spoiled("name>Version<", "name>Varsion<"), "pdfa");
    add("x-level", &german, &spoiled(">EN 16931<", ">EN_16931<"), "ConformanceLevel");
    add("x-type", &german, &spoiled(">INVOICE<", ">INVOISE<"), "DocumentType");
    add("x-version", &german, &spoiled("<fx:Version>1.0", "<fx:Version>2.0"), "Version");
    add("x-name", &german, &spoiled(">factur-x.xml<", ">factur-y.xml<"), "DocumentFileName");
    add("x-relationship", &german, &spoiled("/Alternative", "/Unspecified"), "AFRelationship");
    expected.sort();
    let mut found = verdicts(folder.path());
    found.sort();
    assert_eq!(found, expected);
}

#[test]
#[ignore = "needs pdftotext"]
fn a_buyer_reads_words_in_place_of_codes() {
    let text =
        |name, changes| poppler::text(&hybrid(&written(name, changes).bytes, None, None, None).unwrap());
    let margin = json!([{"name": "Sessel", "unit_price": "100", "vat_category": "margin"}]);
    let discounts = json!({"cash_discounts": [{"days": 10, "percent": 2, "base_amount": "50"}]});
    let german =
        text("germany", json!({"lines": margin, "margin_scheme": "second_hand_goods", "payment": discounts}));
    let french = text("france", json!({}));
    for words in [
        "2,00% Skonto bei Zahlung innerhalb von 10 Tagen (auf 50,00 EUR)",
        "Gebrauchtgegenstände/Sonderregelung",
    ] {
        assert!(german.contains(words), "{words}: {german}");
    }
    assert!(french.contains("987654324 (SIREN)") && french.contains("frais de recouvrement"), "{french}");
    for code in ["#SKONTO", "(EM)", "(PMT)", "B2B", "code 95"] {
        assert!(!german.contains(code) && !french.contains(code), "{code}");
    }
}

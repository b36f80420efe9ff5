//! Copies of UBL and CII invoices.

use std::collections::BTreeSet;

use kwit_core::{Qr, spec::Label};
use kwit_pdf::{Language, NetworkId, Stamp, render};
use roxmltree::{Document, Node};

use crate::completeness::{extracted, shared, squeezed};
use crate::{PLAIN, poppler};

const UBL: &str = include_str!("../../../../examples/ro/domestic.xml");

fn copy(file: impl AsRef<[u8]>) -> Vec<u8> {
    render(file.as_ref(), &Stamp::default(), None).unwrap()
}

#[test]
fn the_default_language_follows_the_format_and_in_fa_3_a_foreign_buyer() {
    let to_germany = include_str!("../../../documents/tests/golden/06-intra-eu-supply.xml");
    let eu_id =
        to_germany.find("<KodUE>").unwrap()..to_germany.find("</NrVatUE>").unwrap() + "</NrVatUE>".len();
    let with_nip = to_germany.replace(&to_germany[eu_id], "<NIP>1111111111</NIP>");
    let polish = [PLAIN, &with_nip].map(|xml| (xml, Language::Polish));
    for (xml, language) in
        [(UBL, Language::English), (to_germany, Language::German)].into_iter().chain(polish)
    {
        for &asked in Language::ALL {
            let is_same = copy(xml) == render(xml.as_bytes(), &Stamp::default(), asked).unwrap();
            assert_eq!(is_same, asked == language);
        }
    }
}

#[test]
fn one_invoice_gives_the_same_bytes_however_it_is_saved() {
    let body = UBL.split_once("?>").unwrap().1.replace(|c: char| !c.is_ascii(), "é");
    let body = body.replacen("</cbc:ID>", "é</cbc:ID>", 1);
    let declared = |encoding| format!("<?xml\r\nversion='1.0' encoding='{encoding}'?>{body}");
    let expected = copy(&body);
    for same in [
        format!("\u{feff}{}", declared("UTF-8")).into_bytes(),
        format!("\u{feff}{}", declared("UTF-16")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        declared("ISO-8859-1").chars().map(|c| u8::try_from(c).unwrap()).collect(),
        body.replace("cbc:", "b:").replace("xmlns:cbc", "xmlns:b").into_bytes(),
    ] {
        assert!(copy(same) == expected);
    }
}

#[test]
fn a_factur_x_pdf_is_its_own_copy() {
    assert_eq!(copy("%PDF-1.7 as it came"), b"%PDF-1.7 as it came");
}

#[test]
fn links_are_not_drawn() {
    let qr = Qr { invoice: Some("https://qr.example/1".to_owned()), certificate: None };
    assert!(render(UBL.as_bytes(), &Stamp { qr, ..Stamp::default() }, None).unwrap() == copy(UBL));
}

#[test]
#[ignore = "needs pdftotext"]
fn the_id_attachments_and_unknown_elements_are_named() {
    let more = r#"<cac:AdditionalDocumentReference><cbc:ID>A1</cbc:ID><cac:Attachment>
        <cbc:EmbeddedDocumentBinaryObject mimeCode="text/csv" filename="hours.csv">YSxi
        LGM=</cbc:EmbeddedDocumentBinaryObject></cac:Attachment></cac:AdditionalDocumentReference>
        <cac:Novel><cbc:Thing unit="u">seven</cbc:Thing></cac:Novel></Invoice>"#;
    let label = Label { polish: "Indeks przesłania e-Factura", english: "e-Factura upload index" };
    let network_id = Some(NetworkId { label, value: "5001".to_owned() });
    let stamp = Stamp { network_id, ..Stamp::default() };
    let text = poppler::text(&render(UBL.replace("</Invoice>", more).as_bytes(), &stamp, None).unwrap());
    for expected in
        ["e-Factura upload index: 5001", "hours.csv, 5 bytes (text/csv)", "Novel / Thing seven (u)"]
    {
        assert!(text.contains(expected), "no {expected} in {text}");
    }
    assert!(!text.contains("KSeF") && !text.contains("YSxi"), "{text}");
}

/// The words that stand for a coded value, in Polish and English. Empty for what goes without saying.
fn wording(parent: &str, name: &str, value: &str) -> Option<[&'static str; 2]> {
    let is_category = name == "CategoryCode" || (name == "ID" && parent.ends_with("TaxCategory"));
    Some(match (if is_category { "category" } else { name }, value) {
        ("format", "102") => ["", ""],
        ("schemeID", "VA") => ["Numer VAT", "VAT no."],
        ("schemeID", "FC") => ["Numer podatkowy", "Tax no."],
        ("schemeID", "EM") => ["@", "@"],
        ("schemeID", "0002") => ["SIREN", "SIREN"],
        ("schemeID", "0009") => ["SIRET", "SIRET"],
        ("schemeID", "0160") => ["GTIN", "GTIN"],
        ("schemeID", "0204") => ["Leitweg-ID", "Leitweg-ID"],
        ("AllowanceChargeReasonCode" | "ReasonCode", "95" | "ZZZ") => ["", ""],
        ("category", "S") => ["opodatkowane", "standard rated"],
        ("category", "Z") => ["stawka zerowa", "zero rated"],
        ("category", "E") => ["zwolnione", "exempt"],
        ("category", "O") => ["nie podlega VAT", "not subject to VAT"],
        ("category", "AE") => ["odwrotne obciążenie", "reverse charge"],
        ("ChargeIndicator" | "Indicator", "true" | "1") => ["Dopłata", "Charge"],
        ("ChargeIndicator" | "Indicator", "false" | "0") => ["Rabat", "Allowance"],
        ("DescriptionCode", "3") => ["z wystawieniem", "on issue"],
        ("DescriptionCode", "35") => ["z dostawą", "on delivery"],
        ("PaymentMeansCode" | "TypeCode", "1") => ["nieokreślona", "not specified"],
        ("PaymentMeansCode" | "TypeCode", "30") => ["przelew", "credit transfer"],
        ("PaymentMeansCode" | "TypeCode", "31") => ["przelew debetowy", "debit transfer"],
        ("PaymentMeansCode" | "TypeCode", "42") => ["wpłata na rachunek", "payment to bank account"],
        ("PaymentMeansCode" | "TypeCode", "58") => ["przelew SEPA", "SEPA credit transfer"],
        ("TypeCode", "130") => ["Przedmiot faktury", "Invoiced object"],
        ("TypeCode", "50") => ["Przetarg", "Tender"],
        ("TypeCode", "916") => ["Dokument", "Document"],
        ("unitCode", "C62") => ["jedn.", "unit"],
        ("unitCode", "EA") => ["szt.", "each"],
        ("unitCode", "H87" | "XPP") => ["szt.", "piece"],
        ("unitCode", "HUR") => ["godz.", "hour"],
        ("unitCode", "DAY") => ["dzień", "day"],
        ("unitCode", "MON") => ["mies.", "month"],
        ("unitCode", "KWH") => ["kWh", "kWh"],
        ("unitCode", "KWT") => ["kW", "kW"],
        ("unitCode", "MTR") => ["m", "m"],
        ("IdentificationCode" | "CountryID", _) => match value {
            "BE" => ["Belgia", "Belgium"],
            "DE" => ["Niemcy", "Germany"],
            "DK" => ["Dania", "Denmark"],
            "FR" => ["Francja", "France"],
            "GB" => ["Wielka Brytania", "United Kingdom"],
            "NL" => ["Holandia", "Netherlands"],
            "NO" => ["Norwegia", "Norway"],
            "RO" => ["Rumunia", "Romania"],
            "SE" => ["Szwecja", "Sweden"],
            _ => return None,
        },
        _ => return None,
    })
}

/// The text and attributes of an element, each with its name.
fn values<'a>(leaf: Node<'a, 'a>) -> Vec<(&'a str, String)> {
    let name = leaf.tag_name().name();
    let text = leaf.children().filter(Node::is_text).filter_map(|node| node.text()).collect::<String>();
    let mut values: Vec<_> = leaf.attributes().map(|each| (each.name(), each.value().to_owned())).collect();
    match name {
        "EmbeddedDocumentBinaryObject" | "AttachmentBinaryObject" => {}
        "DateTimeString" => values.push((name, format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..]))),
        "Note" if text.starts_with('#') => values.extend(text.split('#').map(|part| (name, part.to_owned()))),
        _ => values.push((name, text.trim().to_owned())),
    }
    values
}

#[test]
#[ignore = "needs ../shared and pdftotext"]
fn every_value_of_the_samples_is_shown() {
    let folders =
        ["ubl", "cii"].map(|syntax| std::fs::read_dir(shared("samples/en16931").join(syntax)).unwrap());
    let files = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.extension().is_some_and(|end| end == "xml")).collect();
    assert!(files.len() >= 20);
    let mut missing = BTreeSet::new();
    for file in files {
        let xml = std::fs::read_to_string(&file).unwrap();
        let document = Document::parse(&xml).unwrap();
        for (index, language) in [Language::Polish, Language::English].into_iter().enumerate() {
            let text = squeezed(&extracted(&xml, language));
            let plain_numbers = text.replace(',', [".", ""][index]);
            let leaves = document
                .descendants()
                .filter(|node| node.is_element() && node.first_element_child().is_none());
            for leaf in leaves {
                let parent = leaf.parent().unwrap().tag_name().name();
                for (name, value) in values(leaf) {
                    let shown = match wording(parent, name, &value) {
                        Some(words) => text.contains(&squeezed(words[index])),
                        None => text.contains(&squeezed(&value)) || plain_numbers.contains(&value),
                    };
                    if !shown {
                        missing.insert(format!("{:?}: {name} = {value} ({language})", file.file_name()));
                    }
                }
            }
        }
    }
    assert!(missing.is_empty(), "{missing:#?}");
}

//! The invoice inside a PDF. `official.rs` has one from an independent writer.

use std::io::Write;

use flate2::{Compression, write::ZlibEncoder};
use kwit_documents::{Syntax, has_embedded_invoice, routing};

use super::*;

pub fn pdf(files: &[(u32, &str)]) -> Vec<u8> {
    let mut pdf = b"%PDF-1.7\n".to_vec();
    for (number, content) in files {
        write!(pdf, "{number} 0 obj\n<</Type/EmbeddedFile/Filter/FlateDecode>>\nstream\n").unwrap();
        let mut packer = ZlibEncoder::new(pdf, Compression::fast());
        packer.write_all(content.as_bytes()).unwrap();
        pdf = packer.finish().unwrap();
        pdf.extend(b"\nendstream\nendobj\n");
    }
    pdf
}

#[test]
fn the_pdf_is_sent_and_its_invoice_checked() {
    let file = pdf(&[(1, "<notes/>"), (2, CII)]);
    let document = read(&file, None).document.unwrap();
    assert_eq!((document.facts.channel, &*document.facts.number), (Channel::FrPa, "F-2026-4"));
    assert_eq!(document.bytes, file);
    assert_eq!(routing(&file).unwrap().syntax, Syntax::FacturX);
    assert_eq!(errors(&read(&file, Some(Channel::Peppol))), ["channel-mismatch"]);
    assert_eq!(errors(&read(pdf(&[(1, &edited(CII, "C62", "pcs"))]), None)), ["BR-CL-23"]);
}

#[test]
fn an_invoice_in_a_pdf_raises_the_same_doubts_as_its_xml() {
    let at_former_rate = CII
        .replace("Percent>20<", "Percent>19.6<")
        .replace(">30.00<", ">29.40<")
        .replace(">180.00<", ">179.40<");
    let hybrid = read(pdf(&[(1, &at_former_rate)]), None);
    assert_eq!(errors(&hybrid), ["vat-rate-expired"]);
    assert_eq!(hybrid.findings, read(&at_former_rate, Some(Channel::FrPa)).findings);
}

/// The sample with nothing French about it.
fn german() -> String {
    CII.replace("<CountryID>FR", "<CountryID>DE").replace(" schemeID=\"0002\"", "").replace(">PMD<", ">AAI<")
}

#[test]
fn the_seller_decides_whether_a_plain_hybrid_is_french() {
    let plain = Reading::refused(None, vec![]);
    assert_eq!(read(pdf(&[(1, &german())]), None), plain);
    assert_eq!(errors(&read(pdf(&[(1, &edited(&german(), "C62", "pcs"))]), None)), ["BR-CL-23"]);

    let overseas = CII.replace("<CountryID>FR", "<CountryID>RE");
    assert_eq!(read(pdf(&[(1, &overseas)]), None).document.unwrap().facts.channel, Channel::FrPa);
    let without_siren = read(pdf(&[(1, &CII.replace(" schemeID=\"0002\"", ""))]), None);
    assert!(errors(&without_siren).contains(&"BR-FR-10_BT-30"), "{without_siren:?}");
}

#[test]
fn zugferd_extended_has_its_latitude() {
    let off = edited(&german(), "150.00</LineTotalAmount></Spec", "150.01</LineTotalAmount></Spec");
    assert!(!read(pdf(&[(1, &off)]), None).is_valid());
    let extended = declaring(&off, "#conformant#urn:factur-x.eu:1p0:extended");
    assert_eq!(read(pdf(&[(1, &extended)]), None).findings, []);
}

#[test]
fn an_xrechnung_in_a_pdf_gets_the_german_rules_and_is_sent_only_if_asked() {
    let xml = declaring(&german(), XRECHNUNG);
    let (hybrid, bare) = (read(pdf(&[(1, &xml)]), None), read(&xml, None));
    assert!(errors(&bare).contains(&"BR-DE-2"), "{bare:?}");
    assert_eq!((hybrid.channel, &*hybrid.findings[0].rule), (None, "pdf-not-sendable"));
    assert_eq!(hybrid.findings[1..], bare.findings);

    let asked = read(pdf(&[(1, &xml)]), Some(Channel::DeXrechnung));
    assert_eq!(errors(&asked), ["BR-DE-15", "BR-DE-2", "zugferd-buyer", "BR-DE-1"]);
    let on_peppol = read(pdf(&[(1, &xml)]), Some(Channel::Peppol));
    assert!(on_peppol.findings[0].message.ends_with("hand in the XML that is embedded in it"));
}

#[test]
fn a_user_s_zugferd_goes_to_a_german_business_that_has_a_mail_address() {
    let with = |endpoint: &str, contact: &str| {
        let xml = german();
        let (before, buyer) = xml.split_once("<BuyerTradeParty>").unwrap();
        let (name, rest) = buyer.split_once("<PostalTradeAddress>").unwrap();
        let (address, _) = rest.split_once("</PostalTradeAddress>").unwrap();
        let (_, after) = rest.split_once("</BuyerTradeParty>").unwrap();
        format!(
            "{before}<BuyerTradeParty>{name}{contact}<PostalTradeAddress>{address}</PostalTradeAddress>\
             {endpoint}</BuyerTradeParty>{after}"
        )
    };
    let endpoint = |scheme: &str, id: &str| {
        format!(
            "<URIUniversalCommunication><URIID schemeID='{scheme}'>{id}</URIID></URIUniversalCommunication>"
        )
    };
    let contact = "<DefinedTradeContact><EmailURIUniversalCommunication><URIID>in@buyer.example</URIID>\
        </EmailURIUniversalCommunication></DefinedTradeContact>";
    let asked = |xml: &str| read(pdf(&[(1, xml)]), Some(Channel::DeXrechnung));

    let by_endpoint = with(&endpoint("EM", "in@buyer.example"), "");
    let basic = declaring(&by_endpoint, "#compliant#urn:factur-x.eu:1p0:basic");
    for xml in [&by_endpoint, &basic, &with("", contact), &with(&endpoint("9930", "DE999999999"), contact)] {
        let reading = asked(xml);
        assert_eq!((reading.findings, reading.document.unwrap().bytes), (vec![], pdf(&[(1, xml)])));
        assert_eq!(read(pdf(&[(1, xml)]), None), Reading::refused(None, vec![]));
    }
    for xml in [with("", ""), with(&endpoint("0204", "991-33333TEST-33"), contact)] {
        assert_eq!(errors(&asked(&xml)), ["zugferd-buyer"]);
    }
    for level in ["minimum", "basicwl"] {
        let xml = edited(&by_endpoint, "urn:cen.eu:en16931:2017", &format!("urn:factur-x.eu:1p0:{level}"));
        assert_eq!(errors(&asked(&xml)), ["zugferd-profile"]);
    }
}

#[test]
fn a_pdf_with_a_faulty_invoice_still_has_one() {
    assert!(has_embedded_invoice(&pdf(&[(1, CII)])));
    assert!(has_embedded_invoice(&pdf(&[(1, CII), (2, &german())])));
    assert!(!has_embedded_invoice(&pdf(&[(1, "<notes/>")])) && !has_embedded_invoice(CII.as_bytes()));
}

#[test]
fn an_update_replaces_the_invoice_but_a_second_one_is_refused() {
    let other = edited(CII, "F-2026-4", "F-2026-5");
    assert_eq!(read(pdf(&[(1, CII), (1, &other)]), None).document.unwrap().facts.number, "F-2026-5");
    assert_eq!(errors(&read(pdf(&[(1, CII), (2, &other)]), None)), ["factur-x"]);
    assert_eq!(errors(&read(pdf(&[(1, "<notes/>")]), None)), ["not-xml"]);
}

#[test]
fn unpacking_is_bounded() {
    let reading = read(pdf(&[(1, &format!("{CII}{}", " ".repeat(50_000_000)))]), None);
    assert!(reading.findings[0].message.contains("more than 50000000 bytes"), "{reading:?}");
}

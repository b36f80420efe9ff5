//! The channel, the facts and the routing of a document.

use kwit_core::{Corrected, Party, TaxId};
use kwit_documents::{BadLeitwegId, Identifier, RoutingParty, Syntax, check_leitweg_id, routing};

use super::*;

#[test]
fn the_profile_names_the_channel_and_the_channel_the_sellers_id() {
    let cases = [
        (declaring(UBL, PEPPOL), Channel::Peppol, "DE123456789"),
        (declaring(UBL, XRECHNUNG), Channel::DeXrechnung, "DE123456789"),
        (romanian(), Channel::RoEfactura, "RO1234565"),
        (
            edited(
                &romanian(),
                "RO1234565</cbc:CompanyID>\n        <cac:TaxScheme><cbc:ID>VAT",
                "1234565</cbc:CompanyID><cac:TaxScheme><cbc:ID>FC",
            ),
            Channel::RoEfactura,
            "RO1234565",
        ),
        (declaring(&french(), EXTENDED_FR), Channel::FrPa, "FR000000018"),
        (declaring(CII, EXTENDED_FR), Channel::FrPa, "FR000000018"),
    ];
    for (file, channel, seller) in cases {
        let reading = read(&file, None);
        assert_eq!(reading.findings, []);
        let facts = reading.document.unwrap().facts;
        assert_eq!((facts.channel, facts.seller.as_str()), (channel, seller));
    }
}

#[test]
fn a_plain_invoice_is_valid_with_no_channel_and_takes_the_rules_of_one_that_is_asked_for() {
    for file in [UBL, CII] {
        assert_eq!(read(file, None), Reading::refused(None, vec![]));
        assert_eq!(errors(&read(file, Some(Channel::PlKsef))), ["channel-mismatch"]);
    }
    assert_eq!(errors(&read(UBL, Some(Channel::Peppol))), ["PEPPOL-EN16931-R004"]);
    assert!(read(french(), Some(Channel::FrPa)).document.is_some());
}

#[test]
fn the_facts_are_read() {
    let facts = read(declaring(UBL, PEPPOL), None).document.unwrap().facts;
    let (date, total) = (facts.issue_date.to_string(), facts.total.to_string());
    assert_eq!(
        [facts.number, facts.kind, date, facts.currency, total],
        ["A-2026-17", "380", "2026-12-21", "EUR", "108.00"]
    );
    assert_eq!(facts.seller_name.as_deref(), Some("Example Bolts & Nuts"));
    assert_eq!(
        facts.buyer,
        Party { tax_id: Some(TaxId::new("DE987654321")), name: Some("Example Office".into()) }
    );
    let earlier =
        Corrected { number: "A-2026-9".into(), issue_date: "2026-11-02".parse().ok(), network_id: None };
    assert_eq!(facts.corrects, [earlier]);
}

#[test]
fn a_file_is_sent_as_it_was_saved() {
    let text = declaring(UBL, PEPPOL);
    let facts = read(&text, None).document.unwrap().facts;
    let utf_16 = format!("\u{FEFF}{}", edited(&text, "UTF-8", "UTF-16"));
    let files = [
        format!("\u{FEFF}{text}").into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        utf_16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        edited(&text, "UTF-8", "ISO-8859-1").chars().map(|c| c as u8).collect(),
        edited(&text, "<Invoice", "<?xml-stylesheet href='a.xsl'?><Invoice").into_bytes(),
        edited(&text, "Example Office", "<![CDATA[Example]]><!-- -->&#32;Office").into_bytes(),
    ];
    for file in files {
        let reading = read(&file, None);
        assert_eq!(reading.findings, []);
        assert_eq!(reading.document, Some(kwit_documents::Document { bytes: file, facts: facts.clone() }));
    }
}

#[test]
fn each_channel_has_its_size_limit() {
    let padded = |file: String, size: usize| format!("{file}{}", " ".repeat(size - file.len()));
    assert!(read(padded(romanian(), 10_000_000), None).is_valid());
    assert_eq!(errors(&read(padded(romanian(), 10_000_001), None)), ["too-large"]);
    assert_eq!(errors(&read(padded(declaring(UBL, XRECHNUNG), 15_000_001), None)), ["too-large"]);
}

#[test]
fn routing_gives_the_addresses() {
    let id =
        |scheme: &str, value: &str| Some(Identifier { scheme: Some(scheme.into()), value: value.into() });
    let ubl = routing(UBL.as_bytes()).unwrap();
    assert_eq!((ubl.syntax, &*ubl.customization_id, &*ubl.type_code), (Syntax::UblInvoice, PLAIN, "380"));
    assert_eq!(ubl.buyer_reference.as_deref(), Some("991-33333TEST-33"));
    assert_eq!(ubl.buyer.endpoint, id("0204", "991-33333TEST-33"));
    let seller = RoutingParty {
        endpoint: id("9930", "DE123456789"),
        country: Some("DE".into()),
        vat_id: Some("DE123456789".into()),
        legal_id: id("0002", "000000018"),
        email: Some("accounts@seller.example".into()),
    };
    assert_eq!(ubl.seller, seller);

    let cii = routing(CII.as_bytes()).unwrap();
    assert_eq!((cii.syntax, &*cii.number, cii.profile_id.as_deref()), (Syntax::Cii, "F-2026-4", Some("B1")));
    assert_eq!(
        (cii.issue_date.to_string(), cii.buyer.endpoint),
        ("2026-12-22".into(), id("0225", "000000026"))
    );
    assert!(routing(b"<Faktura/>").is_err());
}

#[test]
fn leitweg_ids_are_checked() {
    let longest = "053340002002-A1A1A1A1A1A1A1A1A1A1A1A1A1A1A1-89";
    for id in ["04011000-1234512345-06", "991-33333test-33", "991-03730-19", "99-92", "11-65", longest] {
        assert_eq!(check_leitweg_id(id), Ok(()), "{id}");
    }
    let faults = [
        ("04011000-1234512354-06", BadLeitwegId::CheckDigits),
        ("17-123-42", BadLeitwegId::State),
        ("991-1111111111111111111111111111111-03", BadLeitwegId::Form),
        ("9-12345-10", BadLeitwegId::Form),
        ("0401100012345123450", BadLeitwegId::Form),
    ];
    for (id, fault) in faults {
        assert_eq!(check_leitweg_id(id), Err(fault), "{id}");
    }

    let file = declaring(UBL, XRECHNUNG);
    let verdict = |old, new| {
        let findings = read(edited(&file, old, new), None).findings;
        findings.into_iter().map(|it| format!("{} {}", it.severity, it.rule)).collect::<Vec<_>>()
    };
    assert_eq!(verdict("-33</cbc:EndpointID>", "-34</cbc:EndpointID>"), ["error leitweg-id"]);
    assert_eq!(verdict("991-33333TEST-33</cbc:End", "17-123-42</cbc:End"), ["warning leitweg-id"]);
    assert_eq!(verdict("-33</cbc:BuyerReference>", "-34</cbc:BuyerReference>"), ["warning leitweg-id"]);
    assert!(verdict("991-33333TEST-33</cbc:Buyer", "Order 7</cbc:Buyer").is_empty());
}

#[test]
fn a_mistyped_account_is_warned_of() {
    let file = include_str!("../../../../../examples/de/by-mail.xml");
    let findings = read(edited(file, "DE89370400440532013000", "DE89370400440532031000"), None).findings;
    assert!(findings.iter().any(|it| it.rule == "account-check-digits" && !it.is_error()), "{findings:?}");
}

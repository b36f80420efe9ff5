//! The key fields, and KSeF's rules about them.

use jiff::civil::date;
use kwit_core::{Channel, Corrected, Facts, Figures, Party, TaxId};
use kwit_documents::read_xml;

use super::*;

fn facts(file: &str) -> Facts {
    let reading = read(file);
    assert_eq!(reading.findings, []);
    reading.document.unwrap().facts
}

#[test]
fn key_fields_are_read() {
    let expected = Facts {
        channel: Channel::PlKsef,
        number: "FV/101/12/2026".into(),
        kind: "VAT".into(),
        issue_date: date(2026, 12, 21),
        seller: TaxId::new("PL9999999999"),
        seller_name: Some("Przykładowa Palarnia Kawy sp. z o.o.".into()),
        buyer: Party {
            tax_id: Some(TaxId::new("PL1111111111")),
            name: Some("Fikcyjna Kawiarnia sp. z o.o.".into()),
        },
        currency: "PLN".into(),
        total: "984.00".parse().unwrap(),
        figures: Figures {
            amounts: serde_json::from_value(serde_json::json!({
                "net": "800.00", "vat": "184.00", "gross": "984.00", "due": "984.00", "exchange_rate": null,
                "by_rate": [{"category": "standard", "rate": "23", "net": "800.00", "vat": "184.00"}],
            }))
            .unwrap(),
            due_date: Some(date(2027, 1, 4)),
            booking: Default::default(),
        },
        corrects: vec![],
        has_attachment: false,
    };
    assert_eq!(facts(DOMESTIC), expected);
    assert_eq!(facts(TWO_RATES).total.to_string(), "2171.10");
    assert!(facts(METERED).has_attachment);
}

#[test]
fn a_number_is_the_same_however_it_is_written() {
    let file = edited(DOMESTIC, &[("FV/101/12/2026", "\r\n A&amp;B<!-- x -->  <![CDATA[<1>]]>\t&#x141; ")]);
    assert_eq!(facts(&file).number, "A&B <1> Ł");
}

#[test]
fn a_buyers_tax_id_carries_its_country() {
    assert_eq!(facts(INTRA_EU).buyer.tax_id, Some(TaxId::new("DE999999999")));
    for (id, expected) in [
        ("<KodKraju>US</KodKraju><NrID>12-345</NrID>", Some("US12345")),
        ("<KodKraju>GB</KodKraju><NrID>GB 123</NrID>", Some("GB123")),
        ("<NrID>123</NrID>", Some("123")),
        ("<NrID> </NrID>", None),
        ("<BrakID>1</BrakID>", None),
    ] {
        let file = edited(DOMESTIC, &[("<NIP>1111111111</NIP>", id)]);
        assert_eq!(facts(&file).buyer.tax_id, expected.map(TaxId::new), "{id}");
    }
}

#[test]
fn a_correction_lists_its_originals() {
    let number = "9999999999-20261201-0123456789AB-7E";
    let original = |day, name, id: &str| {
        format!(
            "<DaneFaKorygowanej><DataWystFaKorygowanej>{day}</DataWystFaKorygowanej>\
             <NrFaKorygowanej>{name}</NrFaKorygowanej>{id}</DaneFaKorygowanej>"
        )
    };
    let in_ksef = format!("<NrKSeF>1</NrKSeF><NrKSeFFaKorygowanej>{number}</NrKSeFFaKorygowanej>");
    let originals =
        original("2026-12-01", "A", &in_ksef) + &original("2025-01-02", "B", "<NrKSeFN>1</NrKSeFN>");
    let file = edited(DOMESTIC, &[("VAT</RodzajFaktury>", &format!("KOR</RodzajFaktury>{originals}"))]);
    let expected = [
        Corrected {
            number: "A".into(),
            issue_date: Some(date(2026, 12, 1)),
            network_id: Some(number.into()),
        },
        Corrected { number: "B".into(), issue_date: Some(date(2025, 1, 2)), network_id: None },
    ];
    assert_eq!(facts(&file).corrects, expected);
}

#[test]
fn every_partys_nip_must_check_out() {
    let seller = edited(DOMESTIC, &[("9999999999", "9999999998")]);
    assert_one(seller, "10 nip-checksum /Faktura/Podmiot1/DaneIdentyfikacyjne/NIP:", "9999999998");
    // The remainder is 10, which no digit can match.
    let buyer = edited(DOMESTIC, &[("1111111111", "1234567890")]);
    assert_one(buyer, "21 nip-checksum /Faktura/Podmiot2/", "1234567890");
    assert_eq!(told(edited(DOMESTIC, &[("1111111111", "1234563218")])), [""; 0]);
    let unit = "<Podmiot3><DaneIdentyfikacyjne><IDWew>1111111112-00001</IDWew></DaneIdentyfikacyjne>\
                <Rola>2</Rola></Podmiot3><Fa>";
    assert_one(edited(DOMESTIC, &[("<Fa>", unit)]), "32 nip-checksum /Faktura/Podmiot3[1]/", "1111111112");
}

#[test]
fn the_issue_day_begins_at_midnight_in_warsaw() {
    for (day, too_early, midnight) in [
        ("2026-12-21", "2026-12-20T22:59:59Z", "2026-12-20T23:00:00Z"),
        ("2026-07-01", "2026-06-30T21:59:59Z", "2026-06-30T22:00:00Z"),
    ] {
        let file = edited(DOMESTIC, &[("<P_1>2026-12-21", &format!("<P_1>{day}"))]);
        let at = |now: &str| read_xml(file.clone().into_bytes(), None, now.parse().unwrap());
        assert_eq!(rules(&at(too_early)), ["future-issue-date"]);
        assert_eq!(at(midnight).findings, []);
    }
}

#[test]
fn the_channel_asked_for_must_be_the_documents() {
    let asking = |channel| read_xml(DOMESTIC.into(), Some(channel), now());
    assert!(asking(Channel::PlKsef).document.is_some());
    let reading = asking(Channel::Peppol);
    assert_eq!(rules(&reading), ["channel-mismatch"]);
    assert_eq!((reading.channel, reading.document), (Some(Channel::PlKsef), None));
}

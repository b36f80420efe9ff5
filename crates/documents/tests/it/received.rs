//! Reading what strangers send.

use std::io::{Cursor, Write};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use fastrand::Rng;
use jiff::Timestamp;
use kwit_core::connector::{Parcel, Particulars};
use kwit_documents::received::{self, MAX_BYTES};

use crate::{
    en16931::{CII, factur_x::pdf},
    xml::mutation::damage,
};

const UBL: &str = include_str!("../../../../examples/de/by-mail.xml");
const FA3: &str = include_str!("../../../../examples/fa3/domestic.xml");
const ZUGFERD_1: &str = r#"<rsm:CrossIndustryDocument xmlns:rsm="urn:ferd:CrossIndustryDocument:invoice:1p0" xmlns:r="r">
<rsm:HeaderExchangedDocument><r:ID>Z-1</r:ID><r:TypeCode>380</r:TypeCode>
<r:IssueDateTime><r:DateTimeString format="102">20261203</r:DateTimeString></r:IssueDateTime></rsm:HeaderExchangedDocument>
<rsm:SpecifiedSupplyChainTradeTransaction><r:ApplicableSupplyChainTradeAgreement><r:SellerTradeParty><r:Name>Alt GmbH</r:Name>
</r:SellerTradeParty></r:ApplicableSupplyChainTradeAgreement><r:ApplicableSupplyChainTradeSettlement>
<r:SpecifiedTradeSettlementMonetarySummation><r:GrandTotalAmount currencyID="EUR">11.90</r:GrandTotalAmount>
</r:SpecifiedTradeSettlementMonetarySummation></r:ApplicableSupplyChainTradeSettlement>
</rsm:SpecifiedSupplyChainTradeTransaction></rsm:CrossIndustryDocument>"#;

fn now() -> Timestamp {
    "2026-12-25T12:00:00Z".parse().unwrap()
}

fn read(file: impl AsRef<[u8]>) -> Particulars {
    received::read(file.as_ref(), Particulars::default(), now())
}

fn mail(files: &[(&str, &[u8])]) -> Vec<u8> {
    let part = |(name, bytes): &(&str, &[u8])| {
        let head = format!(
            "Content-Type: application/octet-stream; name=\"{name}\"\r\nContent-Transfer-Encoding: base64"
        );
        format!("--cut\r\n{head}\r\n\r\n{}\r\n", BASE64_STANDARD.encode(bytes))
    };
    let parts: String = files.iter().map(part).collect();
    format!("From: A <ar@verkauf.example>\r\nContent-Type: multipart/mixed; boundary=cut\r\n\r\n{parts}--cut--\r\n").into()
}

fn open(mail: Vec<u8>) -> Parcel {
    received::open_mail(mail.into(), now(), now())
}

fn forms(parcel: &Parcel) -> Vec<&str> {
    parcel.arrivals.iter().map(|it| it.particulars.form.as_deref().unwrap()).collect()
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn envelope(payload: &str) -> String {
    format!(
        "<StandardBusinessDocument xmlns:cbc='c'><StandardBusinessDocumentHeader>\
         <Sender><Identifier>0208:1</Identifier></Sender><Receiver><Identifier>0208:2</Identifier></Receiver>\
         <DocumentIdentification><InstanceIdentifier>7</InstanceIdentifier></DocumentIdentification>\
         </StandardBusinessDocumentHeader>{payload}</StandardBusinessDocument>"
    )
}

#[test]
fn each_file_is_named_for_what_it_is() {
    let deep = "<a>".repeat(100_000);
    let with_entity = "<!DOCTYPE a [<!ENTITY b SYSTEM 'other.xml'>]><a>&b;</a>";
    let files: [(Vec<u8>, _, _); 11] = [
        (UBL.into(), "UBL", true),
        (CII.into(), "CII", true),
        (pdf(&[(1, CII)]), "Factur-X", true),
        (FA3.into(), "FA (3)", true),
        (pdf(&[(1, ZUGFERD_1)]), "ZUGFeRD 1", false),
        (pdf(&[]), "PDF", false),
        ("<FatturaElettronica/>".into(), "FatturaPA", false),
        ("<Order/>".into(), "XML (Order)", false),
        (deep.into(), "XML", false),
        (with_entity.into(), "XML", false),
        (vec![0; 9], "unknown", false),
    ];
    for (file, form, is_read) in files {
        let it = read(&file);
        assert_eq!((it.form.as_deref(), it.amounts.is_some()), (Some(form), is_read));
        assert_eq!(received::content(&file).is_some(), is_read, "{form}");
        assert_eq!(it.warnings.iter().any(|it| it.rule == "not-an-e-invoice"), !is_read, "{form}");
    }
}

#[test]
fn a_credit_note_takes_its_total_off() {
    assert_eq!(read(UBL.replace(">380<", ">381<")).total, "-238.00".parse().ok());
}

#[test]
fn half_a_download_is_not_whole() {
    for file in [UBL.into(), [pdf(&[(1, CII)]), b"%%EOF\n".into()].concat()] {
        assert!(received::is_whole(&file));
        assert!((0..file.len() - 2).step_by(7).all(|end| !received::is_whole(&file[..end])));
    }
}

#[test]
fn zugferd_1_gives_its_key_fields() {
    let it = read(pdf(&[(1, ZUGFERD_1)]));
    assert_eq!((it.number.as_deref(), it.seller.name.as_deref()), (Some("Z-1"), Some("Alt GmbH")));
    assert_eq!((it.issue_date, it.total), ("2026-12-03".parse().ok(), "11.90".parse().ok()));
}

#[test]
fn an_invoice_reads_the_same_however_it_was_saved() {
    let utf_16 = UBL.replace("UTF-8", "UTF-16").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for file in [
        format!("\u{feff}{UBL}").into(),
        UBL.replace('\n', "\r\n").into(),
        [vec![0xFF, 0xFE], utf_16].concat(),
    ] {
        assert_eq!(read(file), read(UBL));
    }
}

#[test]
fn a_mail_gives_its_invoices_and_the_rest_are_their_attachments() {
    let (hybrid, terms) = (pdf(&[(1, CII)]), pdf(&[]));
    let parcel = open(mail(&[
        ("terms.pdf", &terms),
        ("a.dat", UBL.as_bytes()),
        ("b.zip", &zip(&[("b.pdf", &hybrid)])),
    ]));
    assert_eq!(forms(&parcel), ["UBL", "Factur-X"]);
    assert_eq!(parcel.arrivals[0].particulars.sent_from.as_deref(), Some("ar@verkauf.example"));
    let attached = received::attachments(UBL.as_bytes(), parcel.envelope.as_slice());
    assert_eq!(attached.iter().map(|it| &*it.name).collect::<Vec<_>>(), ["terms.pdf", "b.pdf"]);

    assert_eq!(forms(&open(mail(&[("a.pdf", &hybrid), ("a.xml", CII.as_bytes())]))), ["CII"]);
    assert_eq!(forms(&open(mail(&[("scan.pdf", &terms), ("logo.png", b"\x89PNG")]))), ["PDF"]);
    assert_eq!(forms(&open(mail(&[("logo.png", b"\x89PNG")]))), [""; 0]);
}

#[test]
fn a_mail_past_a_limit_is_kept_unopened() {
    let forwarded =
        |times| (0..times).fold(mail(&[("a.xml", UBL.as_bytes())]), |inner, _| mail(&[("fwd.eml", &inner)]));
    assert_eq!(forms(&open(forwarded(5))), ["UBL"]);
    assert_eq!(forms(&open(forwarded(6))), ["mail"]);
    assert_eq!(forms(&open(mail(&[("a.txt", &b"a"[..]); 201]))), ["mail"]);

    let nested: String = (0..1900)
        .map(|at| format!("Content-Type: multipart/mixed; boundary=b{at}x\r\n\r\n--b{at}x\r\n"))
        .collect();
    assert_eq!(forms(&open(nested.into())), ["mail"]);
    let swollen = pdf(&[(1, &format!("{CII}{}", " ".repeat(4_000_000)))]);
    assert_eq!(forms(&open(mail(&[("a.pdf", &swollen[..]); 8]))), ["mail"]);
    let in_two_zips = zip(&[("inner.zip", &zip(&[("b.xml", CII.as_bytes())]))]);
    assert_eq!(forms(&open(mail(&[("a.xml", UBL.as_bytes()), ("b.zip", &in_two_zips)]))), ["UBL", "ZIP"]);
    let bomb = zip(&[("a.xml", &vec![b' '; MAX_BYTES + 1])]);
    assert_eq!(
        (forms(&open(mail(&[("a.zip", &bomb)]))), received::open_signed_zip(&bomb)),
        (vec!["ZIP"], None)
    );
}

#[test]
fn a_document_stands_alone_once_it_is_out_of_its_envelope() {
    let open = |text: &str| {
        received::open_envelope(text.as_bytes(), now()).map(|it| String::from_utf8(it.document).unwrap())
    };
    assert_eq!(
        open(&envelope("<Invoice><cbc:ID/></Invoice>")).unwrap(),
        "<Invoice xmlns:cbc=\"c\"><cbc:ID/></Invoice>"
    );
    assert_eq!(open(&envelope("<BinaryContent>JVBE\nRg==</BinaryContent>")).unwrap(), "%PDF");
    for refused in [&envelope(""), &envelope("<a/><b/>"), UBL] {
        assert_eq!(open(refused).unwrap_err().rule, "not-an-envelope");
    }
}

/// `fuzz/` does the same at length.
#[test]
fn damage_loses_no_byte_and_makes_no_reader_panic() {
    let root = &UBL[UBL.find("?>").unwrap() + 2..];
    let plain_pdf = format!("%PDF-1.7\n1 0 obj\n<</Type/EmbeddedFile>>\nstream\n{CII}\nendstream\nendobj\n");
    let files = [
        plain_pdf.into(),
        pdf(&[(1, "<notes/>"), (2, CII)]),
        pdf(&[(1, ZUGFERD_1)]),
        envelope(root).into(),
        zip(&[("1.xml", UBL.as_bytes()), ("semnatura_1.xml", b"<a/>")]),
        mail(&[("a.xml", UBL.as_bytes())]),
    ];
    let mut still_read = 0;
    for seed in 0..900 {
        let (mut rng, mut file) = (Rng::with_seed(seed), files[seed as usize % files.len()].clone());
        (0..rng.u8(1..4)).for_each(|_| damage(&mut file, &mut rng));
        let mut arrivals = open(file.clone()).arrivals;
        let inner = received::open_envelope(&file, now())
            .ok()
            .map(|it| it.document)
            .or(received::open_signed_zip(&file));
        for bytes in inner.into_iter().chain([file]) {
            arrivals.push(received::arrival_by_hash(bytes.clone(), Particulars::default(), now()));
            assert_eq!(arrivals.last().unwrap().bytes, bytes, "seed {seed}");
            received::attachments(&bytes, &[]);
        }
        still_read += usize::from(arrivals.iter().any(|it| it.particulars.number.is_some()));
    }
    assert!((50..800).contains(&still_read), "{still_read}");
}

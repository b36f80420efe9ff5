//! Whom an invoice is for, and which language that buyer reads.

use kwit_core::Language;
use kwit_documents::Addressee;

use crate::en16931::factur_x::pdf;

const CONSUMER: &str = include_str!("../golden/02-consumer-gross-prices.xml");
const DOMESTIC: &str = include_str!("../golden/01-domestic.xml");
const GERMAN: &str = include_str!("../golden/06-intra-eu-supply.xml");
const XRECHNUNG: &str = include_str!("../../../../examples/de/by-mail.xml");

fn read(file: impl AsRef<[u8]>) -> Addressee {
    Addressee::read(file.as_ref()).unwrap()
}

#[test]
fn ksef_delivers_only_to_a_buyer_with_a_nip() {
    let seen = [DOMESTIC, CONSUMER, GERMAN].map(read).map(|it| (it.can_fetch, it.is_consumer, it.language()));
    assert_eq!(
        seen,
        [(true, false, Language::Polish), (false, true, Language::Polish), (false, false, Language::German)]
    );
}

#[test]
fn the_mail_address_is_the_buyer_s_and_never_the_seller_s() {
    let contact =
        |party: &str| format!("<DaneKontaktowe><Email>{party}@a.example</Email></DaneKontaktowe></{party}>");
    let seller = GERMAN.replace("</Podmiot1>", &contact("Podmiot1"));
    assert_eq!(read(&seller).email, None);
    assert_eq!(
        read(seller.replace("</Podmiot2>", &contact("Podmiot2"))).email.unwrap(),
        "Podmiot2@a.example"
    );

    let endpoint = kwit_documents::routing(XRECHNUNG.as_bytes()).unwrap().buyer.endpoint.unwrap();
    assert_eq!(read(XRECHNUNG).email, Some(endpoint.value));
}

#[test]
fn the_language_follows_the_buyer_s_country_or_else_the_seller_s() {
    let language =
        |country: &str| read(GERMAN.replace("<KodKraju>DE", &format!("<KodKraju>{country}"))).language();
    let countries = ["AT", "LU", "MD", "BE", "CH", "US"];
    assert_eq!(countries.map(|it| language(it).as_str()), ["de", "fr", "ro", "en", "en", "en"]);
    let nowhere = Addressee { seller_country: Some("RO".to_owned()), ..Addressee::default() };
    assert_eq!(nowhere.language(), Language::Romanian);
}

#[test]
fn a_hybrid_pdf_is_read_by_its_invoice_and_other_files_are_not() {
    let cii = include_str!("en16931/samples/cii.xml");
    assert_eq!((read(pdf(&[(1, cii)])), read(cii).language()), (read(cii), Language::French));
    for other in ["", "<Faktura/>", "%PDF-1.7", "{}"] {
        assert_eq!(Addressee::read(other.as_bytes()), None);
    }
}

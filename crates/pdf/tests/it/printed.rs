//! What other programs find in a copy.

use kwit_core::{Environment, Qr};
use kwit_pdf::{Language, NetworkId, Stamp, render};

use crate::{PLAIN, poppler};

#[test]
#[ignore = "needs pdftoppm, pdftotext and zbarimg"]
fn both_codes_decode_to_their_links() {
    const ALPHABET: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    let mut random = fastrand::Rng::with_seed(14);
    let mut base64 =
        |length| (0..length).map(|_| char::from(ALPHABET[random.usize(..64)])).collect::<String>();
    // Signatures of P-256, RSA-2048 and RSA-4096 keys.
    for (signature, network_id) in
        [(86, None), (342, Some("1111111111-20261103-0123456789AB-CD")), (683, None)]
    {
        let hash = base64(43);
        let invoice = format!("https://qr.example/invoice/1111111111/03-11-2026/{hash}");
        let certificate = format!(
            "https://qr.example/certificate/Nip/1111111111/1111111111/0123456789ABCDEF/{hash}/{}",
            base64(signature)
        );
        let label = kwit_core::spec::Label { polish: "Nr KSeF", english: "KSeF no." };
        let stamp = Stamp {
            network_id: network_id.map(|id| NetworkId { label, value: id.to_owned() }),
            qr: Qr { invoice: Some(invoice.clone()), certificate: Some(certificate.clone()) },
            unfiled: None,
            environment: Some(Environment::Test),
            logo: None,
        };
        let pdf = render(PLAIN.as_bytes(), &stamp, Language::Polish).unwrap();
        assert_eq!(poppler::codes(&pdf), [certificate, invoice]);
        let text = poppler::text(&pdf);
        assert!(text.contains("CERTYFIKAT") && text.contains(network_id.unwrap_or("OFFLINE")), "{text}");
    }
}

#[test]
#[ignore = "needs pdftotext"]
fn characters_that_the_font_lacks_can_still_be_copied() {
    let name = "Țară Größe Київ Αθήνα 漢字🧾";
    let pdf = render(PLAIN.replace("Szycie żagla", name).as_bytes(), &Stamp::default(), Language::Polish);
    let text = poppler::text(&pdf.unwrap());
    assert!(text.contains(name), "{text}");
}

#[test]
#[ignore = "needs pdftotext"]
fn ten_thousand_lines_all_arrive_in_order() {
    let line = |number| format!("<FaWiersz><NrWierszaFa>{number}</NrWierszaFa><P_7>Lina</P_7></FaWiersz>");
    let xml = PLAIN.replace("</Fa>", &((2..=10_000).map(line).collect::<String>() + "</Fa>"));
    let text = poppler::text(&render(xml.as_bytes(), &Stamp::default(), Language::English).unwrap());
    let numbers = text.lines().filter_map(|line| line.strip_suffix(" Lina")?.parse::<u32>().ok());
    assert!(numbers.eq(2..=10_000));
    for page in text.split('\u{c}').filter(|page| page.contains("Lina")) {
        assert!(page.contains("No. Description"), "{page}");
    }
}

#[test]
#[ignore = "needs pdftotext"]
fn a_foreign_buyer_reads_kwit_s_own_labels_in_its_language() {
    let invoice = std::fs::read(crate::repository("examples/copies/germany.json")).unwrap();
    let mut invoice: serde_json::Value = serde_json::from_slice(&invoice).unwrap();
    invoice["charges"] = serde_json::json!([{"amount": "5"}]);
    invoice["payment"]["cash_discounts"] = serde_json::json!([{"days": 10, "percent": 2}]);
    let draft = kwit_documents::Draft::parse(invoice.to_string().as_bytes()).unwrap();
    let reading = draft.preview("2026-12-23T12:00:00Z".parse().unwrap(), None, None, Default::default());
    let label = kwit_core::spec::Label { polish: "Nr KSeF", english: "KSeF no." };
    let stamp = Stamp { network_id: Some(NetworkId { label, value: "1".to_owned() }), ..Stamp::default() };
    let text = poppler::text(&render(&reading.document.unwrap().bytes, &stamp, None).unwrap());
    for words in ["KSeF-Nr.: 1", "Käuferreferenz Kostenstelle 4711", "Zuschlag", "innerhalb von 10 Tagen"] {
        assert!(text.contains(words), "{words}: {text}");
    }
}

//! Whatever comes in, a PDF or a clear error comes out.

use kwit_core::Qr;
use kwit_pdf::{Error, Language, Stamp, render};

use crate::PLAIN;

fn copy(xml: impl AsRef<[u8]>) -> Result<Vec<u8>, Error> {
    render(xml.as_ref(), &Stamp::default(), Language::Polish)
}

#[test]
fn one_invoice_gives_the_same_bytes_however_it_is_written() {
    let expected = copy(PLAIN).unwrap();
    assert!(expected.starts_with(b"%PDF-"));
    let prefixed = PLAIN.replace('<', "<fa:").replace("<fa:/", "</fa:").replace("<fa:?", "<?");
    for same in [
        PLAIN.to_owned(),
        prefixed.replace("xmlns=", "xmlns:fa="),
        PLAIN.replace('\n', "\r\n"),
        PLAIN.replace("<?xml ", "<?xml\n"),
        PLAIN.replace("<?xml ", "<?xml\t"),
        format!("\u{feff}{PLAIN}"),
        PLAIN.replace('ż', "z\u{307}"),
    ] {
        assert!(copy(&same).unwrap() == expected, "{same}");
    }
    assert!(render(PLAIN.as_bytes(), &Stamp::default(), Language::English).unwrap() != expected);
}

#[test]
fn what_is_no_invoice_is_refused_with_the_cause() {
    let nested = PLAIN.replace("<Fa>", &format!("<Fa>{}{}", "<a>".repeat(100_000), "</a>".repeat(100_000)));
    let entity = PLAIN.replace("<Faktura", "<!DOCTYPE Faktura [<!ENTITY a 'b'>]><Faktura");
    let other_schema = PLAIN.replace("2025/06/25/13775", "2021/11/29/11089");
    let hollow = PLAIN.replace("Fa>", "Fb>");
    let cases: [(&[u8], &str); 7] = [
        (b"", "not well-formed XML"),
        (b"<a>\xb3</a>", "not UTF-8"),
        (&PLAIN.as_bytes()[..200], "not well-formed XML"),
        (entity.as_bytes(), "DTD"),
        (other_schema.as_bytes(), "its root is `Faktura` in http://crd.gov.pl/wzor/2021/11/29/11089/"),
        (hollow.as_bytes(), "no `Fa` element"),
        (nested.as_bytes(), "nest more than 100 deep"),
    ];
    for (xml, cause) in cases {
        let message = copy(xml).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_link_too_long_for_a_code_is_refused() {
    let stamp = Stamp { qr: Qr { invoice: Some("x".repeat(3000)), certificate: None }, ..Stamp::default() };
    assert!(matches!(render(PLAIN.as_bytes(), &stamp, Language::Polish), Err(Error::LinkTooLong(3000))));
}

#[test]
fn odd_values_in_any_element_still_give_a_copy() {
    let odd = [
        "",
        "-",
        "漢字🧾",
        "\u{301}\u{200b}",
        "مرحبا",
        "79228162514264337593543950335",
        "<X>1</X>",
        "\u{ad}",
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..30 {
        let mut xml = String::new();
        for part in PLAIN.split_inclusive('>') {
            match part.split_once("</") {
                Some((value, end)) if !value.trim().is_empty() && random.bool() => {
                    xml += &format!(
                        "{}</{end}",
                        odd[random.usize(..odd.len())].repeat(random.usize(1..4).pow(3))
                    );
                }
                _ => xml += part,
            }
        }
        assert!(copy(&xml).is_ok_and(|pdf| pdf.starts_with(b"%PDF-")), "{xml}");
    }
}

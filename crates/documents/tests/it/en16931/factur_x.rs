//! The invoice inside a PDF. `official.rs` has one from an independent writer.

use std::io::Write;

use flate2::{Compression, write::ZlibEncoder};
use kwit_documents::{Syntax, routing};

use super::*;

fn pdf(files: &[(u32, &str)]) -> Vec<u8> {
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

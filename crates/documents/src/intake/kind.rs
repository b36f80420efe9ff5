//! Names what a file is when it is not an invoice that Kwit delivers.

use kwit_core::Finding;

use crate::{
    en16931::Syntax,
    fa3,
    report::{Shown, ShownStart, line_of},
    xml::{Event, Reader},
};

const SIGNATURES: &[(&[u8], &str)] = &[
    (b"PK\x03\x04", "a ZIP archive or an Office document; send an archive of invoices as a bulk upload"),
    (b"PK\x05\x06", "an empty ZIP archive"),
    (b"\x1F\x8B", "compressed with gzip; unpack it first"),
    (b"7z\xBC\xAF", "a 7-Zip archive; unpack it first"),
    (b"Rar!\x1A", "a RAR archive; unpack it first"),
    (b"\xD0\xCF\x11\xE0", "an Office document"),
    (b"{\\rtf", "an RTF document; save it as plain text"),
    (b"\x89PNG", "a PNG image"),
    (b"\xFF\xD8\xFF", "a JPEG image"),
    (b"\x00\x05\x16\x07", "a macOS `._` companion file"),
];

/// Recognises a file that is not text by its first bytes.
pub(super) fn binary(bytes: &[u8]) -> Option<Finding> {
    let (_, what) = SIGNATURES.iter().find(|(signature, _)| bytes.starts_with(signature))?;
    Some(not_xml(what))
}

/// Recognises text that is not XML.
pub(super) fn other_text(text: &str) -> Option<Finding> {
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
    let starts = |with: &str| text.get(..with.len()).is_some_and(|start| start.eq_ignore_ascii_case(with));
    Some(match text.chars().next() {
        None => Finding::error("empty-file", "the file is empty; expected an XML invoice"),
        Some('<') if starts("<!doctype html") || starts("<html") => not_xml("an HTML page"),
        Some('<') => return None,
        Some('{' | '[') => not_xml("JSON; send it as a JSON invoice"),
        // The Base64 of `<?xml`, without and with a byte-order mark.
        _ if starts("PD94bW") || starts("77u/PD94") => not_xml("XML encoded in Base64; decode it first"),
        _ => not_xml(&format!("text that starts with `{}`, not with `<`", ShownStart(text))),
    })
}

fn not_xml(what: &str) -> Finding {
    Finding::error("not-xml", format!("expected an XML invoice, but the file is {what}"))
}

/// Recognises XML that is not FA(3) by its root element.
pub(super) fn other_xml(text: &str, body: usize) -> Option<Finding> {
    let mut reader = Reader::new(text, body);
    loop {
        match reader.next() {
            Ok(Some(Event::Open)) => break,
            Ok(Some(_)) => {}
            Ok(None) => return None,
            Err(fault) => {
                let line = line_of(text.as_bytes(), fault.at);
                return Some(Finding::error(fault.rule, fault.message).at("", Some(line)));
            }
        }
    }
    let root = reader.tag();
    if (root.namespace, root.name) == (fa3::NAMESPACE, "Faktura") {
        return None;
    }
    let (path, line) = (format!("/{}", ShownStart(root.name)), line_of(text.as_bytes(), reader.span().start));
    Some(other_document(root.namespace, root.name).at(path, Some(line)))
}

fn other_document(namespace: &str, name: &str) -> Finding {
    let expected = match Syntax::namespace_of(name) {
        Some(namespace) => format!("expected it in the namespace {namespace}"),
        None => format!("expected UBL, CII or FA(3), which is `Faktura` in the namespace {}", fa3::NAMESPACE),
    };
    let old = |form| {
        let message = format!("found an {form} invoice, an earlier version of the form; {expected}");
        Finding::error("unsupported-form", message)
    };
    let found = match (namespace, name) {
        ("http://crd.gov.pl/wzor/2023/06/29/12648/", _) => return old("FA(2)"),
        ("http://crd.gov.pl/wzor/2021/11/29/11089/", _) => return old("FA(1)"),
        (_, "Potwierdzenie") => "a UPO, which is the receipt for an invoice".to_owned(),
        (_, "StandardBusinessDocument") => "a Peppol envelope, whose invoice Kwit wraps itself".to_owned(),
        (_, "JPK") => "a JPK tax file".to_owned(),
        (_, "AuthTokenRequest") => "a KSeF login request".to_owned(),
        ("http://www.w3.org/2001/XMLSchema", _) => "an XML schema".to_owned(),
        (_, "html") => "an HTML page".to_owned(),
        ("", _) => format!("`{}` in no namespace", Shown(name)),
        _ => format!("`{}` in the namespace {}", Shown(name), Shown(namespace)),
    };
    Finding::error("unknown-document", format!("found {found}; {expected}"))
}

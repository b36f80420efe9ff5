//! Variations on one plain invoice, for tests.

pub const PLAIN: &str = include_str!("../tests/documents/plain.xml");

/// The plain invoice with each `(old, new)` replaced.
pub fn edited(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(PLAIN.to_owned(), |xml, (old, new)| {
        assert!(xml.contains(old), "no {old} to replace");
        xml.replace(old, new)
    })
}

/// The plain invoice with more at the end of the named element.
pub fn ending(element: &str, more: &str) -> String {
    let end = format!("</{element}>");
    edited(&[(&end, &format!("{more}{end}"))])
}

pub fn line(number: usize, name: &str, more: &str) -> String {
    format!("<FaWiersz><NrWierszaFa>{number}</NrWierszaFa><P_7>{name}</P_7>{more}</FaWiersz>")
}

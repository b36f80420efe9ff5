//! XML intake, through `read_xml`.

mod decoding;
mod doubts;
mod facts;
mod kinds;
mod limits;
pub mod mutation;
mod official;
mod structure;
mod totals;

use jiff::Timestamp;
use kwit_core::Finding;
use kwit_documents::{Reading, read_xml};

const DOMESTIC: &str = include_str!("../../../../../examples/fa3/domestic.xml");
const TWO_RATES: &str = include_str!("../../../../../examples/fa3/two-rates.xml");
const INTRA_EU: &str = include_str!("../../../../../examples/fa3/intra-eu.xml");
const METERED: &str = include_str!("../../../../../examples/attachment/metered.xml");

fn now() -> Timestamp {
    "2026-12-25T12:00:00Z".parse().unwrap()
}

fn read(file: impl AsRef<[u8]>) -> Reading {
    let reading = read_xml(file.as_ref().to_vec(), None, now());
    assert_eq!(
        reading.document.is_none(),
        reading.findings.iter().any(Finding::is_fatal),
        "{:?}",
        reading.findings
    );
    reading
}

/// `text` with the first occurrence of each piece replaced.
fn edited(text: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(text.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "no {old}");
        text.replacen(old, new, 1)
    })
}

fn rules(reading: &Reading) -> Vec<&str> {
    reading.findings.iter().map(|finding| finding.rule.as_str()).collect()
}

/// Each finding as `line rule path: message`.
fn told(file: impl AsRef<[u8]>) -> Vec<String> {
    let spell =
        |Finding { line, rule, path, message, .. }| format!("{} {rule} {path}: {message}", line.unwrap_or(0));
    read(file).findings.into_iter().map(spell).collect()
}

#[track_caller]
fn assert_one(file: impl AsRef<[u8]>, start: &str, words: &str) {
    let told = told(file);
    assert!(matches!(&told[..], [one] if one.starts_with(start) && one.contains(words)), "{told:#?}");
}

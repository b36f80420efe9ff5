//! Kwit's description of FA(3) against the Ministry's schema and examples.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use kwit_documents::read_xml;
use serde::Deserialize;

use super::{now, read};

/// What Kwit refuses although the schema does not.
const BEYOND_THE_SCHEMA: [&str; 8] = [
    "forbidden-character",
    "future-issue-date",
    "internal-id-checksum",
    "nip-checksum",
    "processing-instruction",
    "too-large",
    "xml-dtd",
    "xml-limit",
];

#[derive(Deserialize)]
struct Case {
    name: String,
    document: String,
    fault: Option<String>,
    mutated: bool,
}

#[derive(Deserialize, Debug)]
struct Coverage {
    elements: usize,
    types: usize,
    unused: Vec<String>,
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

#[test]
#[ignore = "needs ../shared and Python with lxml"]
fn verdicts_are_those_of_the_official_schema() {
    let script = repository().join("peers/fa3/verdicts.py");
    let mut peer = Command::new("python3").arg("-B").arg(script).stdout(Stdio::piped()).spawn().unwrap();
    let (mut valid, mut invalid, mut disagreements, mut coverage) = (0, 0, Vec::new(), None);
    for line in BufReader::new(peer.stdout.take().unwrap()).lines().map(Result::unwrap) {
        let Ok(Case { name, document, fault, mutated }) = serde_json::from_str(&line) else {
            coverage = Some(serde_json::from_str::<Coverage>(&line).unwrap());
            continue;
        };
        let reading = read_xml(document.into_bytes(), None, now());
        let errors = || reading.findings.iter().filter(|finding| finding.is_fatal());
        assert_eq!(reading.document.is_none(), errors().next().is_some(), "{name}");
        let ours = errors().find(|finding| !BEYOND_THE_SCHEMA.contains(&finding.rule.as_str()));
        if ours.is_some() != fault.is_some() {
            disagreements.push(format!("{name}\n  lxml: {fault:?}\n  Kwit: {ours:?}"));
        }
        *if fault.is_none() { &mut valid } else { &mut invalid } += u32::from(mutated);
    }
    assert!(peer.wait().unwrap().success());
    let coverage = coverage.unwrap();
    println!("{valid} valid and {invalid} invalid mutations; {coverage:?}");
    assert!(disagreements.is_empty(), "{} disagreements:\n{}", disagreements.len(), disagreements.join("\n"));
    assert!(valid >= 2_500 && invalid >= 2_500);
    assert!(coverage.unused.is_empty() && coverage.elements > 400 && coverage.types > 40, "{coverage:?}");
}

#[test]
#[ignore = "needs ../shared"]
fn the_ministrys_examples_pass_untouched_and_without_a_warning() {
    let folder = repository().join("../shared/samples/fa3");
    let table = fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert!(rows.len() >= 15);
    for row in rows {
        let file = fs::read(folder.join(row[0])).unwrap();
        let reading = read(&file);
        assert_eq!(reading.findings, [], "{}", row[0]);
        let kwit_documents::Document { bytes, facts } = reading.document.unwrap();
        assert_eq!(bytes, file);
        let (day, attached) = (facts.issue_date.to_string(), if facts.has_attachment { "yes" } else { "no" });
        assert_eq!(
            [&facts.kind, facts.seller.national(), &facts.number, &day, &facts.currency, attached],
            row[2..8]
        );
    }
}

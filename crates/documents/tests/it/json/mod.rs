//! JSON invoices, from their bytes to FA(3) and UBL.

mod amounts;
mod api;
mod assumptions;
mod booking;
mod books;
mod cash_discounts;
mod chains;
mod cii;
mod copies;
mod corrections;
mod examples;
mod faults;
mod fields;
mod generator;
mod ids;
mod lookalikes;
mod official;
mod properties;
mod spellings;
mod ubl;
mod written;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use kwit_core::Finding;
use kwit_documents::{Document, Draft, Outputs, Reading, RenderContext};
use serde_json::{Value, json};

const SMALLEST: &str = r#"{"channel": "PL-KSEF", "number": "FV/1/2026", "issue_date": "2026-12-23", "currency": "PLN",
 "seller": {"name": "…", "tax_id": "PL9999999999", "address": {"street": "…", "postal_code": "…", "city": "…", "country": "PL"}},
 "buyer": {"name": "…", "tax_id": "PL1111111111", "address": {"street": "…", "postal_code": "…", "city": "…", "country": "PL"}},
 "lines": [{"name": "…", "quantity": "2", "unit_price": "100.00", "vat_rate": "23"}]}"#;

fn now() -> Timestamp {
    "2026-12-23T12:00:00.5Z".parse().unwrap()
}

fn context() -> RenderContext<'static> {
    RenderContext {
        now: now(),
        channel: None,
        seller_defaults: None,
        originals: &[],
        held: None,
        outputs: Outputs::default(),
    }
}

/// The smallest invoice with `changes` merged in. Lists are replaced whole.
fn with(changes: Value) -> Value {
    fn merge(target: &mut Value, changes: Value) {
        match changes {
            Value::Object(fields) if target.is_object() => {
                fields.into_iter().for_each(|(name, value)| merge(&mut target[name], value));
            }
            other => *target = other,
        }
    }
    let mut invoice = serde_json::from_str(SMALLEST).unwrap();
    merge(&mut invoice, changes);
    invoice
}

fn draft(invoice: &Value) -> Draft {
    Draft::parse(format!("{invoice:#}").as_bytes()).unwrap()
}

fn read(bytes: &[u8]) -> Reading {
    match Draft::parse(bytes) {
        Ok(draft) => draft.render(&context()),
        Err(findings) => Reading::refused(None, findings),
    }
}

fn findings(changes: Value) -> Vec<Finding> {
    read(format!("{:#}", with(changes)).as_bytes()).findings
}

/// The document of a reading that has no finding at all.
#[track_caller]
fn clean(reading: Reading) -> Document {
    assert_eq!(reading.findings, []);
    reading.document.unwrap()
}

#[track_caller]
fn written(changes: Value) -> Document {
    clean(read(with(changes).to_string().as_bytes()))
}

/// Each element with text whose name passes `wanted`, as `name=text`.
fn elements(xml: &[u8], wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let tree = roxmltree::Document::parse(std::str::from_utf8(xml).unwrap()).unwrap();
    let leaves = tree.descendants().filter(|node| node.is_element() && node.first_element_child().is_none());
    let leaves = leaves.filter(|node| wanted(node.tag_name().name()));
    leaves.map(|node| format!("{}={}", node.tag_name().name(), node.text().unwrap_or_default())).collect()
}

/// The elements with these names, in document order.
fn show(document: &Document, names: &str) -> String {
    elements(&document.bytes, |name| names.split(' ').any(|wanted| wanted == name)).join(" ")
}

/// The VAT summary and the total.
fn summary(document: &Document) -> String {
    elements(&document.bytes, |name| name.starts_with("P_13") || name.starts_with("P_14") || name == "P_15")
        .join(" ")
}

fn line(price: &str, rate: &str) -> Value {
    json!({"name": "Towar", "unit_price": price, "vat_rate": rate})
}

fn outside() -> Value {
    json!([{"number": "FV/0/2026", "issue_date": "2026-01-05", "outside_network": true}])
}

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn example(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(repository(&format!("examples/{name}.json"))).unwrap()).unwrap()
}

/// Each error as its rule and its path.
fn faults(reading: &Reading) -> Vec<String> {
    let errors = reading.findings.iter().filter(|it| it.is_error());
    errors.map(|it| format!("{} {}", it.rule, it.path)).collect()
}

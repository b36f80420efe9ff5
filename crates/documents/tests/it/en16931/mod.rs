//! UBL, CII and Factur-X, through `read_xml` and `routing`.

pub mod factur_x;
mod intake;
mod messages;
mod mutation;
mod official;
mod romania;
mod rules;

use kwit_core::Channel;
use kwit_documents::{Reading, read_xml};

const UBL: &str = include_str!("samples/invoice.xml");
pub const CII: &str = include_str!("samples/cii.xml");

const PLAIN: &str = "urn:cen.eu:en16931:2017";
const PEPPOL: &str = "#compliant#urn:fdc:peppol.eu:2017:poacc:billing:3.0";
const XRECHNUNG: &str = "#compliant#urn:xeinkauf.de:kosit:xrechnung_3.0";
const CIUS_RO: &str = "#compliant#urn:efactura.mfinante.ro:CIUS-RO:1.0.1";
const EXTENDED_FR: &str = "#conformant#urn.cpro.gouv.fr:1p0:extended-ctc-fr";

fn read(file: impl AsRef<[u8]>, channel: Option<Channel>) -> Reading {
    let reading = read_xml(file.as_ref().to_vec(), channel, "2026-12-25T12:00:00Z".parse().unwrap());
    let is_sound = !reading.findings.iter().any(|finding| finding.is_fatal());
    assert_eq!(reading.document.is_some(), is_sound && reading.channel.is_some(), "{:?}", reading.findings);
    reading
}

fn errors(reading: &Reading) -> Vec<&str> {
    reading.findings.iter().filter(|it| it.is_error()).map(|it| it.rule.as_str()).collect()
}

/// `text` with the first occurrence of `old` replaced.
#[track_caller]
fn edited(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "no {old}");
    text.replacen(old, new, 1)
}

fn declaring(text: &str, profile: &str) -> String {
    edited(text, PLAIN, &format!("{PLAIN}{profile}"))
}

fn romanian() -> String {
    edited(
        &declaring(UBL, CIUS_RO).replace("EUR", "RON"),
        "<cbc:CompanyID>DE123456789",
        "<cbc:CompanyID>RO1234565",
    )
}

/// Valid for `FR-PA`, though it declares only EN 16931.
fn french() -> String {
    let notes = "#PMT#40 EUR</cbc:Note><cbc:Note>#PMD#12 %</cbc:Note><cbc:Note>#AAB#Aucun";
    edited(&edited(UBL, "Thank you", notes), "urn:fdc:peppol.eu:2017:poacc:billing:01:1.0", "B1")
}

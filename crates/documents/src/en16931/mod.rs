//! EN 16931 invoices in UBL and CII: reading them, checking them for a channel, and writing them.
//!
//! What differs from channel to channel is in a [`Profile`], and each of those has a folder in `profiles`.

mod admission;
mod booking;
pub(crate) mod checksums;
mod content;
mod doubts;
mod facts;
mod form;
mod hybrid;
mod invoice;
mod pdf;
mod profile;
pub(crate) mod profiles;
mod read;
mod routing;
mod rules;
mod skim;
mod terms;
mod tree;
mod values;
pub(crate) mod write;

use std::{collections::HashMap, fmt};

use kwit_core::{Channel, Facts, Figures, Finding, VatCategory};

pub(crate) use self::{
    admission::MAX_BYTES,
    hybrid::check_pdf,
    pdf::unpack_embedded_files,
    profile::Profile,
    skim::{each_attached_file, skim},
};
use self::{form::Schema, invoice::Invoice};
pub use self::{
    pdf::{embedded_invoice, has_embedded_invoice, is_pdf},
    profiles::{BadLeitwegId, check_leitweg_id},
    routing::{Identifier, Routing, RoutingParty, Unroutable},
};
use crate::{
    content::Content,
    model::Vat,
    report::XmlReport,
    xml::{DecodedXml, Event, Reader},
};

const UBL_INVOICE: &str = "urn:oasis:names:specification:ubl:schema:xsd:Invoice-2";
const UBL_CREDIT_NOTE: &str = "urn:oasis:names:specification:ubl:schema:xsd:CreditNote-2";
const CII: &str = "urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100";

/// How an EN 16931 invoice is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    UblInvoice,
    UblCreditNote,
    Cii,
    /// A PDF with CII embedded in it.
    FacturX,
}

impl Syntax {
    /// Tells the syntax by the root element.
    pub(crate) fn of(decoded: &DecodedXml<'_>) -> Option<Self> {
        let mut reader = Reader::new(&decoded.text, decoded.body);
        while !matches!(reader.next().ok()??, Event::Open) {}
        match (reader.tag().namespace, reader.tag().name) {
            (UBL_INVOICE, "Invoice") => Some(Self::UblInvoice),
            (UBL_CREDIT_NOTE, "CreditNote") => Some(Self::UblCreditNote),
            (CII, "CrossIndustryInvoice") => Some(Self::Cii),
            _ => None,
        }
    }

    /// The namespace that a root element of this name belongs in.
    pub(crate) fn namespace_of(root: &str) -> Option<&'static str> {
        match root {
            "Invoice" => Some(UBL_INVOICE),
            "CreditNote" => Some(UBL_CREDIT_NOTE),
            "CrossIndustryInvoice" => Some(CII),
            _ => None,
        }
    }

    pub fn is_ubl(self) -> bool {
        matches!(self, Self::UblInvoice | Self::UblCreditNote)
    }
}

impl fmt::Display for Syntax {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::UblInvoice => "a UBL invoice",
            Self::UblCreditNote => "a UBL credit note",
            Self::Cii => "a CII invoice",
            Self::FacturX => "a Factur-X PDF",
        })
    }
}

pub(crate) struct CheckResult {
    pub channel: Option<Channel>,
    pub findings: Vec<Finding>,
    /// Present when there is a channel and no error.
    pub facts: Option<Facts>,
}

impl CheckResult {
    fn refused(channel: Option<Channel>, finding: Finding) -> Self {
        Self { channel, findings: vec![finding], facts: None }
    }
}

/// Checks the XML of a file of `size` bytes, for the channel asked for or else the one it names.
pub(crate) fn check(
    decoded: &DecodedXml<'_>,
    syntax: Syntax,
    size: usize,
    asked: Option<Channel>,
) -> CheckResult {
    let specification = read::specification(decoded).unwrap_or_default();
    let channel = asked.or_else(|| Some(profiles::declared_by(specification)?.channel));
    let profile = match channel.map(|channel| admission::admit(channel, syntax, size)).transpose() {
        Ok(profile) => profile,
        Err(finding) => return CheckResult::refused(channel, finding),
    };
    let schema = match profile {
        // Factur-X is D22B on any channel.
        _ if specification.contains("factur-x") => Schema::D22B,
        Some(profile) => profile.cii_schema,
        None => Schema::D16B,
    };
    let mut report = XmlReport::default();
    let facts = read::tree(decoded, syntax, schema, &mut report).and_then(|tree| {
        let invoice = Invoice::new(tree.root());
        rules::check(&invoice, profile, &mut report);
        if !report.has_errors() {
            doubts::check(&invoice, &mut report);
        }
        facts::of(&invoice, profile.filter(|_| !report.has_errors())?, &mut report)
    });
    CheckResult { channel, findings: report.finish(&decoded.text), facts }
}

/// Reads the fields that a UBL, CII or Factur-X file is routed by. It applies no rules.
pub fn routing(bytes: &[u8]) -> Result<Routing, Unroutable> {
    unchecked(bytes, Routing::of)?
}

/// What a UBL, CII or Factur-X file means. It applies no rules.
pub(crate) fn content(bytes: &[u8]) -> Option<Content> {
    unchecked(bytes, |invoice, _| content::of(invoice)).ok()?
}

pub(crate) fn figures(bytes: &[u8]) -> Option<Figures> {
    unchecked(bytes, |invoice, _| content::figures(invoice)).ok()
}

/// The category that a JSON invoice's VAT is read back as.
pub(crate) fn written_category(vat: Vat) -> Option<VatCategory> {
    content::category(write::Category::from(vat).code)
}

fn unchecked<T>(bytes: &[u8], read: impl FnOnce(&Invoice<'_>, Syntax) -> T) -> Result<T, Unroutable> {
    // The rule alone, since this may be logged and a message can quote the invoice.
    let unreadable = |finding: Finding| Unroutable(finding.rule);
    let embedded = is_pdf(bytes).then(|| pdf::embedded_invoice(bytes)).transpose().map_err(unreadable)?;
    let mut report = XmlReport::default();
    let decoded =
        DecodedXml::decode(embedded.as_deref().unwrap_or(bytes), &mut report).map_err(unreadable)?;
    let syntax = Syntax::of(&decoded).ok_or_else(|| Unroutable("its root is another element".to_owned()))?;
    let tree = read::tree(&decoded, syntax, Schema::D22B, &mut report);
    let tree = tree.ok_or_else(|| Unroutable("it is not well-formed".to_owned()))?;
    Ok(read(&Invoice::new(tree.root()), if embedded.is_some() { Syntax::FacturX } else { syntax }))
}

/// Reads `Name: word word`, which may go on over several lines. A line after `#` is a comment.
fn lists(text: &'static str) -> HashMap<&'static str, Vec<&'static str>> {
    let (mut lists, mut name) = (HashMap::<_, Vec<_>>::new(), "");
    for word in text.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace) {
        match word.strip_suffix(':') {
            Some(next) => name = next,
            None => lists.entry(name).or_default().push(word),
        }
    }
    lists
}

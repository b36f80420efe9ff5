//! EN 16931 invoices in UBL and CII: reading them, and checking them for a channel.

mod checksums;
mod facts;
mod invoice;
mod leitweg;
mod profile;
mod read;
mod routing;
mod terms;
mod tree;
mod values;

use std::fmt;

use kwit_core::{Channel, Facts, Finding};

use self::invoice::Invoice;
pub(crate) use self::profile::MAX_BYTES;
pub use self::{
    leitweg::{BadLeitwegId, check_leitweg_id},
    routing::{Identifier, Routing, RoutingParty, Unroutable},
};
use crate::{
    report::Report,
    xml::{Event, Reader, Saved},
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
    pub(crate) fn of(saved: &Saved<'_>) -> Option<Self> {
        let mut reader = Reader::new(&saved.text, saved.body);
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

pub(crate) struct Verdict {
    pub channel: Option<Channel>,
    pub findings: Vec<Finding>,
    /// Present when there is a channel and no error.
    pub facts: Option<Facts>,
}

/// Checks the XML of a file of `size` bytes, for the channel asked for or else the one it names.
pub(crate) fn check(saved: &Saved<'_>, syntax: Syntax, size: usize, asked: Option<Channel>) -> Verdict {
    let refused = |channel, finding| Verdict { channel, findings: vec![finding], facts: None };
    if let Some(finding) = profile::refusal(asked, syntax, size) {
        return refused(asked, finding);
    }
    let mut report = Report::default();
    let Some(tree) = read::tree(saved, syntax, &mut report) else {
        return Verdict { channel: asked, findings: report.finish(&saved.text), facts: None };
    };
    let invoice = Invoice::new(tree.root());
    let channel = asked.or_else(|| profile::declared_channel(invoice.root.text(terms::SPECIFICATION)));
    if let Some(finding) = profile::refusal(channel, syntax, size) {
        return refused(channel, finding);
    }
    let facts = channel.filter(|_| !report.has_errors()).and_then(|it| facts::of(&invoice, it, &mut report));
    Verdict { channel, findings: report.finish(&saved.text), facts }
}

/// Reads the fields that a UBL, CII or Factur-X file is routed by. It applies no rules.
pub fn routing(bytes: &[u8]) -> Result<Routing, Unroutable> {
    let mut report = Report::default();
    let saved = Saved::decode(bytes, &mut report).map_err(|finding| Unroutable(finding.rule))?;
    let syntax = Syntax::of(&saved).ok_or_else(|| Unroutable("its root is another element".to_owned()))?;
    let tree = read::tree(&saved, syntax, &mut report);
    let tree = tree.ok_or_else(|| Unroutable("it is not well-formed".to_owned()))?;
    Routing::of(&Invoice::new(tree.root()), syntax)
}

//! One sale and its corrections, kept as the engine keeps them.

use std::collections::BTreeMap;

use kwit_documents::{Filed, Held, Original, Sale, SellerDefaults, read_xml};
use rust_decimal::Decimal;

use super::*;

pub(super) struct Books {
    sale: Sale,
    /// The original first.
    pub documents: Vec<Document>,
    /// What corrections are written as.
    pub outputs: Outputs,
    pub defaults: Option<SellerDefaults>,
}

impl Books {
    /// With `as_xml`, Kwit gets only the XML that the invoice is written as.
    #[track_caller]
    pub fn new(original: &Value, as_xml: bool) -> Self {
        Self::of(super::properties::valid(original), Some(draft(original)).filter(|_| !as_xml))
    }

    pub fn of_xml(xml: &str, channel: &str) -> Self {
        Self::of(read_xml(xml.into(), channel.parse().ok(), now()).document.unwrap(), None)
    }

    pub fn of(document: Document, draft: Option<Draft>) -> Self {
        let sale = Sale::new(&Filed { number: "", bytes: &document.bytes, draft: draft.as_ref() }).unwrap();
        Self { sale, documents: vec![document], outputs: Outputs::default(), defaults: None }
    }

    fn held(&self) -> Held<'_> {
        Held { sales: vec![&self.sale], is_complete: true, ..Held::default() }
    }

    /// Renders a correction of the original, and files it if it has no error.
    pub fn correct(&mut self, mut correction: Value) -> Reading {
        let facts = &self.documents[0].facts;
        correction["corrects"] = json!([{"number": facts.number}]);
        correction["number"] = format!("K-{}", self.documents.len()).into();
        correction["issue_date"] = "2026-12-23".into();
        let (number, issue_date) = (facts.number.clone(), facts.issue_date);
        let originals = [Some(Original { number, issue_date, network_id: None, leads_to: Vec::new() })];
        let (draft, held) = (draft(&correction), self.held());
        let context = RenderContext {
            channel: Some(facts.channel),
            originals: &originals,
            held: Some(&held),
            outputs: self.outputs,
            seller_defaults: self.defaults.as_ref(),
            ..context()
        };
        let reading = draft.render(&context);
        if let Some(document) = reading.document.clone().filter(|_| reading.is_valid()) {
            self.sale.correct(&Filed { number: "", bytes: &document.bytes, draft: Some(&draft) });
            self.documents.push(document);
        }
        reading
    }

    /// The errors of a correction that comes as XML.
    pub fn errors_of_xml(&self, bytes: &[u8]) -> Vec<String> {
        let mut findings = read_xml(bytes.to_vec(), Some(self.documents[0].facts.channel), now()).findings;
        self.held().check_xml(bytes, &mut findings);
        findings.into_iter().filter(Finding::is_error).map(|finding| finding.rule).collect()
    }

    pub fn cancel(&mut self) -> Reading {
        self.correct(json!({"correction": {"cancel": true}}))
    }

    /// What all the documents add up to, without the sums that come to zero. It reads the XML itself,
    /// so that a fault in Kwit's reading cannot hide one in its writing.
    pub fn standing(&self) -> BTreeMap<String, Decimal> {
        let mut sums = BTreeMap::<String, Decimal>::new();
        for document in &self.documents {
            let tree = roxmltree::Document::parse(std::str::from_utf8(&document.bytes).unwrap()).unwrap();
            let sign =
                if tree.root_element().has_tag_name("CreditNote") { -Decimal::ONE } else { Decimal::ONE };
            for node in tree.descendants().filter(roxmltree::Node::is_element) {
                let (name, parent) = (node.tag_name().name(), node.parent().unwrap());
                let text =
                    |name| parent.descendants().find(|it| it.has_tag_name(name)).and_then(|it| it.text());
                let label = match (parent.tag_name().name(), name) {
                    ("Fa", _) if name.starts_with("P_13") || name.starts_with("P_14") || name == "P_15" => {
                        name.into()
                    }
                    ("TaxSubtotal", "TaxableAmount" | "TaxAmount") => {
                        let percent = text("Percent").map_or(Decimal::ZERO, |it| it.parse().unwrap());
                        format!("{name} {} {}", text("ID").unwrap(), percent.normalize())
                    }
                    ("TaxTotal", "TaxAmount") => format!("VAT in {}", node.attribute("currencyID").unwrap()),
                    ("LegalMonetaryTotal", "TaxInclusiveAmount") => name.into(),
                    _ => continue,
                };
                *sums.entry(label).or_default() +=
                    sign * node.text().unwrap().trim().parse::<Decimal>().unwrap();
            }
        }
        sums.retain(|_, amount| !amount.is_zero());
        sums
    }
}

pub(super) fn errors(reading: &Reading) -> Vec<&str> {
    reading.findings.iter().filter(|finding| finding.is_error()).map(|finding| &*finding.rule).collect()
}

/// A correction with the parties and the currency of `original`, and the top-level fields of `changes`.
pub(super) fn correction_of(original: &Value, changes: Value) -> Value {
    let kept =
        ["channel", "currency", "seller", "buyer", "buyer_reference", "france", "vat_exemption", "payment"];
    let mut correction: serde_json::Map<_, _> =
        kept.map(|name| (name.to_owned(), original[name].clone())).into_iter().collect();
    correction.insert("type".to_owned(), "correction".into());
    correction.extend(changes.as_object().unwrap().clone());
    correction.into()
}

/// The usual invoice of a channel, with the top-level fields of `changes`.
pub(super) fn invoice_for(channel: &str, changes: Value) -> Value {
    if channel == "PL-KSEF" { with(changes) } else { super::ubl::invoice(channel, changes) }
}

pub(super) const CHANNELS: [&str; 5] = ["PL-KSEF", "RO-EFACTURA", "FR-PA", "PEPPOL", "DE-XRECHNUNG"];

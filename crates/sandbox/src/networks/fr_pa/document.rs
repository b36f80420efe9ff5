//! The little that the platform reads of an invoice. It applies no business rules.

use std::io::Read;

use flate2::read::ZlibDecoder;
use jiff::civil::Date;
use roxmltree::{Document, Node};
use serde::{Deserialize, Serialize};

const MAX_EMBEDDED_BYTES: u64 = 100_000_000;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Invoice {
    pub number: String,
    pub issue_date: Date,
    pub type_code: String,
    /// A SIREN.
    pub seller: String,
    #[serde(default)]
    pub buyer: Option<String>,
}

impl Invoice {
    /// `None` unless the file is an invoice in the syntax that its sender declared.
    pub fn read(syntax: &str, file: &[u8]) -> Option<Self> {
        match syntax {
            "UBL" => ubl(file),
            "CII" => cii(file),
            _ => file.starts_with(b"%PDF-").then(|| embedded(file))?,
        }
    }

    pub fn is_self_billed(&self) -> bool {
        ["261", "389", "471", "473", "500", "501", "502"].contains(&self.type_code.as_str())
    }

    /// The national uniqueness key.
    pub fn claim(&self) -> String {
        format!("{} {} {}", self.seller, self.issue_date.year(), self.number)
    }
}

fn ubl(file: &[u8]) -> Option<Invoice> {
    let document = Document::parse(std::str::from_utf8(file).ok()?).ok()?;
    let root = document.root_element();
    let kind = Some(root.tag_name().name()).filter(|name| ["Invoice", "CreditNote"].contains(name))?;
    Some(Invoice {
        number: text(root, &["ID"])?,
        issue_date: text(root, &["IssueDate"])?.get(..10)?.parse().ok()?,
        type_code: text(root, &[&format!("{kind}TypeCode")])?,
        seller: siren(text(root, &["AccountingSupplierParty", "Party", "PartyLegalEntity", "CompanyID"])?)?,
        buyer: text(root, &["AccountingCustomerParty", "Party", "PartyLegalEntity", "CompanyID"])
            .and_then(siren),
    })
}

fn cii(file: &[u8]) -> Option<Invoice> {
    const SELLER: &[&str] = &[
        "SupplyChainTradeTransaction",
        "ApplicableHeaderTradeAgreement",
        "SellerTradeParty",
        "SpecifiedLegalOrganization",
        "ID",
    ];
    let document = Document::parse(std::str::from_utf8(file).ok()?).ok()?;
    let root = Some(document.root_element()).filter(|root| root.has_tag_name("CrossIndustryInvoice"))?;
    Some(Invoice {
        number: text(root, &["ExchangedDocument", "ID"])?,
        issue_date: text(root, &["ExchangedDocument", "IssueDateTime", "DateTimeString"])?.parse().ok()?,
        type_code: text(root, &["ExchangedDocument", "TypeCode"])?,
        seller: siren(text(root, SELLER)?)?,
        buyer: text(root, &[SELLER[0], SELLER[1], "BuyerTradeParty", SELLER[3], SELLER[4]]).and_then(siren),
    })
}

/// The first of a PDF's streams, plain or deflated, that holds a CII invoice.
fn embedded(pdf: &[u8]) -> Option<Invoice> {
    let find = |bytes: &[u8], word: &[u8]| bytes.windows(word.len()).position(|window| window == word);
    let mut rest = pdf;
    loop {
        rest = &rest[find(rest, b"stream")? + "stream".len()..];
        let end = find(rest, b"endstream")?;
        let (stream, mut inflated) = (rest[..end].trim_ascii_start(), Vec::new());
        let deflated = ZlibDecoder::new(stream).take(MAX_EMBEDDED_BYTES).read_to_end(&mut inflated).is_ok();
        if let Some(invoice) = cii(if deflated { &inflated } else { stream }) {
            return Some(invoice);
        }
        rest = &rest[end + "endstream".len()..];
    }
}

pub(super) fn text(from: Node, path: &[&str]) -> Option<String> {
    let node = path.iter().try_fold(from, |node, name| node.children().find(|it| it.has_tag_name(*name)))?;
    Some(node.text()?.split_ascii_whitespace().collect::<Vec<_>>().join(" "))
}

/// A SIRET starts with its SIREN.
fn siren(id: String) -> Option<String> {
    let siren: String = id.chars().filter(char::is_ascii_digit).take(9).collect();
    (siren.len() == 9).then_some(siren)
}

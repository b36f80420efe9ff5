//! KSeF's byte rules, and the key fields of an FA document. The rest of the schema is not checked.

use jiff::civil::Date;
use roxmltree::{Document, Node};
use serde::{Deserialize, Serialize};

use super::ids;
use super::session_limits::SessionLimits;

const INVOICE_TYPES: [&str; 7] = ["VAT", "KOR", "ZAL", "ROZ", "UPR", "KOR_ZAL", "KOR_ROZ"];

#[derive(Serialize, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub(super) struct FormCode {
    pub system_code: String,
    schema_version: String,
    value: String,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Form {
    Fa2,
    Fa3,
}

impl Form {
    pub fn of(code: &FormCode) -> Option<Self> {
        [Self::Fa2, Self::Fa3].into_iter().find(|form| form.code() == *code)
    }

    pub fn variant(self) -> u8 {
        match self {
            Self::Fa2 => 2,
            Self::Fa3 => 3,
        }
    }

    pub fn code(self) -> FormCode {
        FormCode {
            system_code: format!("FA ({})", self.variant()),
            schema_version: "1-0E".into(),
            value: "FA".into(),
        }
    }

    pub fn namespace(self) -> &'static str {
        match self {
            Self::Fa2 => "http://crd.gov.pl/wzor/2023/06/29/12648/",
            Self::Fa3 => "http://crd.gov.pl/wzor/2025/06/25/13775/",
        }
    }
}

/// What is needed to judge an invoice and to write its UPO.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Facts {
    pub seller: String,
    pub number: String,
    pub invoice_type: String,
    pub issued: Date,
    pub attachment: bool,
    pub self_invoiced: bool,
    pub seller_name: Option<String>,
    pub buyer: Buyer,
    pub third_parties: Vec<String>,
    /// The NIPs of those third parties that issue it as a unit of local government or a member of a VAT group.
    #[serde(default)]
    pub issuing_units: Vec<String>,
    #[serde(default)]
    pub internal_ids: Vec<String>,
    pub authorised: Option<String>,
    pub currency: String,
    /// Net, VAT and gross, in hundredths.
    pub amounts: [i64; 3],
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Buyer {
    pub kind: BuyerKind,
    pub id: Option<String>,
    pub name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum BuyerKind {
    Nip,
    VatUe,
    Other,
    None,
}

impl Facts {
    pub fn buyer_nip(&self) -> Option<&str> {
        self.buyer.id.as_deref().filter(|_| self.buyer.kind == BuyerKind::Nip)
    }

    pub fn nips(&self) -> impl Iterator<Item = &str> {
        let named = [Some(self.seller.as_str()), self.buyer_nip(), self.authorised.as_deref()];
        named.into_iter().flatten().chain(self.third_parties.iter().map(String::as_str))
    }
}

/// An invoice status other than 200, and its reason.
#[derive(Clone)]
pub(super) struct InvoiceFailure(pub u16, pub String);

fn bad_file(reason: &str) -> InvoiceFailure {
    InvoiceFailure(430, reason.to_owned())
}

fn bad_content(reason: impl Into<String>) -> InvoiceFailure {
    InvoiceFailure(450, reason.into())
}

pub(super) fn inspect(bytes: &[u8], form: Form, limits: SessionLimits) -> Result<Facts, InvoiceFailure> {
    let too_large = || bad_file("The file is larger than the context's limit.");
    if bytes.len() > limits.most_bytes() {
        return Err(too_large());
    }
    if bytes.starts_with("\u{feff}".as_bytes()) {
        return Err(bad_file("The file starts with a byte-order mark."));
    }
    let text = std::str::from_utf8(bytes).map_err(|_| bad_content("The file is not UTF-8."))?;
    check_characters(text)?;
    check_declaration(text)?;
    let document = Document::parse(text).map_err(|error| bad_content(error.to_string()))?;
    if document.descendants().any(|node| node.is_pi()) {
        return Err(bad_content("Processing instructions are not allowed."));
    }
    let facts = read(document.root_element(), form)?;
    if bytes.len() > limits.bytes(facts.attachment) {
        return Err(too_large());
    }
    Ok(facts)
}

fn check_characters(text: &str) -> Result<(), InvoiceFailure> {
    // Each forbidden character starts with one of these bytes, and most invoices have none.
    if !text.bytes().fold(false, |seen, byte| seen | (byte == 0x7F) | (byte == 0xC2) | (byte >= 0xEF)) {
        return Ok(());
    }
    let forbidden =
        |code: &u32| matches!(code, 0x7F..=0x84 | 0x86..=0x9F | 0xFDD0..=0xFDEF) || code & 0xFFFE == 0xFFFE;
    match text.chars().map(u32::from).find(forbidden) {
        Some(code) => Err(bad_content(format!("The character U+{code:04X} is not allowed."))),
        None => Ok(()),
    }
}

fn check_declaration(text: &str) -> Result<(), InvoiceFailure> {
    let Some((declaration, _)) = text.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>")) else {
        return Ok(());
    };
    let value = |name| declaration.split_once(name).and_then(|(_, rest)| rest.split(['"', '\'']).nth(1));
    let allowed = value("version").is_none_or(|version| version == "1.0")
        && value("encoding").is_none_or(|name| name.eq_ignore_ascii_case("utf-8"));
    allowed.then_some(()).ok_or_else(|| bad_content("The declaration may name only XML 1.0 and UTF-8."))
}

fn read(root: Node, form: Form) -> Result<Facts, InvoiceFailure> {
    if !root.has_tag_name((form.namespace(), "Faktura")) {
        return Err(bad_content(format!("The root is not Faktura in {}.", form.namespace())));
    }
    let missing = |name: &str| bad_content(format!("{name} is missing or not valid."));
    let section = |name| child(root, name).ok_or_else(|| missing(name));
    let identity = |name| child(section(name)?, "DaneIdentyfikacyjne").ok_or_else(|| missing(name));
    section("Naglowek")?;
    let (seller, buyer, fa) = (identity("Podmiot1")?, identity("Podmiot2")?, section("Fa")?);
    let field = |name, valid: fn(&str) -> bool| {
        token(fa, name).filter(|value| valid(value)).ok_or_else(|| missing(name))
    };
    let nip_of = |party| token(child(party, "DaneIdentyfikacyjne")?, "NIP");
    let third_parties = || root.children().filter(|node| node.tag_name().name() == "Podmiot3");
    // The tax's equivalents in złoty end in W.
    let sum = |prefix| {
        let named = |node: &Node| {
            node.tag_name().name().starts_with(prefix) && !node.tag_name().name().ends_with('W')
        };
        fa.children().filter(named).filter_map(|node| hundredths(node.text()?)).fold(0, i64::saturating_add)
    };
    let gross = token(fa, "P_15").and_then(|amount| hundredths(&amount)).ok_or_else(|| missing("P_15"))?;
    let issued = field("P_1", |date| date.len() == 10 && date >= "2006")?;
    Ok(Facts {
        seller: token(seller, "NIP")
            .filter(|nip| ids::is_nip(nip))
            .ok_or_else(|| missing("The seller's NIP"))?,
        number: field("P_2", |number| (1..=256).contains(&number.chars().count()))?,
        invoice_type: field("RodzajFaktury", |kind| INVOICE_TYPES.contains(&kind))?,
        issued: issued.parse().map_err(|_| missing("P_1"))?,
        attachment: child(root, "Zalacznik").is_some(),
        self_invoiced: child(fa, "Adnotacje")
            .and_then(|notes| token(notes, "P_17"))
            .is_some_and(|flag| flag == "1"),
        seller_name: token(seller, "Nazwa"),
        buyer: read_buyer(buyer),
        third_parties: third_parties().filter_map(nip_of).collect(),
        issuing_units: third_parties()
            .filter(|&party| matches!(token(party, "Rola").as_deref(), Some("7" | "9")))
            .filter_map(nip_of)
            .collect(),
        internal_ids: third_parties()
            .filter_map(|party| token(child(party, "DaneIdentyfikacyjne")?, "IDWew"))
            .collect(),
        authorised: child(root, "PodmiotUpowazniony").and_then(nip_of),
        currency: field("KodWaluty", |code| code.len() == 3)?,
        amounts: [sum("P_13_"), sum("P_14_"), gross],
    })
}

fn read_buyer(identity: Node) -> Buyer {
    let (kind, id) = if let Some(nip) = token(identity, "NIP") {
        (BuyerKind::Nip, Some(nip))
    } else if let Some((country, number)) = token(identity, "KodUE").zip(token(identity, "NrVatUE")) {
        (BuyerKind::VatUe, Some(country + &number))
    } else {
        token(identity, "NrID").map_or((BuyerKind::None, None), |id| (BuyerKind::Other, Some(id)))
    };
    Buyer { kind, id, name: token(identity, "Nazwa") }
}

fn child<'a, 'x>(parent: Node<'a, 'x>, name: &str) -> Option<Node<'a, 'x>> {
    parent.children().find(|node| {
        node.tag_name().name() == name && node.tag_name().namespace() == parent.tag_name().namespace()
    })
}

/// A child's text as an `xsd:token`: its white space collapsed.
fn token(parent: Node, name: &str) -> Option<String> {
    let text: String =
        child(parent, name)?.children().filter(Node::is_text).filter_map(|node| node.text()).collect();
    Some(text.split_ascii_whitespace().collect::<Vec<_>>().join(" "))
}

fn hundredths(amount: &str) -> Option<i64> {
    let amount = amount.trim();
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
    format!("{whole}{fraction:0<2}").parse().ok().filter(|_| fraction.len() <= 2 && !amount.is_empty())
}

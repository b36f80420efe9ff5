//! The little that the sandbox reads of a document. It applies neither the schema nor the rules.

use roxmltree::{Document, Node};

pub(super) struct Facts {
    /// The `standard` that it must be uploaded under.
    pub standard: &'static str,
    pub number: String,
    pub issue_date: String,
    pub seller: Party,
    pub buyer: Party,
}

#[derive(Default)]
pub(super) struct Party {
    /// A Romanian one, in digits.
    pub cif: Option<String>,
    pub is_foreign: bool,
    /// It has no identifier, or a personal number alone.
    pub is_consumer: bool,
}

/// The error is a text for the reply.
pub(super) fn read(bytes: &[u8]) -> Result<Facts, String> {
    let text = String::from_utf8_lossy(bytes);
    let document = Document::parse(&text).map_err(|error| error.to_string())?;
    let root = document.root_element();
    let standard = match (root.tag_name().namespace().unwrap_or_default(), root.tag_name().name()) {
        ("urn:oasis:names:specification:ubl:schema:xsd:Invoice-2", "Invoice") => "UBL",
        ("urn:oasis:names:specification:ubl:schema:xsd:CreditNote-2", "CreditNote") => "CN",
        ("urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100", "CrossIndustryInvoice") => "CII",
        ("mfp:anaf:dgti:spv:reqMesaj:v1", "header") => "RASP",
        (_, name) => return Err(format!("cvc-elt.1.a: Cannot find the declaration of element '{name}'.")),
    };
    let required =
        |path: &str| texts(root, path).next().ok_or(format!("cvc-complex-type.2.4.a: {path} is expected."));
    let party =
        |path: &str, terms| all(root, path).first().map(|&node| party(node, terms)).unwrap_or_default();
    let (number, issue_date, seller, buyer) = match standard {
        "RASP" => Default::default(),
        "CII" => {
            let path =
                |role| format!("SupplyChainTradeTransaction/ApplicableHeaderTradeAgreement/{role}TradeParty");
            let terms = [
                "SpecifiedTaxRegistration/ID",
                "SpecifiedLegalOrganization/ID",
                "PostalTradeAddress/CountryID",
            ];
            let date = required("ExchangedDocument/IssueDateTime/DateTimeString")?;
            (
                required("ExchangedDocument/ID")?,
                date,
                party(&path("Seller"), terms),
                party(&path("Buyer"), terms),
            )
        }
        _ => {
            let terms = [
                "PartyTaxScheme/CompanyID",
                "PartyLegalEntity/CompanyID",
                "PostalAddress/Country/IdentificationCode",
            ];
            let [seller, buyer] =
                ["Supplier", "Customer"].map(|role| party(&format!("Accounting{role}Party/Party"), terms));
            (required("ID")?, required("IssueDate")?.replace('-', ""), seller, buyer)
        }
    };
    Ok(Facts { standard, number, issue_date, seller, buyer })
}

fn party(node: Node<'_, '_>, [tax_id, legal_id, country]: [&str; 3]) -> Party {
    let at_home = texts(node, country).next().is_none_or(|code| code == "RO");
    let (tax_ids, legal_ids): (Vec<_>, Vec<_>) =
        (texts(node, tax_id).collect(), texts(node, legal_id).collect());
    let is_digits = |id: &str| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit());
    let cif = tax_ids.iter().chain(&legal_ids).find_map(|id| {
        let id = id.replace(' ', "").to_uppercase();
        id.strip_prefix("RO").or(at_home.then_some(&id)).filter(|id| is_digits(id)).map(str::to_owned)
    });
    let is_consumer = tax_ids.is_empty() && legal_ids.iter().all(|id| id.len() == 13 && is_digits(id));
    Party { is_foreign: !at_home && cif.is_none(), is_consumer, cif }
}

fn all<'a, 'x>(from: Node<'a, 'x>, path: &str) -> Vec<Node<'a, 'x>> {
    path.split('/').fold(vec![from], |nodes, name| {
        nodes.iter().flat_map(Node::children).filter(|child| child.tag_name().name() == name).collect()
    })
}

fn texts(from: Node<'_, '_>, path: &str) -> impl Iterator<Item = String> {
    let text = |node: Node<'_, '_>| {
        node.children().filter(Node::is_text).filter_map(|it| it.text()).collect::<String>()
    };
    all(from, path).into_iter().map(move |node| text(node).trim().to_owned()).filter(|text| !text.is_empty())
}

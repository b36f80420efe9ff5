//! What a connector needs to know about a document to address and label it.

use jiff::civil::Date;

use super::{
    Syntax,
    facts::given,
    invoice::{Invoice, Party},
    profiles::PEPPOL_SELF_BILLING,
    terms::*,
    tree::Node,
};

/// The fields that networks route a UBL or CII document by. Text has its white space collapsed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Routing {
    pub syntax: Syntax,
    /// BT-24.
    pub customization_id: String,
    /// BT-23.
    pub profile_id: Option<String>,
    pub number: String,
    pub issue_date: Date,
    /// BT-3, such as `380`.
    pub type_code: String,
    /// BT-10: a German public buyer's Leitweg-ID, and free text otherwise.
    pub buyer_reference: Option<String>,
    pub seller: RoutingParty,
    pub buyer: RoutingParty,
}

/// The seller or the buyer.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RoutingParty {
    /// The electronic address, BT-34 or BT-49.
    pub endpoint: Option<Identifier>,
    pub country: Option<String>,
    pub vat_id: Option<String>,
    pub legal_id: Option<Identifier>,
    /// The contact's address, BT-43 or BT-58.
    pub email: Option<String>,
}

/// An identifier and its scheme, such as `0204` or `EM`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Identifier {
    pub scheme: Option<String>,
    pub value: String,
}

/// Why a file has no routing. A file that `read_xml` accepted always has one.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("not a readable UBL or CII invoice: {0}")]
pub struct Unroutable(pub(super) String);

impl Routing {
    /// Whether it is a Peppol self-billing document, which the buyer issues and sends to the seller.
    pub fn goes_to_seller(&self) -> bool {
        self.customization_id.starts_with(PEPPOL_SELF_BILLING)
    }

    /// The party that the document comes from.
    pub fn sender(&self) -> &RoutingParty {
        if self.goes_to_seller() { &self.buyer } else { &self.seller }
    }

    pub fn receiver(&self) -> &RoutingParty {
        if self.goes_to_seller() { &self.seller } else { &self.buyer }
    }

    /// Where it goes by mail. A hybrid PDF need not state that as its receiver's electronic address.
    pub fn mailbox(&self) -> Option<&str> {
        let contact = self.receiver().email.as_deref().filter(|_| self.syntax == Syntax::FacturX);
        self.receiver().mail_endpoint().or(contact)
    }

    pub(super) fn of(invoice: &Invoice<'_>, syntax: Syntax) -> Result<Self, Unroutable> {
        let root = invoice.root;
        let lacks = |term: Term| Unroutable(format!("it has no {}", term.label));
        let required = |term| given(root.text(term)).ok_or_else(|| lacks(term));
        Ok(Self {
            syntax,
            customization_id: required(SPECIFICATION)?,
            profile_id: given(root.text(PROCESS)),
            number: required(NUMBER)?,
            issue_date: root.date(ISSUE_DATE).ok_or_else(|| lacks(ISSUE_DATE))?,
            type_code: required(TYPE_CODE)?,
            buyer_reference: given(invoice.agreement.text(BUYER_REFERENCE)),
            seller: RoutingParty::of(invoice.seller),
            buyer: RoutingParty::of(invoice.buyer),
        })
    }
}

impl RoutingParty {
    /// Its electronic address, if that is a mail address.
    pub fn mail_endpoint(&self) -> Option<&str> {
        self.endpoint.as_ref().filter(|it| it.scheme.as_deref() == Some("EM")).map(|it| &*it.value)
    }

    fn of(party: Party<'_>) -> Self {
        let identifier =
            |id: Node<'_>| Some(Identifier { scheme: given(id.text(SCHEME)), value: given(id.value())? });
        Self {
            endpoint: party.get(ENDPOINT).and_then(identifier),
            country: given(party.country()),
            vat_id: party.vat_id().and_then(|id| given(id.value())),
            legal_id: party.get(LEGAL_ID).and_then(identifier),
            email: party.get(CONTACT).and_then(|contact| given(contact.text(EMAIL))),
        }
    }
}

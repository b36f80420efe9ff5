//! An invoice with all that it is addressed and labelled by.

use bytes::Bytes;
use kwit_documents::{Routing, Syntax};

use super::route::Choice;

const BILLING: &str = "urn:fdc:peppol.eu:2017:poacc:billing:01:1.0";

pub struct AddressedInvoice {
    /// A participant such as `0088:5790000435968`, or on the mail route a mailbox.
    pub sender: String,
    pub receiver: String,
    /// Without its scheme, like `process`.
    pub document_type: String,
    pub process: String,
    /// The sender's.
    pub country: String,
    pub number: String,
    pub document: Bytes,
}

impl AddressedInvoice {
    pub fn new(Choice { sender, receiver, .. }: Choice, routing: &Routing, document: Bytes) -> Self {
        Self {
            sender,
            receiver,
            document_type: document_type(routing),
            process: process(routing),
            country: routing.sender().country.clone().unwrap_or_default(),
            number: routing.number.clone(),
            document,
        }
    }
}

pub fn document_type(routing: &Routing) -> String {
    let (root, version) = match routing.syntax {
        Syntax::UblInvoice => ("urn:oasis:names:specification:ubl:schema:xsd:Invoice-2::Invoice", "2.1"),
        Syntax::UblCreditNote => {
            ("urn:oasis:names:specification:ubl:schema:xsd:CreditNote-2::CreditNote", "2.1")
        }
        Syntax::Cii | Syntax::FacturX => {
            ("urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100::CrossIndustryInvoice", "D16B")
        }
    };
    format!("{root}##{}::{version}", routing.customization_id)
}

pub fn process(routing: &Routing) -> String {
    // In an XRechnung the field is free text, which no receiver is registered for.
    let is_peppols = |id: &&str| id.starts_with("urn:fdc:peppol.eu:") || id.starts_with("urn:peppol:");
    routing.profile_id.as_deref().filter(is_peppols).unwrap_or(BILLING).to_owned()
}

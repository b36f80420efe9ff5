//! Where each business term of EN 16931 stands in UBL and in CII, so that a rule is written once.

use super::{Syntax, tree::Path};

#[derive(Clone, Copy)]
pub(super) struct Term {
    /// What a message calls it.
    pub label: &'static str,
    ubl: &'static str,
    cii: &'static str,
}

impl Path for Term {
    fn steps(self, syntax: Syntax) -> &'static str {
        if syntax.is_ubl() { self.ubl } else { self.cii }
    }
}

macro_rules! terms {
    ($($name:ident $label:literal: $ubl:literal, $cii:literal;)*) => {
        $(pub(super) const $name: Term = Term { label: $label, ubl: $ubl, cii: $cii };)*
    };
}

terms! {
    // Below the root.
    SPECIFICATION "specification identifier (BT-24)": "CustomizationID",
        "ExchangedDocumentContext/GuidelineSpecifiedDocumentContextParameter/ID";
    PROCESS "business process (BT-23)": "ProfileID",
        "ExchangedDocumentContext/BusinessProcessSpecifiedDocumentContextParameter/ID";
    NUMBER "invoice number (BT-1)": "ID", "ExchangedDocument/ID";
    ISSUE_DATE "issue date (BT-2)": "IssueDate", "ExchangedDocument/IssueDateTime/DateTimeString";
    TYPE_CODE "type code (BT-3)": "InvoiceTypeCode|CreditNoteTypeCode", "ExchangedDocument/TypeCode";
    AGREEMENT "trade agreement": ".", "SupplyChainTradeTransaction/ApplicableHeaderTradeAgreement";
    SETTLEMENT "trade settlement": ".", "SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement";

    // Below the agreement.
    BUYER_REFERENCE "buyer reference (BT-10)": "BuyerReference", "BuyerReference";
    SELLER "seller (BG-4)": "AccountingSupplierParty/Party", "SellerTradeParty";
    BUYER "buyer (BG-7)": "AccountingCustomerParty/Party", "BuyerTradeParty";
    REPRESENTATIVE "tax representative (BG-11)": "TaxRepresentativeParty",
        "SellerTaxRepresentativeTradeParty";
    SUPPORTING "supporting document (BG-24)": "AdditionalDocumentReference", "AdditionalReferencedDocument";

    // Below a reference to a document.
    REFERENCE "document number": "ID", "IssuerAssignedID";
    REFERENCE_DATE "document date": "IssueDate", "FormattedIssueDateTime/DateTimeString";
    ATTACHMENT "attached document (BT-125)": "Attachment/EmbeddedDocumentBinaryObject",
        "AttachmentBinaryObject";

    // Below a party.
    LEGAL_NAME "registered name": "PartyLegalEntity/RegistrationName", "Name";
    PARTY_ID "identifier": "PartyIdentification/ID", "ID|GlobalID";
    LEGAL_ID "legal registration identifier": "PartyLegalEntity/CompanyID", "SpecifiedLegalOrganization/ID";
    TAX_ID "tax identifier": "PartyTaxScheme/CompanyID", "SpecifiedTaxRegistration/ID";
    ENDPOINT "electronic address": "EndpointID", "URIUniversalCommunication/URIID";
    ADDRESS "postal address": "PostalAddress", "PostalTradeAddress";
    CONTACT "contact": "Contact", "DefinedTradeContact";

    // Below a contact.
    EMAIL "e-mail address": "ElectronicMail", "EmailURIUniversalCommunication/URIID";

    // Below an address.
    COUNTRY "country code": "Country/IdentificationCode", "CountryID";

    // Below the settlement.
    CURRENCY "currency (BT-5)": "DocumentCurrencyCode", "InvoiceCurrencyCode";
    PRECEDING "preceding invoice (BG-3)": "BillingReference/InvoiceDocumentReference",
        "InvoiceReferencedDocument";
    TOTALS "totals (BG-22)": "LegalMonetaryTotal", "SpecifiedTradeSettlementHeaderMonetarySummation";

    // Below a VAT category.
    TAX_SCHEME "tax scheme": "TaxScheme/ID", "TypeCode";

    // Below the totals.
    GROSS_TOTAL "total with VAT (BT-112)": "TaxInclusiveAmount", "GrandTotalAmount";

    // Below an identifier.
    SCHEME "scheme": "@schemeID", "@schemeID";
}

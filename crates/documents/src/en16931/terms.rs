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

    fn label(self) -> &'static str {
        self.label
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
    NOTE "note (BG-1)": "Note", "ExchangedDocument/IncludedNote";
    LINE "invoice line (BG-25)": "InvoiceLine|CreditNoteLine",
        "SupplyChainTradeTransaction/IncludedSupplyChainTradeLineItem";
    AGREEMENT "trade agreement": ".", "SupplyChainTradeTransaction/ApplicableHeaderTradeAgreement";
    DELIVERY "delivery information (BG-13)": "Delivery",
        "SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery";
    SETTLEMENT "trade settlement": ".", "SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement";

    // Below the agreement.
    BUYER_REFERENCE "buyer reference (BT-10)": "BuyerReference", "BuyerReference";
    SELLER "seller (BG-4)": "AccountingSupplierParty/Party", "SellerTradeParty";
    BUYER "buyer (BG-7)": "AccountingCustomerParty/Party", "BuyerTradeParty";
    REPRESENTATIVE "tax representative (BG-11)": "TaxRepresentativeParty",
        "SellerTaxRepresentativeTradeParty";
    ORDER "order reference (BT-13)": "OrderReference/ID", "BuyerOrderReferencedDocument/IssuerAssignedID";
    CONTRACT "contract reference (BT-12)": "ContractDocumentReference/ID",
        "ContractReferencedDocument/IssuerAssignedID";
    SUPPORTING "supporting document (BG-24)": "AdditionalDocumentReference", "AdditionalReferencedDocument";

    // Below a reference to a document.
    REFERENCE "document number": "ID", "IssuerAssignedID";
    REFERENCE_DATE "document date": "IssueDate", "FormattedIssueDateTime/DateTimeString";
    REFERENCE_TYPE "document type": "DocumentTypeCode", "TypeCode";
    REFERENCE_TITLE "document description (BT-123)": "DocumentDescription", "Name";
    LINK "document location (BT-124)": "Attachment/ExternalReference/URI", "URIID";
    ATTACHMENT "attached document (BT-125)": "Attachment/EmbeddedDocumentBinaryObject",
        "AttachmentBinaryObject";

    // Below a party.
    LEGAL_NAME "registered name": "PartyLegalEntity/RegistrationName", "Name";
    NAME "name": "PartyName/Name", "Name";
    TRADING_NAME "trading name": "PartyName/Name", "SpecifiedLegalOrganization/TradingBusinessName";
    GLOBAL_ID "identifier in a scheme": "PartyIdentification/ID", "GlobalID";
    PARTY_ID "identifier": "PartyIdentification/ID", "ID|GlobalID";
    LEGAL_ID "legal registration identifier": "PartyLegalEntity/CompanyID", "SpecifiedLegalOrganization/ID";
    TAX_ID "tax identifier": "PartyTaxScheme/CompanyID", "SpecifiedTaxRegistration/ID";
    ENDPOINT "electronic address": "EndpointID", "URIUniversalCommunication/URIID";
    ADDRESS "postal address": "PostalAddress", "PostalTradeAddress";
    CONTACT "contact": "Contact", "DefinedTradeContact";

    // Below a contact.
    CONTACT_NAME "contact name": "Name", "PersonName|DepartmentName";
    PHONE "telephone number": "Telephone", "TelephoneUniversalCommunication/CompleteNumber";
    EMAIL "e-mail address": "ElectronicMail", "EmailURIUniversalCommunication/URIID";

    // Below an address.
    STREET "first address line": "StreetName", "LineOne";
    STREET_2 "second address line": "AdditionalStreetName", "LineTwo";
    STREET_3 "third address line": "AddressLine/Line", "LineThree";
    CITY "city": "CityName", "CityName";
    POST_CODE "post code": "PostalZone", "PostcodeCode";
    SUBDIVISION "country subdivision": "CountrySubentity", "CountrySubDivisionName";
    COUNTRY "country code": "Country/IdentificationCode", "CountryID";

    // Below the delivery.
    DELIVERY_DATE "delivery date (BT-72)": "ActualDeliveryDate",
        "ActualDeliverySupplyChainEvent/OccurrenceDateTime/DateTimeString";
    DELIVERY_ADDRESS "delivery address (BG-15)": "DeliveryLocation/Address",
        "ShipToTradeParty/PostalTradeAddress";

    // Below the settlement.
    CURRENCY "currency (BT-5)": "DocumentCurrencyCode", "InvoiceCurrencyCode";
    VAT_CURRENCY "VAT accounting currency (BT-6)": "TaxCurrencyCode", "TaxCurrencyCode";
    VAT_DATE "VAT date (BT-7)": "TaxPointDate", "ApplicableTradeTax/TaxPointDate/DateString";
    DUE_DATE "due date (BT-9)": "DueDate", "SpecifiedTradePaymentTerms/DueDateDateTime/DateTimeString";
    PAYEE "payee (BG-10)": "PayeeParty", "PayeeTradeParty";
    PAYMENT "payment instructions (BG-16)": "PaymentMeans", "SpecifiedTradeSettlementPaymentMeans";
    PAYMENT_TERMS "payment terms (BT-20)": "PaymentTerms/Note", "SpecifiedTradePaymentTerms/Description";
    PRECEDING "preceding invoice (BG-3)": "BillingReference/InvoiceDocumentReference",
        "InvoiceReferencedDocument";
    BREAKDOWN "VAT breakdown (BG-23)": "TaxTotal/TaxSubtotal", "ApplicableTradeTax";
    VAT_TOTAL "total VAT (BT-110, BT-111)": "TaxTotal/TaxAmount",
        "SpecifiedTradeSettlementHeaderMonetarySummation/TaxTotalAmount";
    TOTALS "totals (BG-22)": "LegalMonetaryTotal", "SpecifiedTradeSettlementHeaderMonetarySummation";

    // Below the settlement, of the invoice or of a line.
    PERIOD "invoicing period": "InvoicePeriod", "BillingSpecifiedPeriod";
    ADJUSTMENT "allowance or charge": "AllowanceCharge", "SpecifiedTradeAllowanceCharge";

    // Below a period.
    START "start date": "StartDate", "StartDateTime/DateTimeString";
    END "end date": "EndDate", "EndDateTime/DateTimeString";

    // Below payment instructions.
    MEANS "payment means code (BT-81)": "PaymentMeansCode", "TypeCode";
    ACCOUNT "account to pay into (BG-17)": "PayeeFinancialAccount", "PayeePartyCreditorFinancialAccount";
    CARD "payment card (BG-18)": "CardAccount", "ApplicableTradeSettlementFinancialCard";
    DEBITED_ACCOUNT "debited account (BT-91)": "PaymentMandate/PayerFinancialAccount/ID",
        "PayerPartyDebtorFinancialAccount/IBANID";

    // Below an account.
    ACCOUNT_ID "account number (BT-84)": "ID", "IBANID|ProprietaryID";

    // Below an allowance or charge.
    IS_CHARGE "charge indicator": "ChargeIndicator", "ChargeIndicator/Indicator";
    AMOUNT "amount": "Amount", "ActualAmount";
    BASE "base amount": "BaseAmount", "BasisAmount";
    PERCENTAGE "percentage": "MultiplierFactorNumeric", "CalculationPercent";
    REASON "reason": "AllowanceChargeReason", "Reason";
    REASON_CODE "reason code": "AllowanceChargeReasonCode", "ReasonCode";
    ADJUSTMENT_TAX "VAT category": "TaxCategory", "CategoryTradeTax";

    // Below a row of the VAT breakdown.
    TAXABLE "taxable amount (BT-116)": "TaxableAmount", "BasisAmount";
    TAX "VAT amount (BT-117)": "TaxAmount", "CalculatedAmount";
    BREAKDOWN_TAX "VAT category (BT-118)": "TaxCategory", ".";

    // Below a VAT category.
    CATEGORY "VAT category code": "ID", "CategoryCode";
    RATE "VAT rate": "Percent", "RateApplicablePercent";
    TAX_SCHEME "tax scheme": "TaxScheme/ID", "TypeCode";
    EXEMPTION "exemption reason (BT-120)": "TaxExemptionReason", "ExemptionReason";
    EXEMPTION_CODE "exemption reason code (BT-121)": "TaxExemptionReasonCode", "ExemptionReasonCode";

    // Below the totals.
    LINES_TOTAL "sum of lines (BT-106)": "LineExtensionAmount", "LineTotalAmount";
    ALLOWANCES_TOTAL "sum of allowances (BT-107)": "AllowanceTotalAmount", "AllowanceTotalAmount";
    CHARGES_TOTAL "sum of charges (BT-108)": "ChargeTotalAmount", "ChargeTotalAmount";
    NET_TOTAL "total without VAT (BT-109)": "TaxExclusiveAmount", "TaxBasisTotalAmount";
    GROSS_TOTAL "total with VAT (BT-112)": "TaxInclusiveAmount", "GrandTotalAmount";
    PAID "paid amount (BT-113)": "PrepaidAmount", "TotalPrepaidAmount";
    ROUNDING "rounding amount (BT-114)": "PayableRoundingAmount", "RoundingAmount";
    DUE "amount due (BT-115)": "PayableAmount", "DuePayableAmount";

    // Below a line.
    LINE_ID "line identifier (BT-126)": "ID", "AssociatedDocumentLineDocument/LineID";
    LINE_NOTE "line note (BT-127)": "Note", "AssociatedDocumentLineDocument/IncludedNote/Content";
    LINE_OBJECT "invoiced object (BT-128)": "DocumentReference",
        "SpecifiedLineTradeSettlement/AdditionalReferencedDocument";
    LINE_ROLE "role among sub-lines": "BillingReference/InvoiceDocumentReference/DocumentStatusCode",
        "AssociatedDocumentLineDocument/LineStatusReasonCode";
    QUANTITY "quantity (BT-129)": "InvoicedQuantity|CreditedQuantity",
        "SpecifiedLineTradeDelivery/BilledQuantity";
    LINE_NET "line net amount (BT-131)": "LineExtensionAmount",
        "SpecifiedLineTradeSettlement/SpecifiedTradeSettlementLineMonetarySummation/LineTotalAmount";
    LINE_SETTLEMENT "line settlement": ".", "SpecifiedLineTradeSettlement";
    LINE_TAX "VAT category (BT-151)": "Item/ClassifiedTaxCategory",
        "SpecifiedLineTradeSettlement/ApplicableTradeTax";
    PRICE "net price (BT-146)": "Price/PriceAmount",
        "SpecifiedLineTradeAgreement/NetPriceProductTradePrice/ChargeAmount";
    GROSS_PRICE "gross price (BT-148)": "Price/AllowanceCharge/BaseAmount",
        "SpecifiedLineTradeAgreement/GrossPriceProductTradePrice/ChargeAmount";
    PRICE_DISCOUNT "price discount (BT-147)": "Price/AllowanceCharge",
        "SpecifiedLineTradeAgreement/GrossPriceProductTradePrice/AppliedTradeAllowanceCharge";
    PRICE_BASE "price base quantity (BT-149)": "Price/BaseQuantity",
        "SpecifiedLineTradeAgreement/NetPriceProductTradePrice|GrossPriceProductTradePrice/BasisQuantity";
    ITEM_NAME "item name (BT-153)": "Item/Name", "SpecifiedTradeProduct/Name";
    ITEM_DESCRIPTION "item description (BT-154)": "Item/Description", "SpecifiedTradeProduct/Description";
    ITEM_ID "standard item identifier (BT-157)": "Item/StandardItemIdentification/ID",
        "SpecifiedTradeProduct/GlobalID";
    ITEM_CLASS "item classification (BT-158)": "Item/CommodityClassification/ItemClassificationCode",
        "SpecifiedTradeProduct/DesignatedProductClassification/ClassCode";
    PROPERTY "item attribute (BG-32)": "Item/AdditionalItemProperty",
        "SpecifiedTradeProduct/ApplicableProductCharacteristic";

    // Below an item attribute.
    PROPERTY_NAME "attribute name (BT-160)": "Name", "Description";
    PROPERTY_VALUE "attribute value (BT-161)": "Value", "Value";

    // Attributes.
    SCHEME "scheme": "@schemeID", "@schemeID";
    LIST "list": "@listID", "@listID";
    UNIT "unit": "@unitCode", "@unitCode";
    CURRENCY_ID "currency": "@currencyID", "@currencyID";
    MEDIA_TYPE "media type": "@mimeCode", "@mimeCode";

    // The parties that the French extension adds: below the agreement, then below the settlement.
    BUYER_AGENT "buyer's agent": "AccountingCustomerParty/Party/AgentParty", "BuyerAgentTradeParty";
    SELLER_AGENT "seller's agent": "AccountingSupplierParty/Party/AgentParty", "SalesAgentTradeParty";
    PAYER "payer": "PaymentMeans/PaymentMandate/PayerParty", "PayerTradeParty";
    INVOICEE "invoicee": "AccountingCustomerParty/Party/ServiceProviderParty/Party", "InvoiceeTradeParty";
    INVOICER "invoicer": "AccountingSupplierParty/Party/ServiceProviderParty/Party", "InvoicerTradeParty";
}

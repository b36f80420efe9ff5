//! The business terms that are shown as a label and a value, and where UBL and CII keep them.

use super::codes;
use crate::notation::{self, List};
use Kind::{Account, Amount, Code, Date, File, Quantity, Terms, Text};

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    /// Keeps its line breaks.
    Prose,
    /// Prose, in which entries for cash discounts are put into words.
    Terms,
    Amount,
    /// An amount in a table, whose head names the invoice's currency.
    Figure,
    Quantity,
    /// A quantity whose unit is shown elsewhere.
    Count,
    Percent,
    Date,
    Code(List),
    Account,
    TaxNumber,
    /// Base64, of which only the size is shown.
    File,
}

/// The label in Polish and English, the kind of value, and its paths.
pub type Term = (&'static str, &'static str, Kind, &'static str);

pub const ISSUE: &[Term] =
    &[("Data wystawienia", "Issue date", Date, "IssueDate|IssueDateTime/DateTimeString")];

#[rustfmt::skip]
pub const DUE: &[Term] = &[
    ("Termin płatności", "Due date", Date,
        "DueDate|PaymentMeans/PaymentDueDate|SpecifiedTradePaymentTerms/DueDateDateTime/DateTimeString"),
    ("Data obowiązku podatkowego", "VAT point date", Date,
        "TaxPointDate|ApplicableTradeTax/TaxPointDate/DateString"),
    ("Obowiązek podatkowy", "VAT becomes due", Code(codes::vat_point),
        "InvoicePeriod/DescriptionCode|ApplicableTradeTax/DueDateTypeCode"),
];

#[rustfmt::skip]
pub const DELIVERED: &[Term] = &[
    ("Data dostawy", "Delivery date", Date,
        "Delivery/ActualDeliveryDate|ActualDeliverySupplyChainEvent/OccurrenceDateTime/DateTimeString"),
];

pub const CURRENCIES: &[Term] = &[
    ("Waluta", "Currency", Text, "DocumentCurrencyCode|InvoiceCurrencyCode"),
    ("Waluta VAT", "VAT currency", Text, "TaxCurrencyCode"),
];

#[rustfmt::skip]
pub const TRADING_NAME: &[Term] = &[
    ("Nazwa handlowa", "Trading name", Text, "PartyName/Name|SpecifiedLegalOrganization/TradingBusinessName"),
];

#[rustfmt::skip]
pub const PARTY: &[Term] = &[
    ("Nr w rejestrze", "Registration no.", Text, "PartyLegalEntity/CompanyID|SpecifiedLegalOrganization/ID"),
    ("Identyfikator", "Identifier", Text, "PartyIdentification/ID|DeliveryLocation/ID|ID|GlobalID"),
    ("Informacje prawne", "Legal information", Text, "PartyLegalEntity/CompanyLegalForm|Description"),
    ("Adres elektroniczny", "Electronic address", Text, "EndpointID|URIUniversalCommunication/URIID"),
    ("Kontakt", "Contact", Text, "Contact/Name|DefinedTradeContact/PersonName|DefinedTradeContact/DepartmentName"),
    ("Telefon", "Phone", Text,
        "Contact/Telephone|DefinedTradeContact/TelephoneUniversalCommunication/CompleteNumber"),
    ("E-mail", "Email", Text, "Contact/ElectronicMail|DefinedTradeContact/EmailURIUniversalCommunication/URIID"),
];

#[rustfmt::skip]
pub const REFERENCES: &[Term] = &[
    ("Referencja nabywcy", "Buyer reference", Text, "BuyerReference"),
    ("Zamówienie", "Purchase order", Text, "OrderReference/ID|BuyerOrderReferencedDocument/IssuerAssignedID"),
    ("Zlecenie sprzedaży", "Sales order", Text,
        "OrderReference/SalesOrderID|SellerOrderReferencedDocument/IssuerAssignedID"),
    ("Umowa", "Contract", Text, "ContractDocumentReference/ID|ContractReferencedDocument/IssuerAssignedID"),
    ("Projekt", "Project", Text, "ProjectReference/ID|SpecifiedProcuringProject/ID"),
    ("Nazwa projektu", "Project name", Text, "SpecifiedProcuringProject/Name"),
    ("Przetarg lub część", "Tender or lot", Text, "OriginatorDocumentReference/ID"),
    ("Awizo wysyłki", "Despatch advice", Text,
        "DespatchDocumentReference/ID|DespatchAdviceReferencedDocument/IssuerAssignedID"),
    ("Potwierdzenie odbioru", "Receiving advice", Text,
        "ReceiptDocumentReference/ID|ReceivingAdviceReferencedDocument/IssuerAssignedID"),
    ("Konto księgowe", "Accounting reference", Text,
        "AccountingCost|ReceivableSpecifiedTradeAccountingAccount/ID"),
];

pub const SUPPORTING: &[Term] = &[
    ("Opis", "Description", Text, "DocumentDescription|Name"),
    ("Rodzaj odwołania", "Kind of reference", Text, "ReferenceTypeCode"),
    ("Adres", "Location", Text, "Attachment/ExternalReference/URI|URIID"),
    (
        "Załączony plik",
        "Embedded file",
        File,
        "Attachment/EmbeddedDocumentBinaryObject|AttachmentBinaryObject",
    ),
];

#[rustfmt::skip]
pub const LINE: &[Term] = &[
    ("Kod sprzedawcy", "Seller's item no.", Text,
        "Item/SellersItemIdentification/ID|SpecifiedTradeProduct/SellerAssignedID"),
    ("Kod nabywcy", "Buyer's item no.", Text,
        "Item/BuyersItemIdentification/ID|SpecifiedTradeProduct/BuyerAssignedID"),
    ("Kod standardowy", "Standard ID", Text, "Item/StandardItemIdentification/ID|SpecifiedTradeProduct/GlobalID"),
    ("Klasyfikacja", "Classification", Text,
        "Item/CommodityClassification/ItemClassificationCode|\
        SpecifiedTradeProduct/DesignatedProductClassification/ClassCode"),
    ("Pochodzenie", "Origin", Code(notation::country),
        "Item/OriginCountry/IdentificationCode|SpecifiedTradeProduct/OriginTradeCountry/ID"),
    ("Pozycja zamówienia", "Order line", Text,
        "OrderLineReference/LineID|SpecifiedLineTradeAgreement/BuyerOrderReferencedDocument/LineID"),
    ("Konto księgowe", "Accounting reference", Text,
        "AccountingCost|SpecifiedLineTradeSettlement/ReceivableSpecifiedTradeAccountingAccount/ID"),
    ("Cena przed rabatem", "Price before discount", Amount,
        "Price/AllowanceCharge/BaseAmount|SpecifiedLineTradeAgreement/GrossPriceProductTradePrice/ChargeAmount"),
    ("Cena przed rabatem za", "Price before discount is per", Quantity,
        "SpecifiedLineTradeAgreement/GrossPriceProductTradePrice/BasisQuantity"),
];

#[rustfmt::skip]
pub const PAYMENT: &[Term] = &[
    ("Warunki", "Terms", Terms, "PaymentTerms/Note|SpecifiedTradePaymentTerms/Description"),
    ("Tytuł płatności", "Payment reference", Text, "PaymentReference"),
    ("Mandat", "Mandate", Text, "SpecifiedTradePaymentTerms/DirectDebitMandateID"),
    ("Identyfikator wierzyciela", "Creditor ID", Text, "CreditorReferenceID"),
];

#[rustfmt::skip]
pub const MEANS: &[Term] = &[
    ("Forma", "Method", Code(codes::payment_means), "PaymentMeansCode|TypeCode"),
    ("Opis", "Details", Text, "Information|InstructionNote"),
    ("Rachunek", "Account", Account,
        "PayeeFinancialAccount/ID|PayeePartyCreditorFinancialAccount/IBANID|\
        PayeePartyCreditorFinancialAccount/ProprietaryID"),
    ("Nazwa rachunku", "Account name", Text,
        "PayeeFinancialAccount/Name|PayeePartyCreditorFinancialAccount/AccountName"),
    ("Bank (BIC)", "Bank (BIC)", Text,
        "PayeeFinancialAccount/FinancialInstitutionBranch/ID|PayeeSpecifiedCreditorFinancialInstitution/BICID"),
    ("Tytuł płatności", "Payment reference", Text, "PaymentID"),
    ("Karta", "Card", Text, "CardAccount/PrimaryAccountNumberID|ApplicableTradeSettlementFinancialCard/ID"),
    ("Sieć karty", "Card network", Text, "CardAccount/NetworkID"),
    ("Posiadacz karty", "Card holder", Text,
        "CardAccount/HolderName|ApplicableTradeSettlementFinancialCard/CardholderName"),
    ("Mandat", "Mandate", Text, "PaymentMandate/ID"),
    ("Rachunek obciążany", "Debited account", Account,
        "PaymentMandate/PayerFinancialAccount/ID|PayerPartyDebtorFinancialAccount/IBANID"),
];

#[rustfmt::skip]
pub const ORIGIN: &[Term] = &[
    ("Wersja UBL", "UBL version", Text, "UBLVersionID"),
    ("Specyfikacja", "Specification", Text,
        "CustomizationID|ExchangedDocumentContext/GuidelineSpecifiedDocumentContextParameter/ID"),
    ("Proces", "Process", Text,
        "ProfileID|ExchangedDocumentContext/BusinessProcessSpecifiedDocumentContextParameter/ID"),
];

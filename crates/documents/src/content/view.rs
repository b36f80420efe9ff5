//! A document's content as the API shows it.

use jiff::civil::Date;
use kwit_core::{Amount, Amounts, Corrected, TaxId, VatCategory};
use rust_decimal::Decimal;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Account, Address, Content, Line, Party};

/// What a document says, in the words of the JSON invoice. Every amount is signed.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct InvoiceContent {
    /// Such as `invoice`, `advance` or `correction`.
    #[serde(rename = "type")]
    pub kind: String,
    pub number: String,
    pub issue_date: Option<Date>,
    pub delivery_date: Option<Date>,
    pub period: Option<ContentPeriod>,
    pub currency: String,
    pub seller: ContentParty,
    pub buyer: ContentParty,
    pub third_parties: Vec<ContentParty>,
    /// A discount or charge on the whole invoice is a line too.
    pub lines: Vec<ContentLine>,
    pub amounts: Amounts,
    pub payment: ContentPayment,
    /// The earlier invoices that it names. Only a correction surely corrects them.
    pub corrects: Vec<Corrected>,
}

/// The first and the last day that are billed.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ContentPeriod {
    pub start: Date,
    pub end: Date,
}

/// Someone whom an invoice names.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ContentParty {
    pub name: Option<String>,
    pub tax_id: Option<TaxId>,
    /// With its scheme in front, if it has one, like `endpoint`.
    pub legal_id: Option<String>,
    pub endpoint: Option<String>,
    pub address: Option<Address>,
    pub contact_name: Option<String>,
    pub email: Option<String>,
    pub phone: Option<String>,
    /// Of a third party.
    pub role: Option<String>,
}

/// One thing that is sold.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ContentLine {
    pub name: String,
    #[schema(value_type = Option<String>)]
    pub quantity: Option<Decimal>,
    /// In words, or as a UN/ECE code.
    pub unit: Option<String>,
    pub unit_code: Option<String>,
    /// With VAT, if the invoice's prices are.
    #[schema(value_type = Option<String>)]
    pub unit_price: Option<Decimal>,
    /// Null, like `gross`, on a line that only names what is sold.
    pub net: Option<Amount>,
    pub gross: Option<Amount>,
    pub vat_category: Option<VatCategory>,
    /// In percent.
    #[schema(value_type = String)]
    pub vat_rate: Decimal,
    /// Whether it shows the state before a correction.
    pub before: bool,
}

/// When, where and how to pay.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ContentPayment {
    pub due_date: Option<Date>,
    /// As a JSON invoice names it, or `direct_debit`.
    pub method: Option<String>,
    pub terms: Option<String>,
    /// What to quote with the payment.
    pub reference: Option<String>,
    pub accounts: Vec<Account>,
    /// If the invoice says that it has been paid in full.
    pub paid_date: Option<Date>,
    /// Poland's split payment is required.
    pub split_payment: bool,
}

impl From<Content> for InvoiceContent {
    fn from(it: Content) -> Self {
        let split_payment = it.notices.get("poland").is_some_and(|flags| flags["split_payment"] == true);
        Self {
            kind: it.kind.to_string(),
            number: it.number,
            issue_date: it.issue_date,
            delivery_date: it.delivery_date,
            period: it.period.map(|(start, end)| ContentPeriod { start, end }),
            currency: it.currency,
            seller: it.seller.into(),
            buyer: it.buyer.into(),
            third_parties: it.third_parties.into_iter().map(Into::into).collect(),
            lines: it.lines.into_iter().map(Into::into).collect(),
            amounts: it.amounts,
            payment: ContentPayment {
                due_date: it.due_date,
                method: it.payment.method.map(str::to_owned),
                terms: it.payment.terms,
                reference: it.payment.reference,
                accounts: it.accounts,
                paid_date: it.payment.paid_date,
                split_payment,
            },
            corrects: it.refers_to,
        }
    }
}

impl From<Party> for ContentParty {
    fn from(it: Party) -> Self {
        let Party { name, tax_id, legal_id, endpoint, address, contact_name, email, phone, role, .. } = it;
        let role = role.map(|role| role.to_string()).or(it.role_description);
        Self { name, tax_id, legal_id, endpoint, address, contact_name, email, phone, role }
    }
}

impl From<Line> for ContentLine {
    fn from(it: Line) -> Self {
        let Line { name, quantity, unit, unit_code, unit_price, net, gross, .. } = it;
        let (vat_category, vat_rate, before) = (it.category, it.rate, it.is_before);
        Self { name, quantity, unit, unit_code, unit_price, net, gross, vat_category, vat_rate, before }
    }
}

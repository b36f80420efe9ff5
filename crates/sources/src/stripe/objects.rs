//! Stripe's objects, in their shapes from before and since `2025-03-31.basil`.
//!
//! No field changed its meaning under one name, so one type reads both shapes. That matters, since
//! an event's first lines and the further pages may come in different versions.

use std::collections::BTreeMap;

use jiff::civil::Date;
use kwit_core::billing::{DocumentNotice, SourceKind};
use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer, de::IgnoredAny};
use serde_json::Number;

use super::day_of;

#[derive(Clone, Default, Deserialize)]
pub(super) struct Metadata(BTreeMap<String, String>);

impl Metadata {
    /// Keys are typed by hand, so their case and the spaces around them do not count.
    pub fn get(&self, key: &str) -> Option<&str> {
        let found = self.0.iter().find(|(name, _)| name.trim().eq_ignore_ascii_case(key));
        found.map(|(_, value)| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }
}

#[derive(Deserialize)]
pub(super) struct List<T> {
    pub data: Vec<T>,
    pub has_more: bool,
}

/// An id, or the object that it was expanded into.
#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub(super) enum Reference {
    Id(String),
    Object { id: String },
}

impl Reference {
    pub fn id(&self) -> &str {
        let (Self::Id(id) | Self::Object { id }) = self;
        id
    }
}

/// What it takes to know of a document, in any version.
#[derive(Deserialize)]
pub(super) struct Head {
    pub id: String,
    pub number: Option<String>,
    pub status: Option<String>,
    created: Option<i64>,
    effective_at: Option<i64>,
    #[serde(default, deserialize_with = "or_default")]
    pub status_transitions: Transitions,
    /// Of a credit note.
    pub invoice: Option<Reference>,
}

#[derive(Default, Deserialize)]
pub(super) struct Transitions {
    finalized_at: Option<i64>,
    pub paid_at: Option<i64>,
}

impl Head {
    /// The date that Stripe prints.
    pub fn issue_date(&self) -> Option<Date> {
        day_of(self.effective_at.or(self.status_transitions.finalized_at).or(self.created)?)
    }

    pub fn is(&self, status: &str) -> bool {
        self.status.as_deref() == Some(status)
    }

    /// `None` if an id is not one that Stripe gives out.
    pub fn notice(&self, kind: SourceKind) -> Option<DocumentNotice> {
        let original = match kind {
            SourceKind::Invoice => None,
            SourceKind::CreditNote => {
                Some(self.invoice.as_ref().map(Reference::id).filter(|id| is_id(id))?.to_owned())
            }
        };
        is_id(&self.id).then(|| DocumentNotice {
            document: self.id.clone(),
            kind,
            number: self.number.clone(),
            issue_date: self.issue_date(),
            original,
            voided: self.is("void"),
            event: None,
        })
    }
}

/// Ids go into paths.
pub(super) fn is_id(text: &str) -> bool {
    (1..=255).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

/// An invoice or a credit note.
#[derive(Deserialize)]
pub(super) struct Document {
    #[serde(flatten)]
    pub head: Head,
    pub livemode: bool,
    pub currency: String,
    #[serde(default, deserialize_with = "or_default")]
    pub metadata: Metadata,
    pub lines: List<Item>,
    pub shipping_cost: Option<Shipping>,
    pub shipping_details: Option<Recipient>,
    pub total: i64,
    pub total_excluding_tax: Option<i64>,
    total_taxes: Option<Vec<Tax>>,
    total_tax_amounts: Option<Vec<Tax>>,
    tax_amounts: Option<Vec<Tax>>,

    pub customer: Option<CustomerReference>,
    pub customer_email: Option<String>,
    pub customer_name: Option<String>,
    pub customer_shipping: Option<Recipient>,
    #[serde(default, deserialize_with = "or_default")]
    pub custom_fields: Vec<CustomField>,
    pub customer_address: Option<Address>,
    #[serde(default, deserialize_with = "or_default")]
    pub customer_tax_ids: Vec<CustomerTaxId>,
    pub customer_tax_exempt: Option<String>,
    pub collection_method: Option<String>,
    pub due_date: Option<i64>,
    pub amount_paid: Option<i64>,
    pub issuer: Option<Typed>,
    /// Of a revision: the invoice that it takes the place of.
    pub from_invoice: Option<Predecessor>,
    parent: Option<Parent>,
    subscription_details: Option<Subscription>,

    /// Of a credit note, as is `reason`.
    pub memo: Option<String>,
    pub reason: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Typed {
    #[serde(rename = "type")]
    pub kind: String,
}

#[derive(Deserialize)]
pub(super) struct Predecessor {
    pub invoice: Reference,
}

#[derive(Deserialize)]
struct Parent {
    subscription_details: Option<Subscription>,
}

#[derive(Deserialize)]
struct Subscription {
    metadata: Option<Metadata>,
}

impl Document {
    pub fn total_taxes(&self) -> &[Tax] {
        let lists = [&self.total_taxes, &self.total_tax_amounts, &self.tax_amounts];
        lists.into_iter().find_map(Option::as_deref).unwrap_or_default()
    }

    /// From its own metadata or else its subscription's, which Stripe does not copy to it.
    pub fn label(&self, key: &str) -> Option<&str> {
        self.all_metadata().find_map(|metadata| metadata.get(key))
    }

    /// Its own, and then its subscription's.
    pub fn all_metadata(&self) -> impl Iterator<Item = &Metadata> {
        let details = self.parent.as_ref().and_then(|it| it.subscription_details.as_ref());
        let inherited = details.or(self.subscription_details.as_ref()).and_then(|it| it.metadata.as_ref());
        [&self.metadata].into_iter().chain(inherited)
    }

    /// Takes on what can change after a document is finalised.
    pub fn refresh(&mut self, current: Self) {
        (self.metadata, self.amount_paid) = (current.metadata, current.amount_paid);
        (self.head.status, self.head.status_transitions) =
            (current.head.status, current.head.status_transitions);
        self.livemode &= current.livemode;
    }
}

#[derive(Deserialize)]
pub(super) struct Address {
    pub line1: Option<String>,
    pub line2: Option<String>,
    pub postal_code: Option<String>,
    pub city: Option<String>,
    pub state: Option<String>,
    pub country: Option<String>,
}

/// Whom something is shipped to.
#[derive(Deserialize)]
pub(super) struct Recipient {
    pub address: Option<Address>,
}

impl Recipient {
    pub fn country(&self) -> Option<&str> {
        self.address.as_ref()?.country.as_deref().map(str::trim).filter(|it| !it.is_empty())
    }
}

#[derive(Deserialize)]
pub(super) struct CustomField {
    pub name: Option<String>,
    pub value: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum CustomerReference {
    Id(String),
    Expanded(Customer),
}

/// What the invoice does not copy from its customer.
#[derive(Deserialize)]
pub(super) struct Customer {
    pub business_name: Option<String>,
    /// Only where it was asked for.
    pub tax_ids: Option<List<IgnoredAny>>,
    #[serde(default, deserialize_with = "or_default")]
    pub metadata: Metadata,
}

#[derive(Deserialize)]
pub(super) struct CustomerTaxId {
    #[serde(rename = "type")]
    pub kind: String,
    pub value: Option<String>,
}

/// A line. Its amount is before discounts, and holds any inclusive tax.
#[derive(Clone, Default, Deserialize)]
pub(super) struct Item {
    pub id: String,
    pub description: Option<String>,
    pub amount: i64,
    pub quantity: Option<i64>,
    pub quantity_decimal: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub discount_amounts: Vec<Deduction>,
    /// The discounts again, and any billing credits.
    #[serde(default, deserialize_with = "or_default")]
    pub pretax_credit_amounts: Vec<Deduction>,
    taxes: Option<Vec<Tax>>,
    tax_amounts: Option<Vec<Tax>>,
    pub period: Option<Period>,
    /// With `proration`, the older shape's form of `parent`.
    #[serde(rename = "type")]
    kind: Option<String>,
    proration: Option<bool>,
    parent: Option<ItemParent>,
    /// On a credit note: the line that it credits.
    pub invoice_line_item: Option<String>,
}

#[derive(Clone, Deserialize)]
struct ItemParent {
    #[serde(rename = "type")]
    kind: Option<String>,
    invoice_item_details: Option<InvoiceItemDetails>,
}

#[derive(Clone, Deserialize)]
struct InvoiceItemDetails {
    proration: Option<bool>,
}

impl Item {
    /// Whether the seller added it, and so set its period. A proration has its subscription's.
    pub fn is_one_off(&self) -> bool {
        let parent = self.parent.as_ref();
        let kind = parent.and_then(|it| it.kind.as_deref()).or(self.kind.as_deref());
        let proration = parent.and_then(|it| it.invoice_item_details.as_ref()?.proration).or(self.proration);
        matches!(kind, Some("invoice_item_details" | "invoiceitem")) && proration != Some(true)
    }

    pub fn taxes(&self) -> &[Tax] {
        self.taxes.as_deref().or(self.tax_amounts.as_deref()).unwrap_or_default()
    }
}

#[derive(Clone, Deserialize)]
pub(super) struct Deduction {
    pub amount: i64,
    #[serde(rename = "type")]
    pub kind: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Period {
    pub start: i64,
    pub end: i64,
}

#[derive(Deserialize)]
pub(super) struct Shipping {
    amount_tax: i64,
    amount_total: i64,
    /// Only where it was asked for.
    pub taxes: Option<Vec<Tax>>,
}

impl Shipping {
    /// As a line with its tax on top, whichever way it was priced.
    pub fn item(&self) -> Item {
        let on_top = |tax: &Tax| Tax { inclusive: Some(false), tax_behavior: None, ..tax.clone() };
        Item {
            id: "shipping".to_owned(),
            invoice_line_item: Some("shipping".to_owned()),
            description: Some("Wysyłka".to_owned()),
            amount: self.amount_total.saturating_sub(self.amount_tax),
            taxes: Some(self.taxes.iter().flatten().map(on_top).collect()),
            ..Item::default()
        }
    }
}

/// One tax on a line, or its sum on a document. It has no percentage of its own.
#[derive(Clone, Deserialize)]
pub(super) struct Tax {
    pub amount: i64,
    taxability_reason: Option<String>,
    inclusive: Option<bool>,
    tax_behavior: Option<String>,
    #[serde(alias = "rate")]
    tax_rate: Option<Reference>,
    tax_rate_details: Option<TaxRateDetails>,
}

#[derive(Clone, Deserialize)]
struct TaxRateDetails {
    tax_rate: Reference,
}

impl Tax {
    /// Where the older shape has null, as for a rate that was set by hand, the newer has a word.
    pub fn reason(&self) -> Option<&str> {
        self.taxability_reason.as_deref().filter(|&reason| reason != "not_available")
    }

    pub fn is_inclusive(&self) -> bool {
        self.inclusive.unwrap_or(self.tax_behavior.as_deref() == Some("inclusive"))
    }

    pub fn rate_id(&self) -> Option<&str> {
        self.tax_rate_details.as_ref().map(|it| &it.tax_rate).or(self.tax_rate.as_ref()).map(Reference::id)
    }
}

#[derive(Deserialize)]
pub(super) struct TaxRate {
    percentage: Number,
    effective_percentage: Option<Number>,
    pub country: Option<String>,
    pub tax_type: Option<String>,
    pub rate_type: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub metadata: Metadata,
}

impl TaxRate {
    /// With automatic tax, `percentage` may be a statutory rate that was not charged.
    pub fn applied(&self) -> Option<Decimal> {
        // Stripe allows four decimals, and so few survive being printed from a float.
        let percent = self.effective_percentage.as_ref().unwrap_or(&self.percentage).to_string();
        let percent = Decimal::from_str_exact(&percent).ok()?.normalize();
        (Decimal::ZERO..=Decimal::ONE_HUNDRED).contains(&percent).then_some(percent)
    }
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

//! One thing that is sold.

use kwit_core::{Amount, VatCategory};
use rust_decimal::Decimal;
use serde_json::{Map, Value};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Line {
    pub name: String,
    /// Signed like the amounts.
    pub quantity: Option<Decimal>,
    /// In words, or as a UN/ECE code.
    pub unit: Option<String>,
    pub unit_code: Option<String>,
    /// With VAT, if the invoice's prices are.
    pub unit_price: Option<Decimal>,
    /// After any discount. `None`, like `gross`, on a line that only names what is sold.
    pub net: Option<Amount>,
    pub gross: Option<Amount>,
    pub category: Option<VatCategory>,
    /// In percent.
    pub rate: Decimal,
    /// Whether it shows the state before a correction. Its amounts are then the former ones.
    pub is_before: bool,
    /// The JSON line's `poland`, whose marks a correction must repeat.
    pub(crate) poland: Map<String, Value>,
    /// Everything that it says, to tell whether a correction changes it.
    pub(crate) fingerprint: String,
}

impl Line {
    /// What a charge or a discount is called when it gives no reason.
    pub(crate) fn unnamed(is_charge: bool) -> &'static str {
        if is_charge { "Charge" } else { "Discount" }
    }

    /// Sets both values from the one that a document gives.
    pub(crate) fn valued(self, net: Option<Decimal>, gross: Option<Decimal>) -> Self {
        let factor = Decimal::ONE.saturating_add(self.rate / Decimal::ONE_HUNDRED);
        let gross = gross.or(net.map(|net| net.saturating_mul(factor)));
        let net = net.or_else(|| gross?.checked_div(factor));
        Self { net: net.map(Amount::rounded), gross: gross.map(Amount::rounded), ..self }
    }
}

//! Polish VAT rates, and the rows of the summary that they are added up in.

use std::collections::BTreeMap;

use kwit_core::{Amount, VatCategory};
use rust_decimal::Decimal;

use super::Xml;
use crate::model::{Invoice, Registration, State, Sum, Sums, Vat};

/// A row of the summary, in the form's order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Band {
    Standard,
    FirstReduced,
    SecondReduced,
    Taxi,
    OneStopShop,
    Zero,
    IntraEu,
    Export,
    Exempt,
    Abroad,
    EuServices,
    ReverseCharge,
    Margin,
}

impl Band {
    /// `None` for a percentage that is not a Polish rate.
    pub(super) fn of(vat: Vat, invoice: &Invoice) -> Option<Self> {
        Some(match vat.category {
            VatCategory::Standard => {
                match u8::try_from(vat.percent).ok().filter(|_| vat.percent.is_integer())? {
                    23 | 22 => Self::Standard,
                    8 | 7 => Self::FirstReduced,
                    5 => Self::SecondReduced,
                    4 | 3 => Self::Taxi,
                    _ => return None,
                }
            }
            VatCategory::OneStopShop => Self::OneStopShop,
            VatCategory::Zero => Self::Zero,
            VatCategory::IntraEuSupply => Self::IntraEu,
            VatCategory::Export => Self::Export,
            VatCategory::Exempt => Self::Exempt,
            VatCategory::OutOfScope => Self::Abroad,
            VatCategory::EuServices => Self::EuServices,
            VatCategory::DomesticReverseCharge => Self::ReverseCharge,
            VatCategory::Margin => Self::Margin,
            VatCategory::ReverseCharge => match buyer_prefix(invoice) {
                Some("PL") => Self::ReverseCharge,
                // Northern Ireland is inside the EU's VAT area for goods only.
                Some("XI") | None => Self::Abroad,
                Some(_) => Self::EuServices,
            },
        })
    }

    /// The elements for the net sum and, where the band has any, for its VAT.
    fn elements(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Standard => ("P_13_1", Some("P_14_1")),
            Self::FirstReduced => ("P_13_2", Some("P_14_2")),
            Self::SecondReduced => ("P_13_3", Some("P_14_3")),
            Self::Taxi => ("P_13_4", Some("P_14_4")),
            Self::OneStopShop => ("P_13_5", Some("P_14_5")),
            Self::Zero => ("P_13_6_1", None),
            Self::IntraEu => ("P_13_6_2", None),
            Self::Export => ("P_13_6_3", None),
            Self::Exempt => ("P_13_7", None),
            Self::Abroad => ("P_13_8", None),
            Self::EuServices => ("P_13_9", None),
            Self::ReverseCharge => ("P_13_10", None),
            Self::Margin => ("P_13_11", None),
        }
    }

    fn has_polish_vat(self) -> bool {
        self <= Self::Taxi
    }

    /// Whether any row of the invoice falls in this band.
    pub(super) fn is_used(self, invoice: &Invoice, sums: &Sums<'_>) -> bool {
        sums.rates().any(|vat| Self::of(vat, invoice) == Some(self))
    }
}

/// The prefix of the buyer's VAT id, if it is from the EU.
pub(super) fn buyer_prefix(invoice: &Invoice) -> Option<&str> {
    match invoice.buyer.tax_id.as_ref()?.registration(invoice.buyer.address.as_ref()) {
        Ok(Registration::Eu { prefix, .. }) => Some(prefix),
        _ => None,
    }
}

/// A rate of 1 beside PLN is allowed, and says nothing.
pub(super) fn exchange_rate(invoice: &Invoice, state: &State<'_>) -> Option<Decimal> {
    state.exchange_rate.filter(|_| invoice.currency() != "PLN").map(|rate| rate.0)
}

/// A row's rate. `name` is the element for a Polish one, which the one-stop shop's extends.
pub(super) fn rate(xml: &mut Xml, name: &str, vat: Vat, invoice: &Invoice) {
    match Band::of(vat, invoice) {
        Some(Band::Standard | Band::FirstReduced | Band::SecondReduced | Band::Taxi) => {
            xml.number(name, Some(vat.percent))
        }
        Some(Band::OneStopShop) => xml.number(&format!("{name}_XII"), Some(vat.percent)),
        Some(Band::Zero) => xml.fixed(name, "0 KR"),
        Some(Band::IntraEu) => xml.fixed(name, "0 WDT"),
        Some(Band::Export) => xml.fixed(name, "0 EX"),
        Some(Band::Exempt) => xml.fixed(name, "zw"),
        Some(Band::Abroad) => xml.fixed(name, "np I"),
        Some(Band::EuServices) => xml.fixed(name, "np II"),
        Some(Band::ReverseCharge) => xml.fixed(name, "oo"),
        Some(Band::Margin) | None => {}
    }
}

pub(super) fn summary(xml: &mut Xml, invoice: &Invoice, sums: &Sums<'_>) {
    let mut bands = BTreeMap::<Band, (Sum, Decimal)>::new();
    for (vat, sum) in sums.invoiced.iter() {
        let Some(band) = Band::of(vat, invoice) else { continue };
        let (total, vat_in_pln) = bands.entry(band).or_default();
        *total = total.plus(sum);
        *vat_in_pln += sums.converted_vat.get(&vat).copied().unwrap_or_default();
    }
    let is_converted = invoice.currency() != "PLN" && !sums.converted_vat.is_empty();
    for (band, (sum, vat_in_pln)) in bands {
        let (net_name, vat_name) = band.elements();
        xml.amount(net_name, sum.net);
        if let Some(vat_name) = vat_name {
            xml.amount(vat_name, sum.vat);
            if is_converted && band.has_polish_vat() {
                xml.copy_at(
                    &format!("{vat_name}W"),
                    "/exchange_rate",
                    Some(Amount::new(vat_in_pln.normalize())),
                );
            }
        }
    }
}

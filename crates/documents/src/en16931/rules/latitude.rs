//! The core rules that a declared extension of EN 16931 sets aside or loosens.

use std::collections::BTreeSet;

use kwit_core::Channel;
use rust_decimal::Decimal;

use super::{is_among, xrechnung};
use crate::en16931::{invoice::Invoice, terms::*};

/// These have counterparts among XRechnung's own rules.
const XRECHNUNG_EXTENSION: &str = "BR-CL-10 BR-CL-11 BR-CL-21 BR-CL-24 BR-CL-25 BR-CL-26 BR-CO-16";
const FRENCH_EXTENSION: &str = "BR-27 BR-28 BR-38 BR-44 BR-54 BR-CO-22 BR-CO-24 BR-CL-07 BR-CL-10 BR-CL-20 \
    BR-CL-24 BR-O-02 BR-O-03 BR-O-04 BR-O-11 BR-O-12 BR-O-13 BR-O-14 BR-S-10 BR-Z-10 UBL-SR-04 UBL-SR-16 \
    UBL-SR-20 UBL-SR-34 UBL-SR-37 UBL-SR-52";
/// The rules that take each line to be a priced item that counts towards the totals.
const FLAT_LINES: &str = "BR-22 BR-23 BR-24 BR-26 BR-CO-04 BR-CO-10 BR-CO-12 UBL-SR-48 BR-S-01 BR-S-08 \
    BR-Z-01 BR-Z-08 BR-E-01 BR-E-08 BR-AE-01 BR-AE-08 BR-IC-01 BR-IC-08 BR-G-01 BR-G-08 BR-O-01 BR-O-08";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Latitude {
    None,
    XrechnungExtension,
    XrechnungCleanVehicles,
    /// EXTENDED-CTC-FR or Factur-X EXTENDED. Sums may be off by a cent for each part.
    Extended {
        parts: usize,
        has_flat_lines: bool,
    },
    /// Factur-X BASIC WL.
    WithoutLines,
}

impl Latitude {
    pub fn of(invoice: &Invoice<'_>, channel: Option<Channel>) -> Self {
        let profile = invoice.root.text(SPECIFICATION);
        match channel {
            Some(Channel::DeXrechnung) if profile == xrechnung::EXTENSION => Self::XrechnungExtension,
            Some(Channel::DeXrechnung) if profile == xrechnung::CLEAN_VEHICLES => {
                Self::XrechnungCleanVehicles
            }
            Some(Channel::FrPa) if profile.ends_with(":basicwl") => Self::WithoutLines,
            Some(Channel::FrPa) if profile.contains(":extended") => Self::Extended {
                parts: invoice.lines.len() + invoice.adjustments.len(),
                has_flat_lines: has_flat_lines(invoice),
            },
            _ => Self::None,
        }
    }

    pub fn waives(self, rule: &str) -> bool {
        match self {
            Self::None => false,
            Self::XrechnungExtension => is_among(rule, XRECHNUNG_EXTENSION),
            Self::XrechnungCleanVehicles => rule == "BR-CL-13",
            Self::Extended { has_flat_lines, .. } => {
                rule.starts_with("CII-")
                    || is_among(rule, FRENCH_EXTENSION)
                    || (!has_flat_lines && is_among(rule, FLAT_LINES))
            }
            Self::WithoutLines => rule == "BR-16" || (rule != "BR-CO-12" && is_among(rule, FLAT_LINES)),
        }
    }

    /// How far a sum may be off.
    pub fn slack(self) -> Decimal {
        match self {
            Self::Extended { parts, .. } => Decimal::from(parts) / Decimal::ONE_HUNDRED,
            _ => Decimal::ZERO,
        }
    }
}

/// No sub-lines, no logistics charges, and no VAT breakdown split by exemption reason.
fn has_flat_lines(invoice: &Invoice<'_>) -> bool {
    let mut rates = BTreeSet::new();
    let mut taxes = invoice.breakdown.iter().filter_map(|row| row.get(BREAKDOWN_TAX));
    !invoice.lines.iter().any(|line| line.has(LINE_ROLE))
        && !invoice.settlement.has("SpecifiedLogisticsServiceCharge")
        && taxes.all(|tax| rates.insert((tax.text(CATEGORY), tax.number(RATE))))
}

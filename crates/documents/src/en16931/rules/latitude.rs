//! The core rules that a declared extension of EN 16931, or an older edition, sets aside or loosens.

use std::{borrow::Cow, collections::BTreeSet};

use kwit_core::Channel;
use rust_decimal::Decimal;

use super::{is_among, xrechnung};
use crate::en16931::{invoice::Invoice, terms::*};

/// These have counterparts among XRechnung's own rules.
const XRECHNUNG_EXTENSION: &str = "BR-CL-10 BR-CL-11 BR-CL-21 BR-CL-24 BR-CL-25 BR-CL-26 BR-CO-16";
const FRENCH_EXTENSION: &str = "BR-27 BR-28 BR-38 BR-44 BR-54 BR-CO-22 BR-CO-24 BR-CL-07 BR-CL-10 BR-CL-20 \
    BR-CL-24 BR-O-02 BR-O-03 BR-O-04 BR-O-11 BR-O-12 BR-O-13 BR-O-14 BR-S-10 BR-Z-10 UBL-SR-04 UBL-SR-16 \
    UBL-SR-20 UBL-SR-34 UBL-SR-37 UBL-SR-52";
/// What CEN's edition 1.3.8 lacks, or words so that it never applies.
const AFTER_1_3_8: &str = "UBL-SR-22 UBL-SR-23 UBL-SR-51 UBL-SR-52 UBL-SR-53 UBL-SR-56";
/// The start of a rule's id today, and in that edition.
const NAMES_IN_1_3_8: [(&str, &str); 4] =
    [("UBL-SR-54", "BR-66"), ("UBL-SR-55", "BR-67"), ("BR-AF-", "BR-IG-"), ("BR-AG-", "BR-IP-")];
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
    /// ANAF's package 1.0.9 holds CEN's edition 1.3.8, with its code lists.
    Romania,
}

impl Latitude {
    pub fn of(invoice: &Invoice<'_>, channel: Option<Channel>) -> Self {
        let profile = invoice.root.text(SPECIFICATION);
        let extended = || Self::Extended {
            parts: invoice.lines.len() + invoice.adjustments.len(),
            has_flat_lines: has_flat_lines(invoice),
        };
        match channel {
            Some(Channel::DeXrechnung) if profile == xrechnung::EXTENSION => Self::XrechnungExtension,
            Some(Channel::DeXrechnung) if profile == xrechnung::CLEAN_VEHICLES => {
                Self::XrechnungCleanVehicles
            }
            Some(Channel::FrPa) if profile.ends_with(":basicwl") => Self::WithoutLines,
            Some(Channel::FrPa) if profile.contains(":extended") => extended(),
            // ZUGFeRD's EXTENDED is Factur-X's, and in Germany it goes through no channel.
            None if profile.ends_with("p0:extended") && !invoice.root.is_ubl() => extended(),
            Some(Channel::RoEfactura) => Self::Romania,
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
            Self::Romania => is_among(rule, AFTER_1_3_8),
        }
    }

    /// The id under which the network itself would report the rule.
    pub fn name_of(self, rule: &str) -> Cow<'_, str> {
        let older = NAMES_IN_1_3_8.iter().find(|(today, _)| self == Self::Romania && rule.starts_with(today));
        older.map_or(rule.into(), |(today, then)| rule.replacen(today, then, 1).into())
    }

    /// How far a sum may be off.
    pub fn tolerance(self) -> Decimal {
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

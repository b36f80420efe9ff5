//! The rules of CEN that Factur-X EXTENDED and BASIC WL waive.
//!
//! These belong to the format rather than to a channel: ZUGFeRD is the same format, and its invoices
//! are checked with no channel at all.

use std::collections::BTreeSet;

use rust_decimal::Decimal;

use super::{Waivers, is_among};
use crate::en16931::{invoice::Invoice, terms::*};

const REPLACED_IN_EXTENDED: &str = "BR-27 BR-28 BR-38 BR-44 BR-54 BR-CO-22 BR-CO-24 BR-CL-07 BR-CL-10 \
    BR-CL-20 BR-CL-24 BR-O-02 BR-O-03 BR-O-04 BR-O-11 BR-O-12 BR-O-13 BR-O-14 BR-S-10 BR-Z-10 UBL-SR-04 \
    UBL-SR-16 UBL-SR-20 UBL-SR-34 UBL-SR-37 UBL-SR-52";
/// The rules that take each line to be a priced item that counts towards the totals.
const FLAT_LINES: &str = "BR-22 BR-23 BR-24 BR-26 BR-CO-04 BR-CO-10 BR-CO-12 UBL-SR-48 BR-S-01 BR-S-08 \
    BR-Z-01 BR-Z-08 BR-E-01 BR-E-08 BR-AE-01 BR-AE-08 BR-IC-01 BR-IC-08 BR-G-01 BR-G-08 BR-O-01 BR-O-08";

/// For BASIC WL, whose invoices have no lines.
pub(in crate::en16931) const BASIC_WL: Waivers =
    Waivers::of_rules(|rule| rule == "BR-16" || (rule != "BR-CO-12" && is_among(rule, FLAT_LINES)));

/// For EXTENDED and EXTENDED-CTC-FR. A sum may be off by a cent for each
/// line, allowance and charge.
pub(in crate::en16931) fn extended(invoice: &Invoice<'_>) -> Waivers {
    fn is_replaced(rule: &str) -> bool {
        rule.starts_with("CII-") || is_among(rule, REPLACED_IN_EXTENDED)
    }
    Waivers {
        is_waived: if has_flat_lines(invoice) {
            is_replaced
        } else {
            |rule| is_replaced(rule) || is_among(rule, FLAT_LINES)
        },
        sum_tolerance: Decimal::from(invoice.lines.len() + invoice.adjustments.len()) / Decimal::ONE_HUNDRED,
    }
}

/// An invoice with no channel is held to all of CEN's rules, unless it is CII that declares EXTENDED.
pub(in crate::en16931) fn waivers_without_channel(invoice: &Invoice<'_>) -> Waivers {
    let is_extended = invoice.root.text(SPECIFICATION).ends_with("p0:extended") && !invoice.root.is_ubl();
    if is_extended { extended(invoice) } else { Waivers::NONE }
}

/// No sub-lines, no logistics charges, and no VAT breakdown split by exemption reason.
fn has_flat_lines(invoice: &Invoice<'_>) -> bool {
    let mut rates = BTreeSet::new();
    let mut taxes = invoice.breakdown.iter().filter_map(|row| row.get(BREAKDOWN_TAX));
    !invoice.lines.iter().any(|line| line.has(LINE_ROLE))
        && !invoice.settlement.has("SpecifiedLogisticsServiceCharge")
        && taxes.all(|tax| rates.insert((tax.text(CATEGORY), tax.number(RATE))))
}

//! The rows of the VAT summary, and the lines that belong in each.

use super::fields::{Fields, Line, Stated};
use kwit_core::VatCategory::{self, *};

/// One row of the summary.
pub(super) struct Band {
    pub net: &'static str,
    pub vat: Option<&'static str>,
    pub category: VatCategory,
    /// The rates that a line may name, today's first. `0` and `np` are FA(2)'s.
    pub rates: &'static [&'static str],
}

pub(super) const BANDS: [Band; 13] = [
    Band { net: "P_13_1", vat: Some("P_14_1"), category: Standard, rates: &["23", "22"] },
    Band { net: "P_13_2", vat: Some("P_14_2"), category: Standard, rates: &["8", "7"] },
    Band { net: "P_13_3", vat: Some("P_14_3"), category: Standard, rates: &["5"] },
    Band { net: "P_13_4", vat: Some("P_14_4"), category: Standard, rates: &["4", "3"] },
    Band { net: "P_13_5", vat: Some("P_14_5"), category: OneStopShop, rates: &[] },
    Band { net: "P_13_6_1", vat: None, category: Zero, rates: &["0 KR", "0"] },
    Band { net: "P_13_6_2", vat: None, category: IntraEuSupply, rates: &["0 WDT", "0"] },
    Band { net: "P_13_6_3", vat: None, category: Export, rates: &["0 EX", "0"] },
    Band { net: "P_13_7", vat: None, category: Exempt, rates: &["zw"] },
    Band { net: "P_13_8", vat: None, category: OutOfScope, rates: &["np I", "np"] },
    Band { net: "P_13_9", vat: None, category: EuServices, rates: &["np II", "np"] },
    Band { net: "P_13_10", vat: None, category: DomesticReverseCharge, rates: &["oo"] },
    Band { net: "P_13_11", vat: None, category: Margin, rates: &[] },
];

impl Fields {
    /// The place in [`BANDS`] of the row that a line belongs in.
    pub fn band_of(&self, line: &Line) -> Option<usize> {
        let is_stated = |band: &usize| self.summary[*band].net.is_some_and(|net| !net.value.is_zero());
        let of = |category| BANDS.iter().position(|band| band.category == category);
        match (line.foreign_rate, line.rate.as_deref()) {
            (Some(_), _) => of(OneStopShop),
            // A sale under the margin scheme shows no rate.
            (None, None) => of(Margin).filter(|_| self.is_margin),
            (None, Some(rate)) => {
                let mut fitting = (0..BANDS.len()).filter(|band| BANDS[*band].rates.contains(&rate));
                fitting.clone().find(is_stated).or_else(|| fitting.next())
            }
        }
    }

    /// The net sum in a category, and the element that states it, unless it is zero.
    pub fn net_in(&self, category: VatCategory) -> Option<(&'static str, Stated)> {
        let mut rows = BANDS.iter().zip(&self.summary).filter(|(band, _)| band.category == category);
        rows.find_map(|(band, sums)| Some((band.net, sums.net.filter(|net| !net.value.is_zero())?)))
    }
}

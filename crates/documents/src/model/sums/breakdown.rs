//! Net amounts and their VAT, rate by rate (BG-23).

use std::{collections::BTreeMap, ops::Sub};

use rust_decimal::Decimal;

use super::rounding::{self, TooLarge};
use crate::model::Vat;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Sum {
    pub(crate) net: Decimal,
    pub(crate) vat: Decimal,
}

impl Sum {
    pub(super) fn of(amount: Decimal, vat: Vat, is_gross: bool) -> Result<Self, TooLarge> {
        if is_gross {
            rounding::vat_within(amount, vat.percent).map(|vat| Self { net: amount - vat, vat })
        } else {
            rounding::percent_of(amount, vat.percent).map(|vat| Self { net: amount, vat })
        }
    }

    pub(crate) fn gross(self) -> Decimal {
        self.net + self.vat
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self { net: self.net + other.net, vat: self.vat + other.vat }
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Breakdown(BTreeMap<Vat, Sum>);

impl Breakdown {
    pub(crate) fn add(&mut self, vat: Vat, sum: Sum) {
        let entry = self.0.entry(vat).or_default();
        *entry = entry.plus(sum);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Vat, Sum)> {
        self.0.iter().map(|(vat, sum)| (*vat, *sum))
    }

    pub(crate) fn total(&self) -> Sum {
        self.0.values().copied().fold(Sum::default(), Sum::plus)
    }
}

impl Sub<&Self> for Breakdown {
    type Output = Self;

    fn sub(mut self, other: &Self) -> Self {
        for (vat, sum) in other.iter() {
            self.add(vat, Sum { net: -sum.net, vat: -sum.vat });
        }
        self
    }
}

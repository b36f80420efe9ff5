//! An invoice's sums as EN 16931 wants them: net entries that add up exactly, rate by rate.
//!
//! The standard knows neither "before and after" nor an order that is invoiced in parts. So former
//! lines are taken back, an advance is a line of its own, and a correction downwards is a credit
//! note with every sign turned.

use std::collections::BTreeMap;

use kwit_core::VatCategory;
use rust_decimal::Decimal;

use crate::model::{Invoice, InvoiceType, Item, Row, Sum, Sums, Vat};

/// A category of UNTDID 5305 with its rate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::en16931) struct Category {
    pub code: &'static str,
    pub percent: Decimal,
}

pub(in crate::en16931) struct Entry<'a> {
    /// `None` for an advance that is received or deducted.
    pub row: Option<&'a Row<'a>>,
    pub category: Category,
    /// -1 if the row's figures are turned round.
    pub sign: Decimal,
    pub net: Decimal,
}

pub(in crate::en16931) struct Entries<'a> {
    pub is_credit: bool,
    pub lines: Vec<Entry<'a>>,
    /// Discounts, which are negative, and charges.
    pub adjustments: Vec<Entry<'a>>,
    pub breakdown: BTreeMap<Category, Sum>,
}

impl<'a> Entries<'a> {
    pub fn of(invoice: &Invoice, sums: &'a Sums<'a>, category: impl Fn(Vat) -> Category) -> Self {
        let is_credit = sums.invoiced.total().gross() < Decimal::ZERO;
        let mut entries =
            Self { is_credit, lines: Vec::new(), adjustments: Vec::new(), breakdown: BTreeMap::new() };
        let sign = entries.sign();
        for (vat, sum) in sums.invoiced.iter() {
            let total = entries.breakdown.entry(category(vat)).or_default();
            *total = total.plus(Sum { net: sum.net * sign, vat: sum.vat * sign });
        }

        let kind = invoice.kind();
        let states = sums.before.iter().map(|before| (before, -sign)).chain([(&sums.after, sign)]);
        // An advance invoice's lines are the order, which it is not for.
        for (state, sign) in states.filter(|_| !kind.is_advance()) {
            for row in &state.rows {
                let list = if matches!(row.item, Item::Line(_)) {
                    &mut entries.lines
                } else {
                    &mut entries.adjustments
                };
                list.push(Entry {
                    row: Some(row),
                    category: category(row.vat),
                    sign,
                    net: row.sum.net * sign,
                });
            }
        }

        // A rebate on a period's supplies has no line of its own, and the standard needs one.
        if entries.lines.is_empty() && kind == InvoiceType::Correction {
            std::mem::swap(&mut entries.lines, &mut entries.adjustments);
        }

        let mut rests: BTreeMap<_, _> =
            entries.breakdown.iter().map(|(&category, sum)| (category, sum.net)).collect();
        for entry in entries.lines.iter().chain(&entries.adjustments) {
            *rests.entry(entry.category).or_default() -= entry.net;
        }
        for (category, rest) in rests.into_iter().filter(|(_, rest)| !rest.is_zero()) {
            let of_advances = kind.is_advance() || kind.is_settlement();
            // Otherwise it is what gross prices leave over, line by line, and the largest bears it.
            let lines = entries.lines.iter_mut().filter(|line| line.category == category && !of_advances);
            match lines.max_by_key(|line| line.net.abs()) {
                Some(line) => line.net += rest,
                None => entries.lines.push(Entry { row: None, category, sign, net: rest }),
            }
        }
        entries
    }

    /// What the invoice's own sums are multiplied by.
    pub fn sign(&self) -> Decimal {
        if self.is_credit { Decimal::NEGATIVE_ONE } else { Decimal::ONE }
    }

    pub fn uses(&self, code: &str) -> bool {
        self.breakdown.keys().any(|category| category.code == code)
    }
}

impl Category {
    /// Out of scope has no rate, though XRechnung wants one in the breakdown.
    pub(super) fn shown_percent(self, in_breakdown: bool) -> Option<Decimal> {
        Some(self.percent).filter(|_| self.code != "O" || in_breakdown)
    }
}

impl From<Vat> for Category {
    fn from(Vat { category, percent }: Vat) -> Self {
        let code = match category {
            VatCategory::Standard | VatCategory::OneStopShop => "S",
            VatCategory::Zero => "Z",
            VatCategory::Exempt | VatCategory::Margin => "E",
            VatCategory::IntraEuSupply => "K",
            VatCategory::Export => "G",
            VatCategory::ReverseCharge | VatCategory::DomesticReverseCharge | VatCategory::EuServices => "AE",
            VatCategory::OutOfScope => "O",
        };
        Self { code, percent: percent.normalize() }
    }
}

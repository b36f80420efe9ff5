//! The part of an order that an advance pays for.

use rust_decimal::Decimal;

use super::{Breakdown, Calculator, Sum};
use crate::model::{Advance, AdvanceInvoice, RatePart};

impl Calculator<'_, '_> {
    /// What an advance invoice documents. `at` is the path of the list.
    pub(super) fn received(&mut self, payments: &[Advance], order: &Breakdown, at: &str) -> Breakdown {
        // VAT is taken from the sum, as a settlement will take it from this invoice's total.
        let mut gross = Breakdown::default();
        let mut unassigned = Decimal::ZERO;
        for (index, payment) in payments.iter().enumerate() {
            if payment.by_rate.is_empty() {
                unassigned += payment.amount.0;
            } else {
                self.assign(payment.amount.0, &payment.by_rate, order, &format!("{at}/{index}"), &mut gross);
            }
        }
        self.assign(unassigned, &[], order, &format!("{at}/0"), &mut gross);
        self.with_vat(&gross, at)
    }

    /// What a settlement invoice deducts. Each advance is taxed on its own, as it was when invoiced.
    pub(super) fn deducted(&mut self, advances: &[AdvanceInvoice], order: &Breakdown, at: &str) -> Breakdown {
        let mut deducted = Breakdown::default();
        for (index, advance) in advances.iter().enumerate() {
            let at = format!("{at}/{index}");
            let Some(amount) = advance.amount else {
                self.report
                    .missing(&format!("{at}/amount"), "give the advance's total with VAT, to be deducted");
                continue;
            };
            if amount.0 < Decimal::ZERO {
                self.report.field_error(
                    "json-value",
                    &format!("{at}/amount"),
                    "is negative; write it without the sign",
                );
            }
            let mut gross = Breakdown::default();
            self.assign(amount.0, &advance.by_rate, order, &at, &mut gross);
            for (vat, sum) in self.with_vat(&gross, &at).iter() {
                deducted.add(vat, sum);
            }
        }
        deducted
    }

    /// Adds an advance to `gross`, by its stated parts or else in proportion to the order.
    fn assign(
        &mut self,
        amount: Decimal,
        parts: &[RatePart],
        order: &Breakdown,
        at: &str,
        gross: &mut Breakdown,
    ) {
        let shares = if parts.is_empty() {
            let weights = order.iter().map(|(vat, sum)| (vat, sum.gross())).collect();
            self.spread(amount, &weights, at, "by_rate").unwrap_or_default()
        } else {
            let stated = parts.iter().map(|part| part.amount.0).sum();
            if stated != amount {
                self.mismatch(&format!("{at}/amount"), amount, stated, "its parts in `by_rate` come to");
            }
            let share = |(index, part): (usize, &RatePart)| {
                let at = format!("{at}/by_rate/{index}");
                Some((self.rate(part.vat_rate, part.vat_category, &at)?, part.amount.0))
            };
            parts.iter().enumerate().filter_map(share).collect()
        };
        for (vat, share) in shares {
            gross.add(vat, Sum { net: share, vat: Decimal::ZERO });
        }
    }

    fn with_vat(&mut self, gross: &Breakdown, at: &str) -> Breakdown {
        let mut taxed = Breakdown::default();
        for (vat, sum) in gross.iter() {
            taxed.add(vat, self.checked(Sum::of(sum.gross(), vat, true), at).unwrap_or_default());
        }
        taxed
    }
}

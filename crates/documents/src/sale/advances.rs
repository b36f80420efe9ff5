//! Holds a settlement invoice against the advances that it deducts.

use kwit_core::{Amount, Doubt, Finding};

use super::{Sale, buyer};
use crate::{content::Content, report::Shown};

impl Sale {
    /// Says so if `settlement` cannot deduct `amount` for this advance. Less than the whole is no
    /// fault, since an order may be settled in parts.
    pub(crate) fn deduction_doubt(&self, settlement: &Content, amount: Amount) -> Option<Finding> {
        let (name, standing, currency) = (self.name(), self.balance.gross, &self.original.currency);
        let message = if *currency != settlement.currency {
            format!("this deducts {amount} {}, but {name} is in {currency}", settlement.currency)
        } else if let Some(difference) = buyer::difference(&self.original, settlement) {
            difference
        } else if amount > standing + self.balance.tolerance() {
            format!(
                "this deducts {amount} {currency}, but {name} with its corrections so far stands at {standing}"
            )
        } else {
            let other = self.settled_by.as_ref().filter(|_| amount >= standing && !amount.is_zero())?;
            format!("this deducts the whole of {name}, which {} already deducts", Shown(other))
        };
        Some(Finding::doubt(Doubt::AdvanceMismatch, message))
    }
}

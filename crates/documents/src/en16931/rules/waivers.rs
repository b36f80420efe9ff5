//! How an extension of EN 16931, which an invoice declares in BT-24, relaxes CEN's rules.

use rust_decimal::Decimal;

pub(in crate::en16931) struct Waivers {
    /// Whether the rule with this id does not apply.
    pub is_waived: fn(&str) -> bool,
    /// How far a sum may be off.
    pub sum_tolerance: Decimal,
}

impl Waivers {
    pub const NONE: Self = Self::of_rules(|_| false);

    /// Waives some rules, and still wants exact sums.
    pub const fn of_rules(is_waived: fn(&str) -> bool) -> Self {
        Self { is_waived, sum_tolerance: Decimal::ZERO }
    }
}

//! Exact amounts.

use std::{
    fmt,
    iter::Sum,
    ops::{Add, Neg, Sub},
    str::FromStr,
};

use rust_decimal::{Decimal, RoundingStrategy};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// An exact amount of money, written as a string with at least two decimals.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String", into = "String")]
#[schema(value_type = String, example = "246.00")]
pub struct Amount(Decimal);

/// Text that is not an exact decimal.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("an amount is a decimal number with a point, such as 246.00")]
pub struct BadAmount;

impl Amount {
    pub fn new(mut value: Decimal) -> Self {
        if value.scale() < 2 {
            value.rescale(2);
        }
        Self(value)
    }

    /// To two places, with halves away from zero.
    pub fn rounded(value: Decimal) -> Self {
        Self::new(value.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero).normalize())
    }

    pub fn value(self) -> Decimal {
        self.0
    }

    pub fn is_zero(self) -> bool {
        self.0.is_zero()
    }
}

impl Default for Amount {
    fn default() -> Self {
        Self::new(Decimal::ZERO)
    }
}

/// Sums stop at the largest amount instead of overflowing, since amounts come from outside.
impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.0.saturating_add(other.0).normalize())
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.0.saturating_sub(other.0).normalize())
    }
}

impl Neg for Amount {
    type Output = Self;

    fn neg(self) -> Self {
        Self::default() - self
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Add::add)
    }
}

impl FromStr for Amount {
    type Err = BadAmount;

    fn from_str(text: &str) -> Result<Self, BadAmount> {
        Decimal::from_str_exact(text).map(Self::new).map_err(|_| BadAmount)
    }
}

impl TryFrom<String> for Amount {
    type Error = BadAmount;

    fn try_from(text: String) -> Result<Self, BadAmount> {
        text.parse()
    }
}

impl From<Amount> for String {
    fn from(amount: Amount) -> Self {
        amount.to_string()
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

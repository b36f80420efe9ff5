//! The only place that multiplies, divides or rounds.
//!
//! Halves round away from zero, as the Polish VAT Act has it (art. 106e(11)), so a correction to
//! zero mirrors its original exactly. Each result is below [`LIMIT`] and lists have a bounded
//! length, which is why plain addition elsewhere cannot overflow.

use rust_decimal::{Decimal, RoundingStrategy};

use crate::model::json::LIMIT;

/// A result that is past the limit, or has no value at all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct TooLarge;

type Rounded = Result<Decimal, TooLarge>;

fn round(value: Decimal, times: Decimal, over: Decimal, places: u32) -> Rounded {
    let exact = value.checked_mul(times).and_then(|product| product.checked_div(over)).ok_or(TooLarge)?;
    let rounded = exact.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero);
    if rounded.abs() < Decimal::from(LIMIT) { Ok(rounded) } else { Err(TooLarge) }
}

/// A quantity at a price, or an amount at an exchange rate.
pub(super) fn product(value: Decimal, factor: Decimal) -> Rounded {
    round(value, factor, Decimal::ONE, 2)
}

pub(super) fn percent_of(amount: Decimal, percent: Decimal) -> Rounded {
    round(amount, percent, Decimal::ONE_HUNDRED, 2)
}

/// The VAT that a gross amount contains.
pub(super) fn vat_within(gross: Decimal, percent: Decimal) -> Rounded {
    round(gross, percent, Decimal::ONE_HUNDRED + percent, 2)
}

pub(super) fn unit_price(amount: Decimal, quantity: Decimal) -> Rounded {
    round(amount, Decimal::ONE, quantity, 8)
}

/// Divides an amount in proportion to the weights. Rounding the running total, and not each share,
/// makes the shares add up to the amount.
pub(super) fn spread(amount: Decimal, weights: &[Decimal]) -> Result<Vec<Decimal>, TooLarge> {
    let whole: Decimal = weights.iter().sum();
    let (mut weighed, mut given) = (Decimal::ZERO, Decimal::ZERO);
    let share = |weight: &Decimal| {
        weighed += weight;
        let so_far = round(amount, weighed, whole, 2)?;
        Ok(so_far - std::mem::replace(&mut given, so_far))
    };
    weights.iter().map(share).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn d(text: &str) -> Decimal {
        text.parse().unwrap()
    }

    #[test]
    fn halves_round_away_from_zero() {
        assert_eq!(product(d("1"), d("1.005")), Ok(d("1.01")));
        assert_eq!(product(d("-1"), d("1.005")), Ok(d("-1.01")));
        assert_eq!(percent_of(d("0.50"), d("5")), Ok(d("0.03")));
        assert_eq!(vat_within(d("450"), d("23")), Ok(d("84.15")));
    }

    #[test]
    fn shares_add_up() {
        assert_eq!(spread(d("100"), &[d("1"); 3]), Ok(vec![d("33.33"), d("33.34"), d("33.33")]));
    }

    #[test]
    fn nothing_overflows() {
        assert_eq!(product(Decimal::MAX, Decimal::MAX), Err(TooLarge));
        assert_eq!(product(d("1000000"), d("1000000")), Err(TooLarge));
        assert_eq!(spread(d("1"), &[d("1"), d("-1")]), Err(TooLarge));
    }
}

//! What is known of VAT rates and exchange rates, to tell one that cannot be right.

use jiff::civil::{Date, date};
use rust_decimal::Decimal;

/// A country, a rate in tenths of a percent, its last day, and what applies since.
const EXPIRED: &[(&str, i64, Date, &str)] = &[
    ("PL", 220, date(2010, 12, 31), "23%"),
    ("PL", 70, date(2010, 12, 31), "8%"),
    ("PL", 30, date(2010, 12, 31), "4% or 5%"),
    ("DE", 160, date(2020, 12, 31), "19%"),
    ("DE", 50, date(2020, 12, 31), "7%"),
    ("FR", 196, date(2013, 12, 31), "20%"),
    ("FR", 70, date(2013, 12, 31), "10%"),
    ("RO", 240, date(2015, 12, 31), "21%"),
    ("RO", 200, date(2016, 12, 31), "21%"),
    ("RO", 190, date(2025, 7, 31), "21%"),
    ("RO", 50, date(2025, 7, 31), "11% or 21%"),
    // It ended with the two above, but for some dwellings a year later.
    ("RO", 90, date(2026, 7, 31), "11% or 21%"),
];

/// Says so if a country's rate had ended before `day`, the earliest that the sale can be dated to.
pub(crate) fn expired(country: &str, percent: Decimal, day: Date) -> Option<String> {
    let is_it = |row: &&(&str, i64, Date, &str)| row.0 == country && Decimal::new(row.1, 1) == percent;
    let (.., last_day, successor) = EXPIRED.iter().find(is_it).filter(|row| row.2 < day)?;
    Some(format!(
        "the VAT rate of {}% ended in {country} on {last_day}, and nothing dates this sale before {day}; \
         the rate is now {successor}",
        percent.normalize()
    ))
}

/// Roughly how many units of each currency 100 euros bought in 2025. Only a rate that is several
/// times off is doubted, so the figures need no upkeep. Currencies that move fast are left out.
const PER_100_EUROS: &[(&str, i64)] = &[
    ("AED", 410),
    ("AUD", 175),
    ("BGN", 196),
    ("CAD", 158),
    ("CHF", 94),
    ("CNY", 810),
    ("CZK", 2_470),
    ("DKK", 746),
    ("EUR", 100),
    ("GBP", 86),
    ("HKD", 880),
    ("HUF", 39_800),
    ("ILS", 390),
    ("INR", 9_800),
    ("ISK", 14_500),
    ("JPY", 16_900),
    ("KRW", 160_000),
    ("MDL", 1_960),
    ("NOK", 1_170),
    ("NZD", 194),
    ("PLN", 424),
    ("RON", 504),
    ("RSD", 11_700),
    ("SEK", 1_100),
    ("SGD", 147),
    ("UAH", 4_700),
    ("USD", 113),
];

/// Units of the currency that VAT is paid in, for one unit of the invoice's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct ExchangeRate {
    pub value: Decimal,
    /// How far the true rate may be from `value`.
    tolerance: Decimal,
}

impl ExchangeRate {
    /// A rate as a document names it, perhaps rounded to four places.
    pub fn stated(value: Decimal) -> Self {
        Self { value, tolerance: Decimal::new(5, 5) }
    }

    /// The rate at which `vat` came to `converted`, where each was rounded up to `terms` times.
    pub fn implied(vat: Decimal, converted: Decimal, terms: usize) -> Option<Self> {
        let exact = converted.checked_div(vat)?;
        let rounding = Decimal::new(5, 3) * Decimal::from(terms);
        let tolerance =
            rounding.checked_mul(Decimal::ONE.checked_add(exact.abs())?)?.checked_div(vat.abs())?;
        // Banks publish four places, so such a rate is the likely one if it gives the same amount.
        let gives_it = |rate: &Decimal| vat.saturating_mul(*rate).round_dp(2) == converted;
        let value = Some(exact.round_dp(4)).filter(gives_it).unwrap_or(exact.round_dp(6));
        Some(Self { value: value.normalize(), tolerance })
    }

    pub fn agrees_with(self, other: Self) -> bool {
        self.value.saturating_sub(other.value).abs() <= self.tolerance.saturating_add(other.tolerance)
    }

    /// Says why no bank can have published this rate from one currency to the other.
    pub fn implausibility(self, from: &str, to: &str) -> Option<ImplausibleRate> {
        let per_100_euros =
            |code| PER_100_EUROS.iter().find(|row| row.0 == code).map(|row| Decimal::from(row.1));
        let usual = per_100_euros(from).zip(per_100_euros(to)).map(|(from, to)| to / from);
        let is_within = |rate: Self, factor: Decimal| {
            usual.is_none_or(|usual| {
                Self::stated(rate.value.clamp(usual / factor, usual * factor)).agrees_with(rate)
            })
        };
        let is_plausible =
            is_within(self, Decimal::new(25, 1)) && self.value.saturating_add(self.tolerance) > Decimal::ZERO;
        let is_sharp = self.tolerance < Decimal::new(1, 3);
        let inverse = Decimal::ONE.checked_div(self.value).filter(|_| usual.is_some()).map(Self::stated);
        let (is_known_mistake, cause) = if self.value == Decimal::ONE && (is_sharp || !is_plausible) {
            (true, "as if it had not been converted at all")
        } else if is_plausible {
            return None;
        } else if inverse.is_some_and(|inverse| is_within(inverse, Decimal::new(13, 1))) {
            (true, "which looks upside down")
        } else {
            (false, "which is far from any published rate")
        };
        let hint = usual
            .and_then(|usual| usual.round_sf(2))
            .map(|usual| format!("; 1 {from} is about {usual} {to}"));
        let message = format!(
            "the VAT is converted at {} {to} for 1 {from}, {cause}{}",
            self.value,
            hint.unwrap_or_default()
        );
        Some(ImplausibleRate { message, is_known_mistake })
    }
}

/// The warning about an absurd rate that is none of the known mistakes.
pub(crate) const UNUSUAL_RATE: &str = "exchange-rate-unusual";

pub(crate) struct ImplausibleRate {
    pub message: String,
    /// Whether the rate is 1, or the inverse of the usual one.
    pub is_known_mistake: bool,
}

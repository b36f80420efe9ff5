//! What a VAT register needs from an FA document: its day of sale, its marks, and its sums in złoty.

use kwit_core::{Amount, Amounts, BookedRate, Booking, Conversion, RateAmounts};
use rust_decimal::Decimal;

use super::{
    bands::BANDS,
    fields::{Fields, Line},
};
use crate::rates::ExchangeRate;

const HOME_CURRENCY: &str = "PLN";

pub(super) fn of(fields: &Fields, amounts: &Amounts) -> Booking {
    Booking {
        sale_date: fields.last_supply,
        codes: fields.codes.iter().cloned().collect(),
        conversion: (fields.currency() != HOME_CURRENCY).then(|| conversion(fields, amounts)),
    }
}

/// FA states the VAT in złoty but not the net, which is worked out at the rates that the document names.
fn conversion(fields: &Fields, amounts: &Amounts) -> Conversion {
    let mut named = [false, true].map(|before| fields.exchange_rates(before)).concat();
    named.sort();
    named.dedup();
    let only_rate = named.first().copied().filter(|_| named.len() == 1);
    let is_believed = |&rate: &Decimal| {
        ExchangeRate::stated(rate).implausibility(fields.currency(), HOME_CURRENCY).is_none()
    };
    let are_believed = named.iter().all(is_believed);

    let convert = |row: &RateAmounts| {
        let worked_out = match only_rate {
            _ if !are_believed => None,
            Some(rate) => at_one_rate(row, rate),
            None => line_by_line(fields, row),
        };
        // A rate that does not give the VAT which the document states is not the one that was used.
        let fits = |(_, vat): &(Decimal, Decimal)| {
            row.converted_vat.is_none_or(|stated| is_near(stated.value(), *vat, row, fields, &named))
        };
        match worked_out.filter(fits) {
            Some((net, vat)) => BookedRate {
                category: row.category,
                rate: row.rate,
                net: Some(Amount::rounded(net)),
                vat: Some(row.converted_vat.unwrap_or(Amount::rounded(vat))),
            },
            None => {
                let unknown = BookedRate::converted(row, |_| None);
                // Its VAT has changed in złoty alone, so its net has too.
                let net = unknown.net.filter(|_| row.converted_vat.is_none_or(Amount::is_zero));
                BookedRate { net, vat: row.converted_vat.or(unknown.vat), ..unknown }
            }
        }
    };
    let unchanged = unchanged_rows(fields, amounts);
    let mut by_rate: Vec<_> = amounts.by_rate.iter().map(convert).collect();
    by_rate.extend(unchanged.iter().map(convert).filter(|row| row.net.is_none_or(|net| !net.is_zero())));
    let exchange_rate = only_rate.filter(|_| by_rate.iter().all(|row| row.net.is_some()));
    Conversion { currency: HOME_CURRENCY.to_owned(), exchange_rate, vat: None, by_rate }
}

/// The net and the VAT, not rounded.
fn at_one_rate(row: &RateAmounts, rate: Decimal) -> Option<(Decimal, Decimal)> {
    row.net.value().checked_mul(rate).zip(row.vat.value().checked_mul(rate))
}

/// `None` unless the lines of the row each have a rate, and either share it or add up to the row.
fn line_by_line(fields: &Fields, row: &RateAmounts) -> Option<(Decimal, Decimal)> {
    let lines = fields.lines.iter().filter(|line| rate_of(fields, line) == Some((row.category, row.rate)));
    let priced = lines.filter_map(|line| Some((line.signed_sums()?, line.exchange_rate)));
    let priced: Vec<_> = priced.map(|(sums, rate)| Some((sums, rate?))).collect::<Option<_>>()?;
    let (_, first_rate) = *priced.first()?;
    if priced.iter().all(|(_, rate)| *rate == first_rate) {
        return at_one_rate(row, first_rate);
    }
    let (mut own_net, mut net, mut vat) = (Decimal::ZERO, Decimal::ZERO, Decimal::ZERO);
    for ((line_net, line_vat), rate) in &priced {
        own_net = own_net.checked_add(*line_net)?;
        net = net.checked_add(line_net.checked_mul(*rate)?)?;
        vat = vat.checked_add(line_vat.checked_mul(*rate)?)?;
    }
    let rounding = Decimal::new(1, 2) * Decimal::from(priced.len());
    (own_net.checked_sub(row.net.value())?.abs() <= rounding).then_some((net, vat))
}

/// Rows that the summary leaves out because they come to nothing. A correction of the exchange rate alone
/// still changes them in złoty.
fn unchanged_rows(fields: &Fields, amounts: &Amounts) -> Vec<RateAmounts> {
    let mut rates: Vec<_> =
        fields.lines.iter().filter(|line| line.is_before).filter_map(|line| rate_of(fields, line)).collect();
    rates.sort();
    rates.dedup();
    rates.retain(|rate| amounts.by_rate.iter().all(|row| (row.category, row.rate) != *rate));
    let (net, vat) = Default::default();
    rates
        .into_iter()
        .map(|(category, rate)| RateAmounts { category, rate, net, vat, converted_vat: None })
        .collect()
}

fn rate_of(fields: &Fields, line: &Line) -> Option<(Option<kwit_core::VatCategory>, Decimal)> {
    Some((Some(BANDS[fields.band_of(line)?].category), line.percent().normalize()))
}

/// Allows for a cent of rounding on each line, before or after converting, and for rates cut to four places.
fn is_near(
    stated: Decimal,
    worked_out: Decimal,
    row: &RateAmounts,
    fields: &Fields,
    rates: &[Decimal],
) -> bool {
    let highest = rates.last().copied().unwrap_or_default().saturating_add(Decimal::ONE);
    let rounding = (Decimal::new(1, 2) * Decimal::from(1 + fields.rows().len())).saturating_mul(highest);
    let cut = row.vat.value().abs().saturating_mul(Decimal::new(5, 5));
    stated.saturating_sub(worked_out).abs() <= rounding.saturating_add(cut)
}

//! What a VAT register needs from a UBL or CII document.

use kwit_core::{Amount, Amounts, BookedRate, Booking, Conversion};
use rust_decimal::Decimal;

use super::{invoice::Invoice, terms::*};

pub(super) fn of(invoice: &Invoice<'_>, amounts: Option<&Amounts>) -> Booking {
    let delivered = invoice.root.get(DELIVERY).and_then(|delivery| delivery.date(DELIVERY_DATE));
    Booking {
        sale_date: delivered.or_else(|| invoice.settlement.get(PERIOD)?.date(END)),
        codes: Vec::new(),
        conversion: amounts.and_then(|amounts| conversion(amounts, None)),
    }
}

/// The standard has a place for the converted VAT, as one sum, and none for the rate. So the net can be
/// converted only where Kwit has written the document and was given the `exchange_rate`.
pub(super) fn conversion(amounts: &Amounts, exchange_rate: Option<Decimal>) -> Option<Conversion> {
    let (currency, vat) = (amounts.vat_currency.clone()?, amounts.converted_vat?);
    let convert = |amount: Amount| amount.value().checked_mul(exchange_rate?).map(Amount::rounded);
    let mut by_rate: Vec<_> = amounts.by_rate.iter().map(|row| BookedRate::converted(row, convert)).collect();
    // The largest part gets what the others leave, so that the parts add up to the sum that is stated.
    let largest = (0..by_rate.len()).max_by_key(|&place| amounts.by_rate[place].vat.value().abs());
    if let Some(largest) = largest {
        let others = by_rate.iter().enumerate().filter(|(place, _)| *place != largest);
        by_rate[largest].vat =
            others.map(|(_, row)| row.vat).sum::<Option<Amount>>().map(|others| vat - others);
    }
    Some(Conversion { currency, exchange_rate, vat: Some(vat), by_rate })
}

//! VAT at a rate, in a scheme or in a currency that cannot be right.
//!
//! A correction must be able to take such a mistake back, so only what it adds is looked at.

use kwit_core::{Amount, Doubt, VatCategory};
use rust_decimal::Decimal;

use crate::{
    content::PartyId,
    fa3::{
        bands::BANDS,
        fields::{Fields, Stated},
    },
    rates::{self, ExchangeRate},
    report::XmlReport,
};

pub(super) fn check(fields: &Fields, report: &mut XmlReport) {
    expired_rates(fields, report);
    one_stop_shop(fields, report);
    if fields.currency() != "PLN" {
        vat_in_pln(fields, report);
    }
}

fn expired_rates(fields: &Fields, report: &mut XmlReport) {
    let corrected = fields.corrects.iter().map(|corrected| corrected.issue_date);
    let Some(day) = corrected.chain([fields.first_supply, fields.issue_date]).flatten().min() else { return };
    let list = if fields.order_lines.is_empty() { "FaWiersz" } else { "Zamowienie/ZamowienieWiersz" };
    let mut told = Vec::new();
    for (row, nth) in fields.rows().iter().zip(1..) {
        let is_taken_back = row.is_before || row.signed_sums().is_some_and(|(net, _)| net < Decimal::ZERO);
        if is_taken_back || row.foreign_rate.is_some() || told.contains(&row.percent()) {
            continue;
        }
        if let Some(message) = rates::expired("PL", row.percent(), day) {
            told.push(row.percent());
            report.doubt(Doubt::VatRateExpired, row.at, format!("/Faktura/Fa/{list}[{nth}]"), message);
        }
    }
}

fn one_stop_shop(fields: &Fields, report: &mut XmlReport) {
    let is_sold = fields.net_in(VatCategory::OneStopShop).is_some_and(|(_, net)| net.value > Decimal::ZERO);
    let is_business = matches!(fields.buyer.id, PartyId::Nip(_) | PartyId::Vat { .. });
    if let Some(id) = fields.buyer.id.tax_id().filter(|_| is_sold && is_business) {
        let message = format!(
            "the invoice charges VAT under the one-stop shop, which is for consumers, but the buyer has the VAT id \
             {id}; a sale to a business in another EU country is an intra-EU supply or a reverse charge"
        );
        report.doubt(Doubt::OssForBusiness, fields.buyer.at, "/Faktura/Podmiot2".to_owned(), message);
    }
}

/// VAT Act, art. 106e(11): Polish VAT is shown in PLN, whatever the invoice's currency.
fn vat_in_pln(fields: &Fields, report: &mut XmlReport) {
    let currency = fields.currency();
    let (rates, former_rates) = (fields.exchange_rates(false), fields.exchange_rates(true));
    // Where the rate itself is corrected, the difference in PLN stands in no ratio to that in the currency.
    let changes_rate = !former_rates.is_empty() && !rates.is_empty() && former_rates != rates;
    let implausibility = |rate: ExchangeRate| Some(rate.implausibility(currency, "PLN")?.message);
    let terms = 1 + fields.rows().len() + fields.advances as usize;
    for (band, sums) in
        BANDS.iter().zip(&fields.summary).filter(|(band, _)| band.category == VatCategory::Standard)
    {
        let (Some(field), Some(vat)) = (band.vat, sums.vat) else { continue };
        let Some(Stated { value: in_pln, at }) = sums.vat_in_pln else {
            if !vat.value.is_zero() {
                let message = format!(
                    "found {} {currency} of Polish VAT and no `{field}W`; the VAT Act (art. 106e(11)) requires \
                     the amount in PLN too",
                    Amount::new(vat.value)
                );
                report.doubt(Doubt::VatInPln, vat.at, format!("/Faktura/Fa/{field}"), message);
            }
            continue;
        };
        let fault = match ExchangeRate::implied(vat.value, in_pln, terms).filter(|_| !changes_rate) {
            // An exact reversal shows only the state before, at whatever rate that had.
            Some(_) if rates.is_empty() && !former_rates.is_empty() => None,
            Some(implied) => {
                let is_stated = |rate: &Decimal| ExchangeRate::stated(*rate).agrees_with(implied);
                let rate = rates.iter().copied().find(is_stated).map_or(implied, ExchangeRate::stated);
                implausibility(rate).or_else(|| contradiction(implied, &rates, vat.value, in_pln))
            }
            None if changes_rate => rates.iter().find_map(|rate| implausibility(ExchangeRate::stated(*rate))),
            None => None,
        };
        if let Some(message) = fault {
            return report.doubt(Doubt::ExchangeRate, at, format!("/Faktura/Fa/{field}W"), message);
        }
    }
}

/// Says so if the VAT in PLN fits none of the `rates` that the invoice names, which are in order.
fn contradiction(implied: ExchangeRate, rates: &[Decimal], vat: Decimal, in_pln: Decimal) -> Option<String> {
    let (least, most) = (*rates.first()?, *rates.last()?);
    // The rates of small currencies, such as the forint's, are often quoted for 100 units.
    let fits = |units: Decimal| {
        ExchangeRate::stated(implied.value.clamp(least / units, most / units)).agrees_with(implied)
    };
    (!fits(Decimal::ONE) && !fits(Decimal::ONE_HUNDRED)).then(|| {
        let (found, expected) = (Amount::new(in_pln), Amount::rounded(vat.saturating_mul(least)));
        format!(
            "found {found} PLN of VAT, but at the invoice's own exchange rate of {least} it is {expected}"
        )
    })
}

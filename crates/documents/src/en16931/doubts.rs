//! What every official rule lets through although it is almost surely wrong. Sums are not among
//! that here, since the standard's own rules compare them.

use kwit_core::Doubt;
use rust_decimal::Decimal;

use super::{
    invoice::{Invoice, Party},
    terms::*,
};
use crate::{
    account,
    content::is_credit_note,
    rates::{self, ExchangeRate},
    report::XmlReport,
};

/// Looks at an invoice that has no error.
pub(super) fn check(invoice: &Invoice<'_>, report: &mut XmlReport) {
    // A credit note must be able to take a mistake back.
    let sign =
        if is_credit_note(invoice.root.text(TYPE_CODE)) { Decimal::NEGATIVE_ONE } else { Decimal::ONE };
    expired_rates(invoice, sign, report);
    exchange_rate(invoice, report);
    accounts(invoice, report);
}

/// It only warns, since the standard's own examples have made-up accounts and people try those first.
fn accounts(invoice: &Invoice<'_>, report: &mut XmlReport) {
    let numbers = invoice.payments.iter().filter_map(|payment| payment.get(ACCOUNT)?.get(ACCOUNT_ID));
    for it in numbers.filter(|it| account::is_mistyped(it.value())) {
        report.warning(Doubt::AccountCheckDigits.as_str(), it.at(), || {
            (it.path(), account::MISTYPED.to_owned())
        });
    }
}

fn expired_rates(invoice: &Invoice<'_>, sign: Decimal, report: &mut XmlReport) {
    let Invoice { root, settlement, .. } = *invoice;
    // A sale across a border may bear the other country's VAT.
    let country = invoice.seller.country();
    let is_at_home = |party: Party<'_>| {
        party.country() == country && party.vat_id().is_none_or(|id| id.value().starts_with(country))
    };
    let delivery = root.get(DELIVERY);
    let destination = delivery.and_then(|it| it.get(DELIVERY_ADDRESS)).map(|address| address.text(COUNTRY));
    if !is_at_home(invoice.seller)
        || !is_at_home(invoice.buyer)
        || destination.is_some_and(|it| it != country)
    {
        return;
    }
    let earliest_day = || {
        let billed = invoice.lines.iter().filter_map(|line| line.get(LINE_SETTLEMENT)).chain([settlement]);
        let periods =
            billed.map(|it| it.get(PERIOD).and_then(|period| period.date(START).or(period.date(END))));
        let earlier = settlement.all(PRECEDING).into_iter().map(|reference| reference.date(REFERENCE_DATE));
        let own = [
            root.date(ISSUE_DATE),
            settlement.date(VAT_DATE),
            delivery.and_then(|it| it.date(DELIVERY_DATE)),
        ];
        periods.chain(earlier).chain(own).flatten().min()
    };
    let (mut told, mut day) = (Vec::new(), None);
    for row in &invoice.breakdown {
        let is_sold = row.number(TAXABLE).is_some_and(|net| net * sign > Decimal::ZERO);
        let Some(percent) = row.get(BREAKDOWN_TAX).and_then(|tax| tax.number(RATE)) else { continue };
        if !is_sold
            || told.contains(&percent)
            || rates::expired(country, percent, jiff::civil::Date::MAX).is_none()
        {
            continue;
        }
        told.push(percent);
        day = day.or_else(earliest_day);
        if let Some(message) = day.and_then(|day| rates::expired(country, percent, day)) {
            report.doubt(Doubt::VatRateExpired, row.at(), row.path(), message);
        }
    }
}

fn exchange_rate(invoice: &Invoice<'_>, report: &mut XmlReport) {
    let (from, to) = (invoice.settlement.text(CURRENCY), invoice.settlement.text(VAT_CURRENCY));
    if to.is_empty() || to == from {
        return;
    }
    let [own, converted] = [CURRENCY, VAT_CURRENCY].map(|it| invoice.vat_totals(it).first().copied());
    let Some((own, converted)) = own.zip(converted) else { return };
    let amounts = own.number(".").zip(converted.number("."));
    // A correction may be one of the rate, and then its two totals stand in no ratio, unless they are the same.
    let amounts = amounts.filter(|(vat, converted)| vat == converted || !invoice.settlement.has(PRECEDING));
    let rate =
        amounts.and_then(|(vat, converted)| ExchangeRate::implied(vat, converted, invoice.breakdown.len()));
    match rate.and_then(|rate| rate.implausibility(from, to)) {
        Some(it) if it.is_known_mistake => {
            report.doubt(Doubt::ExchangeRate, converted.at(), converted.path(), it.message)
        }
        // The standard's own examples have such figures, and people try those first.
        Some(it) => report.warning(rates::UNUSUAL_RATE, converted.at(), || (converted.path(), it.message)),
        None => {}
    }
}

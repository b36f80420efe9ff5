//! Warns of each fact that the XML states though the JSON does not, since it may be untrue.

use super::Writer;
use crate::model::{JsonReport, PaymentMethod, field_name};

impl Writer<'_> {
    pub(super) fn warn_of_assumptions(&self, report: &mut JsonReport) {
        let (invoice, [seller, buyer]) = (self.invoice, self.seller_and_buyer());
        (self.choices.warn_of_header_assumptions)(invoice, report);
        if let Some(date) = self.assumed_delivery_date() {
            let message = format!(
                "an intra-EU supply must say when it was delivered, so the invoice says {date}, the day of \
                 issue; give `delivery_date` or `period`"
            );
            report.warning("delivery-date-assumed", "/delivery_date", message);
        }
        if let Some(address) = buyer.address.filter(|_| self.entries.uses("K") && self.recipient().is_none())
        {
            let message = format!(
                "an intra-EU supply must say where it went, so the invoice says to the buyer's address in {}; \
                 give the place as the `address` of a `recipient` in `third_parties`",
                address.country
            );
            report.warning("delivery-country-assumed", "/buyer/address/country", message);
        }
        (self.choices.warn_of_buyer_assumptions)(&buyer, report);
        let other_method = invoice.payment.method.filter(|method| *method != PaymentMethod::Transfer);
        if let Some(method) = other_method.filter(|_| !invoice.payment.accounts.is_empty()) {
            let message = format!(
                "`payment.method` is {method}, but an invoice with an account says transfer; leave out \
                 `payment.accounts` to keep the method"
            );
            report.warning("transfer-assumed", "/payment/method", message);
        }
        for party in [seller, buyer] {
            if let Some((typed, written)) = party.tax_id.zip(self.ids(&party).vat)
                && typed.to_string().get(..2) != written.get(..2)
            {
                let (path, country) = (party.path("tax_id"), written.get(..2).unwrap_or_default());
                let message = format!(
                    "{} names no country, so it is written as a VAT id with {country} in front; \
                     give an id that is no VAT id as `legal_id`",
                    field_name(&path)
                );
                report.warning("tax-country-assumed", &path, message);
            }
        }
    }
}

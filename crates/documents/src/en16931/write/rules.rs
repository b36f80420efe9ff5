//! What a channel needs of a JSON invoice beyond the model, and what EN 16931 has no place for.

use kwit_core::VatCategory;

use super::{SellerWithoutTaxId, Writer, has_unit_code};
use crate::{
    en16931::form::Schema,
    model::{Field, JsonReport, Role, field_name},
};

impl Writer<'_> {
    pub(super) fn check(&self, report: &mut JsonReport) {
        self.check_parties(report);
        self.check_amounts(report);
        self.check_truth(report);
        self.warn_of_assumptions(report);
        (self.choices.check_invoice)(self, report);
    }

    /// Refuses an invoice that would mean something else without what EN 16931 has no place for.
    fn check_truth(&self, report: &mut JsonReport) {
        if self.invoice.poland.self_billing {
            report
                .conflict("/poland/self_billing", "cannot be said: the seller would seem to have issued it");
        }
        if let Some(index) = self.invoice.third_parties.iter().position(|it| it.role == Role::AdditionalBuyer)
        {
            let fault = "is a second buyer, but EN 16931 has only one, who would seem to owe it all";
            report.conflict(&format!("/third_parties/{index}"), fault);
        }
    }

    /// A seller may give only a legal id if the profile allows that for every VAT category of the invoice.
    fn check_seller_tax_id(&self, report: &mut JsonReport) {
        let SellerWithoutTaxId { vat_categories: allowed, advice } = self.choices.seller_without_tax_id;
        let seller = &self.invoice.seller;
        let is_needed = self.entries.breakdown.keys().any(|category| !allowed.contains(&category.code));
        if is_needed && seller.tax_id.is_none() && seller.legal_id.is_some() {
            report.missing("/seller/tax_id", advice);
        }
    }

    fn check_parties(&self, report: &mut JsonReport) {
        self.check_seller_tax_id(report);
        for party in self.seller_and_buyer() {
            if self.endpoint(&party).is_none() {
                if party.endpoint.is_some() {
                    let fault = "needs its scheme in front, as in 0088:5790000435968";
                    report.field_error("json-value", &party.path("endpoint"), fault);
                } else if let Some(advice) = self.choices.missing_endpoint_advice {
                    report.missing(&party.path("endpoint"), advice);
                }
            }
            if party.address.is_none() && !party.is_seller() {
                report.missing(&party.path("address"), "EN 16931 needs at least its country");
            }
            (self.choices.check_party)(&party, report);
        }
    }

    fn check_amounts(&self, report: &mut JsonReport) {
        let invoice = self.invoice;
        for (row, line) in
            self.entries.lines.iter().filter_map(|entry| Some((entry.row?, entry.row?.line()?)))
        {
            if !has_unit_code(line) {
                report.missing(
                    &format!("{}/unit_code", row.at),
                    "this `unit` has no code that Kwit knows; C62 means one of anything",
                );
            }
        }
        if self.entries.lines.is_empty() && report.error_count() == 0 {
            report.missing("/lines", "EN 16931 has no invoice or correction without amounts");
        }

        let uses = |category| self.sums.rates().any(|vat| vat.category == category);
        match (uses(VatCategory::Exempt), uses(VatCategory::Margin)) {
            (true, true) => {
                report.conflict("/margin_scheme", "cannot share an EN 16931 invoice with exempt lines")
            }
            (true, false) if invoice.vat_exemption.is_none() => {
                report.missing("/vat_exemption", "exempt lines need their ground")
            }
            (false, true) if invoice.margin_scheme.is_none() => {
                report.missing("/margin_scheme", "say which scheme the margin lines are sold under")
            }
            (_, false) if invoice.margin_scheme.is_some() => {
                report.conflict("/margin_scheme", "belongs only with lines in the margin category")
            }
            _ => {}
        }

        match (self.vat_currency(), invoice.exchange_rate) {
            (Some(own), _) if invoice.vat_currency.as_ref().is_some_and(|given| given.0 != own) => {
                report.conflict("/vat_currency", format_args!("must be {own} on {}", self.channel));
            }
            (Some(own), None) if own != invoice.currency() && self.choices.requires_converted_vat => {
                report.missing("/exchange_rate", &format!("the VAT must also be shown in {own}"));
            }
            (None, Some(_)) => {
                report.missing("/vat_currency", "say which currency the `exchange_rate` leads to")
            }
            _ => {}
        }
        if !invoice.payment.adjustments.is_empty() {
            report.conflict(
                "/payment/adjustments",
                "have no place in EN 16931; give what has been paid as `partial_payments`",
            );
        }
    }

    /// The older schema has room for one earlier invoice.
    pub(super) fn check_room_in_cii(&self, schema: Schema, report: &mut JsonReport) {
        if let (Schema::D16B, Some(second)) = (schema, self.preceding().nth(1)) {
            let fault = format_args!(
                "is a second earlier invoice, but CII on {} can name only one; leave `format` out to send UBL",
                self.channel
            );
            report.conflict(second.at, fault);
        }
    }

    /// Warns of each field that the user gave and that is not written.
    pub(super) fn check_leftovers(&self, report: &mut JsonReport) {
        let (invoice, correction) = (self.invoice, &self.invoice.correction);
        let leftovers = [
            ("/third_parties", !invoice.third_parties.is_empty() && self.recipient().is_none()),
            ("/poland/issue_place", invoice.poland.issue_place.is_some()),
            ("/poland/for_receipt", invoice.poland.for_receipt),
            ("/poland/related_parties", invoice.poland.related_parties),
            ("/france", invoice.france.is_given()),
            ("/seller/poland", invoice.seller.poland.is_given()),
            ("/seller/eori", invoice.seller.eori.is_some()),
            ("/buyer/eori", invoice.buyer.eori.is_some()),
            ("/order/date", invoice.order.as_ref().is_some_and(|it| it.date.is_some())),
            ("/contract/date", invoice.contract.as_ref().is_some_and(|it| it.date.is_some())),
            ("/correction/effective", correction.effective.is_some()),
            ("/correction/right_number", correction.right_number.is_some()),
            ("/correction/before/seller", correction.before.seller.is_given()),
            ("/correction/before/buyer", correction.before.buyer.is_given()),
        ];
        let lines = invoice
            .lines
            .iter()
            .position(|line| line.poland.is_given())
            .map(|at| format!("/lines/{at}/poland"));
        let given = leftovers
            .into_iter()
            .filter(|&(path, given)| given && Some(path) != self.choices.national_section)
            .map(|(path, _)| path.to_owned());
        for path in given.chain(lines).chain(self.leftovers_beside_recipient()) {
            let message =
                format!("{} has no place in a {} invoice and is left out", field_name(&path), self.channel);
            report.warning("not-written", &path, message);
        }
    }

    /// Of the third parties, only the name and the address of the recipient are written.
    fn leftovers_beside_recipient(&self) -> Vec<String> {
        let Some((at, recipient)) = self.recipient() else { return Vec::new() };
        let fields = [
            ("tax_id", recipient.tax_id.is_some()),
            ("email", recipient.email.is_some()),
            ("phone", recipient.phone.is_some()),
            ("eori", recipient.eori.is_some()),
            ("customer_number", recipient.customer_number.is_some()),
            ("poland", recipient.poland.is_given()),
        ];
        let own = fields.into_iter().filter(|(_, given)| *given).map(|(field, _)| format!("{at}/{field}"));
        let all = (0..self.invoice.third_parties.len()).map(|index| format!("/third_parties/{index}"));
        own.chain(all.filter(|path| *path != at)).collect()
    }
}

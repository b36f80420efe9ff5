//! Discounts and charges, the VAT breakdown and the totals (BG-20 to BG-23).

use rust_decimal::Decimal;

use super::{Writer, entries::Category, money_in};
use crate::model::{Item, MarginScheme, Text, Xml};

impl Writer<'_> {
    pub(super) fn totals(&self, xml: &mut Xml) {
        let (entries, sign) = (&self.entries, self.entries.sign());
        for (entry, row) in entries.adjustments.iter().filter_map(|entry| Some((entry, entry.row?))) {
            let reason =
                if let Item::Discount(reason) | Item::Charge(reason) = row.item { reason } else { None };
            xml.group_at("cac:AllowanceCharge", &row.at, |xml| {
                self.adjustment(xml, entry.net, reason);
                self.category(xml, "cac:TaxCategory", entry.category, false);
            });
        }

        let total = self.sums.invoiced.total();
        xml.group_at("cac:TaxTotal", "/lines", |xml| {
            self.money(xml, "cbc:TaxAmount", total.vat * sign);
            for (&category, sum) in &entries.breakdown {
                xml.group("cac:TaxSubtotal", |xml| {
                    self.money(xml, "cbc:TaxableAmount", sum.net);
                    self.money(xml, "cbc:TaxAmount", sum.vat);
                    self.category(xml, "cac:TaxCategory", category, true);
                });
            }
        });
        if let Some(currency) = self.converted_currency() {
            let converted = self.sums.converted_vat.values().sum::<Decimal>() * sign;
            xml.group_at("cac:TaxTotal", "/exchange_rate", |xml| {
                money_in(xml, "cbc:TaxAmount", currency, converted)
            });
        }

        let adjusted = |is_charge: bool| {
            let amounts = entries.adjustments.iter().filter(|entry| (entry.net > Decimal::ZERO) == is_charge);
            amounts.map(|entry| entry.net.abs()).reduce(|one, other| one + other)
        };
        let paid = Some((total.gross() - self.sums.due) * sign).filter(|paid| !paid.is_zero());
        let amounts = [
            ("cbc:LineExtensionAmount", Some(entries.lines.iter().map(|line| line.net).sum())),
            ("cbc:TaxExclusiveAmount", Some(total.net * sign)),
            ("cbc:TaxInclusiveAmount", Some(total.gross() * sign)),
            ("cbc:AllowanceTotalAmount", adjusted(false)),
            ("cbc:ChargeTotalAmount", adjusted(true)),
            ("cbc:PrepaidAmount", paid),
            ("cbc:PayableAmount", Some(self.sums.due * sign)),
        ];
        xml.group("cac:LegalMonetaryTotal", |xml| {
            amounts
                .into_iter()
                .filter_map(|(name, value)| Some((name, value?)))
                .for_each(|(name, value)| self.money(xml, name, value));
        });
    }

    /// A charge if `net` is positive, else a discount. Either needs a reason, in words or as a code.
    pub(super) fn adjustment(&self, xml: &mut Xml, net: Decimal, reason: Option<&Text>) {
        let is_charge = net > Decimal::ZERO;
        xml.fixed("cbc:ChargeIndicator", if is_charge { "true" } else { "false" });
        match reason {
            Some(reason) => xml.copy("cbc:AllowanceChargeReason", "reason", Some(reason)),
            None => xml.fixed("cbc:AllowanceChargeReasonCode", if is_charge { "ZZZ" } else { "95" }),
        }
        self.money(xml, "cbc:Amount", net.abs());
    }

    /// Only the breakdown says why no VAT is shown.
    pub(super) fn category(&self, xml: &mut Xml, name: &str, category: Category, in_breakdown: bool) {
        xml.group(name, |xml| {
            xml.fixed("cbc:ID", category.code);
            // Out of scope has no rate, though XRechnung wants one in the breakdown.
            xml.number(
                "cbc:Percent",
                Some(category.percent).filter(|_| category.code != "O" || in_breakdown),
            );
            if in_breakdown {
                self.exemption(xml, category.code);
            }
            xml.group("cac:TaxScheme", |xml| xml.fixed("cbc:ID", "VAT"));
        });
    }

    fn exemption(&self, xml: &mut Xml, category: &str) {
        let code = match (category, self.invoice.margin_scheme) {
            ("K", _) => Some("VATEX-EU-IC"),
            ("G", _) => Some("VATEX-EU-G"),
            ("AE", _) => Some("VATEX-EU-AE"),
            ("O", _) => Some("VATEX-EU-O"),
            ("E", Some(MarginScheme::TravelAgents)) => Some("VATEX-EU-D"),
            ("E", Some(MarginScheme::SecondHandGoods)) => Some("VATEX-EU-F"),
            ("E", Some(MarginScheme::WorksOfArt)) => Some("VATEX-EU-I"),
            ("E", Some(MarginScheme::CollectorsItems)) => Some("VATEX-EU-J"),
            _ => None,
        };
        let reason = self.invoice.vat_exemption.as_ref().filter(|_| category == "E" && code.is_none());
        let national_code = reason.and_then(|it| (self.choices.exemption_code)(&it.reason.0));
        code.or(national_code).into_iter().for_each(|code| xml.fixed("cbc:TaxExemptionReasonCode", code));
        xml.copy_at("cbc:TaxExemptionReason", "/vat_exemption/reason", reason.map(|it| &it.reason));
    }
}

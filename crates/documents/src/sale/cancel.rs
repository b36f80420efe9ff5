//! Fills in the correction that takes a sale to zero.
//!
//! Its sums are the sale's with their signs turned. They are not worked out from its lines, since
//! the roundings of the original and of each correction would then leave cents behind.

use std::collections::BTreeMap;

use kwit_core::{Amount, VatCategory};
use rust_decimal::Decimal;
use serde_json::{Map, Value, json};

use super::{Balance, Sale, balance::Rate};
use crate::{
    content::{Content, Line, Party, PartyId},
    model::{Breakdown, Field, Invoice, InvoiceType, JsonReport, Prices, Sum, TaxNumber, Vat},
};

/// What a cancellation takes back.
pub(crate) struct Cancellation {
    pub by_rate: Breakdown,
    pub converted_vat: BTreeMap<Vat, Decimal>,
    pub gross: Decimal,
}

impl Sale {
    /// The whole correction for one that only says `cancel`. `None` after an error.
    pub(crate) fn cancellation(
        &self,
        given: &Invoice,
        report: &mut JsonReport,
    ) -> Option<(Invoice, Cancellation)> {
        let original = &self.original;
        let is_self_billed = !original.is_fa && original.notices.contains_key("poland");
        let has_seller_id = original.seller.tax_id.is_some() || original.seller.legal_id.is_some();
        let Some(sums) = self.sums().filter(|_| has_seller_id && !is_self_billed) else {
            let fault = "cannot undo an invoice that is self-billed, has a VAT category that JSON lacks, or \
                has a seller with no tax id or legal id; send the correction as XML";
            report.conflict("/correction/cancel", fault);
            return None;
        };
        let Value::Object(mut fields) = given.canonical() else { return None };
        for name in ["type", "prices", "vat_rounding"] {
            fields.remove(name);
        }
        let own_buyer = given.buyer.name.is_some() || given.buyer.tax_id.is_some();
        for (name, value) in self.repeated() {
            match (fields.entry(&name).or_insert(Value::Null), value) {
                (Value::Object(own), Value::Object(standing)) if name != "buyer" || !own_buyer => {
                    for (name, value) in standing {
                        own.entry(name).or_insert(value);
                    }
                }
                (own @ Value::Null, value) => *own = value,
                _ => {}
            }
        }
        let lines = self.former_lines();
        if original.kind == InvoiceType::Advance {
            // Other advances may be for the same order, so that stays as it is.
            fields.insert("lines".to_owned(), lines.clone());
        }
        let before = &mut fields.get_mut("correction")?["before"];
        *before = json!({"lines": lines, "seller": before["seller"].take(), "buyer": before["buyer"].take()});

        let mut invoice = Invoice::from_json(&fields.into())
            .map_err(|faults| {
                let fault =
                    format_args!("cannot undo this invoice as JSON ({faults}); send the correction as XML");
                report.conflict("/correction/cancel", fault);
            })
            .ok()?;
        let as_filed = |party: &Party| TaxNumber::as_filed(&party.id, original.is_fa);
        invoice.seller.tax_id = as_filed(&original.seller).or(invoice.seller.tax_id);
        if !own_buyer {
            invoice.buyer.tax_id = as_filed(&original.buyer);
        }
        if given.third_parties.is_empty() {
            let parties = invoice.third_parties.iter_mut().zip(&original.third_parties);
            parties.for_each(|(party, filed)| party.tax_id = as_filed(filed));
        }
        Some((invoice, sums))
    }

    fn sums(&self) -> Option<Cancellation> {
        let balance = &self.balance;
        let mut sums = Cancellation {
            by_rate: Breakdown::default(),
            converted_vat: BTreeMap::new(),
            gross: balance.gross.value(),
        };
        // FA converts the VAT of each rate, and EN 16931 only its total.
        let mut total = balance.converted_vat.filter(|_| !self.original.is_fa);
        for (&(category, percent), at_rate) in &balance.by_rate {
            let vat = Vat { category: category?, percent };
            if *at_rate != Default::default() {
                sums.by_rate.add(vat, Sum { net: at_rate.net.value(), vat: at_rate.vat.value() });
            }
            if balance.converted_vat.is_some() {
                sums.converted_vat.insert(vat, total.take().unwrap_or(at_rate.converted_vat).value());
            }
        }
        Some(sums)
    }

    /// The fields that a correction has in common with its original.
    fn repeated(&self) -> Map<String, Value> {
        let Content { amounts, terms, .. } = &self.original;
        let kind = match self.original.kind {
            InvoiceType::Advance => InvoiceType::AdvanceCorrection,
            InvoiceType::Settlement => InvoiceType::SettlementCorrection,
            _ => InvoiceType::Correction,
        };
        let exchange_rate = match terms.exchange_rates[..] {
            [only] if only.value > Decimal::ZERO => Some(only.value),
            // UBL shows no rate, but shows the VAT in the other currency only if there is one.
            _ => (!self.original.is_fa && amounts.vat_currency.is_some()).then_some(Decimal::ONE),
        };
        let mut fields = self.original.notices.clone();
        if !self.balance.by_rate.keys().any(|(category, _)| *category == Some(VatCategory::Margin)) {
            fields.remove("margin_scheme");
        }
        if kind == InvoiceType::Correction {
            fields.remove("advance_invoices");
        }
        let mut buyer = party(&self.original.buyer);
        buyer["customer_number"] = json!(self.original.buyer.other_id);
        let third_parties: Vec<_> = self.original.third_parties.iter().map(party).collect();
        let own = [
            ("type", json!(kind)),
            ("currency", json!(self.original.currency)),
            ("vat_currency", json!(amounts.vat_currency.as_ref().filter(|_| !self.original.is_fa))),
            ("exchange_rate", json!(exchange_rate.map(|rate| rate.to_string()))),
            ("prices", json!(terms.prices)),
            ("delivery_date", json!(self.original.delivery_date)),
            ("period", json!(self.original.period.map(|(start, end)| json!({"start": start, "end": end})))),
            ("seller", party(&self.original.seller)),
            ("buyer", buyer),
            ("third_parties", third_parties.into()),
        ];
        fields.extend(own.map(|(name, value)| (name.to_owned(), value)));
        fields
    }

    /// The lines that stand, and one more for each rate at which they are not the whole sum, as after
    /// a rebate that was given by its sums alone.
    fn former_lines(&self) -> Value {
        let is_taxable = |&(category, percent): &Rate| match category {
            Some(VatCategory::Standard | VatCategory::OneStopShop) => percent > Decimal::ZERO,
            other => other.is_some(),
        };
        let standing = self.lines.iter().flat_map(|lines| lines.iter());
        let mut lines: Vec<_> =
            standing.filter(|line| is_taxable(&(line.category, line.rate))).cloned().collect();
        // The lines of an advance or settlement invoice are an order, of which its sums are only a part.
        if !matches!(self.original.kind, InvoiceType::Advance | InvoiceType::Settlement) {
            let listed = Balance::of_lines(&lines);
            for (rate, rest) in
                self.balance.minus(&listed).by_rate.into_iter().filter(|(rate, _)| is_taxable(rate))
            {
                let is_rounding = listed.by_rate.contains_key(&rate)
                    && rest.net.value().abs() <= listed.tolerance().value();
                let is_nothing = rest.net.is_zero() && rest.vat.is_zero();
                if !is_rounding && !is_nothing {
                    let (net, gross, name) =
                        (Some(rest.net), Some(rest.net + rest.vat), self.original.number.clone());
                    lines.push(Line { name, net, gross, category: rate.0, rate: rate.1, ..Line::default() });
                }
            }
        }
        lines.iter().map(|it| line(it, self.original.terms.prices)).collect()
    }
}

/// Without its tax id, which is repeated exactly as it was filed.
fn party(party: &Party) -> Value {
    let internal_id = if let PartyId::Internal(id) = &party.id { Some(id) } else { None };
    // The form lets a third party go without a name, and a JSON invoice does not.
    let unnamed = || party.role.map(|_| party.tax_id.as_ref().map_or("-", |id| id.as_str()));
    let fields = [
        ("name", json!(party.name.as_deref().or_else(unnamed))),
        ("address", json!(party.address)),
        ("legal_id", json!(party.legal_id)),
        ("endpoint", json!(party.endpoint)),
        ("contact_name", json!(party.contact_name)),
        ("email", json!(party.email)),
        ("phone", json!(party.phone)),
        ("role", json!(party.role)),
        ("role_description", json!(party.role_description)),
        (
            "share_percent",
            json!(
                party
                    .share_percent
                    .filter(|_| party.role == Some(crate::model::Role::AdditionalBuyer))
                    .map(|it| it.to_string())
            ),
        ),
        ("poland", json!(internal_id.map(|id| json!({"internal_id": id})))),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

fn line(line: &Line, prices: Prices) -> Value {
    let amount = if prices == Prices::Gross { line.gross } else { line.net }.unwrap_or_default();
    let quantity = line.quantity.map(|it| it.normalize()).filter(|it| it.scale() <= 6 && !it.is_zero());
    // After a discount, the price is worked out from the amount.
    let gives_amount = |price: &Decimal| {
        price.scale() <= 8 && quantity.is_some_and(|it| Amount::rounded(it.saturating_mul(*price)) == amount)
    };
    json!({
        "name": if line.name.is_empty() { "-" } else { &line.name },
        "quantity": quantity.map(|it| it.to_string()),
        "unit": line.unit,
        "unit_code": line.unit_code,
        "unit_price": line.unit_price.map(|it| it.normalize()).filter(gives_amount).map(|it| it.to_string()),
        "amount": amount,
        "vat_category": line.category,
        "vat_rate": Some(line.rate).filter(|rate| !rate.is_zero()).map(|rate| rate.to_string()),
        "poland": line.poland,
    })
}

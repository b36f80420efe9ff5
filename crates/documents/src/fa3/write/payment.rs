//! What is due, and how to pay it.

use rust_decimal::Decimal;

use super::Xml;
use crate::model::{Payment, PaymentMethod, Sums, Text};

pub(super) fn write(xml: &mut Xml, payment: &Payment, sums: &Sums<'_>) {
    if !payment.adjustments.is_empty() {
        xml.group_at("Rozliczenie", "/payment", |xml| adjustments(xml, payment, sums));
    }
    xml.group_at("Platnosc", "/payment", |xml| {
        xml.mark("Zaplacono", payment.paid_date.is_some());
        xml.copy("DataZaplaty", "paid_date", payment.paid_date);
        if !payment.partial_payments.is_empty() {
            let is_settled = if sums.payable < Decimal::ZERO {
                sums.due >= Decimal::ZERO
            } else {
                sums.due <= Decimal::ZERO
            };
            xml.fixed("ZnacznikZaplatyCzesciowej", if is_settled { "2" } else { "1" });
        }
        xml.each("ZaplataCzesciowa", "partial_payments", &payment.partial_payments, |xml, part| {
            xml.amount("KwotaZaplatyCzesciowej", part.amount.0);
            xml.copy("DataZaplatyCzesciowej", "date", Some(part.date));
            method(xml, part.method, part.method_description.as_ref());
        });
        xml.group("TerminPlatnosci", |xml| xml.copy("Termin", "due_date", payment.due_date));
        method(xml, payment.method, payment.method_description.as_ref());
        accounts(xml, "RachunekBankowy", payment, false);
        accounts(xml, "RachunekBankowyFaktora", payment, true);
        early_discounts(xml, payment);
    });
}

/// The form has room for one offer in words, so several are listed in the same order in both its parts.
fn early_discounts(xml: &mut Xml, payment: &Payment) {
    let worded = payment.early_discount.iter().map(|it| (it.conditions.to_string(), it.discount.to_string()));
    let figured = payment.cash_discounts.iter().map(|it| {
        let days = if it.days.0 == 1 { "dnia" } else { "dni" };
        let base = it.base_amount.map(|base| format!(" od kwoty {:.2}", base.0)).unwrap_or_default();
        let discount = format!("{}%{base}", it.percent.0.normalize()).replace('.', ",");
        (format!("zapłata w ciągu {} {days}", it.days), discount)
    });
    let offers = worded.chain(figured).collect::<(Vec<_>, Vec<_>)>();
    let (at, fields) = match payment.cash_discounts[..] {
        [] => ("/payment/early_discount", ["conditions", "discount"]),
        _ => ("/payment/cash_discounts", ["", ""]),
    };
    let listed = |parts: Vec<String>| (!parts.is_empty()).then(|| parts.join("; "));
    xml.group_at("Skonto", at, |xml| {
        xml.copy("WarunkiSkonta", fields[0], listed(offers.0));
        xml.copy("WysokoscSkonta", fields[1], listed(offers.1));
    });
}

fn adjustments(xml: &mut Xml, payment: &Payment, sums: &Sums<'_>) {
    for (name, sum_name, is_deduction) in
        [("Obciazenia", "SumaObciazen", false), ("Odliczenia", "SumaOdliczen", true)]
    {
        let mut sum = None;
        xml.each(name, "adjustments", &payment.adjustments, |xml, adjustment| {
            let amount = adjustment.amount.0;
            if (amount < Decimal::ZERO) == is_deduction {
                *sum.get_or_insert(Decimal::ZERO) += amount.abs();
                xml.amount("Kwota", amount.abs());
                xml.copy("Powod", "reason", Some(&adjustment.reason));
            }
        });
        xml.amount(sum_name, sum);
    }
    xml.amount(if sums.payable < Decimal::ZERO { "DoRozliczenia" } else { "DoZaplaty" }, sums.payable.abs());
}

fn method(xml: &mut Xml, method: Option<PaymentMethod>, description: Option<&Text>) {
    let code = match method {
        None => return,
        Some(PaymentMethod::Cash) => "1",
        Some(PaymentMethod::Card) => "2",
        Some(PaymentMethod::Voucher) => "3",
        Some(PaymentMethod::Cheque) => "4",
        Some(PaymentMethod::Credit) => "5",
        Some(PaymentMethod::Transfer) => "6",
        Some(PaymentMethod::Mobile) => "7",
        Some(PaymentMethod::Other) => {
            xml.mark("PlatnoscInna", true);
            return xml.copy("OpisPlatnosci", "method_description", description);
        }
    };
    xml.fixed("FormaPlatnosci", code);
}

fn accounts(xml: &mut Xml, name: &str, payment: &Payment, of_factor: bool) {
    xml.each(name, "accounts", &payment.accounts, |xml, account| {
        if account.factor != of_factor {
            return;
        }
        xml.copy("NrRB", "number", Some(&account.number));
        xml.copy("SWIFT", "bic", account.bic.as_ref());
        xml.copy("NazwaBanku", "bank_name", account.bank_name.as_ref());
        let label = match (&account.description, &account.currency) {
            (Some(description), Some(currency)) => Some(format!("{description} ({currency})")),
            (Some(description), None) => Some(description.to_string()),
            (None, currency) => currency.as_ref().map(ToString::to_string),
        };
        xml.copy("OpisRachunku", "description", label);
    });
}

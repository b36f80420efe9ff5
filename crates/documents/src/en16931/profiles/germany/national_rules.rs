//! The German national rules. XRechnung publishes them as BR-DE, and Peppol applies the same rules to
//! German invoices as DE-R.

use std::fmt;

use super::{BadLeitwegId, check_leitweg_id};
use crate::{
    en16931::{
        checksums::is_iban,
        invoice::Invoice,
        rules::{Checks, is_among},
        terms::*,
        tree::Node,
    },
    report::Shown,
    structure::is_digits,
    xml,
};

/// Whose ids the rules are reported under.
#[derive(Clone, Copy)]
pub(in crate::en16931::profiles) enum Numbering {
    Xrechnung,
    Peppol,
}

/// A rule's number, and which half of it if it has two.
struct Rule(Numbering, u8, Option<u8>);

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(Numbering::Xrechnung, number, None) => write!(f, "BR-DE-{number}"),
            Self(Numbering::Xrechnung, number, Some(half)) => {
                write!(f, "BR-DE-{number}-{}", char::from(b'a' + half))
            }
            Self(Numbering::Peppol, number, None) => write!(f, "DE-R-{number:03}"),
            Self(Numbering::Peppol, number, Some(half)) => write!(f, "DE-R-{number:03}-{}", half + 1),
        }
    }
}

pub(in crate::en16931::profiles) fn check(
    invoice: &Invoice<'_>,
    numbering: Numbering,
    checks: &mut Checks<'_>,
) {
    let Invoice { root, agreement, settlement, .. } = *invoice;
    let rule = |number| Rule(numbering, number, None);
    checks.present(rule(1), settlement, PAYMENT);
    checks.filled(rule(15), agreement, BUYER_REFERENCE);
    let delivery = root.get(DELIVERY).and_then(|it| it.get(DELIVERY_ADDRESS));
    for (address, number) in
        [(invoice.seller.get(ADDRESS), 3), (invoice.buyer.get(ADDRESS), 8), (delivery, 10)]
    {
        if let Some(address) = address {
            checks.filled(rule(number), address, CITY);
            checks.filled(rule(number + 1), address, POST_CODE);
        }
    }
    if let Some(seller) = invoice.seller.0 {
        let holds = !invoice.is_taxable() || invoice.representative.0.or(invoice.seller.tax_id()).is_some();
        checks.expect(
            holds,
            rule(16),
            seller,
            "a VAT id (BT-31), a tax number (BT-32) or a tax representative (BG-11)",
        );
        if let Some(contact) = checks.present(rule(2), seller, CONTACT) {
            check_contact(contact, numbering, checks);
        }
    }
    for tax in invoice.breakdown.iter().filter_map(|row| row.get(BREAKDOWN_TAX)) {
        checks.filled(rule(14), tax, RATE);
    }
    if let Some(kind) = root.get(TYPE_CODE) {
        let types = "326 380 381 384 389 875 876 877";
        checks.advise(is_among(kind.value(), types), rule(17), kind, format_args!("one of {types}"));
        checks.advise(
            kind.value() != "384" || settlement.has(PRECEDING),
            rule(26),
            kind,
            "the invoice that it corrects (BG-3)",
        );
    }
    for terms in settlement.all(PAYMENT_TERMS) {
        let expected = "each cash discount as #SKONTO#TAGE=14#PROZENT=2.00#, with a line break after it";
        if let Some(line) = unreadable_discount(terms.raw()) {
            checks.fail(rule(18), terms, format_args!("found `{}`; expected {expected}", Shown(line)));
        }
    }
    let attachments = agreement.all(SUPPORTING).into_iter().filter_map(|it| it.get(ATTACHMENT));
    checks.all_different(rule(22), attachments.filter_map(|it| it.get("@filename")));
    payments(invoice, numbering, checks);
}

fn check_contact(contact: Node<'_>, numbering: Numbering, checks: &mut Checks<'_>) {
    let rule = |number| Rule(numbering, number, None);
    for (number, term) in [(5, CONTACT_NAME), (6, PHONE), (7, EMAIL)] {
        checks.filled(rule(number), contact, term);
    }
    if let Some(phone) = contact.get(PHONE) {
        checks.advise(
            phone.raw().bytes().filter(u8::is_ascii_digit).count() >= 3,
            rule(27),
            phone,
            "at least three digits",
        );
    }
    if let Some(email) = contact.get(EMAIL) {
        let (local, domain) = email.value().split_once('@').unwrap_or_default();
        let is_domain =
            domain.contains('.') && domain.split('.').all(|it| !it.is_empty() && !it.contains('@'));
        checks.advise(
            !local.is_empty() && is_domain && !email.value().contains(xml::is_space),
            rule(28),
            email,
            "an e-mail address",
        );
    }
}

/// A line of the payment terms that starts with `#` is a cash discount in a fixed form.
fn unreadable_discount(terms: &str) -> Option<&str> {
    let is_amount = |text: &str| {
        text.split_once('.')
            .is_some_and(|(whole, cents)| is_digits(whole, 1..=usize::MAX) && is_digits(cents, 2..=2))
    };
    let is_discount = |line: &str| {
        let (days, rest) = line.strip_prefix("#SKONTO#TAGE=")?.strip_suffix('#')?.split_once("#PROZENT=")?;
        let (percent, base) = rest.split_once("#BASISBETRAG=").unwrap_or((rest, "0.00"));
        Some(
            is_digits(days, 1..=usize::MAX)
                && is_amount(percent)
                && is_amount(base.strip_prefix('-').unwrap_or(base)),
        )
    };
    let mut discounts = terms.split_inclusive('\n').filter(|line| line.trim_ascii_start().starts_with('#'));
    discounts
        .find(|line| !line.ends_with('\n') || is_discount(line.trim_ascii()) != Some(true))
        .map(str::trim_ascii)
}

fn payments(invoice: &Invoice<'_>, numbering: Numbering, checks: &mut Checks<'_>) {
    let (settlement, is_ubl) = (invoice.settlement, invoice.root.is_ubl());
    let creditor = if is_ubl {
        [invoice.seller.0, settlement.get(PAYEE)]
            .into_iter()
            .find_map(|party| party?.find(PARTY_ID, |id| id.text(SCHEME) == "SEPA"))
    } else {
        settlement.get("CreditorReferenceID")
    };
    // In CII, two of the three parts of a direct debit (BG-19) stand outside the payment means.
    let outside = settlement.get("SpecifiedTradePaymentTerms/DirectDebitMandateID");
    let has_outside = !is_ubl && outside.or(creditor).is_some();
    let is_debit =
        |payment: Node<'_>| has_outside || payment.has("PaymentMandate") || payment.has(DEBITED_ACCOUNT);
    if let Some(&debit) = invoice.payments.iter().find(|it| is_debit(**it)) {
        checks.expect(
            creditor.is_some(),
            Rule(numbering, 30, None),
            debit,
            "a creditor id (BT-90) for a direct debit",
        );
        let holds = invoice.payments.iter().any(|it| it.has(DEBITED_ACCOUNT));
        checks.expect(
            holds,
            Rule(numbering, 31, None),
            debit,
            "the debited account (BT-91) for a direct debit",
        );
    }
    for &payment in &invoice.payments {
        let has_bank = payment
            .has("PayeeSpecifiedCreditorFinancialInstitution|PayerSpecifiedDebtorFinancialInstitution");
        let (transfer, card, debit) = (payment.has(ACCOUNT), payment.has(CARD), is_debit(payment));
        let (number, has_own, has_other, own) = match payment.text(MEANS) {
            "30" | "58" => (23, transfer, card || debit, "an account to pay into (BG-17)"),
            "48" | "54" | "55" => (24, card, transfer || debit, "a payment card (BG-18)"),
            "59" => (25, debit, transfer || card || has_bank, "a direct debit (BG-19)"),
            _ => continue,
        };
        checks.expect(
            has_own,
            Rule(numbering, number, Some(0)),
            payment,
            format_args!("{own} for this means of payment"),
        );
        checks.expect(
            !has_other,
            Rule(numbering, number, Some(1)),
            payment,
            format_args!("only {own} for this means of payment"),
        );
        let (number, account) = match payment.text(MEANS) {
            "58" => (19, payment.get(ACCOUNT).and_then(|it| it.get(ACCOUNT_ID))),
            "59" => (20, payment.get(DEBITED_ACCOUNT)),
            _ => continue,
        };
        if let Some(account) = account {
            checks.advise(
                is_iban(account.raw()),
                Rule(numbering, number, None),
                account,
                "an IBAN with right check digits",
            );
        }
    }
}

/// A wrong Peppol address cannot be delivered to. The buyer reference is free text between
/// businesses, so it is only doubted if it is a Leitweg-ID in all but its check digits.
pub(in crate::en16931::profiles) fn check_leitweg(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    if let Some(address) = invoice.buyer.in_scheme(ENDPOINT, "0204")
        && let Err(fault) = check_leitweg_id(address.value())
    {
        let expected = format_args!("a Leitweg-ID in scheme 0204: {fault}");
        // Test addresses, such as those of the official test suite, have states that do not exist.
        checks.advise(fault != BadLeitwegId::State, "leitweg-id", address, expected);
        checks.expect(fault == BadLeitwegId::State, "leitweg-id", address, expected);
    }
    if let Some(reference) =
        invoice.agreement.get(BUYER_REFERENCE).filter(|_| invoice.buyer.country() == "DE")
    {
        let holds = check_leitweg_id(reference.value()) != Err(BadLeitwegId::CheckDigits);
        checks.advise(holds, "leitweg-id", reference, "other check digits, if this is a Leitweg-ID");
    }
}

//! How a received invoice asks to be paid. It is read once, as the invoice arrives.

use kwit_core::connector::{Advance, PaymentTerms};

use super::{LONGEST_ID, LONGEST_TEXT, MOST_ACCOUNTS, tidy, title::in_ascii};
use crate::{Content, InvoiceType, Role, books::is_replacing_type};

/// `type_code` is that of a UBL or CII document.
pub(super) fn terms(it: &Content, type_code: Option<&str>) -> PaymentTerms {
    let factor_accounts = it.accounts.iter().filter(|account| account.factor).take(MOST_ACCOUNTS);
    let factor = it.third_parties.iter().find(|party| party.role == Some(Role::Factor));
    PaymentTerms {
        method: method(it).map(str::to_owned),
        reference: it.payment.reference.as_deref().and_then(|text| tidy(text, LONGEST_TEXT)),
        split_payment: it.notices.get("poland").is_some_and(|flags| flags["split_payment"] == true),
        factor_accounts: factor_accounts.filter_map(|account| tidy(&account.number, LONGEST_ID)).collect(),
        factor: factor.and_then(|party| tidy(party.name.as_deref()?, LONGEST_TEXT)),
        advance: advance(it),
        replaces: type_code.is_some_and(is_replacing_type) && it.kind != InvoiceType::Correction,
    }
}

/// FA has no code for a direct debit or for cash on delivery, so sellers write them in words.
fn method(it: &Content) -> Option<&'static str> {
    let Some(words) = it.details.get("Fa/Platnosc/OpisPlatnosci").and_then(|all| all.first()) else {
        return it.payment.method;
    };
    let words = in_ascii(words).to_lowercase();
    let has = |word: &str| words.contains(word);
    Some(match () {
        () if has("polecen") && has("zaplat") || has("direct debit") => "direct_debit",
        () if has("pobran") => "cash",
        () if has("przelew") && !has("przelewy24") => "transfer",
        () => "other",
    })
}

fn advance(it: &Content) -> Option<Advance> {
    if !matches!(it.kind, InvoiceType::Advance | InvoiceType::AdvanceCorrection) {
        return None;
    }
    // On FA's advance invoice, the day of the sale is the day on which the money came.
    let names_receipt =
        it.delivery_date.is_some() || it.details.keys().any(|path| path.starts_with("Fa/ZaliczkaCzesciowa"));
    let is_due_later = it.due_date > it.issue_date;
    Some(match (names_receipt, is_due_later) {
        _ if !it.is_fa => Advance::Requested,
        (true, false) => Advance::Received,
        (false, true) => Advance::Requested,
        _ => Advance::Unclear,
    })
}

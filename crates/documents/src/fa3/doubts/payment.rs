//! An account that takes no transfer, and a missing notice of split payment.

use kwit_core::Doubt;
use rust_decimal::Decimal;

use crate::{account, content::PartyId, fa3::fields::Fields, report::XmlReport};

/// In PLN. VAT Act, art. 106e(1)(18a).
pub(in crate::fa3) const SPLIT_PAYMENT_ABOVE: u32 = 15_000;

pub(super) fn check(fields: &Fields, report: &mut XmlReport) {
    for it in fields.accounts.iter().filter(|it| account::is_mistyped(&it.value)) {
        let path = "/Faktura/Fa/Platnosc".to_owned();
        report.doubt(Doubt::AccountCheckDigits, it.at, path, account::MISTYPED.to_owned());
    }
    let is_listed = fields.rows().iter().any(|row| row.is_in_annex_15 && !row.is_before);
    if let Some(at) = fields.no_split_payment
        && is_listed
        && matches!(fields.buyer.id, PartyId::Nip(_))
        && total_in_pln(fields) > Some(Decimal::from(SPLIT_PAYMENT_ABOVE))
    {
        let message = "an invoice above 15,000 PLN with an annex 15 item must be marked for split payment; \
            set `P_18A` to 1";
        report.doubt(Doubt::SplitPayment, at, "/Faktura/Fa/Adnotacje/P_18A".to_owned(), message.to_owned());
    }
}

/// An invoice need not name its exchange rate, so this goes by its VAT in both currencies.
fn total_in_pln(fields: &Fields) -> Option<Decimal> {
    let total = fields.total?.value;
    if fields.currency() == "PLN" {
        return Some(total);
    }
    let rate = fields.summary.iter().find_map(|it| it.vat_in_pln?.value.checked_div(it.vat?.value))?;
    total.checked_mul(rate)
}

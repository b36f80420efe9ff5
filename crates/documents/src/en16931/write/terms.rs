//! The payment terms (BT-20), and the discounts for paying early.
//!
//! German software reads a cash discount from a line of the terms, such as `#SKONTO#TAGE=10#PROZENT=2.00#`.
//! A user may type such an entry on any channel. The model keeps the terms as one line, since an
//! invoice's hash must not change with its white space, so the line breaks around entries are put in here.

use rust_decimal::Decimal;

use super::Writer;

/// What an entry for a cash discount starts with.
pub(in crate::en16931) const SKONTO: &str = "#SKONTO#";

/// A cash discount, with everything that a profile needs to put it into words.
pub(in crate::en16931) struct DiscountOffer<'a> {
    pub days: u16,
    pub percent: Decimal,
    /// The amount that the percentage applies to, if that is not the whole amount due.
    pub base: Option<Decimal>,
    pub currency: &'a str,
    pub buyer_country: Option<&'a str>,
}

impl DiscountOffer<'_> {
    pub fn in_english(&self) -> String {
        let Self { days, percent, .. } = *self;
        let unit = if days == 1 { "day" } else { "days" };
        format!("{percent}% discount{} if paid within {days} {unit}", self.base_after("on"))
    }

    /// The base amount as a part of a sentence, such as ` on 100.00 EUR`. Empty if there is none.
    pub fn base_after(&self, preposition: &str) -> String {
        self.base.map(|base| format!(" {preposition} {base:.2} {}", self.currency)).unwrap_or_default()
    }
}

impl Writer<'_> {
    pub fn payment_terms(&self) -> Option<String> {
        let payment = &self.invoice.payment;
        let mut parts: Vec<_> = payment.terms.iter().map(ToString::to_string).collect();
        if let Some(in_words) = self.choices.discount_in_terms {
            parts.extend(
                payment.early_discount.iter().map(|it| format!("{}: {}", it.discount, it.conditions)),
            );
            parts.extend(self.discount_offers().map(|offer| in_words(&offer)));
        }
        let mut terms = String::new();
        for part in parts.iter().flat_map(|part| pieces(part)) {
            let is_entry = find_skonto(part) == Some(0);
            if !(terms.is_empty() || terms.ends_with('\n')) {
                terms.push_str(if is_entry { "\n" } else { "; " });
            }
            terms.push_str(part);
            terms.extend(is_entry.then_some('\n'));
        }
        Some(terms).filter(|terms| !terms.is_empty())
    }

    pub fn discount_offers(&self) -> impl Iterator<Item = DiscountOffer<'_>> {
        self.invoice.payment.cash_discounts.iter().map(|discount| DiscountOffer {
            days: discount.days.0,
            percent: discount.percent.0.normalize(),
            base: discount.base_amount.map(|base| (base.0 * self.entries.sign()).normalize()),
            currency: self.invoice.currency(),
            buyer_country: self.invoice.buyer.address.as_ref().map(|address| address.country.0.as_str()),
        })
    }
}

/// Cuts a text into its entries and the words between them. A misspelt entry is cut out too, so that
/// the German rule refuses it; among the words it would be lost.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = match find_skonto(text) {
            Some(0) => {
                let next = find_skonto(&text[1..]).map_or(text.len(), |at| at + 1);
                let word = &text[..text[..next].find(' ').unwrap_or(next)];
                word.trim_end_matches([',', ';', '.']).len()
            }
            next => next.unwrap_or(text.len()),
        };
        let (piece, rest) = text.split_at(end);
        // The punctuation after an entry has no use at the start of a line.
        text = rest.trim_start_matches([' ', ',', ';', '.']);
        Some(piece.trim_end()).filter(|piece| !piece.is_empty())
    })
}

/// Where the first entry starts, whatever its letter case.
pub(in crate::en16931) fn find_skonto(text: &str) -> Option<usize> {
    text.as_bytes().windows(SKONTO.len()).position(|bytes| bytes.eq_ignore_ascii_case(SKONTO.as_bytes()))
}

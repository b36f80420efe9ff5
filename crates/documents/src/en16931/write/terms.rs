//! The payment terms (BT-20), and the discounts for paying early.
//!
//! Germany reads a cash discount from a line of the terms, such as `#SKONTO#TAGE=10#PROZENT=2.00#`.
//! The model keeps the terms as one line, since an invoice's hash must not change with its white
//! space. So the line breaks are put in here.

use kwit_core::Channel;

use super::Writer;
use crate::model::CashDiscount;

const MARK: &str = "#SKONTO#";

impl Writer<'_> {
    pub(super) fn payment_terms(&self) -> Option<String> {
        let payment = &self.invoice.payment;
        let mut parts: Vec<_> = payment.terms.iter().map(ToString::to_string).collect();
        // France has a note of its own for the discounts.
        if self.channel != Channel::FrPa {
            parts.extend(
                payment.early_discount.iter().map(|it| format!("{}: {}", it.discount, it.conditions)),
            );
            parts.extend(payment.cash_discounts.iter().map(|it| self.cash_discount(it)));
        }
        let mut terms = String::new();
        for part in parts.iter().flat_map(|part| pieces(part)) {
            let is_entry = find_mark(part) == Some(0);
            if !(terms.is_empty() || terms.ends_with('\n')) {
                terms.push_str(if is_entry { "\n" } else { "; " });
            }
            terms.push_str(part);
            terms.extend(is_entry.then_some('\n'));
        }
        Some(terms).filter(|terms| !terms.is_empty())
    }

    /// The text of the French note on discounts, if any is offered.
    pub(super) fn french_discounts(&self) -> Option<String> {
        let payment = &self.invoice.payment;
        let worded = payment.early_discount.iter().map(|it| format!("{} : {}", it.discount, it.conditions));
        let figured = payment.cash_discounts.iter().map(|it| self.cash_discount(it));
        let in_terms = payment.terms.as_ref().and_then(|terms| find_mark(&terms.0));
        let in_terms = in_terms.map(|_| "Escompte selon les conditions de paiement".to_owned());
        worded.chain(figured).chain(in_terms).reduce(|one, other| format!("{one} ; {other}"))
    }

    /// As an entry for a buyer whose software reads those, and otherwise in the channel's language.
    fn cash_discount(&self, discount: &CashDiscount) -> String {
        let (days, percent) = (discount.days.0, discount.percent.0.normalize());
        let base = discount.base_amount.map(|base| (base.0 * self.entries.sign()).normalize());
        let currency = self.invoice.currency();
        let of = |word| base.map(|base| format!(" {word} {base:.2} {currency}")).unwrap_or_default();
        let is_for_germany = self.invoice.buyer.address.as_ref().is_some_and(|it| it.country.0 == "DE");
        match self.channel {
            Channel::FrPa => {
                let unit = if days <= 1 { "jour" } else { "jours" };
                format!("Escompte de {percent} %{} pour paiement sous {days} {unit}", of("sur"))
                    .replace('.', ",")
            }
            Channel::RoEfactura => {
                let unit = match days {
                    1 => "zi",
                    _ if days == 0 || (1..20).contains(&(days % 100)) => "zile",
                    _ => "de zile",
                };
                format!("Scont de {percent}%{} pentru plata în {days} {unit}", of("din")).replace('.', ",")
            }
            Channel::Peppol | Channel::PlKsef if !is_for_germany => {
                let unit = if days == 1 { "day" } else { "days" };
                format!("{percent}% discount{} if paid within {days} {unit}", of("on"))
            }
            Channel::DeXrechnung | Channel::Peppol | Channel::PlKsef => {
                let base = base.map(|base| format!("BASISBETRAG={base:.2}#")).unwrap_or_default();
                format!("{MARK}TAGE={days}#PROZENT={percent:.2}#{base}")
            }
        }
    }
}

/// Cuts a text into its entries and the words between them. A misspelt entry is cut out too, so that
/// the German rule refuses it; among the words it would be lost.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = match find_mark(text) {
            Some(0) => {
                let next = find_mark(&text[1..]).map_or(text.len(), |at| at + 1);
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

fn find_mark(text: &str) -> Option<usize> {
    text.as_bytes().windows(MARK.len()).position(|bytes| bytes.eq_ignore_ascii_case(MARK.as_bytes()))
}

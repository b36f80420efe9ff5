//! A sale as it stands: an invoice with its corrections so far.
//!
//! The caller finds the documents. `check` holds a new correction against what they add up to, and
//! `cancel` writes the correction that takes it to zero.

mod advances;
mod balance;
mod buyer;
mod cancel;
mod check;
mod filed;
mod lines;

use kwit_core::Amount;

use self::lines::Lines;
pub use self::{
    balance::Balance,
    check::Held,
    filed::{Filed, Relation},
};
pub(crate) use self::{cancel::Cancellation, filed::from_json};
use crate::{
    content::{Content, Line},
    model::{CopyDetails, InvoiceType},
};

#[derive(Debug, Clone)]
pub struct Sale {
    /// With the parties, the details and the exchange rate as corrections have left them.
    original: Content,
    balance: Balance,
    /// How far below zero corrections may take it, because part of the sale is on other invoices.
    leeway: Balance,
    /// `None` if the original does not say what each line is worth.
    lines: Option<Lines>,
    /// The numbers of invoices that bear on it in a way that cannot be added up.
    unclear: Vec<String>,
    /// The number of a settlement invoice that deducts it.
    settled_by: Option<String>,
    /// What its JSON said beyond FA(3), as corrections have left it.
    copy_details: Option<Box<CopyDetails>>,
}

impl Sale {
    /// `None` if the document cannot be read.
    pub fn new(original: &Filed<'_>) -> Option<Self> {
        let (draft, mut original) = (original.draft, original.content(None)?);
        let copy_details = draft.filter(|_| original.is_fa).map(|it| Box::new(CopyDetails::of(it.invoice())));
        let (balance, lines) = (Balance::of(&original), std::mem::take(&mut original.lines));
        let mut leeway = balance.shortfall();
        if original.kind == InvoiceType::Settlement {
            // A correction of the order may reach into the part that the advances were for.
            leeway.add(&Balance::of_lines(&lines).minus(&balance).surplus());
        }
        let is_priced =
            |line: &Line| line.net.is_some() || (line.unit_price.is_none() && line.category.is_none());
        let is_itemised = lines.iter().any(|line| line.net.is_some()) && lines.iter().all(is_priced);
        let lines = is_itemised.then(|| Lines::new(lines));
        Some(Self { original, balance, leeway, lines, unclear: Vec::new(), settled_by: None, copy_details })
    }

    /// Adds a correction of this sale alone. One that came before its original may be in another currency.
    pub fn correct(&mut self, filed: &Filed<'_>) {
        let Some(mut correction) =
            filed.content(Some(self)).filter(|it| it.currency == self.original.currency)
        else {
            return self.note_unclear(filed.number);
        };
        self.balance.add(&Balance::of(&correction));
        if let Some(lines) = &mut self.lines {
            // The cancellation of an advance leaves the order as it is.
            if filed.is_cancellation() && !correction.kind.is_advance() {
                *lines = Lines::default();
            } else if correction.changes_lines() {
                lines.correct(std::mem::take(&mut correction.lines));
            }
        }
        let (original, terms) = (&mut self.original, correction.terms.clone());
        if !terms.former_exchange_rates.is_empty() && !terms.exchange_rates.is_empty() {
            let is_new = |rate: &_| !terms.former_exchange_rates.contains(rate);
            if terms.exchange_rates.iter().any(is_new) {
                original.terms.exchange_rates = terms.exchange_rates;
            }
        }
        // A correction may bring the sale's first exempt or margin line, whose ground a cancellation repeats.
        for name in ["vat_exemption", "margin_scheme"] {
            if let Some(ground) = correction.notices.remove(name) {
                original.notices.entry(name).or_insert(ground);
            }
        }
        // Details that are left out stay, and one that was allowed to go to another buyer changes nothing.
        if buyer::difference(original, &correction).is_none() {
            if let Some(draft) = filed.draft.filter(|_| original.is_fa && !filed.is_cancellation()) {
                let details = CopyDetails::after(self.copy_details.as_deref(), draft.invoice());
                self.copy_details = Some(Box::new(details));
            }
            original.details.append(&mut correction.details);
            original.delivery_date = correction.delivery_date.or(original.delivery_date);
            original.period = correction.period.or(original.period);
            original.seller = correction.seller;
            if correction.buyer.name.is_some() && correction.buyer.address.is_some() {
                original.buyer = correction.buyer;
            }
        }
    }

    /// Notes a document whose share in this sale cannot be told: a correction of several invoices, or
    /// an invoice that refers to this one.
    pub fn note_related(&mut self, number: &str, balance: &Balance) {
        self.note_unclear(number);
        self.leeway.add(&balance.surplus());
    }

    /// Notes a settlement invoice that deducts this advance, and has not been cancelled itself.
    pub fn note_settled(&mut self, number: &str) {
        self.note_unclear(number);
        self.settled_by = Some(number.to_owned());
    }

    /// Notes an invoice of which Kwit does not know whether it was filed as it has it.
    pub fn note_unclear(&mut self, number: &str) {
        self.unclear.push(number.to_owned());
    }

    /// What is left to take back.
    pub fn room(&self) -> Balance {
        let mut room = self.balance.clone();
        room.add(&self.leeway);
        room
    }

    pub(crate) fn copy_details(&self) -> Option<&CopyDetails> {
        self.copy_details.as_deref()
    }

    pub(crate) fn original(&self) -> &Content {
        &self.original
    }
}

impl Content {
    /// A correction of other details may repeat the lines for reference, with no sums at all.
    fn changes_lines(&self) -> bool {
        self.lines.iter().any(|line| line.is_before)
            || !self.amounts.by_rate.is_empty()
            || self.lines.iter().filter_map(|line| line.net).any(|net| net < Amount::default())
    }
}

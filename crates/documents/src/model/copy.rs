//! The invoice as its copy on a second channel has it.
//!
//! FA(3) keeps no electronic address, contact person or unit code, and has an address as two lines of text.
//! So the copy of a correction takes those from the JSON of the documents before it.

use std::collections::BTreeMap;

use jiff::civil::Date;
use kwit_core::VatCategory;

use super::{
    Account, Address, Buyer, Identifier, Invoice, PaymentMethod, Role, Seller, SellerDefaults, Sums, Text,
    ThirdParty,
    invoice::{Paper, Period},
    json::{Code, ExchangeRate},
};
use crate::en16931::write::has_unit_code;

/// What the JSON invoices of one sale say that the copy of a later correction needs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct CopyDetails {
    seller: Seller,
    buyer: Buyer,
    recipient: Option<ThirdParty>,
    buyer_reference: Option<Text>,
    order: Option<Paper>,
    /// The day of the supply, or the days billed.
    supplied: Option<(Option<Date>, Option<Period>)>,
    payment: Option<(Option<PaymentMethod>, Option<Text>, Vec<Account>)>,
    /// By the unit in words.
    unit_codes: BTreeMap<String, Code>,
}

impl CopyDetails {
    pub(crate) fn of(invoice: &Invoice) -> Self {
        let payment = &invoice.payment;
        let has_means = payment.method.is_some() || !payment.accounts.is_empty();
        let is_dated = invoice.delivery_date.is_some() || invoice.period.is_some();
        let lines = invoice.lines.iter();
        Self {
            seller: invoice.seller.clone(),
            buyer: invoice.buyer.clone(),
            recipient: invoice.third_parties.iter().find(|it| it.role == Role::Recipient).cloned(),
            buyer_reference: invoice.buyer_reference.clone(),
            order: invoice.order.clone(),
            supplied: is_dated.then(|| (invoice.delivery_date, invoice.period.clone())),
            payment: has_means
                .then(|| (payment.method, payment.method_description.clone(), payment.accounts.clone())),
            unit_codes: lines.filter_map(|it| Some((it.unit.clone()?.0, it.unit_code.clone()?))).collect(),
        }
    }

    /// The details of a correction, with those of the documents before it where it has none.
    pub(crate) fn after(earlier: Option<&Self>, correction: &Invoice) -> Self {
        let Some(earlier) = earlier else { return Self::of(correction) };
        let mut filled = correction.clone();
        earlier.fill(&mut filled);
        let mut details = Self::of(&filled);
        details.unit_codes = earlier.unit_codes.clone().into_iter().chain(details.unit_codes).collect();
        details
    }

    fn fill(&self, invoice: &mut Invoice) {
        macro_rules! fill_party {
            ($own:expr, $earlier:expr) => {
                or(&mut $own.endpoint, &$earlier.endpoint);
                or(&mut $own.legal_id, &$earlier.legal_id);
                or(&mut $own.contact_name, &$earlier.contact_name);
                or(&mut $own.phone, &$earlier.phone);
                or(&mut $own.email, &$earlier.email);
                or(&mut $own.address, &$earlier.address);
                restore(&mut $own.address, $earlier.address.as_ref());
            };
        }
        fill_party!(invoice.seller, self.seller);
        for line in invoice.lines.iter_mut().chain(&mut invoice.correction.before.lines) {
            let code = line.unit.as_ref().and_then(|unit| self.unit_codes.get(&unit.0));
            or(&mut line.unit_code, &code.cloned());
        }
        let payment = &mut invoice.payment;
        if let Some(means) =
            self.payment.clone().filter(|_| payment.method.is_none() && payment.accounts.is_empty())
        {
            (payment.method, payment.method_description, payment.accounts) = means;
        }
        if let Some(days) =
            self.supplied.clone().filter(|_| invoice.delivery_date.is_none() && invoice.period.is_none())
        {
            (invoice.delivery_date, invoice.period) = days;
        }

        // A correction that is allowed to go to another buyer must not be delivered to the first.
        let tax_id = |buyer: &Buyer| buyer.tax_id.as_ref().map(|id| id.to_tax_id());
        if tax_id(&invoice.buyer) != tax_id(&self.buyer) {
            return;
        }
        or(&mut invoice.buyer.name, &self.buyer.name);
        fill_party!(invoice.buyer, self.buyer);
        or(&mut invoice.buyer_reference, &self.buyer_reference);
        or(&mut invoice.order, &self.order);
        match invoice.third_parties.iter_mut().find(|it| it.role == Role::Recipient) {
            Some(own) => {
                restore(&mut own.address, self.recipient.as_ref().and_then(|it| it.address.as_ref()))
            }
            None => invoice.third_parties.extend(self.recipient.clone()),
        }
    }

    /// What several corrected sales agree on. Their buyer is the same, but its address on the network may not be.
    fn shared(all: &[&Self]) -> Option<Self> {
        let mut shared = (*all.first()?).clone();
        for other in all {
            keep_if_same(&mut shared.buyer.endpoint, &other.buyer.endpoint);
            keep_if_same(&mut shared.buyer.email, &other.buyer.email);
            keep_if_same(&mut shared.recipient, &other.recipient);
            keep_if_same(&mut shared.buyer_reference, &other.buyer_reference);
            keep_if_same(&mut shared.order, &other.order);
            keep_if_same(&mut shared.supplied, &other.supplied);
            keep_if_same(&mut shared.payment, &other.payment);
        }
        Some(shared)
    }
}

/// What is known of the sales that an invoice corrects.
#[derive(Clone, Copy)]
pub(super) enum Earlier<'a> {
    Known(&'a [&'a CopyDetails]),
    /// There is no store to look in, so the copy cannot be refused for what it may inherit.
    Unknown,
}

impl Invoice {
    pub(super) fn for_copy(
        &self,
        sums: &Sums<'_>,
        earlier: Earlier<'_>,
        defaults: Option<&SellerDefaults>,
    ) -> Self {
        let mut copy = self.clone();
        if self.correction.cancel && self.kind().is_advance() {
            // What was read back from the FA(3) of an advance is the day of payment.
            copy.delivery_date = None;
        }
        match earlier {
            Earlier::Known(all) => CopyDetails::shared(all).iter().for_each(|it| it.fill(&mut copy)),
            Earlier::Unknown => copy.assume_details(),
        }
        if self.correction.cancel {
            // Its parties were read back from FA(3), and the original's JSON may have left the seller out.
            if let Some(defaults) = defaults {
                let (filed, exemption) = (copy.seller.tax_id.clone(), copy.vat_exemption.clone());
                if filed.as_ref().is_some_and(|id| id.to_tax_id() == defaults.tax_id()) {
                    defaults.fill(&mut copy);
                    restore(&mut copy.seller.address, defaults.address());
                }
                (copy.seller.tax_id, copy.vat_exemption) = (filed, exemption);
            }
            let others = copy.third_parties.iter_mut().map(|party| &mut party.address);
            others.chain([&mut copy.seller.address, &mut copy.buyer.address]).flatten().for_each(split_town);
        }
        // The copy shows the VAT in PLN exactly when the FA(3) does. A cancellation has that VAT as it was
        // filed, and may have no single rate behind it.
        let has_polish_vat = sums.converted_vat.keys().any(|vat| vat.category == VatCategory::Standard);
        copy.exchange_rate = has_polish_vat.then(|| self.exchange_rate.unwrap_or(ExchangeRate(1.into())));
        copy
    }

    /// Stands in for what the original may have, so that the rest of the copy can be checked.
    fn assume_details(&mut self) {
        let text = |text: &str| Some(Text(text.to_owned()));
        let endpoint = Some(Identifier { scheme: Some("9945".to_owned()), value: "PL0000000000".to_owned() });
        or(&mut self.seller.endpoint, &endpoint);
        or(&mut self.seller.contact_name, &text("?"));
        or(&mut self.seller.phone, &text("000"));
        or(&mut self.seller.email, &text("unknown@seller.invalid"));
        or(&mut self.buyer.endpoint, &endpoint);
        or(&mut self.buyer.name, &text("?"));
        or(&mut self.buyer_reference, &text("?"));
        if self.buyer.address.is_none() {
            self.buyer.address.clone_from(&self.seller.address);
        }
        let lines = self.lines.iter_mut().chain(&mut self.correction.before.lines);
        lines
            .filter(|line| !has_unit_code(line))
            .for_each(|line| line.unit_code = Some(Code("C62".to_owned())));
    }
}

fn or<T: Clone>(own: &mut Option<T>, earlier: &Option<T>) {
    if own.is_none() {
        own.clone_from(earlier);
    }
}

fn keep_if_same<T: PartialEq>(own: &mut Option<T>, other: &Option<T>) {
    if own != other {
        *own = None;
    }
}

/// Puts an address in its parts in place of the same one in FA(3)'s two lines.
fn restore(own: &mut Option<Address>, in_parts: Option<&Address>) {
    let letters = |it: &Address| -> String {
        let parts = [&it.street, &it.street_2, &it.postal_code, &it.city, &it.region].into_iter().flatten();
        parts
            .flat_map(|part| part.0.chars())
            .chain(it.country.0.chars())
            .filter(|c| c.is_alphanumeric())
            .collect()
    };
    if let Some((own, in_parts)) = own.as_mut().zip(in_parts)
        && own.postal_code.is_none()
        && letters(own) == letters(in_parts)
    {
        own.clone_from(in_parts);
    }
}

/// Takes the postal code from the front of FA(3)'s second line, as in `00-001 Warszawa`.
fn split_town(address: &mut Address) {
    let Some((code, town)) = address.city.as_ref().and_then(|line| line.0.split_once(' ')) else { return };
    if address.postal_code.is_none()
        && code.len() >= 4
        && code.bytes().all(|it| it.is_ascii_digit() || it == b'-')
    {
        (address.postal_code, address.city) = (Some(Text(code.to_owned())), Some(Text(town.to_owned())));
    }
}

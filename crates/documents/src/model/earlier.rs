//! What ties an invoice to earlier ones: corrections and advances.

use jiff::civil::Date;
use kwit_core::{InvoiceId, VatCategory, words};

use super::{
    Allowance, FormerParty, Line, VatRate,
    json::{ExchangeRate, Money, Text},
};

record! {
    /// An earlier invoice. For one that went through Kwit, its `number` or `id` is enough.
    struct Reference {
        /// Kwit's id for it.
        id: Option<InvoiceId>,
        /// The seller's number for it (BT-25).
        number: Option<Text>,
        /// Its day of issue (BT-26).
        issue_date: Option<Date>,
        /// The network's number for it, such as the KSeF number, if other software sent it.
        network_id: Option<Text>,
        /// Whether it was issued outside the network, and so has no number there.
        outside_network: bool,
    }
}

record! {
    /// An earlier advance invoice. For one that went through Kwit, its `number` or `id` names it.
    struct AdvanceInvoice {
        /// Kwit's id for it.
        id: Option<InvoiceId>,
        /// The seller's number for it.
        number: Option<Text>,
        /// Its day of issue.
        issue_date: Option<Date>,
        /// The network's number for it, such as the KSeF number, if other software sent it.
        network_id: Option<Text>,
        /// Whether it was issued outside the network, and so has no number there.
        outside_network: bool,
        /// Its total with VAT, after any corrections of it. A settlement invoice needs this.
        amount: Option<Money>,
        /// How the amount divides among VAT rates, if not in proportion to the order.
        by_rate: Vec<RatePart>,
    }
}

record! {
    /// A payment received before the supply.
    struct Advance {
        /// How much was received, with VAT.
        amount: Money,
        /// When it was received.
        date: Date,
        /// How the amount divides among VAT rates, if not in proportion to the order.
        by_rate: Vec<RatePart>,
    }
}

record! {
    /// The part of an advance that falls under one VAT rate.
    struct RatePart {
        /// The part, with VAT.
        amount: Money,
        /// Its rate.
        vat_rate: Option<VatRate>,
        /// Its category.
        vat_category: Option<VatCategory>,
    }
}

record! {
    /// The particulars of a correction.
    struct Correction {
        /// Takes an invoice that Kwit has, with its corrections so far, to zero. The type, the
        /// parties, the currency and the lines may then be left out.
        cancel: bool,
        /// Why it is made.
        reason: Option<Text>,
        /// When it takes effect in the VAT records.
        effective: Option<Effective>,
        /// For a rebate on all supplies of a period, that period in words.
        period: Option<Text>,
        /// The right number of the corrected invoice, if its number was the mistake.
        right_number: Option<Text>,
        /// For an advance correction given as differences, the order's new value with VAT.
        order_total: Option<Money>,
        /// What the corrected invoice showed.
        before: Before,
    }
}

record! {
    /// The state before a correction. With `lines` here, the invoice's own figures are the state
    /// after it; without, they are the differences.
    struct Before {
        /// The lines as they were.
        lines: Vec<Line>,
        /// The discounts on those lines; none if left out.
        discounts: Vec<Allowance>,
        /// The charges on those lines; none if left out.
        charges: Vec<Allowance>,
        /// The advance payments as they were; unchanged if left out.
        advance_payments: Vec<Advance>,
        /// The advances that were deducted; unchanged if left out.
        advance_invoices: Vec<AdvanceInvoice>,
        /// The exchange rate that was used; unchanged if left out.
        exchange_rate: Option<ExchangeRate>,
        /// The seller, if the name or address is corrected.
        seller: FormerParty,
        /// The buyer, if the name or address is corrected.
        buyer: FormerParty,
    }
}

words! {
    pub(crate) enum Effective {
        WithOriginal = "original_date",
        OnIssue = "correction_date",
        Otherwise = "other_date",
    }
}

word_fields!(Effective);

impl AdvanceInvoice {
    pub(crate) fn reference(&self) -> Reference {
        Reference {
            id: self.id,
            number: self.number.clone(),
            issue_date: self.issue_date,
            network_id: self.network_id.clone(),
            outside_network: self.outside_network,
        }
    }
}

//! What an invoice means, whatever its form: the one reading of FA(3), FA(2), UBL and CII.
//!
//! Every amount is signed, so a credit note is negative although its document writes it as positive.
//! Nothing is checked here, and what a document lacks is left empty.

mod line;
mod party;
mod view;

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use kwit_core::{Amounts, Corrected, Figures, connector::Particulars};
use serde_json::{Map, Value};

pub(crate) use self::party::PartyId;
pub use self::{
    line::Line,
    party::{Account, Address, Party},
    view::InvoiceContent,
};
use crate::{
    en16931, fa3,
    model::{InvoiceType, Prices, VatRounding},
    rates::ExchangeRate,
};

/// What a document says, in the words of the JSON invoice.
#[derive(Debug, Clone, Default)]
pub struct Content {
    pub kind: InvoiceType,
    pub number: String,
    pub issue_date: Option<Date>,
    pub delivery_date: Option<Date>,
    /// The first and the last day that are billed.
    pub period: Option<(Date, Date)>,
    /// The earliest, where there are several.
    pub due_date: Option<Date>,
    pub currency: String,
    pub seller: Party,
    pub buyer: Party,
    pub third_parties: Vec<Party>,
    /// On an advance or settlement invoice, the whole order. A discount or charge on the whole
    /// invoice is a line too.
    pub lines: Vec<Line>,
    pub amounts: Amounts,
    pub accounts: Vec<Account>,
    pub(crate) payment: PaymentDetails,
    /// The earlier invoices that it names. Only on a correction are they surely corrected by it.
    pub refers_to: Vec<Corrected>,
    pub(crate) is_fa: bool,
    pub(crate) terms: Terms,
    /// The seller or buyer as the corrected invoice showed them, where a correction says.
    pub(crate) former_seller: Option<Party>,
    pub(crate) former_buyer: Option<Party>,
    /// On the correction of an advance or settlement invoice, that invoice's total so far.
    pub(crate) former_total: Option<kwit_core::Amount>,
    /// Further fields of a JSON invoice that its correction must repeat, such as `vat_exemption`.
    pub(crate) notices: Map<String, Value>,
    /// The values of everything but the number, the day of issue, the lines and the sums, by where
    /// they stand. They tell whether a correction changes anything.
    pub(crate) details: BTreeMap<String, BTreeSet<String>>,
}

/// How an invoice is to be paid, apart from when and where.
#[derive(Debug, Clone, Default)]
pub(crate) struct PaymentDetails {
    /// As a JSON invoice's `method` names it, or `direct_debit`.
    pub method: Option<&'static str>,
    pub terms: Option<String>,
    pub reference: Option<String>,
    pub paid_date: Option<Date>,
}

/// How the sums were worked out.
#[derive(Debug, Clone, Default)]
pub(crate) struct Terms {
    pub prices: Prices,
    pub rounding: VatRounding,
    /// The rates that it names, or else the one that its VAT implies.
    pub exchange_rates: Vec<ExchangeRate>,
    /// Those of the state before a correction.
    pub former_exchange_rates: Vec<ExchangeRate>,
}

impl Content {
    /// Reads XML or a hybrid PDF. `None` if it is none of the four forms, or not well-formed.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        en16931::content(bytes).or_else(|| fa3::content(bytes))
    }
}

/// A document's figures alone, which are quicker to read than its [`Content`].
pub fn read_figures(bytes: &[u8]) -> Figures {
    en16931::figures(bytes).unwrap_or_else(|| {
        let Particulars { amounts, due_date, booking, .. } = fa3::skim_fa(bytes);
        Figures { amounts, due_date, booking }
    })
}

/// Whether a type code of UNTDID 1001 makes a document's positive amounts a credit.
pub(crate) fn is_credit_note(type_code: &str) -> bool {
    matches!(
        type_code,
        "81" | "83" | "261" | "262" | "296" | "308" | "381" | "396" | "420" | "458" | "502" | "503" | "532"
    )
}

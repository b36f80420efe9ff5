//! The invoice as a whole. Names follow EN 16931, whose business terms are given as BT-n and BG-n.

use jiff::civil::Date;
use kwit_core::words;

use super::{
    Advance, AdvanceInvoice, Allowance, Buyer, Correction, Exemption, France, Line, MarginScheme, Payment,
    Poland, Reference, Seller, ThirdParty,
    json::{Currency, ExchangeRate, Field, Money, Paragraph, Reader, Text},
};

record! {
    /// An invoice's content.
    struct Invoice {
        /// The kind of invoice (BT-3); `invoice` if left out.
        r#type: Option<InvoiceType>,
        /// The seller's own number for the invoice (BT-1).
        number: Text,
        /// The day of issue (BT-2).
        issue_date: Date,
        /// The day of the supply, if it differs from the day of issue (BT-72).
        delivery_date: Option<Date>,
        /// The period that is billed, in place of a delivery date (BG-14).
        period: Option<Period>,
        /// The currency of every amount (BT-5). Only a correction with `cancel` may leave it out.
        currency: Option<Currency>,
        /// What one unit of a foreign currency is worth in the currency that VAT is paid in. A
        /// correction that leaves it out has its original's.
        exchange_rate: Option<ExchangeRate>,
        /// That currency (BT-6), on Peppol. Each other channel has its own.
        vat_currency: Option<Currency>,
        /// Whether prices, discounts and charges are without VAT or with it. If left out, a
        /// correction has its original's, and any other invoice `net`.
        prices: Option<Prices>,
        /// Whether VAT is rounded once for each rate or on each line. If left out, a correction has
        /// its original's, and any other invoice `total`.
        vat_rounding: Option<VatRounding>,
        /// Who sells (BG-4). The client's seller defaults fill in what is left out.
        seller: Seller,
        /// Who buys (BG-7).
        buyer: Buyer,
        /// Others who take part, such as a recipient, a payer or a factor.
        third_parties: Vec<ThirdParty>,
        /// What is sold (BG-25). Required, except on a correction. On an advance or settlement invoice, the whole order.
        lines: Vec<Line>,
        /// Discounts on the invoice as a whole (BG-20).
        discounts: Vec<Allowance>,
        /// Charges on the invoice as a whole, such as shipping (BG-21).
        charges: Vec<Allowance>,
        /// The ground on which exempt lines are exempt.
        vat_exemption: Option<Exemption>,
        /// The scheme that lines in the `margin` category are sold under.
        margin_scheme: Option<MarginScheme>,
        /// On an advance invoice, the payments that it documents.
        advance_payments: Vec<Advance>,
        /// Earlier advance invoices for the same order. A settlement invoice deducts them.
        advance_invoices: Vec<AdvanceInvoice>,
        /// The invoices that a correction corrects (BG-3).
        corrects: Vec<Reference>,
        /// Why a correction is made, and what stood there before.
        correction: Correction,
        /// When, how and where to pay (BG-16).
        payment: Payment,
        /// The buyer's purchase order (BT-13).
        order: Option<Paper>,
        /// The contract (BT-12).
        contract: Option<Paper>,
        /// The buyer's own reference, such as a cost centre (BT-10).
        buyer_reference: Option<Text>,
        /// The numbers of delivery notes (BT-16).
        delivery_notes: Vec<Text>,
        /// The terms of delivery, such as an Incoterms rule.
        delivery_terms: Option<Text>,
        /// Remarks for the reader (BT-22).
        notes: Vec<Text>,
        /// Further named values for the reader.
        attributes: Vec<Attribute>,
        /// Text for the foot of the invoice. Line breaks are kept.
        footer: Option<Paragraph>,
        /// The caller's own totals. Each one given must equal the computed one.
        totals: Totals,
        /// What only Polish law asks for.
        poland: Poland,
        /// What only French law asks for.
        france: France,
    }
}

record! {
    /// A span of days, both ends included.
    struct Period {
        /// The first day.
        start: Date,
        /// The last day.
        end: Date,
    }
}

record! {
    /// A document that the invoice refers to.
    struct Paper {
        /// Its number.
        number: Text,
        /// Its date.
        date: Option<Date>,
    }
}

record! {
    /// A named value.
    struct Attribute {
        /// What it is called.
        name: Text,
        /// What it is.
        value: Text,
    }
}

record! {
    /// Totals to check. On a correction they are the differences.
    struct Totals {
        /// Without VAT (BT-109).
        net: Option<Money>,
        /// The VAT (BT-110).
        vat: Option<Money>,
        /// With VAT (BT-112).
        gross: Option<Money>,
        /// Left to pay, after adjustments and what has been paid (BT-115).
        due: Option<Money>,
    }
}

words! {
    /// The kind of invoice, as a JSON invoice's `type` names it.
    #[derive(Default)]
    pub enum InvoiceType {
        #[default]
        Invoice = "invoice",
        Simplified = "simplified",
        Advance = "advance",
        Settlement = "settlement",
        Correction = "correction",
        AdvanceCorrection = "advance_correction",
        SettlementCorrection = "settlement_correction",
    }
}

words! {
    #[derive(Default)]
    pub(crate) enum Prices {
        #[default]
        Net = "net",
        Gross = "gross",
    }
}

words! {
    #[derive(Default)]
    pub(crate) enum VatRounding {
        #[default]
        Total = "total",
        Line = "line",
    }
}

word_fields!(InvoiceType, Prices, VatRounding);

impl Invoice {
    pub(crate) fn kind(&self) -> InvoiceType {
        self.r#type.unwrap_or_default()
    }

    /// A cancellation need not name its type.
    pub(crate) fn is_correction(&self) -> bool {
        self.kind().is_correction() || self.correction.cancel
    }

    /// Empty if it is missing, which is reported.
    pub(crate) fn currency(&self) -> &str {
        self.currency.as_ref().map_or("", |currency| &currency.0)
    }

    /// The error says what is at fault.
    pub(crate) fn from_json(json: &serde_json::Value) -> Result<Self, String> {
        let raw = serde_json::value::to_raw_value(json).map_err(|error| error.to_string())?;
        let mut reader = Reader::default();
        let invoice = Self::read(&raw, &mut reader).filter(|_| reader.report.error_count() == 0);
        invoice.ok_or_else(|| reader.report.in_words())
    }

    pub(crate) fn has_gross_prices(&self) -> bool {
        self.prices == Some(Prices::Gross)
    }

    pub(crate) fn rounds_each_line(&self) -> bool {
        self.vat_rounding == Some(VatRounding::Line)
    }

    /// Spelling out a default does not make another invoice.
    pub(super) fn without_defaults(self) -> Self {
        Self {
            r#type: self.r#type.filter(|kind| *kind != InvoiceType::Invoice),
            prices: self.prices.filter(|prices| *prices != Prices::Net),
            vat_rounding: self.vat_rounding.filter(|rounding| *rounding != VatRounding::Total),
            ..self
        }
    }
}

impl InvoiceType {
    pub fn is_correction(self) -> bool {
        matches!(self, Self::Correction | Self::AdvanceCorrection | Self::SettlementCorrection)
    }

    pub(crate) fn is_advance(self) -> bool {
        matches!(self, Self::Advance | Self::AdvanceCorrection)
    }

    pub(crate) fn is_settlement(self) -> bool {
        matches!(self, Self::Settlement | Self::SettlementCorrection)
    }
}

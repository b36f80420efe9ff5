//! An invoice that Kwit has, and how it stands to the earlier ones that it names.

use kwit_core::{Amount, Corrected, VatCategory};
use rust_decimal::Decimal;

use super::{Balance, Sale};
use crate::{
    Draft,
    content::{Content, Line, is_credit_note},
    en16931,
    model::{Field, Invoice, Item, JsonReport, Row, Sums},
    rates::ExchangeRate,
};

/// An invoice that has been taken in.
#[derive(Debug, Clone, Copy)]
pub struct Filed<'a> {
    pub number: &'a str,
    pub bytes: &'a [u8],
    /// The JSON that it was made from, which says more than UBL can.
    pub draft: Option<&'a Draft>,
}

/// What an invoice's references to earlier ones mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation<'a> {
    /// It is a sale of its own.
    None,
    /// Its amounts are differences to these.
    Corrects(&'a [Corrected]),
    /// It is a sale of its own that may add to these, replace them or only mention them: EN 16931 has
    /// one kind of reference for all three.
    Follows(&'a [Corrected]),
}

impl<'a> Relation<'a> {
    /// `kind` is the format's own word for the type, and `total` is as the document writes it.
    pub fn of(kind: &str, total: Amount, named: &'a [Corrected], draft: Option<&Draft>) -> Self {
        let is_fa = kind.starts_with(|c: char| c.is_ascii_alphabetic());
        match draft.map(Draft::invoice) {
            _ if named.is_empty() => Self::None,
            Some(invoice) if !invoice.is_correction() => Self::None,
            // UBL names the advances too, after the corrected invoices.
            Some(invoice) if !is_fa => {
                Self::Corrects(&named[..named.len().saturating_sub(invoice.advance_invoices.len())])
            }
            _ if kind.starts_with("KOR") || is_credit_note(kind) || total < Amount::default() => {
                Self::Corrects(named)
            }
            _ => Self::Follows(named),
        }
    }
}

impl Filed<'_> {
    /// Whether a document of this type deducts advances that are not among its references.
    pub fn has_advances(kind: &str) -> bool {
        kind == "ROZ"
    }

    /// Those advances, each with its network number in place of its number where it has one.
    pub fn advances(&self) -> Vec<Corrected> {
        let listed = Content::read(self.bytes).and_then(|mut it| it.notices.remove("advance_invoices"));
        let named = |advance: &serde_json::Value| {
            let network_id = advance["network_id"].as_str();
            let number = network_id.or(advance["number"].as_str())?.to_owned();
            Some(Corrected { number, issue_date: None, network_id: network_id.map(str::to_owned) })
        };
        listed.iter().filter_map(|list| list.as_array()).flatten().filter_map(named).collect()
    }

    /// What it is for.
    pub fn balance(&self) -> Balance {
        Content::read(self.bytes).map(|content| Balance::of(&content)).unwrap_or_default()
    }

    pub(super) fn is_cancellation(&self) -> bool {
        self.draft.is_some_and(|draft| draft.invoice().correction.cancel)
    }

    /// `sale` is what it corrects, from which a JSON correction takes the terms that it leaves out.
    pub(super) fn content(&self, sale: Option<&Sale>) -> Option<Content> {
        let content = Content::read(self.bytes)?;
        let Some(draft) = self.draft.filter(|_| !self.is_cancellation()) else { return Some(content) };
        let mut invoice = draft.invoice().clone();
        // What cannot be inherited or worked out was reported when it was taken in.
        let mut unheard = JsonReport::default();
        invoice.inherit(sale.as_slice(), &mut unheard);
        Some(from_json(content, &invoice, &Sums::of(&invoice, None, &mut unheard)))
    }
}

/// Adds what a JSON invoice says beyond the document that was written from it.
pub(crate) fn from_json(mut content: Content, invoice: &Invoice, sums: &Sums<'_>) -> Content {
    content.kind = invoice.kind();
    content.terms.prices = invoice.prices.unwrap_or_default();
    content.terms.rounding = invoice.vat_rounding.unwrap_or_default();
    if content.is_fa {
        return content;
    }
    // UBL has no state before, no order behind an advance, no gross prices and no exchange rate.
    let states = sums.before.iter().map(|state| (state, true)).chain([(&sums.after, false)]);
    let rows = states.flat_map(|(state, is_before)| state.rows.iter().map(move |row| (row, is_before)));
    content.lines = rows.map(|(row, is_before)| Line { is_before, ..line(row) }).collect();
    if content.amounts.vat_currency.is_some() {
        let stated = |rate: Option<Decimal>| rate.map(ExchangeRate::stated).into_iter().collect();
        content.terms.exchange_rates = stated(sums.after.exchange_rate.map(|rate| rate.0));
        content.terms.former_exchange_rates =
            stated(sums.before.as_ref().and_then(|it| Some(it.exchange_rate?.0)));
    }
    content
}

fn line(row: &Row<'_>) -> Line {
    let (name, fingerprint) = match row.item {
        Item::Line(line) => (line.name.0.clone(), line.canonical().to_string()),
        Item::Discount(reason) | Item::Charge(reason) => {
            let unnamed = || Line::unnamed(matches!(row.item, Item::Charge(_))).to_owned();
            let name = reason.map_or_else(unnamed, ToString::to_string);
            (name.clone(), format!("{name} {} {:?}", row.amount.normalize(), row.vat))
        }
    };
    let category = match row.vat.category {
        VatCategory::Margin => Some(VatCategory::Margin),
        _ => en16931::written_category(row.vat),
    };
    Line {
        name,
        quantity: row.quantity(),
        unit: row.line().and_then(|line| Some(line.unit.as_ref()?.0.clone())),
        unit_code: row.line().and_then(|line| Some(line.unit_code.as_ref()?.0.clone())),
        unit_price: row.unit_price(),
        net: Some(Amount::new(row.sum.net)),
        gross: Some(Amount::new(row.sum.gross())),
        category,
        rate: row.vat.percent.normalize(),
        fingerprint,
        ..Line::default()
    }
}

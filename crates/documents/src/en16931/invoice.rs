//! The parts of a document that facts and rules start from.

use rust_decimal::Decimal;

use super::{
    terms::*,
    tree::Node,
    values::{cents, sum},
};

pub(super) struct Invoice<'t> {
    pub root: Node<'t>,
    /// UBL has neither of these two groups, and its root stands in for them.
    pub agreement: Node<'t>,
    pub settlement: Node<'t>,
    pub seller: Party<'t>,
    pub buyer: Party<'t>,
    pub representative: Party<'t>,
    pub lines: Vec<Node<'t>>,
    /// The allowances and charges on the whole invoice.
    pub adjustments: Vec<Node<'t>>,
    pub breakdown: Vec<Node<'t>>,
    pub payments: Vec<Node<'t>>,
}

/// A party that may be missing, and then has nothing.
#[derive(Clone, Copy)]
pub(super) struct Party<'t>(pub Option<Node<'t>>);

impl<'t> Invoice<'t> {
    pub fn new(root: Node<'t>) -> Self {
        let [agreement, settlement] = [AGREEMENT, SETTLEMENT].map(|it| root.get(it).unwrap_or(root));
        let [seller, buyer, representative] =
            [SELLER, BUYER, REPRESENTATIVE].map(|it| Party(agreement.get(it)));
        let [adjustments, breakdown, payments] =
            [ADJUSTMENT, BREAKDOWN, PAYMENT].map(|it| settlement.all(it));
        let lines = root.all(LINE);
        Self {
            root,
            agreement,
            settlement,
            seller,
            buyer,
            representative,
            lines,
            adjustments,
            breakdown,
            payments,
        }
    }

    /// All but those in UBL's extensions, whose names belong to other vocabularies.
    pub fn elements(&self) -> impl Iterator<Item = Node<'t>> {
        let own = self.root.children().filter(|child| child.name() != "UBLExtensions");
        std::iter::once(self.root).chain(own.flat_map(Node::descendants))
    }

    pub fn line_adjustments(&self) -> impl Iterator<Item = Node<'t>> {
        self.lines.iter().filter_map(|line| line.get(LINE_SETTLEMENT)).flat_map(|it| it.all(ADJUSTMENT))
    }

    /// The VAT totals in the currency that `currency` names.
    pub fn vat_totals(&self, currency: Term) -> Vec<Node<'t>> {
        let currency = self.settlement.get(currency).map(Node::raw);
        self.settlement.all_where(VAT_TOTAL, |total| {
            currency.is_some() && total.get(CURRENCY_ID).map(Node::raw) == currency
        })
    }

    /// Whether a line, allowance or charge is within the scope of VAT.
    pub fn is_taxable(&self) -> bool {
        self.has_taxable_adjustment()
            || self.lines.iter().any(|line| line.find(LINE_TAX, is_taxable).is_some())
    }

    pub fn has_taxable_adjustment(&self) -> bool {
        self.adjustments.iter().any(|it| it.find(ADJUSTMENT_TAX, is_taxable).is_some())
    }
}

impl<'t> Party<'t> {
    pub fn get(self, term: Term) -> Option<Node<'t>> {
        self.0?.get(term)
    }

    pub fn text(self, term: Term) -> &'t str {
        self.get(term).map_or("", Node::value)
    }

    pub fn in_scheme(self, term: Term, scheme: &str) -> Option<Node<'t>> {
        self.0?.find(term, |id| id.text(SCHEME) == scheme)
    }

    pub fn vat_id(self) -> Option<Node<'t>> {
        self.tax_ids().find(|id| is_vat_id(*id))
    }

    /// One for each registration.
    pub fn tax_ids(self) -> impl Iterator<Item = Node<'t>> {
        let registrations =
            self.0.into_iter().flat_map(|it| it.all("PartyTaxScheme|SpecifiedTaxRegistration"));
        registrations.filter_map(|it| it.get("CompanyID|ID"))
    }

    /// The VAT id or a local tax number.
    pub fn tax_id(self) -> Option<Node<'t>> {
        self.0?.find(TAX_ID, |id| id.is_ubl() || matches!(id.text(SCHEME), "VA" | "FC"))
    }

    pub fn country(self) -> &'t str {
        self.get(ADDRESS).map_or("", |address| address.text(COUNTRY))
    }
}

pub(super) fn is_vat_id(id: Node<'_>) -> bool {
    if id.is_ubl() { is_vat(id.parent()) } else { id.text(SCHEME) == "VA" }
}

/// Whether a tax category or registration is for VAT.
pub(super) fn is_vat(tax: Node<'_>) -> bool {
    tax.text(TAX_SCHEME).eq_ignore_ascii_case("VAT")
}

fn is_taxable(tax: Node<'_>) -> bool {
    matches!(tax.text(CATEGORY), "S" | "Z" | "E" | "AE" | "K" | "G" | "L" | "M")
}

pub(super) fn is_charge(adjustment: Node<'_>) -> Option<bool> {
    match adjustment.text(IS_CHARGE) {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

/// The sum of the charges, or of the allowances, if there are any.
pub(super) fn total_of(adjustments: &[Node<'_>], charges: bool) -> Option<Decimal> {
    let mut chosen = adjustments.iter().filter(|it| is_charge(**it) == Some(charges)).peekable();
    chosen.peek()?;
    Some(cents(sum(chosen.map(|it| it.number(AMOUNT)))))
}

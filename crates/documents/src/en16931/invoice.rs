//! The parts of a document that facts and rules start from.

use super::{terms::*, tree::Node};

pub(super) struct Invoice<'t> {
    pub root: Node<'t>,
    /// UBL has neither of these two groups, and its root stands in for them.
    pub agreement: Node<'t>,
    pub settlement: Node<'t>,
    pub seller: Party<'t>,
    pub buyer: Party<'t>,
    pub representative: Party<'t>,
}

/// A party that may be missing, and then has nothing.
#[derive(Clone, Copy)]
pub(super) struct Party<'t>(pub Option<Node<'t>>);

impl<'t> Invoice<'t> {
    pub fn new(root: Node<'t>) -> Self {
        let agreement = root.get(AGREEMENT).unwrap_or(root);
        let [seller, buyer, representative] =
            [SELLER, BUYER, REPRESENTATIVE].map(|it| Party(agreement.get(it)));
        Self {
            root,
            agreement,
            settlement: root.get(SETTLEMENT).unwrap_or(root),
            seller,
            buyer,
            representative,
        }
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
        self.0?.find(TAX_ID, is_vat_id)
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

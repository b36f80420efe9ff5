//! The key fields of a valid document, and the seller that its credential is kept under.

use kwit_core::{Amount, Corrected, Facts, TaxId};

use super::{Profile, invoice::Invoice, terms::*, tree::Node};
use crate::{
    report::{Shown, XmlReport},
    xml,
};

/// If a field that delivery needs cannot be read, this reports an error about it and gives `None`.
pub(super) fn of(invoice: &Invoice<'_>, profile: &Profile, report: &mut XmlReport) -> Option<Facts> {
    let Invoice { root, agreement, settlement, seller, buyer, .. } = *invoice;
    let mut unreadable = |from: Node<'_>, term: Term| {
        let node = from.get(term).unwrap_or(from);
        report.error("value-format", node.at(), || {
            (node.path(), format!("found `{}`, which is no usable {}", Shown(from.text(term)), term.label))
        });
    };
    let totals = settlement.get(TOTALS).unwrap_or(settlement);
    let (Some(issue_date), Some(total)) = (root.date(ISSUE_DATE), totals.number(GROSS_TOTAL)) else {
        if root.date(ISSUE_DATE).is_none() {
            unreadable(root, ISSUE_DATE)
        } else {
            unreadable(totals, GROSS_TOTAL)
        }
        return None;
    };
    let Some(seller_id) = (profile.seller_id)(invoice).or_else(|| default_seller_id(invoice)) else {
        unreadable(seller.0.unwrap_or(root), TAX_ID);
        return None;
    };
    let corrected = |reference: Node<'_>| Corrected {
        number: xml::collapse(reference.text(REFERENCE)).into_owned(),
        issue_date: reference.date(REFERENCE_DATE),
        network_id: None,
    };
    Some(Facts {
        channel: profile.channel,
        number: xml::collapse(root.text(NUMBER)).into_owned(),
        kind: root.text(TYPE_CODE).to_owned(),
        issue_date,
        seller: seller_id,
        seller_name: given(seller.text(LEGAL_NAME)),
        buyer: kwit_core::Party {
            tax_id: first_id([buyer.vat_id(), buyer.get(TAX_ID), buyer.get(LEGAL_ID)]),
            name: given(buyer.text(LEGAL_NAME)),
        },
        currency: settlement.text(CURRENCY).to_owned(),
        total: Amount::new(total),
        figures: super::content::figures(invoice),
        corrects: settlement.all(PRECEDING).into_iter().map(corrected).collect(),
        has_attachment: agreement.find(SUPPORTING, |document| document.has(ATTACHMENT)).is_some(),
    })
}

/// The text with its white space collapsed, unless there is none.
pub(super) fn given(text: &str) -> Option<String> {
    Some(xml::collapse(text).into_owned()).filter(|text| !text.is_empty())
}

/// The first of the seller's ids, for a profile that has found no id of its own.
fn default_seller_id(invoice: &Invoice<'_>) -> Option<TaxId> {
    let seller = invoice.seller;
    let others = [TAX_ID, LEGAL_ID, PARTY_ID, ENDPOINT].map(|term| seller.get(term));
    first_id([seller.vat_id()].into_iter().chain(others).chain([invoice.representative.vat_id()]))
}

pub(super) fn first_id<'t>(ids: impl IntoIterator<Item = Option<Node<'t>>>) -> Option<TaxId> {
    ids.into_iter().flatten().map(|id| TaxId::new(id.value())).find(|id| !id.as_str().is_empty())
}

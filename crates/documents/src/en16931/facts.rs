//! The key fields of a valid document, and the seller that its credential is kept under.

use kwit_core::{Amount, Channel, Corrected, Facts, TaxId};

use super::{
    invoice::{Invoice, Party},
    terms::*,
    tree::Node,
};
use crate::{
    report::{Shown, XmlReport},
    structure::is_digits,
    xml,
};

/// `None` after an error that names the field which delivery cannot do without.
pub(super) fn of(invoice: &Invoice<'_>, channel: Channel, report: &mut XmlReport) -> Option<Facts> {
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
    let Some(seller_id) = seller_id(invoice, channel) else {
        unreadable(seller.0.unwrap_or(root), TAX_ID);
        return None;
    };
    let corrected = |reference: Node<'_>| Corrected {
        number: xml::collapse(reference.text(REFERENCE)).into_owned(),
        issue_date: reference.date(REFERENCE_DATE),
        network_id: None,
    };
    Some(Facts {
        channel,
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
        corrects: settlement.all(PRECEDING).into_iter().map(corrected).collect(),
        has_attachment: agreement.find(SUPPORTING, |document| document.has(ATTACHMENT)).is_some(),
    })
}

/// The text with its white space collapsed, unless there is none.
pub(super) fn given(text: &str) -> Option<String> {
    Some(xml::collapse(text).into_owned()).filter(|text| !text.is_empty())
}

fn seller_id(invoice: &Invoice<'_>, channel: Channel) -> Option<TaxId> {
    let seller = invoice.seller;
    let national = match channel {
        Channel::RoEfactura => cif(seller).or_else(|| cif(invoice.representative)),
        Channel::FrPa => siren(seller),
        _ => None,
    };
    national.or_else(|| {
        let others = [TAX_ID, LEGAL_ID, PARTY_ID, ENDPOINT].map(|term| seller.get(term));
        first_id([seller.vat_id()].into_iter().chain(others).chain([invoice.representative.vat_id()]))
    })
}

fn first_id<'t>(ids: impl IntoIterator<Item = Option<Node<'t>>>) -> Option<TaxId> {
    ids.into_iter().flatten().map(|id| TaxId::new(id.value())).find(|id| !id.as_str().is_empty())
}

/// A seller who is not registered for VAT writes the CIF without `RO`, in any of these places.
fn cif(party: Party<'_>) -> Option<TaxId> {
    [party.vat_id(), party.get(TAX_ID), party.get(LEGAL_ID), party.get(PARTY_ID)].into_iter().find_map(|id| {
        let id = TaxId::new(id?.value());
        let digits = id.as_str().trim_start_matches("RO");
        is_digits(digits, 2..=13).then(|| TaxId::new(&format!("RO{digits}")))
    })
}

fn siren(party: Party<'_>) -> Option<TaxId> {
    let id = party.in_scheme(LEGAL_ID, "0002").or_else(|| party.get(LEGAL_ID))?.value();
    is_digits(id, 9..=9).then(|| TaxId::new(&format!("FR{id}")))
}

//! Reads the key fields and the attachments of an invoice that somebody else wrote, and checks nothing.

use kwit_core::{Amount, Corrected, Figures, Party, connector::Particulars};

use super::{
    content,
    facts::{first_id, given},
    invoice::{self, Invoice},
    terms::*,
    tree::Node,
    unchecked,
};
use crate::books::is_correcting_type;

/// The key fields, and the invoices that it corrects. `None` unless it is well-formed UBL or CII.
pub(crate) fn skim(xml: &[u8]) -> Option<(Particulars, Vec<Corrected>)> {
    let read = |invoice: &Invoice<'_>, _| {
        let (root, settlement) = (invoice.root, invoice.settlement);
        let Figures { amounts, due_date, booking } = content::figures(invoice);
        let stated = settlement.get(TOTALS).and_then(|totals| totals.number(GROSS_TOTAL)).map(Amount::new);
        let particulars = Particulars {
            number: given(root.text(NUMBER)),
            kind: given(root.text(TYPE_CODE)),
            issue_date: root.date(ISSUE_DATE),
            seller: party(invoice.seller),
            buyer: party(invoice.buyer),
            currency: given(settlement.text(CURRENCY)),
            // A credit note states its total without the sign, and people add this column up.
            total: amounts.as_ref().map(|it| it.gross).or(stated),
            amounts,
            due_date,
            booking,
            accounts: content::accounts(invoice).into_iter().map(|account| account.number).collect(),
            ..Particulars::default()
        };
        let corrects = particulars.is_credit() || is_correcting_type(root.text(TYPE_CODE));
        (particulars, if corrects { content::preceding(invoice) } else { Vec::new() })
    };
    unchecked(xml, read).ok()
}

fn party(party: invoice::Party<'_>) -> Party {
    Party {
        tax_id: first_id([party.vat_id(), party.get(TAX_ID), party.get(LEGAL_ID)]),
        name: given(party.text(LEGAL_NAME)).or_else(|| given(party.text(NAME))),
    }
}

/// Gives `take` the name and the Base64 of each file that the XML holds (BT-125).
pub(crate) fn each_attached_file(xml: &[u8], mut take: impl FnMut(&str, &str)) {
    let files = |invoice: &Invoice<'_>, _| {
        let documents = invoice.agreement.all(SUPPORTING).into_iter();
        let files = documents.filter_map(|document: Node<'_>| document.get(ATTACHMENT));
        files.for_each(|file| take(file.text("@filename"), file.value()));
    };
    unchecked(xml, files).unwrap_or_default();
}

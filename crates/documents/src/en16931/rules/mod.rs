//! The rule sets, under their official ids. Each pass over a list is linear: what a rule needs from
//! the rest of the document is looked up once, before the loop.

mod checks;
mod cii;
mod codes;
mod document;
mod france;
mod germany;
mod latitude;
mod peppol;
mod romania;
mod totals;
mod ubl;
mod vat;
mod xrechnung;

use kwit_core::Channel;

use self::{checks::Checks, latitude::Latitude};
use super::invoice::Invoice;
use crate::report::XmlReport;

/// Applies the core rules, and those of the channel if there is one.
pub(super) fn check(invoice: &Invoice<'_>, channel: Option<Channel>, report: &mut XmlReport) {
    let checks = &mut Checks::new(report, Latitude::of(invoice, channel));
    document::check(invoice, checks);
    totals::check(invoice, checks);
    vat::check(invoice, checks);
    if invoice.root.is_ubl() {
        ubl::check(invoice, checks)
    } else {
        cii::check(invoice, checks)
    }
    match channel {
        Some(Channel::Peppol) => peppol::check(invoice, checks),
        Some(Channel::DeXrechnung) => xrechnung::check(invoice, checks),
        Some(Channel::RoEfactura) => romania::check(invoice, checks),
        Some(Channel::FrPa) => france::check(invoice, checks),
        Some(Channel::PlKsef) | None => {}
    }
}

/// Whether `word` is one of `words`, which have spaces between them.
fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|other| other == word)
}

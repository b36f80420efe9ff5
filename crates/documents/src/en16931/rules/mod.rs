//! CEN's rules under their official ids, and the helpers that a profile's own rules are written with.
//!
//! Each pass over a list is linear: what a rule needs from the rest of the document is looked up
//! once, before the loop.

mod checks;
mod cii;
pub(super) mod codes;
mod document;
mod edition;
pub(super) mod factur_x;
mod totals;
mod ubl;
mod vat;
mod waivers;

pub(super) use self::{
    checks::{Checks, REPEATED},
    edition::{CenEdition, OlderCodeLists},
    waivers::Waivers,
};
use super::{Profile, invoice::Invoice};
use crate::report::XmlReport;

/// Applies CEN's rules, and then the profile's if the invoice has a channel.
pub(super) fn check(invoice: &Invoice<'_>, profile: Option<&Profile>, report: &mut XmlReport) {
    let checks = &mut match profile {
        Some(profile) => Checks::new(report, profile.cen_edition, (profile.waivers)(invoice)),
        None => Checks::new(report, &CenEdition::CURRENT, factur_x::waivers_without_channel(invoice)),
    };
    document::check(invoice, checks);
    totals::check(invoice, checks);
    vat::check(invoice, checks);
    if invoice.root.is_ubl() {
        ubl::check(invoice, checks)
    } else {
        cii::check(invoice, checks)
    }
    if let Some(profile) = profile {
        (profile.rules)(invoice, checks);
    }
}

/// Whether `word` is one of `words`, which have spaces between them.
pub(super) fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|other| other == word)
}

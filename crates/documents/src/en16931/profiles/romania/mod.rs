//! Romania: CIUS-RO, which ANAF's e-Factura takes.

mod cen_edition;
mod rules;
mod writing;

use kwit_core::{Channel, TaxId};

use crate::{
    en16931::{Profile, invoice::Party, terms::*},
    structure::is_digits,
};

const SPECIFICATION_ID: &str = "urn:cen.eu:en16931:2017#compliant#urn:efactura.mfinante.ro:CIUS-RO:1.0.1";

pub(super) static PROFILE: Profile = Profile {
    specification_keywords: &["CIUS-RO"],
    max_bytes: 10_000_000,
    cen_edition: &cen_edition::EDITION_1_3_8,
    rules: rules::check,
    seller_id: |invoice| cif(invoice.seller).or_else(|| cif(invoice.representative)),
    writing: writing::CHOICES,
    ..Profile::plain(Channel::RoEfactura)
};

/// The party's tax number with `RO` in front. A seller who is not registered for VAT writes it without
/// `RO`, in any of these places.
fn cif(party: Party<'_>) -> Option<TaxId> {
    [party.vat_id(), party.get(TAX_ID), party.get(LEGAL_ID), party.get(PARTY_ID)].into_iter().find_map(|id| {
        let id = TaxId::new(id?.value());
        let digits = id.as_str().trim_start_matches("RO");
        is_digits(digits, 2..=13).then(|| TaxId::new(&format!("RO{digits}")))
    })
}

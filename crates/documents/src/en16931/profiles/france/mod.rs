//! France: what the approved platforms (plateformes agréées) take.

mod ids;
mod notes;
mod rules;
mod writing;

use kwit_core::{Channel, TaxId};

use crate::{
    en16931::{
        Profile,
        form::Schema,
        invoice::Invoice,
        rules::{Waivers, factur_x},
        terms::{LEGAL_ID, SPECIFICATION},
    },
    structure::is_digits,
};

/// The scheme of a company's number, which has 9 digits.
const SIREN: &str = "0002";
/// The scheme of an establishment's number: its company's SIREN and 5 more digits.
const SIRET: &str = "0009";
/// The scheme of an electronic address in the French directory.
const DIRECTORY: &str = "0225";

pub(super) static PROFILE: Profile = Profile {
    specification_keywords: &["cpro.gouv.fr", "peppol:france"],
    hybrid_pdf: Some(&PROFILE),
    claims_hybrid_pdf: Some(has_french_seller),
    cii_schema: Schema::D22B,
    waivers,
    rules: rules::check,
    seller_id,
    writing: writing::CHOICES,
    ..Profile::plain(Channel::FrPa)
};

fn has_french_seller(invoice: &Invoice<'_>) -> bool {
    invoice.seller.in_scheme(LEGAL_ID, SIREN).is_some() || invoice.seller.country() == "FR"
}

fn waivers(invoice: &Invoice<'_>) -> Waivers {
    match invoice.root.text(SPECIFICATION) {
        id if id.ends_with(":basicwl") => factur_x::BASIC_WL,
        id if id.contains(":extended") => factur_x::extended(invoice),
        _ => Waivers::NONE,
    }
}

/// The seller's SIREN with `FR` in front.
fn seller_id(invoice: &Invoice<'_>) -> Option<TaxId> {
    let seller = invoice.seller;
    let id = seller.in_scheme(LEGAL_ID, SIREN).or_else(|| seller.get(LEGAL_ID))?.value();
    is_digits(id, 9..=9).then(|| TaxId::new(&format!("FR{id}")))
}

//! The notes that France prescribes, as they are written from a JSON invoice.

use super::ids::siren;
use crate::{
    en16931::write::{DiscountOffer, SubjectNote, TradeParty, Writer, find_skonto},
    model::Text,
};

/// What the Code de commerce, art. L441-10 and D441-5, lays down when the terms are silent.
const RECOVERY_FEE: &str =
    "Indemnité forfaitaire pour frais de recouvrement en cas de retard de paiement : 40 €.";
const LATE_PENALTIES: &str = "Pénalités de retard : taux de refinancement de la BCE majoré de 10 points.";
const NO_DISCOUNT: &str = "Pas d'escompte pour paiement anticipé.";

pub(super) fn prescribed(writer: &Writer<'_>) -> Vec<SubjectNote> {
    let (invoice, [_, buyer]) = (writer.invoice, writer.seller_and_buyer());
    let or = |given: &Option<Text>, statutory: &str| given.as_ref().map_or(statutory, |it| &it.0).to_owned();
    let customer =
        invoice.buyer.customer_number.as_ref().map(|number| format!("Numéro de client : {number}"));
    let notes = [
        ("PMT", "france/recovery_fee", Some(or(&invoice.france.recovery_fee, RECOVERY_FEE))),
        ("PMD", "france/late_penalties", Some(or(&invoice.france.late_penalties, LATE_PENALTIES))),
        ("AAB", "payment/early_discount", discounts(writer).or(Some(NO_DISCOUNT.to_owned()))),
        ("BAR", "buyer", Some(treatment(&buyer).to_owned())),
        // The customer number has no scheme, so it cannot be written as the buyer's identifier.
        ("AAI", "buyer/customer_number", customer),
    ];
    notes
        .into_iter()
        .filter_map(|(subject, field, text)| Some(SubjectNote { subject, field, text: text? }))
        .collect()
}

/// Tells the platform whether the buyer is a business or a consumer, and whether it is abroad.
fn treatment(buyer: &TradeParty<'_>) -> &'static str {
    let is_abroad = buyer.address.is_some_and(|address| address.country.0 != "FR");
    match (siren(buyer), buyer.is_business(), is_abroad) {
        (Some(_), ..) | (None, true, false) => "B2B",
        (None, true, true) => "B2BINT",
        (None, false, false) => "B2C",
        (None, false, true) => "B2CINT",
    }
}

/// The text of the note on discounts for paying early, if any is offered.
fn discounts(writer: &Writer<'_>) -> Option<String> {
    let payment = &writer.invoice.payment;
    let in_words = payment.early_discount.iter().map(|it| format!("{} : {}", it.discount, it.conditions));
    let in_figures = writer.discount_offers().map(|offer| discount_in_french(&offer));
    let in_terms = payment.terms.as_ref().and_then(|terms| find_skonto(&terms.0));
    let in_terms = in_terms.map(|_| "Escompte selon les conditions de paiement".to_owned());
    in_words.chain(in_figures).chain(in_terms).reduce(|one, other| format!("{one} ; {other}"))
}

fn discount_in_french(offer: &DiscountOffer<'_>) -> String {
    let DiscountOffer { days, percent, .. } = *offer;
    let unit = if days <= 1 { "jour" } else { "jours" };
    format!("Escompte de {percent} %{} pour paiement sous {days} {unit}", offer.base_after("sur"))
        .replace('.', ",")
}

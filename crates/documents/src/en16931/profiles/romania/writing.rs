//! How a JSON invoice is written for ANAF.

use rust_decimal::Decimal;

use crate::{
    en16931::write::{
        DiscountOffer, Id, Ids, Locality, SellerWithoutTaxId, TradeParty, UnplacedIds, Words, Writer,
        WritingChoices,
    },
    model::JsonReport,
};

pub(super) const CHOICES: WritingChoices = WritingChoices {
    specification_id: super::SPECIFICATION_ID,
    // CIUS-RO has no code for an advance invoice.
    advance_type_code: "380",
    vat_currency: Some("RON"),
    words: Words {
        seller: "Vânzător",
        buyer: "Cumpărător",
        tax_id_label: "cod fiscal:",
        legal_id_label: "nr. de înregistrare:",
        advance_payment: "Avans",
        price_adjustment: "Ajustare de preț",
    },
    place_legal_id,
    respell_locality,
    discount_in_terms: Some(discount_in_romanian),
    seller_without_tax_id: SellerWithoutTaxId {
        vat_categories: &[],
        advice: "ANAF knows a seller by its CUI",
    },
    check_party: check_county,
    check_invoice: check_due_date,
    warn_of_buyer_assumptions: warn_of_consumer,
    ..WritingChoices::PLAIN
};

/// What ANAF takes in place of a consumer's personal number.
const UNKNOWN_PERSON: &str = "0000000000000";

fn place_legal_id(party: &TradeParty<'_>, unplaced: &mut UnplacedIds, ids: &mut Ids) {
    ids.legal = if !party.is_seller() && unplaced.tax_id.is_some() {
        // ANAF looks for the buyer's CUI in the legal id, so the trade register number must go elsewhere.
        unplaced.tax_id.take()
    } else if !party.is_business() {
        Some(Id::plain("legal_id", UNKNOWN_PERSON))
    } else {
        unplaced.take_legal_or_tax_id()
    };
}

/// ANAF wants `RO-CJ` for `CJ`, and `SECTOR1` for `Sector 1`.
fn respell_locality(country: &str, locality: Locality) -> Locality {
    if country != "RO" {
        return locality;
    }
    let Locality { city, region } = locality;
    let sector = city.as_ref().map(|it| it.to_uppercase().replace(' ', "").replace("SECTORUL", "SECTOR"));
    Locality {
        city: sector.filter(|it| it.starts_with("SECTOR")).or(city),
        region: region.map(|it| if it.len() <= 2 { format!("RO-{}", it.to_uppercase()) } else { it }),
    }
}

fn discount_in_romanian(offer: &DiscountOffer<'_>) -> String {
    let DiscountOffer { days, percent, .. } = *offer;
    let unit = match days {
        1 => "zi",
        _ if days == 0 || (1..20).contains(&(days % 100)) => "zile",
        _ => "de zile",
    };
    format!("Scont de {percent}%{} pentru plata în {days} {unit}", offer.base_after("din")).replace('.', ",")
}

fn check_county(party: &TradeParty<'_>, report: &mut JsonReport) {
    if party.address.is_some_and(|address| address.country.0 == "RO" && address.region.is_none()) {
        report.missing(
            &party.path("address/region"),
            "ANAF needs the county's code, such as CJ, or B with the sector as the `city`",
        );
    }
}

fn check_due_date(writer: &Writer<'_>, report: &mut JsonReport) {
    let is_due = !writer.entries.is_credit && writer.sums.due > Decimal::ZERO;
    if is_due && writer.due_date().is_none() && writer.payment_terms().is_none() {
        report.field_error(
            "BR-CO-25",
            "/payment/due_date",
            "is missing; ANAF needs it or `payment.terms` while an amount is due",
        );
    }
}

fn warn_of_consumer(buyer: &TradeParty<'_>, report: &mut JsonReport) {
    if !buyer.is_business() {
        let message = "the buyer has no `tax_id` or `legal_id`, so the invoice goes to ANAF as a consumer's, \
            with thirteen zeros as the id; give the CUI, or as `legal_id` the personal number or those zeros";
        report.warning("consumer-assumed", "/buyer/legal_id", message);
    }
}

//! Parties that would never see the invoice, or that should not.

use kwit_core::{Doubt, TaxId, VatCategory};

use crate::{
    content::PartyId,
    fa3::{
        fields::{Fields, Party},
        nip,
    },
    report::{Shown, XmlReport},
    structure::is_digits,
};

const ADDITIONAL_BUYER: u8 = 4;

pub(super) fn check(fields: &Fields, report: &mut XmlReport) {
    let buyer = ("/Faktura/Podmiot2".to_owned(), &fields.buyer, Doubt::BuyerUnreachable);
    let others = fields.third_parties.iter().zip(1..);
    let others =
        others.map(|(party, nth)| (format!("/Faktura/Podmiot3[{nth}]"), party, Doubt::UnitUnreachable));
    for (path, party, doubt) in [buyer].into_iter().chain(others) {
        let path = path + "/DaneIdentyfikacyjne";
        if let Some(fault) = misplaced_id(party) {
            let message = format!("found {fault}, so KSeF will never show the invoice to this party");
            report.doubt(doubt, party.at, path, message);
        } else if let Some(number) = repeated_prefix(&party.id) {
            let message = format!("found `{number}` in `NrVatUE`; the country belongs only in `KodUE`");
            report.warning("eu-vat-id-prefix", party.at, || (path, message));
        }
    }
    units(fields, report);
    former_buyers(fields, report);
    seller_prefix(fields, report);
}

/// A Polish id in one of the elements that KSeF does not deliver by.
fn misplaced_id(party: &Party) -> Option<String> {
    match &party.id {
        PartyId::Vat { prefix, number } if prefix == "PL" => {
            Some(format!("the Polish VAT id {number} in `NrVatUE` instead of `NIP`"))
        }
        PartyId::Other { country, number } => {
            let id = TaxId::new(number);
            let home = Some(country).filter(|country| !country.is_empty()).or(party.country.as_ref());
            let is_polish = id.as_str().starts_with("PL") || home.is_none_or(|home| home == "PL");
            let digits =
                id.as_str().trim_start_matches("NIP").trim_start_matches(':').trim_start_matches("PL");
            // A PESEL, which has 11 digits, is at home in `NrID`.
            let place = match digits.len() {
                10 => "`NIP`",
                15 => "`IDWew` of a `Podmiot3`",
                _ => return None,
            };
            (is_polish && is_digits(digits, 10..=15) && nip::checks_out(&digits[..10]))
                .then(|| format!("the Polish id {} in `NrID` instead of {place}", Shown(number)))
        }
        _ => None,
    }
}

fn repeated_prefix(id: &PartyId) -> Option<&str> {
    let PartyId::Vat { prefix, number } = id else { return None };
    // A French number of the usual length may itself begin with two letters.
    (number.starts_with(prefix.as_str()) && !(prefix == "FR" && number.len() == 11)).then_some(number)
}

fn units(fields: &Fields, report: &mut XmlReport) {
    let marks = [
        (fields.for_local_government, "JST", 8, "a local government's unit"),
        (fields.for_vat_group, "GV", 10, "a member of a VAT group"),
    ];
    for (at, mark, role, unit) in marks {
        let is_unit = |party: &Party| {
            party.role == Some(role) && matches!(party.id, PartyId::Nip(_) | PartyId::Internal(_))
        };
        if let Some(at) = at.filter(|_| !fields.third_parties.iter().any(is_unit)) {
            let message = format!(
                "the invoice is for {unit} (`{mark}` is 1), but no third party in role {role} has a NIP or an \
                 internal id, so KSeF will never show it to that unit"
            );
            report.doubt(Doubt::UnitUnreachable, at, format!("/Faktura/Podmiot2/{mark}"), message);
        }
    }
}

/// A buyer's tax id cannot be corrected: KSeF delivers the correction to whoever has the new one.
fn former_buyers(fields: &Fields, report: &mut XmlReport) {
    let additional = fields.third_parties.iter().filter(|party| party.role == Some(ADDITIONAL_BUYER));
    let buyers: Vec<_> = [&fields.buyer].into_iter().chain(additional).collect();
    for (former, nth) in fields.former_buyers.iter().zip(1..) {
        let keyed = buyers.iter().find(|buyer| buyer.key.is_some() && buyer.key == former.key);
        let is_same = |buyer: &&Party| buyer.id.tax_id() == former.id.tax_id();
        if keyed.map_or_else(|| buyers.iter().any(is_same), is_same) {
            continue;
        }
        let shown = |party: &Party| party.id.tax_id().map_or("no tax id".to_owned(), |id| id.to_string());
        let message = format!(
            "the corrected invoice was for a buyer with {}, but this correction goes to one with {}; a tax id \
             cannot be corrected, so cancel the invoice to its own buyer and issue a new one",
            shown(former),
            shown(keyed.unwrap_or(&&fields.buyer)),
        );
        report.doubt(Doubt::CorrectionBuyer, former.at, format!("/Faktura/Fa/Podmiot2K[{nth}]"), message);
    }
}

/// VAT Act, arts. 97(10) and 136(1)(3).
fn seller_prefix(fields: &Fields, report: &mut XmlReport) {
    let in_eu = [VatCategory::IntraEuSupply, VatCategory::EuServices];
    let trades_in_eu =
        fields.is_triangular || in_eu.iter().any(|category| fields.net_in(*category).is_some());
    if trades_in_eu && !fields.has_seller_prefix {
        report.warning("seller-prefix-missing", fields.seller.at, || {
            let message = "found no `PrefiksPodatnika`; a supply to a business in another EU country must show \
                the seller's VAT id with `PL` in front";
            ("/Faktura/Podmiot1".to_owned(), message.to_owned())
        });
    }
}

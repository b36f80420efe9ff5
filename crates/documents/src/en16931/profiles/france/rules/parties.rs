//! The French rules on SIREN, SIRET and electronic addresses.

use super::{Notes, by_syntax};
use crate::{
    en16931::{
        invoice::{Invoice, Party},
        profiles::france::{DIRECTORY, SIREN, SIRET},
        rules::{Checks, is_among},
        terms::*,
        tree::Node,
    },
    structure::is_digits,
};

const ROUTING_CODE: &str = "0224";
const VAT_GROUP: &str = "0231";

pub(super) fn check(invoice: &Invoice<'_>, notes: &Notes<'_>, checks: &mut Checks<'_>) {
    let Invoice { root, agreement, settlement, seller, buyer, .. } = *invoice;
    // Each party, with the terms of its identifier and its electronic address.
    let parties = [
        (seller.0, "BT-29", "BT-34"),
        (buyer.0, "BT-46", "BT-49"),
        (settlement.get(PAYEE), "BT-60", "EXT-FR-FE-29"),
        (agreement.get(BUYER_AGENT), "EXT-FR-FE-06", "EXT-FR-FE-12"),
        (settlement.get(PAYER), "EXT-FR-FE-46", "EXT-FR-FE-52"),
        (agreement.get(SELLER_AGENT), "EXT-FR-FE-69", "EXT-FR-FE-75"),
        (settlement.get(INVOICEE), "EXT-FR-FE-92", "EXT-FR-FE-98"),
        (settlement.get(INVOICER), "EXT-FR-FE-115", "EXT-FR-FE-121"),
    ];
    for (party, id, endpoint) in parties {
        let Some(party) = party else { continue };
        check_ids(party, party.all(GLOBAL_ID), id, checks);
        party.get(ENDPOINT).inspect(|it| check_endpoint(*it, endpoint, checks));
    }
    if let Some(place) = root.get(DELIVERY).and_then(|it| it.get("DeliveryLocation|ShipToTradeParty")) {
        check_ids(place, place.all(by_syntax(root, "ID", "GlobalID")), "BT-71", checks);
    }
    for id in invoice.elements().filter(|it| matches!(it.text(SCHEME), SIREN | VAT_GROUP)) {
        let rule = match (id.parent().name(), id.name()) {
            ("PartyLegalEntity" | "SpecifiedLegalOrganization", _) if id.text(SCHEME) == SIREN => {
                "BR-FR-32-LEGALID"
            }
            ("PartyIdentification", _) => "BR-FR-32-ID",
            (_, "GlobalID") => "BR-FR-32-GLOBALID",
            _ => continue,
        };
        checks.expect(is_digits(id.value(), 9..=9), rule, id, "a SIREN of 9 digits");
    }
    sides(invoice, notes, checks);
}

fn siren(party: Party<'_>) -> Option<&str> {
    party.in_scheme(LEGAL_ID, SIREN).map(Node::value).filter(|id| is_digits(id, 9..=9))
}

fn sides(invoice: &Invoice<'_>, notes: &Notes<'_>, checks: &mut Checks<'_>) {
    let (Some(seller), Some(buyer)) = (invoice.seller.0, invoice.buyer.0) else { return };
    checks.expect(
        siren(invoice.seller).is_some(),
        "BR-FR-10_BT-30",
        seller,
        "a SIREN as the legal id, in scheme 0002",
    );
    checks.filled("BR-FR-12_BT-49", buyer, ENDPOINT);
    checks.filled("BR-FR-13_BT-34", seller, ENDPOINT);
    if notes.say("BAR", "B2B") {
        checks.expect(
            siren(invoice.buyer).is_some(),
            "BR-FR-11_BT-47",
            buyer,
            "a SIREN as the legal id, in scheme 0002",
        );
        let is_self_billed = is_among(invoice.root.text(TYPE_CODE), "261 389 471 473 500 501 502");
        let (rule, recipient) = if is_self_billed {
            ("BR-FR-22_BT-34", invoice.seller)
        } else {
            ("BR-FR-21_BT-49", invoice.buyer)
        };
        if let Some(address) = recipient.get(ENDPOINT) {
            let holds = address.text(SCHEME) == DIRECTORY
                && address.raw().starts_with(siren(recipient).unwrap_or_default());
            checks.expect(
                holds,
                rule,
                address,
                "an address in scheme 0225 that starts with the recipient's SIREN",
            );
        }
    }
    if let Some(group) = invoice.seller.in_scheme(GLOBAL_ID, VAT_GROUP) {
        let holds = notes.say("TXD", "MEMBRE_ASSUJETTI_UNIQUE");
        checks.expect(
            holds,
            "BR-FR-CO-14_BT-29-1",
            group,
            "a note MEMBRE_ASSUJETTI_UNIQUE with the subject TXD, for a VAT group",
        );
        let holds = !invoice.representative.text(TAX_ID).is_empty();
        checks.expect(holds, "BR-FR-CO-15_BT-29-1", group, "the VAT group as the tax representative (BG-11)");
    }
}

fn check_ids(party: Node<'_>, ids: Vec<Node<'_>>, term: &str, checks: &mut Checks<'_>) {
    let is_main = matches!(term, "BT-29" | "BT-46");
    if let Some(&siret) = ids.iter().find(|id| id.text(SCHEME) == SIRET) {
        let agrees = siren(Party(Some(party))).map_or(!is_main, |siren| siret.raw().starts_with(siren));
        let expected = "a SIRET of 14 digits that starts with the party's SIREN";
        checks.expect(
            is_digits(siret.raw(), 14..=14) && agrees,
            format_args!("BR-FR-09_{term}"),
            siret,
            expected,
        );
    }
    let schemes: Vec<_> = ids
        .iter()
        .filter_map(|id| checks.present(format_args!("BR-FR-CO-10_{term}-1"), *id, SCHEME))
        .collect();
    checks.all_different(format_args!("BR-FR-CO-10_{term}-2"), schemes);
    for code in ids.into_iter().filter(|id| is_main && id.text(SCHEME) == ROUTING_CODE) {
        check_characters(format_args!("BR-FR-24_{term}"), code, checks);
        checks.expect(
            code.raw().chars().count() <= 100,
            format_args!("BR-FR-26_{term}"),
            code,
            "at most 100 characters",
        );
    }
}

fn check_endpoint(address: Node<'_>, term: &str, checks: &mut Checks<'_>) {
    if address.text(SCHEME) == DIRECTORY {
        check_characters(format_args!("BR-FR-23_{term}"), address, checks);
    }
    checks.expect(
        address.raw().chars().count() <= 125,
        format_args!("BR-FR-25_{term}"),
        address,
        "at most 125 characters",
    );
}

fn check_characters(rule: std::fmt::Arguments<'_>, id: Node<'_>, checks: &mut Checks<'_>) {
    let holds =
        !id.raw().is_empty() && id.raw().bytes().all(|b| b.is_ascii_alphanumeric() || b"+-_.".contains(&b));
    checks.expect(holds, rule, id, "only letters, digits and + - _ .");
}

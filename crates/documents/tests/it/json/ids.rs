//! The parties' tax ids, legal ids and electronic addresses in UBL.

use kwit_documents::routing;

use super::{ubl::*, *};

const RO: &str = "RO-EFACTURA";
const FR: &str = "FR-PA";

#[test]
fn no_id_drops_out_on_any_channel() {
    let tax_ids =
        [("DE", "DE888888884"), ("DE", "12/345/67890"), ("GB", "GB777777777"), ("CH", "CHE-666.666.666")];
    for channel in CHANNELS {
        for (side, category) in
            ["seller", "buyer"].into_iter().flat_map(|it| [(it, "zero"), (it, "out_of_scope")])
        {
            for ((country, tax_id), others) in tax_ids.into_iter().flat_map(|it| (0..4).map(move |n| (it, n)))
            {
                // A French seller has a SIREN in any case.
                let is_french = channel == FR && side == "seller";
                let legal_id =
                    if is_french { Some("0002:555555556") } else { (others % 2 == 1).then_some("HRB 4444") };
                let address = json!({"street": "a", "city": "b", "postal_code": "1", "country": country});
                let mut party = party(
                    channel,
                    side,
                    json!({"tax_id": tax_id, "legal_id": legal_id, "address": address, "email": "a@b.example"}),
                );
                let customer_number = (side == "buyer" && others >= 2).then_some("K-3333");
                if let Some(number) = customer_number {
                    party["customer_number"] = number.into();
                }
                let (document, _) = warned(channel, json!({side: party, "lines": lines_in(category)}));
                let xml = String::from_utf8(document.bytes).unwrap();
                for id in [Some(tax_id), legal_id.map(|it| it.trim_start_matches("0002:")), customer_number]
                    .into_iter()
                    .flatten()
                {
                    assert!(
                        xml.contains(&format!(">{id}<")) || xml.contains(&format!(" {id}")),
                        "no {id} in {xml}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_romanian_buyer_s_cui_is_its_legal_id_where_it_cannot_be_its_vat_id() {
    for (tax_id, category) in [("RO987456126", "out_of_scope"), ("987456126", "zero")] {
        let buyer = party(RO, "buyer", json!({"tax_id": tax_id, "legal_id": "J22/456/2019"}));
        let document = ubl(RO, json!({"buyer": buyer, "lines": lines_in(category)}));
        assert_eq!(routing(&document.bytes).unwrap().buyer.legal_id.unwrap().value, tax_id);
        assert!(show(&document, "ID").contains("ID=J22/456/2019"));
    }
}

#[test]
fn a_cui_that_is_wrong_or_missing_is_a_warning() {
    let cases = [
        ("buyer", json!({"tax_id": "RO987456124"}), "ro-cui-check-digit /buyer/tax_id"),
        ("buyer", json!({"tax_id": null, "legal_id": "987456124"}), "ro-cui-check-digit /buyer/legal_id"),
        ("seller", json!({"tax_id": "1234567890"}), "ro-cui-check-digit /seller/tax_id"),
        ("buyer", json!({"tax_id": null, "legal_id": "J22/456/2019"}), "ro-cui-missing /buyer/legal_id"),
        ("buyer", json!({"tax_id": null, "legal_id": "J2024000456221"}), "ro-cui-missing /buyer/legal_id"),
    ];
    for (side, changes, expected) in cases {
        assert_eq!(warned(RO, json!({side: party(RO, side, changes)})).1, [expected]);
    }
}

#[test]
fn a_french_small_business_needs_only_its_siren_or_siret() {
    let exemption = json!({"reason": "TVA non applicable, art. 293 B du CGI"});
    for legal_id in ["123456824", "0002:123.456.824", "123 456 824 00017", "0009:12345682400017"] {
        let seller = party(FR, "seller", json!({"tax_id": null, "legal_id": legal_id}));
        let document =
            ubl(FR, json!({"seller": seller, "lines": lines_in("exempt"), "vat_exemption": exemption}));
        assert_eq!(document.facts.seller.as_str(), "FR123456824");
        assert_eq!(
            show(&document, "CompanyID TaxExemptionReasonCode"),
            "CompanyID=123456824 CompanyID=123456824 CompanyID=987654324 TaxExemptionReasonCode=VATEX-FR-FRANCHISE"
        );
        assert_eq!(show(&document, "ID").contains("ID=12345682400017"), legal_id.ends_with("17"));
    }
}

#[test]
fn a_seller_who_charges_vat_needs_a_tax_id() {
    let changes = json!({"tax_id": null, "legal_id": "123456824"});
    for channel in CHANNELS {
        let seller = party(channel, "seller", changes.clone());
        assert_eq!(
            refusals(channel, json!({"seller": seller})),
            ["json-required /seller/tax_id"],
            "{channel}"
        );
    }
    let polish: Vec<_> = findings(json!({"seller": changes})).into_iter().map(|it| it.path).collect();
    assert_eq!(polish, ["/seller/tax_id"]);
    ubl("PEPPOL", json!({"seller": party("PEPPOL", "seller", changes), "lines": lines_in("out_of_scope")}));
}

#[test]
fn an_address_loses_its_punctuation_only_where_that_means_nothing() {
    let cases = [
        ("0208:0888.888.895", "0888888895"),
        ("0208:BE 0888 888 895", "0888888895"),
        ("0007:556036-0793", "5560360793"),
        ("0151:51 824 753 556", "51824753556"),
        ("9925:BE 0888.888.895", "BE0888888895"),
        ("0204:991-33333TEST-33", "991-33333TEST-33"),
        ("9915:b.2-x", "b.2-x"),
    ];
    for (typed, expected) in cases {
        let changes = json!({"buyer": party("PEPPOL", "buyer", json!({"endpoint": typed}))});
        let canonical = draft(&invoice("PEPPOL", changes.clone())).canonical();
        assert!(String::from_utf8(canonical).unwrap().contains(typed), "the hash is of what was typed");
        assert_eq!(routing(&ubl("PEPPOL", changes).bytes).unwrap().buyer.endpoint.unwrap().value, expected);
    }
    let buyer = party("PEPPOL", "buyer", json!({"legal_id": "0208:0888.888.895"}));
    assert!(show(&ubl("PEPPOL", json!({"buyer": buyer})), "CompanyID").ends_with("=0888888895"));
    let buyer = party("PEPPOL", "buyer", json!({"endpoint": "0208:0888.888.896"}));
    assert_eq!(refusals("PEPPOL", json!({"buyer": buyer})), ["PEPPOL-COMMON-R043 /buyer/endpoint"]);
}

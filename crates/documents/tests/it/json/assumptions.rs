//! What the UBL states though the JSON does not.

use super::{ubl::*, *};

fn intra_eu(channel: &str, mut changes: Value) -> (Document, Vec<String>) {
    let address = json!({"street": "a", "city": "b", "postal_code": "1", "region": "W", "country": "AT"});
    let buyer =
        json!({"tax_id": "ATU99999999", "legal_id": null, "email": "a@b.example", "address": address});
    (changes["buyer"], changes["lines"]) = (party(channel, "buyer", buyer), lines_in("intra_eu_supply"));
    warned(channel, changes)
}

#[test]
fn an_assumed_delivery_is_warned_of_on_every_channel() {
    for channel in CHANNELS {
        let (document, warnings) = intra_eu(channel, json!({}));
        assert_eq!(show(&document, "ActualDeliveryDate"), "ActualDeliveryDate=2026-12-22");
        assert_eq!(
            warnings,
            ["delivery-date-assumed /delivery_date", "delivery-country-assumed /buyer/address/country"]
        );
    }
}

fn recipient() -> Value {
    let address = json!({"street": "c", "city": "d", "postal_code": "2", "region": "e", "country": "CZ"});
    json!({"role": "recipient", "name": "Sklad", "address": address})
}

#[test]
fn a_stated_delivery_is_written_and_needs_no_warning() {
    let period = json!({"start": "2026-11-01", "end": "2026-11-30"});
    for (field, value) in [("delivery_date", json!("2026-12-01")), ("period", period)] {
        let (document, warnings) = intra_eu("PEPPOL", json!({field: value, "third_parties": [recipient()]}));
        assert_eq!(warnings, [""; 0]);
        assert!(show(&document, "IdentificationCode Name").contains("IdentificationCode=CZ Name=Sklad"));
    }
}

#[test]
fn what_is_not_written_of_third_parties_is_named() {
    let mut recipient = recipient();
    recipient["tax_id"] = "CZ99999999".into();
    let parties = json!([{"role": "payer", "name": "Bank"}, recipient]);
    let (_, warnings) = intra_eu("PEPPOL", json!({"delivery_date": "2026-12-01", "third_parties": parties}));
    assert_eq!(warnings, ["not-written /third_parties/0", "not-written /third_parties/1/tax_id"]);
}

#[test]
fn the_other_assumptions_are_warned_of() {
    let ro = "RO-EFACTURA";
    let consumer =
        |legal_id: Value| json!({"buyer": party(ro, "buyer", json!({"tax_id": null, "legal_id": legal_id}))});
    let (assumed, warnings) = warned(ro, consumer(Value::Null));
    assert_eq!(warnings, ["consumer-assumed /buyer/legal_id"]);
    assert_eq!(assumed, ubl(ro, consumer("0000000000000".into())));

    let payment = json!({"method": "cash", "accounts": [{"number": "BE68539007547034"}]});
    assert_eq!(warned("PEPPOL", json!({"payment": payment})).1, ["transfer-assumed /payment/method"]);

    let abroad = |tax_id, country| json!({"buyer": party("PEPPOL", "buyer", json!({"tax_id": tax_id, "address": {"country": country}}))});
    assert_eq!(warned("PEPPOL", abroad("12-3456789", "US")).1, ["tax-country-assumed /buyer/tax_id"]);
    assert!(show(&ubl("PEPPOL", abroad("CHE-666.666.666", "CH")), "CompanyID").contains("=CHE-666.666.666"));
}

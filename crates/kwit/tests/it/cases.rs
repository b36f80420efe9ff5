//! The inputs in `tests/cases`, which release 0.1 got wrong, each with its right result. The one
//! for Stripe is in `stripe`.

use serde_json::{Value, json};

use crate::site::{Site, repository};

pub fn case(name: &str) -> String {
    repository(&format!("crates/kwit/tests/cases/{name}"))
}

/// Each finding as its weight and its rule.
pub fn findings(row: &Value) -> Vec<String> {
    let list = row["findings"].as_array().or(row["warnings"].as_array()).unwrap();
    let weight = |it: &Value| {
        if it["overridable"] == true {
            "doubt".to_owned()
        } else {
            it["severity"].as_str().unwrap().to_owned()
        }
    };
    list.iter().map(|it| format!("{} {}", weight(it), it["rule"].as_str().unwrap())).collect()
}

fn validate(name: &str) -> Value {
    Site::bare().kwit_with(&["validate", "--json", &case(name)]).row()
}

/// The XML that a case is filed as.
async fn filed(name: &str) -> String {
    let site = Site::new();
    let row = site.kwit_with(&["send", "--json", "--no-wait", &case(name)]).exits(3).row();
    let document = site.serve().get(&format!("/invoices/{}/document", row["id"].as_str().unwrap())).await;
    document.as_str().unwrap().to_owned()
}

#[test]
fn a_doubt_refuses_the_invoice_until_it_is_allowed() {
    let site = Site::new();
    for (name, rules) in [
        ("fa3-vat-does-not-fit-net.xml", &["total-vat", "total-gross"][..]),
        ("fa3-polish-buyer-as-eu-vat-id.xml", &["buyer-unreachable"]),
        ("fa3-jst-flag-without-third-party.xml", &["unit-unreachable"]),
        ("fa3-euro-invoice-without-vat-in-pln.xml", &["vat-in-pln"]),
        ("fa3-correction-changes-buyer-nip.xml", &["correction-buyer"]),
        ("pl-euro-at-rate-1.json", &["exchange-rate"]),
        ("pl-one-stop-shop-for-a-business.json", &["oss-for-business"]),
        ("pl-rate-no-longer-in-force.json", &["vat-rate-expired"]),
    ] {
        let (path, allow) = (case(name), rules.join(","));
        let all = |weight| rules.iter().map(|rule| format!("{weight} {rule}")).collect::<Vec<_>>();
        assert_eq!(findings(&validate(name)), all("doubt"));
        let refused =
            site.kwit_with(&["send", "--json", &path]).exits(1).says(&format!("--allow {}", rules[0]));
        assert_eq!(findings(&refused.row()), all("doubt"));
        site.kwit_with(&["validate", "--allow", &allow, &path]).exits(0);
        let allowed = site.kwit_with(&["send", "--json", "--allow", &allow, &path]).exits(0).row();
        assert_eq!((findings(&allowed), &allowed["state"]), (all("warning"), &json!("accepted")));
        // Repeating a request is always safe, even without its options.
        assert_eq!(site.kwit_with(&["send", "--json", &path]).exits(0).row()["id"], allowed["id"]);
    }
}

#[test]
fn a_former_rate_is_right_for_a_sale_of_its_time() {
    let site = Site::bare();
    let invoice: Value =
        serde_json::from_slice(&std::fs::read(case("pl-rate-no-longer-in-force.json")).unwrap()).unwrap();
    for (day, code) in [("2010-11-30", 0), ("2011-01-03", 1)] {
        let earlier = |more: Value| {
            let mut earlier = json!({"number": "A", "issue_date": day, "outside_network": true});
            earlier.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
            json!([earlier])
        };
        let (mut correction, mut settlement) = (invoice.clone(), invoice.clone());
        (correction["type"], correction["corrects"]) = ("correction".into(), earlier(json!({})));
        (settlement["type"], settlement["advance_invoices"]) =
            ("settlement".into(), earlier(json!({"amount": "50"})));
        for invoice in [correction, settlement] {
            site.write("invoice.json", invoice.to_string());
            site.kwit("validate invoice.json").exits(code);
        }
    }
}

#[test]
fn each_country_s_own_rules_apply() {
    for (name, expected) in [
        ("fa3-eu-vat-id-repeats-country-prefix.xml", &["warning eu-vat-id-prefix"][..]),
        ("fa3-intra-eu-supply-without-seller-prefix.xml", &["warning seller-prefix-missing"]),
        ("ro-no-due-date-or-terms.json", &["error BR-CO-25", "warning ro-cui-check-digit"]),
        ("ro-xml-non-vat-buyer-with-empty-tax-scheme.xml", &["warning ro-cui-check-digit"]),
        ("ro-buyer-cui-with-wrong-check-digit.json", &["warning ro-cui-check-digit"]),
        ("ro-buyer-with-only-trade-register-number.json", &["warning ro-cui-missing"]),
        ("de-skonto-in-payment-terms.json", &[]),
        ("fr-micro-entrepreneur-without-vat-id.json", &[]),
        ("peppol-belgian-endpoint-with-dots.json", &[]),
        ("ubl-peppol-self-billing.xml", &[]),
        ("xrechnung-extension-cii-buyer-id-with-unknown-scheme.xml", &["error BR-DEX-05"]),
        ("zugferd-german-seller-en16931.pdf", &[]),
    ] {
        assert_eq!(findings(&validate(name)), expected, "{name}");
    }
    assert_eq!(validate("zugferd-german-seller-en16931.pdf")["channel"], Value::Null);
}

#[tokio::test]
async fn what_was_given_reaches_the_xml() {
    for (name, expected) in [
        ("de-skonto-in-payment-terms.json", ">#SKONTO#TAGE=10#PROZENT=2.00#&#10;<"),
        (
            "de-words-then-skonto-in-payment-terms.json",
            ">30 Tage netto&#10;#SKONTO#TAGE=10#PROZENT=2.00#&#10;<",
        ),
        (
            "ro-out-of-scope-with-trade-register-numbers.json",
            ">RO987456123</cbc:CompanyID>\n\t\t\t</cac:PartyLegalEntity>",
        ),
        ("peppol-belgian-endpoint-with-dots.json", "schemeID=\"0208\">0888888895</cbc:EndpointID>"),
    ] {
        let xml = filed(name).await;
        assert!(xml.contains(expected), "{name}: {xml}");
    }
}

#[test]
fn kwit_pdf_copies_what_cannot_be_sent_as_it_is() {
    let site = Site::bare();
    for name in ["zugferd-german-seller-en16931.pdf", "fa2-invoice-for-pdf-copy.xml"] {
        site.kwit_with(&["pdf", &case(name), "--output", "copy.pdf"]).exits(0);
        assert!(std::fs::read(site.path("copy.pdf")).unwrap().starts_with(b"%PDF-"));
        std::fs::remove_file(site.path("copy.pdf")).unwrap();
    }
}

#[test]
#[ignore = "needs pdftotext"]
fn a_copy_says_what_the_invoice_says() {
    let site = Site::bare();
    let text = |name: &str| {
        site.kwit_with(&["pdf", &case(name), "--lang", "en", "--output", "copy.pdf"]).exits(0);
        let output = site.command("pdftotext").args(["-layout", "copy.pdf", "-"]).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(text("fa3-pdf-period-correction-upwards.xml").contains("Period that is corrected"));
    let totals = text("xrechnung-third-party-payment-pdf.xml");
    assert!(totals.lines().any(|it| it.contains("third-party payment") && it.contains("30.00")), "{totals}");
}

#[test]
fn corrections_are_held_against_their_originals() {
    let site = Site::new();
    let send = |name: &str, code| site.kwit_with(&["send", "--json", &case(name)]).exits(code).row();
    for original in ["original-net.json", "original-gross.json", "original-euro.json"] {
        assert_eq!(send(original, 0)["state"], "accepted");
    }
    assert_eq!(send("correction-first.json", 0)["total"], "-123.00");
    let stale = findings(&send("correction-from-stale-lines.json", 1));
    assert_eq!(stale, ["doubt correction-stale", "doubt correction-below-zero"]);

    let (second, original) = (send("correction-of-correction.json", 0), send("original-net.json", 0));
    assert_eq!(second["total"], "-123.00");
    assert_eq!(
        second["corrects"],
        json!([{"number": "FV/10", "issue_date": "2026-12-30", "network_id": original["network_id"]}])
    );
    assert_eq!(send("correction-without-prices.json", 0)["total"], "-59.00");
    assert_eq!(findings(&send("correction-in-other-currency.json", 1)), ["error correction-currency"]);

    site.write(
        "first.json",
        std::fs::read_to_string(case("original-net.json")).unwrap().replace("FV/10", "FV/1"),
    );
    site.kwit("send first.json").exits(0);
    assert_eq!(findings(&send("correction-to-other-buyer.json", 1)), ["doubt correction-buyer"]);
}

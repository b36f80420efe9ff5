//! Discounts for paying early, typed into the terms or given as figures.

use super::{ubl::*, *};

const DE: &str = "DE-XRECHNUNG";
const ENTRY: &str = "#SKONTO#TAGE=10#PROZENT=2.00#";

/// BT-20, which is the last note of a document.
#[track_caller]
fn terms(channel: &str, changes: Value) -> String {
    elements(&ubl(channel, changes).bytes, |name| name == "Note").pop().unwrap().replace("Note=", "")
}

fn two_steps() -> Value {
    json!({"due_date": "2027-01-21", "cash_discounts": [
        {"days": 10, "percent": 2}, {"days": "20", "percent": "1,5%", "base_amount": "100"},
    ]})
}

#[test]
fn each_entry_in_the_terms_has_a_line_of_its_own() {
    let cases = [
        ("@\n", "@\n"),
        ("@", "@\n"),
        ("30 Tage netto\r\n@\r\n", "30 Tage netto\n@\n"),
        ("30 Tage netto @. Danke", "30 Tage netto\n@\nDanke"),
        ("@\n@\n", "@\n@\n"),
        ("Fällig@@", "Fällig\n@\n@\n"),
        ("Auftrag #7,\n30 Tage", "Auftrag #7, 30 Tage"),
    ];
    for (typed, expected) in cases {
        let payment = json!({"terms": typed.replace('@', ENTRY)});
        assert_eq!(terms(DE, json!({"payment": payment})), expected.replace('@', ENTRY));
    }
    let payment = json!({"terms": ENTRY, "early_discount": {"discount": "3%", "conditions": "bar"}});
    assert_eq!(terms(DE, json!({"payment": payment})), format!("{ENTRY}\n3%: bar"));
}

#[test]
fn a_misspelt_entry_is_refused_and_not_lost_among_the_words() {
    for entry in ["#SKONTO#TAGE=10#PROZENT=2#", "#Skonto#TAGE=10#PROZENT=2.00#", "#SKONTO#TAGE=10"] {
        let payment = json!({"terms": format!("{} netto\n{entry}\n", "sehr ".repeat(100))});
        let [finding] = &reading(DE, json!({"payment": payment})).findings[..] else { panic!("{entry}") };
        assert_eq!((&*finding.rule, &*finding.path), ("BR-DE-18", "/payment/terms"));
        assert!(finding.message.contains(&format!("`{entry}`")), "{}", finding.message);
    }
}

#[test]
fn the_line_breaks_do_not_reach_the_hash_and_the_canonical_form_gives_the_same_xml() {
    let first = draft(&invoice(DE, json!({"payment": {"terms": format!("netto\n{ENTRY}\n")}})));
    let canonical = String::from_utf8(first.canonical()).unwrap();
    assert!(canonical.contains(&format!(r#""payment":{{"terms":"netto {ENTRY}"}}"#)), "{canonical}");
    let context = RenderContext { channel: DE.parse().ok(), ..context() };
    let again = Draft::parse(canonical.as_bytes()).unwrap();
    assert_eq!(clean(again.render(&context)), clean(first.render(&context)));
}

#[test]
fn figures_come_out_in_each_channel_s_own_way() {
    let entries = format!("{ENTRY}\n#SKONTO#TAGE=20#PROZENT=1.50#BASISBETRAG=100.00#\n");
    let changes = json!({"payment": two_steps()});
    assert_eq!(terms(DE, changes.clone()), entries);
    assert_eq!(
        terms("PEPPOL", changes.clone()),
        "2% discount if paid within 10 days; 1.5% discount on 100.00 EUR if paid within 20 days"
    );
    let german = party("PEPPOL", "buyer", json!({"address": {"country": "DE"}}));
    assert_eq!(terms("PEPPOL", json!({"payment": two_steps(), "buyer": german})), entries);
    assert_eq!(
        terms("RO-EFACTURA", changes.clone()),
        "Scont de 2% pentru plata în 10 zile; Scont de 1,5% din 100,00 RON pentru plata în 20 de zile"
    );
    let french = "#AAB#Escompte de 2 % pour paiement sous 10 jours ; \
        Escompte de 1,5 % sur 100,00 EUR pour paiement sous 20 jours Note=";
    assert!(show(&ubl("FR-PA", changes.clone()), "Note").contains(french));
    assert_eq!(
        show(&written(changes), "WarunkiSkonta WysokoscSkonta"),
        "WarunkiSkonta=zapłata w ciągu 10 dni; zapłata w ciągu 20 dni WysokoscSkonta=2%; 1,5% od kwoty 100,00"
    );
}

#[test]
fn a_french_invoice_does_not_deny_a_discount_that_its_terms_offer() {
    let notes = show(&ubl("FR-PA", json!({"payment": {"terms": ENTRY}})), "Note");
    assert!(notes.contains("#AAB#Escompte selon") && !notes.contains("Pas d'escompte"), "{notes}");
}

#[test]
fn figures_that_an_entry_cannot_hold_are_refused() {
    for (days, percent, field) in [("10", "2.125", "percent"), ("-1", "2", "days"), ("1.5", "2", "days")] {
        let payment = json!({"cash_discounts": [{"days": days, "percent": percent}]});
        assert_eq!(
            refusals(DE, json!({"payment": payment})),
            [format!("json-value /payment/cash_discounts/0/{field}")]
        );
    }
}

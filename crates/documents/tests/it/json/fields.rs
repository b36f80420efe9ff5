//! Where text and ids end up.

use super::*;

#[test]
fn users_text_stays_text() {
    let text = r#"<b a="1">R&D</b> ]]> &amp; <!-- żółć 🧾"#;
    let document = written(json!({
        "number": text, "buyer": {"name": text}, "notes": [text], "footer": format!("{text}\r\n\tnext"),
        "lines": [{"name": text, "amount": 1, "vat_rate": 23}],
    }));
    assert_eq!((&*document.facts.number, document.facts.buyer.name.as_deref()), (text, Some(text)));
    assert_eq!(
        show(&document, "Wartosc P_7 StopkaFaktury"),
        format!("Wartosc={text} P_7={text} StopkaFaktury={text}\n\tnext")
    );
}

#[test]
fn a_message_shows_a_fault_late_in_a_long_value() {
    for digits in [50, 5000] {
        let price = format!("{0}O{0}", "1".repeat(digits));
        let [finding] = &findings(json!({"lines": [line(&price, "23")]}))[..] else { panic!() };
        assert!(finding.message.contains("1O1") && finding.message.len() < 300, "{}", finding.message);
    }
}

#[test]
fn a_long_note_is_cut_between_words_and_loses_nothing() {
    let note = ["zażółć"; 100].join(" ");
    let pieces = elements(&written(json!({"notes": [note]})).bytes, |name| name == "Wartosc");
    assert_eq!((pieces.len(), pieces.join(" ").replace("Wartosc=", "")), (3, note));
    let unbroken = elements(&written(json!({"notes": ["ż".repeat(257)]})).bytes, |name| name == "Wartosc");
    assert_eq!(unbroken[1..], ["Wartosc=ż"]);
}

#[test]
fn a_buyers_id_goes_where_its_country_says() {
    let cases = [
        ("PL", "", "BrakID=1 KodKraju=PL"),
        ("US", "PL1111111111", "NIP=1111111111 KodKraju=US"),
        ("NL", "nl 9999.99.999.B01", "KodUE=NL NrVatUE=999999999B01 KodKraju=NL"),
        ("GR", "GR999999999", "KodUE=EL NrVatUE=999999999 KodKraju=GR"),
        ("GB", "GB999999999", "KodKraju=GB NrID=999999999 KodKraju=GB"),
        ("CH", "CHE-999.999.999", "KodKraju=CH NrID=CHE-999.999.999 KodKraju=CH"),
        ("MX", "ESA999999XX9", "KodKraju=MX NrID=ESA999999XX9 KodKraju=MX"),
        ("UA", "1111111111", "KodKraju=UA NrID=1111111111 KodKraju=UA"),
    ];
    for (country, tax_id, expected) in cases {
        let document = written(json!({"buyer": {"tax_id": tax_id, "address": {"country": country}}}));
        let shown = show(&document, "NIP KodUE NrVatUE KodKraju NrID BrakID");
        assert_eq!(shown.strip_prefix("NIP=9999999999 KodKraju=PL "), Some(expected));
    }
}

#[test]
fn a_delivery_date_beside_a_period_is_kept_in_words() {
    let period = json!({"start": "2026-11-01", "end": "2026-11-30"});
    let document = written(json!({"period": period, "delivery_date": "2026-11-15"}));
    assert_eq!(
        show(&document, "P_6 P_6_Od P_6_Do Wartosc"),
        "P_6_Od=2026-11-01 P_6_Do=2026-11-30 Wartosc=2026-11-15"
    );
}

//! The same invoice, as different people and programs write it.

use super::*;

#[track_caller]
fn assert_same(bytes: &[u8]) {
    let (plain, other) = (Draft::parse(SMALLEST.as_bytes()).unwrap(), Draft::parse(bytes).unwrap());
    assert_eq!(String::from_utf8(other.canonical()), String::from_utf8(plain.canonical()));
    assert_eq!(other.render(&context()), plain.render(&context()));
    assert_eq!(other.seller_tax_id().unwrap().as_str(), "PL9999999999");
}

#[test]
fn files_as_editors_save_them() {
    let marked = format!("\u{feff}\r\n{}\r\n", SMALLEST.replace('\n', "\r\n"));
    assert_same(marked.as_bytes());
    assert_same(&marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_same(&marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    assert_same(SMALLEST.replace('…', "\\u2026").replace('/', "\\/").as_bytes());
}

#[test]
fn values_as_people_type_them() {
    let priced = |quantity: Value, price: Value, rate: Value| json!({"lines": [{"name": " … ", "quantity": quantity, "unit_price": price, "vat_rate": rate}]});
    let changes = [
        priced(json!(2), json!(100.0), json!(23)),
        priced(json!("2.00"), json!("100,00"), json!("23 %")),
        json!({"seller": {"tax_id": "999-999-99-99"}, "buyer": {"tax_id": 1_111_111_111}}),
        json!({"seller": {"tax_id": "pl 999 999 99 99"}, "buyer": {"tax_id": "NIP: 111–111–11–11"}}),
        json!({"channel": "pl-ksef", "currency": "pln", "seller": {"address": {"country": "pl"}}}),
        json!({"issue_date": "23.12.2026", "number": "\u{a0}FV/1/2026\n"}),
        json!({"type": "invoice", "prices": "net", "vat_rounding": "total", "poland": {"split_payment": false}}),
        json!({"delivery_date": null, "footer": "", "notes": [], "payment": {}, "totals": {"net": ""}}),
    ];
    for changes in changes {
        assert_same(with(changes).to_string().as_bytes());
    }
}

#[test]
fn numbers_that_look_alike_are_one_number() {
    for number in ["Z\u{307} 1", "Ż\u{a0}1", "\u{feff} Ż \u{200b} 1"] {
        assert_eq!(written(json!({"number": number})).facts.number, "Ż 1");
    }
}

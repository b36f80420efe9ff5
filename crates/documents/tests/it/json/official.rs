//! Our output against the Ministry's schema and examples, and our schema against another reader.

use std::{fs, process::Command};

use rust_decimal::Decimal;

use super::{generator::Generator, *};

#[test]
#[ignore = "needs ../shared and Python with lxml and jsonschema"]
fn examples_and_random_invoices_fit_both_schemas() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, json: &[u8], xml: &[u8]| {
        fs::write(folder.path().join(format!("{name}.json")), json).unwrap();
        fs::write(folder.path().join(format!("{name}.xml")), xml).unwrap();
    };
    let examples = examples::rendered();
    examples.iter().for_each(|example| save(&example.name, &example.json, &example.document.bytes));
    let mut generator = Generator::new(5);
    for index in 0..500 {
        let invoice = generator.invoice();
        save(&format!("random-{index}"), invoice.to_string().as_bytes(), &properties::valid(&invoice).bytes);
    }
    // Both judges must be able to say no.
    let xml = String::from_utf8(written(json!({})).bytes).unwrap().replace("<P_12>23", "<P_12>24");
    save("wrong", with(json!({"seller": {"nip": "1"}})).to_string().as_bytes(), xml.as_bytes());

    let paths = [
        "peers/check_json_invoices.py",
        "docs/invoice.schema.json",
        "../shared/contracts/ksef/fa/schemat_FA(3)_v1-0E.xsd",
    ];
    let output = Command::new("python3").args(paths.map(repository)).arg(folder.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout).unwrap();
    let refused: Vec<_> = report.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(
        refused,
        ["wrong.json", "wrong.xml", &format!("checked {}", 2 * (examples.len() + 501))],
        "{report}"
    );
}

fn row(quantity: u32, price: &str, rate: &str) -> Value {
    json!({"name": "Towar", "quantity": quantity, "unit_price": price, "vat_rate": rate})
}

/// The inputs of the Ministry's examples, by their number.
fn rebuilt() -> Vec<(u8, Value)> {
    let paid = |amount| json!([{"amount": amount, "date": "2026-02-15"}]);
    let advance = |amount| json!([{"number": "Z", "outside_network": true, "amount": amount}]);
    let adjusted = |amount| json!({"adjustments": [{"amount": amount, "reason": "Inne"}]});
    let flat = json!([row(1, "300000", "23"), row(1, "5000", "23")]);
    let finished = json!([row(1, "307500", "8"), row(1, "4500", "23")]);
    let mut reduced = row(20, "1000", "23");
    reduced["discount_percent"] = 10.into();
    let examples = json!({
        "2": {
            "type": "correction", "corrects": outside(), "lines": [row(1, "1463.41", "23")],
            "correction": {"before": {"lines": [row(1, "1626.01", "23")]}},
        },
        "4": {"lines": [row(10, "1626.01", "23"), reduced, row(15, "1200", "23")], "payment": adjusted(-1000)},
        "5": {"type": "correction", "corrects": outside(), "lines": [], "correction": {"before": {"buyer": {"name": "Inna"}}}},
        "6": {
            "type": "correction", "corrects": outside(), "lines": [], "prices": "gross",
            "discounts": [{"amount": 50000, "vat_rate": 23}], "correction": {"period": "I półrocze"},
        },
        "8": {
            "lines": [{"name": "Auto", "unit_price": 15000, "vat_category": "margin"}], "margin_scheme": "second_hand_goods",
            "payment": {"partial_payments": paid(10000)},
        },
        "10": {"type": "advance", "lines": flat, "advance_payments": paid(20000)},
        "11": {
            "type": "advance_correction", "corrects": outside(), "advance_payments": paid(20000),
            "lines": [row(1, "341666.67", "8"), row(1, "5000", "23")], "correction": {"before": {"lines": flat}},
        },
        "14": {"type": "settlement", "lines": finished, "advance_invoices": advance(30000)},
        "18": {
            "type": "settlement_correction", "corrects": outside(), "lines": finished, "advance_invoices": advance(30000),
            "correction": {"before": {"lines": finished, "advance_invoices": advance(37635)}},
        },
        "20": {
            "currency": "EUR", "exchange_rate": "4.5005",
            "lines": [row(10, "406", "23"), row(20, "250", "23"), row(15, "300", "23")],
        },
        "23": {"currency": "USD", "lines": [row(20, "400", "0 EX")]},
        "26": {"lines": [row(10, "3", "5")], "payment": adjusted(5)},
    });
    examples
        .as_object()
        .unwrap()
        .iter()
        .map(|(number, changes)| (number.parse().unwrap(), changes.clone()))
        .collect()
}

/// Every sum, line value, rate and notice, whatever the order of the rows and the trailing zeros.
fn figures(xml: &[u8]) -> Vec<String> {
    let starts = [
        "P_9",
        "P_11",
        "P_12",
        "P_13",
        "P_14",
        "P_15",
        "P_18",
        "P_PMarzy",
        "Kurs",
        "Kwota",
        "Suma",
        "StanPrzed",
    ];
    let names = ["RodzajFaktury", "KodWaluty", "WartoscZamowienia", "DoZaplaty", "P_8B", "P_8BZ"];
    let all =
        elements(xml, |name| names.contains(&name) || starts.iter().any(|start| name.starts_with(start)));
    let plain = |element: &String| {
        let (name, value) = element.split_once('=').unwrap();
        value.parse::<Decimal>().map_or(element.clone(), |value| format!("{name}={}", value.normalize()))
    };
    let mut figures: Vec<_> = all.iter().map(plain).collect();
    figures.sort();
    figures
}

#[test]
#[ignore = "needs ../shared"]
fn the_ministrys_examples_are_rebuilt_to_the_grosz() {
    for (number, changes) in rebuilt() {
        let theirs =
            fs::read(repository(&format!("../shared/samples/fa3/mf-example-{number:02}.xml"))).unwrap();
        assert_eq!(figures(&written(changes).bytes), figures(&theirs), "example {number}");
    }
}

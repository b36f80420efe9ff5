//! Stripe's objects, in the current shape, and their translation into the one from before 2025.

use serde_json::{Value, json};

use super::with;

pub fn rates() -> Vec<Value> {
    let rate = |id: &str, percentage: f64, more| {
        with(json!({"id": id, "object": "tax_rate", "percentage": percentage, "country": "PL"}), more)
    };
    vec![
        rate("pl23", 23.0, json!({"tax_type": "vat"})),
        rate("pl8", 23.0, json!({"effective_percentage": 8.0})),
        rate("bare23", 23.0, json!({"country": null})),
        rate("de19", 19.0, json!({"country": "DE"})),
        rate("us", 7.25, json!({"country": "US", "tax_type": "sales_tax"})),
        rate("zero", 0.0, json!({})),
        rate("reverse", 0.0, json!({"metadata": {"kwit_vat_category": "reverse_charge"}})),
        rate("wdt", 0.0, json!({"metadata": {"kwit_vat_category": "intra_eu_supply"}})),
    ]
}

pub fn tax(rate: &str, amount: i64) -> Value {
    json!({
        "amount": amount, "tax_behavior": "exclusive", "taxability_reason": "not_available", "taxable_amount": null,
        "type": "tax_rate_details", "tax_rate_details": {"tax_rate": rate},
    })
}

pub fn included(rate: &str, amount: i64) -> Value {
    with(tax(rate, amount), json!({"tax_behavior": "inclusive"}))
}

pub fn untaxed(rate: &str, reason: &str) -> Value {
    with(tax(rate, 0), json!({"taxability_reason": reason}))
}

pub fn line(quantity: i64, amount: i64, tax: Value) -> Value {
    let taxes = if tax.is_null() { tax } else { json!([tax]) };
    json!({"description": "Plan <Pro> & more", "quantity": quantity, "amount": amount, "taxes": taxes})
}

pub fn discounted(line: Value, amount: i64) -> Value {
    let credits = json!([{"amount": amount, "type": "discount"}]);
    with(
        line,
        json!({"discount_amounts": [{"amount": amount, "discount": "di_1"}], "pretax_credit_amounts": credits}),
    )
}

/// To a Polish business. Its number is its id.
pub fn invoice(id: &str, lines: Vec<Value>, net: i64, vat: i64) -> Value {
    let lines: Vec<_> =
        lines.into_iter().zip(0..).map(|(line, i)| with(line, json!({"id": format!("il_{i}")}))).collect();
    json!({
        "id": id, "object": "invoice", "number": id, "status": "open", "currency": "pln",
        "customer_name": "Nabywca S.A.", "customer_tax_exempt": "none",
        "customer_address": {"line1": "ul. Próbna 2", "line2": "", "postal_code": "30-001", "city": "Kraków", "country": "PL"},
        "customer_tax_ids": [{"type": "eu_vat", "value": "PL1111111111"}, {"type": "pl_nip", "value": "111-111-11-11"}],
        "lines": {"data": lines}, "total": net + vat, "total_excluding_tax": net, "total_taxes": [tax("any", vat)],
    })
}

/// 100.00 and 23%.
pub fn plain(id: &str) -> Value {
    invoice(id, vec![line(1, 10_000, tax("pl23", 2300))], 10_000, 2300)
}

pub fn credit_note(id: &str, original: &str, lines: Vec<Value>, net: i64, vat: i64) -> Value {
    let mut note = with(
        invoice(id, lines, net, vat),
        json!({"object": "credit_note", "status": "issued", "invoice": original}),
    );
    note.as_object_mut().unwrap().retain(|field, _| !field.starts_with("customer_"));
    note
}

/// 50.00 and 23%, off the first line.
pub fn half_back(id: &str, original: &str) -> Value {
    let credited = with(line(1, 5000, tax("pl23", 1150)), json!({"invoice_line_item": "il_0"}));
    credit_note(id, original, vec![credited], 5000, 1150)
}

/// With no tax id, to a private person.
pub fn to(invoice: Value, country: &str, tax_id: Option<(&str, &str)>) -> Value {
    let ids = Vec::from_iter(tax_id.map(|(kind, value)| json!({"type": kind, "value": value})));
    let name = if ids.is_empty() { json!("Anna Sas") } else { invoice["customer_name"].clone() };
    let address = json!({"country": country, "line1": null});
    with(invoice, json!({"customer_name": name, "customer_address": address, "customer_tax_ids": ids}))
}

pub fn to_german_business(invoice: Value) -> Value {
    to(invoice, "DE", Some(("eu_vat", "DE999999999")))
}

pub fn at(instant: &str) -> i64 {
    instant.parse::<jiff::Timestamp>().unwrap().as_second()
}

/// In the older shape, and under an id and number of its own.
pub fn old(mut document: Value) -> Value {
    let translate = |holder: &mut Value, from: &str, to: &str| {
        let taxes = holder.as_object_mut().unwrap().remove(from).unwrap();
        let each = |tax: &Value| {
            json!({
                "amount": tax["amount"], "inclusive": tax["tax_behavior"] == "inclusive", "taxable_amount": null,
                "tax_rate": tax["tax_rate_details"]["tax_rate"],
                "taxability_reason": Some(&tax["taxability_reason"]).filter(|&it| it != "not_available"),
            })
        };
        holder[to] = taxes.as_array().into_iter().flatten().map(each).collect();
    };
    let total = if document["object"] == "invoice" { "total_tax_amounts" } else { "tax_amounts" };
    translate(&mut document, "total_taxes", total);
    document["lines"]["data"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|line| translate(line, "taxes", "tax_amounts"));
    let id = format!("{}_old", document["id"].as_str().unwrap());
    with(document, json!({"id": id, "number": id}))
}

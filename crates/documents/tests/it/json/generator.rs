//! Seeded, valid invoices of every type.

use fastrand::Rng;
use kwit_documents::json_schema;

use super::*;

pub(super) struct Generator {
    rng: Rng,
    schema: Value,
}

impl Generator {
    pub(super) fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), schema: json_schema() }
    }

    pub(super) fn invoice(&mut self) -> Value {
        let mut invoice = self.ordinary();
        let kind = self.word("", "type");
        let name = kind.as_str().unwrap();
        if name == "simplified" {
            invoice["lines"] =
                json!([{"name": self.text(), "amount": self.decimal(1, 70, 2), "vat_rate": 23}]);
            for field in ["discounts", "charges", "margin_scheme"] {
                invoice[field] = Value::Null;
            }
        }
        if name.starts_with("advance") {
            invoice["advance_payments"] = self.advance_payments();
        }
        if name.starts_with("settlement") {
            invoice["advance_invoices"] = self.advance_invoices();
        }
        if name.ends_with("correction") {
            invoice["corrects"] = self.list(1, 3, Self::reference);
            invoice["correction"] = self.correction(name, &invoice);
        }
        invoice["type"] = kind;
        without_nulls(invoice)
    }

    /// An ordinary invoice of at least 100 before any document discount.
    pub(super) fn ordinary(&mut self) -> Value {
        let lines = self.list(1, 6, Self::line);
        let has_margin = lines.as_array().unwrap().iter().any(|line| line["vat_category"] == "margin");
        let is_foreign = self.rng.bool();
        let mut invoice = self.some_of(|g| json!({
            "delivery_date": g.date(), "period": {"start": "2026-01-01", "end": g.date()},
            "prices": g.word("", "prices"), "vat_rounding": g.word("", "vat_rounding"),
            "third_parties": g.list(1, 3, Self::third_party),
            "discounts": [{"reason": g.text(), "percent": g.decimal(0, 20, 3)}, {"amount": g.decimal(0, 10, 2)}],
            "charges": [{"amount": g.decimal(0, 50, 2), "vat_rate": 23, "vat_category": "standard"}],
            "payment": g.payment(), "order": {"number": g.text(), "date": g.date()}, "contract": {"number": g.text()},
            "buyer_reference": g.text(), "delivery_notes": g.list(1, 3, Self::text), "delivery_terms": g.text(),
            "notes": g.list(1, 3, Self::text), "attributes": [{"name": g.text(), "value": g.text()}], "footer": g.text(),
            "poland": g.some_of(|g| json!({
                "issue_place": g.text(), "split_payment": true, "cash_accounting": true, "self_billing": true,
                "reverse_charge": true, "triangular": true, "for_receipt": true, "related_parties": true,
            })),
        }));
        let mut seller = self.party("PL9999999999", "PL");
        seller["poland"] =
            self.some_of(|_| json!({"krs": "0000000001", "regon": "000000001", "bdo": "000000001"}));
        let mut buyer = self.party("DE999999999", "DE");
        buyer["customer_number"] = self.text();
        let required = json!({
            "channel": "PL-KSEF", "number": self.text(), "issue_date": "2026-12-23", "seller": seller, "buyer": buyer,
            "currency": if is_foreign { "EUR" } else { "PLN" }, "exchange_rate": is_foreign.then(|| self.decimal(4, 5, 4)),
            "lines": lines, "margin_scheme": has_margin.then(|| self.word("", "margin_scheme")),
            "vat_exemption": {"reason": self.text(), "basis": self.word("Exemption", "basis")},
        });
        invoice.as_object_mut().unwrap().extend(required.as_object().unwrap().clone());
        without_nulls(invoice)
    }

    fn correction(&mut self, kind: &str, invoice: &Value) -> Value {
        let mut correction = self.some_of(|g| json!({
            "reason": g.text(), "effective": g.word("Correction", "effective"), "period": g.text(), "right_number": g.text(),
        }));
        let mut before =
            self.some_of(|g| json!({"seller": {"name": g.text()}, "buyer": {"address": g.address("AT")}}));
        if self.rng.bool() {
            before["lines"] = invoice["lines"].clone();
            before["lines"][0]["unit_price"] = self.decimal(200, 900, 2);
            before["discounts"] = invoice["discounts"].clone();
            before["charges"] = invoice["charges"].clone();
            before["exchange_rate"] = json!(invoice.get("exchange_rate").map(|_| self.decimal(4, 5, 4)));
            match kind {
                "advance_correction" => before["advance_payments"] = self.advance_payments(),
                "settlement_correction" => before["advance_invoices"] = self.advance_invoices(),
                _ => {}
            }
        } else if kind == "advance_correction" {
            correction["order_total"] = self.decimal(100, 9000, 2);
        }
        correction["before"] = before;
        correction
    }

    fn line(&mut self) -> Value {
        let mut line = self.some_of(|g| {
            json!({
                "id": g.text(), "description": g.text(), "quantity": g.decimal(1, 40, 6), "unit": g.text(),
                "delivery_date": g.date(), "sku": g.text(), "gtin": "5900000000008", "cn_code": "9403 30 11",
                "attributes": [{"name": g.text(), "value": g.text()}],
                "poland": g.some_of(|g| json!({
                    "gtu": g.word("PolandLine", "gtu"), "procedure": g.procedure(), "pkwiu": "31.01.12.0",
                    "pkob": "1220", "annex_15": true, "excise_amount": g.decimal(0, 9, 2),
                })),
            })
        });
        line["name"] = self.text();
        line["unit_price"] = self.decimal(200, 5000, 8);
        match self.rng.u8(..4) {
            0 => line["discount_percent"] = self.decimal(0, 50, 2),
            1 => line["discount_amount"] = self.decimal(0, 99, 2),
            _ => {}
        }
        let category = if self.rng.bool() { json!("standard") } else { self.word("Line", "vat_category") };
        match category.as_str().unwrap() {
            "standard" => line["vat_rate"] = json!(self.rng.choice([23, 8, 5, 4])),
            "one_stop_shop" => line["vat_rate"] = json!(self.rng.choice(["19", "5.5", "25.5"])),
            _ => {}
        }
        line["vat_category"] = category;
        line
    }

    /// One that an order's rows may have too, which rules out the two for imports.
    fn procedure(&mut self) -> Value {
        let procedure = self.word("PolandLine", "procedure");
        if procedure == "I_42" || procedure == "I_63" { Value::Null } else { procedure }
    }

    fn advance_payments(&mut self) -> Value {
        self.list(1, 3, |g| {
            let amount = g.decimal(1, 20, 2);
            let by_rate = g.rng.bool().then(|| json!([{"amount": amount, "vat_rate": 8}]));
            json!({"amount": amount, "date": g.date(), "by_rate": by_rate})
        })
    }

    fn advance_invoices(&mut self) -> Value {
        self.list(1, 3, |g| {
            let mut advance = g.reference();
            advance["amount"] = g.decimal(1, 20, 2);
            advance
        })
    }

    fn reference(&mut self) -> Value {
        let network_id = self.rng.bool().then_some("9999999999-20261201-0100001AF629-83");
        json!({"number": self.text(), "issue_date": self.date(), "network_id": network_id, "outside_network": network_id.is_none()})
    }

    fn payment(&mut self) -> Value {
        let mut payment = self.some_of(|g| json!({
            "due_date": g.date(), "terms": g.text(), "reference": g.text(),
            "early_discount": {"conditions": g.text(), "discount": g.text()},
            "adjustments": g.list(1, 3, |g| json!({"amount": g.decimal(-900, 900, 2), "reason": g.text()})),
            "accounts": g.list(1, 3, |g| {
                let mut account = g.some_of(|g| json!({
                    "bic": "AAAAPLPW", "bank_name": g.text(), "description": g.text(), "currency": "PLN", "factor": true,
                }));
                account["number"] = "PL73111111111111111111111111".into();
                account
            }),
        }));
        self.described(&mut payment, "Payment", "method");
        match self.rng.u8(..3) {
            0 => payment["paid_date"] = self.date(),
            1 => {
                payment["partial_payments"] = self.list(1, 3, |g| {
                    let mut part = json!({"amount": g.decimal(1, 900, 2), "date": g.date()});
                    g.described(&mut part, "Payment", "method");
                    part
                });
            }
            _ => {}
        }
        payment
    }

    fn third_party(&mut self) -> Value {
        let ids = [("PL1111111111", "PL"), ("FRXX999999999", "FR"), ("00-0000000", "US"), ("", "PL")];
        let (tax_id, country) = self.rng.choice(ids).unwrap();
        let mut party = self.party(tax_id, country);
        self.described(&mut party, "ThirdParty", "role");
        party["share_percent"] =
            json!((party["role"] == "additional_buyer").then(|| self.decimal(0, 100, 6)));
        if tax_id.is_empty() {
            party["tax_id"] = Value::Null;
            party["poland"] = self.some_of(|_| json!({"internal_id": "1111111111-00000"}));
        }
        party
    }

    fn party(&mut self, tax_id: &str, country: &str) -> Value {
        let mut party =
            self.some_of(|_| json!({"email": "a@b.example", "phone": "+48 (22) 000 00 00", "eori": "PL1"}));
        party["name"] = self.text();
        party["tax_id"] = tax_id.into();
        party["address"] = self.address(country);
        party
    }

    fn address(&mut self, country: &str) -> Value {
        let mut address = self.some_of(|g| json!({
            "street": g.text(), "street_2": g.text(), "postal_code": g.text(), "city": g.text(), "region": g.text(),
        }));
        address["country"] = country.into();
        address
    }

    /// Sets a word, and the description that `other` needs.
    fn described(&mut self, target: &mut Value, object: &str, field: &str) {
        target[field] = self.word(object, field);
        target[format!("{field}_description")] = json!((target[field] == "other").then(|| self.text()));
    }

    /// One of the words that the schema lists for a field.
    fn word(&mut self, object: &str, field: &str) -> Value {
        let object =
            if object.is_empty() { &self.schema } else { &self.schema["$defs"][format!("Json{object}")] };
        self.rng.choice(object["properties"][field]["enum"].as_array().unwrap()).unwrap().clone()
    }

    fn some_of(&mut self, object: impl FnOnce(&mut Self) -> Value) -> Value {
        let mut object = object(self);
        object.as_object_mut().unwrap().retain(|_, _| self.rng.u8(..3) == 0);
        object
    }

    fn list(&mut self, least: usize, most: usize, mut entry: impl FnMut(&mut Self) -> Value) -> Value {
        (0..self.rng.usize(least..=most)).map(|_| entry(self)).collect()
    }

    fn text(&mut self) -> Value {
        let pieces =
            ["a", "Żółć", " ", "\n", "\t", "<", ">", "&", "\"", "'", "]]>", "&#0;", "\u{a0}", "🧾", "\\"];
        let middle: String = (0..self.rng.usize(..8)).map(|_| self.rng.choice(pieces).unwrap()).collect();
        format!("x{middle}").into()
    }

    fn date(&mut self) -> Value {
        format!("2026-{:02}-{:02}", self.rng.u8(1..=11), self.rng.u8(1..=28)).into()
    }

    fn decimal(&mut self, least: i64, most: i64, places: u32) -> Value {
        let places = self.rng.u32(..=places);
        let unit = 10_i64.pow(places);
        rust_decimal::Decimal::new(self.rng.i64(least * unit..=most * unit), places).to_string().into()
    }
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, v)| !v.is_null())
            .map(|(name, v)| (name, without_nulls(v)))
            .collect(),
        Value::Array(entries) => entries.into_iter().map(without_nulls).collect(),
        other => other,
    }
}

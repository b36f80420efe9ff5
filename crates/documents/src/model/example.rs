//! A small, valid invoice for a first try.

use jiff::civil::Date;
use kwit_core::TaxId;
use serde_json::json;

/// An ordinary Polish invoice for 1,476.00 PLN between two fictional companies, as JSON.
pub fn example_json(number: &str, issue_date: Date, seller: &TaxId) -> String {
    let due_date = issue_date.saturating_add(jiff::Span::new().days(14));
    let (number, seller) = (json!(number), json!(seller));
    format!(
        r#"{{
  "channel": "PL-KSEF",
  "number": {number},
  "issue_date": "{issue_date}",
  "currency": "PLN",
  "seller": {{
    "name": "Przykładowy Sprzedawca sp. z o.o.",
    "tax_id": {seller},
    "address": {{"street": "ul. Przykładowa 1", "postal_code": "00-001", "city": "Warszawa", "country": "PL"}}
  }},
  "buyer": {{
    "name": "Przykładowy Nabywca S.A.",
    "tax_id": "PL1111111111",
    "address": {{"street": "ul. Próbna 2", "postal_code": "30-001", "city": "Kraków", "country": "PL"}}
  }},
  "lines": [
    {{"name": "Abonament miesięczny", "quantity": "2", "unit": "szt.", "unit_price": "100.00", "vat_rate": "23"}},
    {{"name": "Wdrożenie", "quantity": "4", "unit": "godz.", "unit_price": "207.50", "vat_rate": "23"}},
    {{"name": "Podręcznik", "quantity": "2", "unit": "szt.", "unit_price": "99.57", "vat_rate": "5"}}
  ],
  "payment": {{
    "due_date": "{due_date}",
    "method": "transfer",
    "accounts": [{{"number": "PL73 1111 1111 1111 1111 1111 1111"}}]
  }}
}}
"#
    )
}

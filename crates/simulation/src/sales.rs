//! A Polish seller's JSON invoices, to buyers who get them in different ways.

use jiff::civil::Date;
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Buyer {
    /// A Polish business, which KSeF itself delivers to.
    Domestic,
    Consumer,
    /// Its invoice asks for a copy on Peppol.
    Belgian,
    /// Its invoice asks for a copy as XRechnung, which goes by mail.
    German,
}

pub fn sale(buyer: Buyer, number: &str, issued: Date) -> Value {
    let example = match buyer {
        Buyer::Domestic => include_str!("../../../examples/json/01-domestic.json"),
        Buyer::Consumer => include_str!("../../../examples/json/02-consumer-gross-prices.json"),
        Buyer::Belgian => include_str!("../../../examples/copies/belgium.json"),
        Buyer::German => include_str!("../../../examples/copies/germany.json"),
    };
    let mut invoice: Value = serde_json::from_str(example).unwrap();
    (invoice["number"], invoice["issue_date"]) = (json!(number), json!(issued));
    // A rate would tie it to KSeF, since no other channel converts to PLN unasked.
    invoice.as_object_mut().unwrap().remove("exchange_rate");
    invoice
}

pub fn cancellation(original: &str, number: &str, issued: Date) -> Value {
    json!({
        "channel": "PL-KSEF",
        "number": number,
        "issue_date": issued,
        "corrects": [{"number": original}],
        "correction": {"cancel": true, "reason": "Zwrot"},
    })
}

//! French invoices to send, and a credential to send them with.

use jiff::civil::Date;
use kwit_engine::NewCredential;
use serde_json::json;

const TEMPLATE: &str = include_str!("../templates/fr/services.xml");

/// A valid UBL invoice. `seller` is a SIREN.
pub fn invoice(seller: &str, number: &str, issue_date: Date) -> Vec<u8> {
    TEMPLATE
        .replace(&vat_id("999999998"), &vat_id(seller))
        .replace("999999998", seller)
        .replace("FA-2026-0412", number)
        .replace("2026-12-21", &issue_date.to_string())
        .into_bytes()
}

fn vat_id(siren: &str) -> String {
    format!("FR{:02}{siren}", (12 + 3 * (siren.parse::<u32>().unwrap() % 97)) % 97)
}

/// A different valid SIREN for each `index`.
pub fn siren(index: usize) -> String {
    let stem = (77_700_000 + index).to_string();
    let weighted =
        stem.bytes().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| (digit - b'0') * weight);
    let sum: u8 = weighted.map(|product| product / 10 + product % 10).sum();
    format!("{stem}{}", (10 - sum % 10) % 10)
}

pub fn credential(siren: &str) -> NewCredential {
    let fields = json!({"channel": "FR-PA", "siren": siren, "client_id": siren, "client_secret": "hush"});
    serde_json::from_value(fields).unwrap()
}

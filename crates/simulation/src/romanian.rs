//! Romanian sellers, invoices and credentials.

use jiff::civil::Date;
use kwit_engine::NewCredential;

const TEMPLATE: &str = include_str!("../templates/ro/domestic.xml");

/// A valid CIUS-RO invoice to a Romanian firm. `seller` is a CIF in digits.
pub fn invoice(seller: &str, number: &str, issue_date: Date) -> String {
    TEMPLATE
        .replace("9999999994", seller)
        .replace("EX-2026-0101", number)
        .replace("2026-12-22", &issue_date.to_string())
}

/// A different valid CIF for each `index`.
pub fn cif(index: usize) -> String {
    let stem = (777_000_000 + index).to_string();
    let sum: u32 = stem
        .bytes()
        .zip([7, 5, 3, 2, 1, 7, 5, 3, 2])
        .map(|(digit, weight)| u32::from(digit - b'0') * weight)
        .sum();
    format!("{stem}{}", sum * 10 % 11 % 10)
}

/// A credential that begins with a refresh token. The sandbox always takes `sandbox` for one.
pub fn credential(seller: &str, refresh_token: &str) -> NewCredential {
    let fields = serde_json::json!({
        "channel": "RO-EFACTURA", "cif": seller, "client_id": "app", "client_secret": "secret", "refresh_token": refresh_token,
    });
    serde_json::from_value(fields).unwrap()
}

//! Invoices for Peppol and XRechnung, and a credential for each way out.

use jiff::civil::Date;
use kwit_engine::NewCredential;
use serde_json::{Value, json};

const BIS: &str = include_str!("../templates/peppol/goods.xml");
const XRECHNUNG: &str = include_str!("../templates/de/by-mail.xml");

/// A valid Peppol invoice. `seller` is a VAT id.
pub fn bis(seller: &str, number: &str, issue_date: Date) -> String {
    BIS.replace("BE0999999922", seller)
        .replace("2026-0517", number)
        .replace("2026-12-21", &issue_date.to_string())
}

/// A valid XRechnung to a mailbox.
pub fn xrechnung(seller: &str, number: &str, issue_date: Date) -> String {
    XRECHNUNG
        .replace("DE999999995", seller)
        .replace("RE-2026-0931", number)
        .replace("2026-12-21", &issue_date.to_string())
}

/// The same, to a Leitweg-ID on Peppol.
pub fn xrechnung_by_peppol(seller: &str, number: &str, issue_date: Date) -> String {
    xrechnung(seller, number, issue_date)
        .replace(r#""EM">rechnungen@einkauf.example"#, r#""0204">991-33333TEST-33"#)
}

/// `ways` are any of `own`, `phoss`, `peppyrus` and `mail`.
pub fn credential(channel: &str, seller: &str, ways: &[&str]) -> NewCredential {
    let mut fields =
        json!({"channel": channel, "tax_id": seller, "participant_id": format!("9930:{seller}")});
    for way in ways {
        let more = match *way {
            "mail" => json!({"smtp_host": "relay.example", "smtp_tls": "off", "smtp_user": seller,
                "smtp_password": "hush", "mail_from": "out@verkauf.example", "portal_email": "in@portal.example"}),
            "own" => json!({"access_point": "own"}),
            access_point => json!({"access_point": access_point, "api_key": format!("sandbox-{seller}")}),
        };
        if let (Value::Object(fields), Value::Object(more)) = (&mut fields, more) {
            fields.extend(more);
        }
    }
    serde_json::from_value(fields).unwrap()
}

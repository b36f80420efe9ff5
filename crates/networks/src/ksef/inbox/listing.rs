//! What is known of a received invoice: what its document says, and else what KSeF lists.
//!
//! Nothing here refuses an invoice. A field that is missing or cannot be read is left empty.

use jiff::Timestamp;
use kwit_core::{
    Environment, Party, Sha256, TaxId,
    connector::{Arrival, Particulars},
};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::ksef::{crypto, qr};

/// One invoice in KSeF's metadata.
#[derive(Default, Deserialize)]
#[serde(from = "Row")]
pub struct Listed {
    pub number: Option<String>,
    pub hash: Option<Sha256>,
    pub stored_at: Option<Timestamp>,
    particulars: Particulars,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row {
    ksef_number: Value,
    invoice_hash: Value,
    permanent_storage_date: Value,
    acquisition_date: Value,
    invoice_number: Value,
    invoice_type: Value,
    form_code: Value,
    issue_date: Value,
    seller: Value,
    buyer: Value,
    currency: Value,
    /// As written, so that it never passes through a float.
    gross_amount: Option<Box<RawValue>>,
}

impl From<Row> for Listed {
    fn from(row: Row) -> Self {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let instant = |value: &Value| value.as_str()?.parse().ok();
        let tax_id = |country: &str, id: &Value| Some(TaxId::new(&[country, id.as_str()?].concat()));
        let buyer = &row.buyer["identifier"];
        let particulars = Particulars {
            number: text(&row.invoice_number),
            kind: row.invoice_type.as_str().map(as_in_documents),
            form: text(&row.form_code["systemCode"]),
            issue_date: row.issue_date.as_str().and_then(|day| day.parse().ok()),
            seller: Party { tax_id: tax_id("PL", &row.seller["nip"]), name: text(&row.seller["name"]) },
            buyer: Party {
                tax_id: tax_id(if buyer["type"] == "Nip" { "PL" } else { "" }, &buyer["value"]),
                name: text(&row.buyer["name"]),
            },
            currency: text(&row.currency),
            total: row.gross_amount.and_then(|amount| amount.get().parse().ok()),
            accepted_at: instant(&row.acquisition_date),
            ..Particulars::default()
        };
        Self {
            number: row.ksef_number.as_str().and_then(ksef_number),
            hash: row.invoice_hash.as_str().and_then(crypto::read_hash),
            stored_at: instant(&row.permanent_storage_date),
            particulars,
        }
    }
}

/// The number in its one spelling, if it is safe in a path and a file's name.
pub fn ksef_number(text: &str) -> Option<String> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    (is_plain && (1..=60).contains(&text.len())).then(|| text.to_ascii_uppercase())
}

pub fn arrival(
    environment: Environment,
    number: &str,
    bytes: Vec<u8>,
    listed: Listed,
    now: Timestamp,
) -> Arrival {
    let mut arrival = kwit_documents::received::arrival(number, bytes, listed.particulars, now);
    let Arrival { particulars, sha256, .. } = &mut arrival;
    let nip = particulars
        .seller
        .tax_id
        .as_ref()
        .filter(|id| id.national().bytes().all(|byte| byte.is_ascii_digit()));
    if let Some((nip, day)) = nip.zip(particulars.issue_date) {
        particulars.qr = qr::of_filed(environment, nip, day, *sha256);
    }
    arrival
}

/// `KorZal` is `KOR_ZAL` there.
fn as_in_documents(kind: &str) -> String {
    let (mut written, mut after_lower) = (String::new(), false);
    for c in kind.chars() {
        written.extend((after_lower && c.is_uppercase()).then_some('_').into_iter().chain(c.to_uppercase()));
        after_lower = c.is_lowercase();
    }
    written
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(document: &[u8], row: &str) -> Particulars {
        let listed = serde_json::from_str(row).unwrap();
        arrival(Environment::Test, "", document.to_vec(), listed, Timestamp::UNIX_EPOCH).particulars
    }

    #[test]
    fn the_listing_fills_in_what_the_document_does_not_say() {
        let row = r#"{"invoiceNumber":"listed","invoiceType":"KorVatRr","issueDate":"2026-03-04",
            "seller":{"nip":"9999999999","name":"A\u0000\nB"},"buyer":{"identifier":{"type":"VatUe","value":"DE1"}},
            "grossAmount":12345678901234567.89,"formCode":{"systemCode":"FA_RR (1)"}}"#;
        let odd = read(b"\xff\x00 not XML", row);
        assert_eq!(odd.total.unwrap().to_string(), "12345678901234567.89");
        let texts = [odd.number, odd.kind, odd.form, odd.seller.name].map(Option::unwrap);
        assert_eq!(texts, ["listed", "KOR_VAT_RR", "FA_RR (1)", "A B"]);
        assert_eq!(odd.buyer.tax_id, Some(TaxId::new("DE1")));
        assert!(odd.qr.invoice.unwrap().contains("/invoice/9999999999/04-03-2026/"));

        let cut = read(b"<Faktura><Fa><P_2> own &amp;\n one </P_2><P_1>soon</P_1><P_15>", row);
        assert_eq!((cut.number.unwrap().as_str(), cut.issue_date), ("own & one", odd.issue_date));
    }

    #[test]
    fn fields_of_the_wrong_kind_are_left_empty() {
        let row = r#"{"invoiceNumber":7,"issueDate":null,"seller":"x","buyer":[],"grossAmount":"many"}"#;
        let odd = read(b"", row);
        assert_eq!((odd.number, odd.issue_date, odd.total), (None, None, None));
        assert_eq!((odd.seller, odd.buyer), Default::default());
        assert_eq!(ksef_number("../a"), None);
    }
}

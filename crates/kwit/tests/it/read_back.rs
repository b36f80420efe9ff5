//! Whatever Kwit writes, it can read again, also at the limits of size.

use kwit_documents::MAX_WRITTEN_BYTES;
use reqwest::Method;
use serde_json::{Value, json};

use crate::site::{Site, repository};

const MAX_JSON_BYTES: usize = 5_000_000;

/// JSON of the largest size, which grows when it is stored, and more when it becomes UBL.
fn largest_json() -> String {
    let example = std::fs::read(repository("examples/peppol/services.json")).unwrap();
    let mut invoice: Value = serde_json::from_slice(&example).unwrap();
    invoice["issue_date"] = json!(jiff::Timestamp::now().to_string()[..10]);
    invoice["payment"]["due_date"] = json!("2049-01-01");
    let line = json!({"name": "R&D &".repeat(20), "quantity": 1, "unit_price": 95, "vat_rate": 21});
    invoice["lines"] = json!(vec![line; 2000]);
    let with_descriptions = |invoice: &mut Value, length: usize| {
        for line in invoice["lines"].as_array_mut().unwrap() {
            line["description"] = json!("&".repeat(370) + &"x".repeat(length));
        }
        invoice.to_string()
    };
    let spare = MAX_JSON_BYTES - with_descriptions(&mut invoice, 0).len();
    with_descriptions(&mut invoice, spare / 2000)
}

#[tokio::test]
async fn the_largest_invoice_can_be_checked_drawn_sent_and_cancelled() {
    let site = Site::new();
    let server = site.serve();
    let (status, invoice) = server.post("/invoices", largest_json()).await;
    assert_eq!(status, 202, "{invoice}");
    let path = format!("/invoices/{}/document", invoice["id"].as_str().unwrap());
    let ubl = server.try_call(Method::GET, &path, "").await.unwrap().1;
    assert!((MAX_WRITTEN_BYTES / 10 * 9..=MAX_WRITTEN_BYTES).contains(&ubl.len()), "{}", ubl.len());

    assert_eq!(server.post("/validate", &ubl).await.1["valid"], true);
    let (status, copy) = server.post("/invoices/xml", ubl.replace("2026-0518", "COPY")).await;
    assert_eq!((status, &copy["amounts"]), (202, &invoice["amounts"]));
    assert_eq!(invoice["amounts"]["net"], "190000.00");

    for (original, number) in [(&invoice, "K/1"), (&copy, "K/2")] {
        let cancellation = json!({
            "number": number, "issue_date": invoice["issue_date"],
            "corrects": [{"id": original["id"]}], "correction": {"cancel": true},
        });
        let (status, credit) = server.post("/invoices", cancellation).await;
        assert_eq!((status, &credit["amounts"]["net"]), (202, &json!("-190000.00")), "{credit}");
    }

    let other = Site::new();
    other.write("large.xml", &ubl);
    other.kwit("pdf large.xml").exits(0);
    other.kwit("validate large.xml").exits(0);
    other.kwit("send --no-wait large.xml").says("1 queued");
}

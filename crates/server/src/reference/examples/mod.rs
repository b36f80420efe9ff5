//! An example for each request body. All companies and numbers in them are made up.

use serde_json::{Value, json};

use super::json::{members_mut, operations_mut, text};

const INVOICE_XML: &str = include_str!("invoice.xml");
const ENVELOPE_XML: &str = include_str!("envelope.xml");
const EVENT_JSON: &str = include_str!("event.json");

pub fn add(document: &mut Value) {
    for (_, operation) in operations_mut(document) {
        add_to(operation);
    }
    add_to(&mut document["webhooks"]["event"]["post"]);
}

fn add_to(operation: &mut Value) {
    let id = text(&operation["operationId"]).to_owned();
    let content = operation.pointer_mut("/requestBody/content");
    for (media_type, media) in content.into_iter().flat_map(members_mut) {
        let example = if media_type == "application/json" { json_body(&id) } else { file_body(&id) };
        if let Some(example) = example {
            media["example"] = example;
        }
    }
}

fn file_body(operation: &str) -> Option<Value> {
    Some(match operation {
        "submit_xml" | "validate" | "add_to_inbox" => INVOICE_XML.into(),
        "receive_from_peppol" => ENVELOPE_XML.into(),
        "submit_bulk" => format!("{}\n{}\n", invoice("FV/3/12/2026"), invoice("FV/4/12/2026")).into(),
        _ => return None,
    })
}

fn json_body(operation: &str) -> Option<Value> {
    Some(match operation {
        "submit_json" | "validate" => invoice("FV/2/12/2026"),
        "cancel_invoice" => json!({"note": "The order was withdrawn."}),
        "retry_invoice" => json!({"note": "The permission has been granted in KSeF."}),
        "resolve_invoice" => json!({
            "outcome": "filed",
            "network_id": "9999999999-20261221-0123456789AB-13",
            "note": "Found in the taxpayer's portal.",
        }),
        "reopen_invoice" => json!({"note": "That was the number of another invoice."}),
        "issue_offline" => json!({"note": "KSeF is down, and the buyer is waiting."}),
        "mark_received_invoice" => json!({"booked": true, "note": "Entry 2026/12/41."}),
        "mark_received_invoices" => json!({"ids": ["019b4a52-7c00-7000-8000-000000000001"], "paid": true}),
        "create_payment_identifier" => {
            json!({"invoices": ["019b4a52-7c00-7000-8000-000000000001", "019b4a52-7c00-7000-8000-000000000002"]})
        }
        "answer_invoice" => {
            json!({"status": "disputed", "reason_code": "PRI", "reason": "The agreed price is 80.00."})
        }
        "add_payment" => json!({"reference": "statement-52/3", "amount": "100.00", "date": "2026-12-22"}),
        "retry_response" => json!({"note": "The supplier is now registered for it."}),
        "resolve_response" => json!({"outcome": "sent", "note": "Found on the platform's pages."}),
        "request_copy" => json!({"email": "buyer@example.com", "lang": "de"}),
        "retry_copy" => json!({"email": "accounts@example.com", "note": "The buyer gave another address."}),
        "resolve_copy" => json!({"outcome": "elsewhere", "note": "Handed over on paper."}),
        "retry_watched_file" => json!({"note": "The client now allows this doubt."}),
        "dismiss_watched_file" => json!({"note": "It was a draft."}),
        "accept_items" => {
            json!({"month": "2026-12", "items": ["FS/17/12/2026"], "note": "A consumer's invoice, issued on paper."})
        }
        "retry_care" => json!({"kind": "dead_letter", "note": "KSeF is back."}),
        "create_client" => json!({"name": "roastery", "tax_ids": ["PL9999999999"]}),
        "replace_client" => json!({"tax_ids": ["PL9999999999"], "seller_defaults": seller()}),
        "erase_client" => json!({"confirm": "roastery"}),
        "enroll_credential" => json!({"purposes": ["login", "offline"]}),
        "create_login_request" => json!({"credential": {"channel": "PL-KSEF", "nip": "9999999999"}}),
        "enroll_seller" => json!({
            "credential": {"channel": "PL-KSEF", "nip": "9999999999"},
            "signed_request": "<AuthTokenRequest>…<Signature>…</Signature></AuthTokenRequest>",
        }),
        "create_key" => json!({"client": "roastery", "scopes": ["submit", "read"], "label": "Web shop"}),
        "create_webhook" => {
            json!({"url": "https://billing.example/kwit", "events": ["invoice.accepted", "invoice.rejected"]})
        }
        "replace_webhook" => json!({"url": "https://billing.example/kwit", "disabled": true}),
        "replay_webhook" => json!({"since": "2026-12-01T00:00:00Z"}),
        "receive_event" => serde_json::from_str(EVENT_JSON).ok()?,
        "connect_stripe" => json!({
            "signing_secret": "whsec_sandbox",
            "api_key": "rk_test_sandbox",
            "start_date": "2026-12-01",
            "sells": "services",
            "seller": seller(),
        }),
        "receive_stripe_event" => json!({
            "id": "evt_example",
            "object": "event",
            "type": "invoice.finalized",
            "livemode": false,
            "data": {"object": {"id": "in_example", "object": "invoice", "number": "EX-0001", "status": "open"}},
        }),
        "retry_stripe_document" => json!({"note": "The buyer's tax id has been added."}),
        "resolve_stripe_document" => json!({"note": "Filed from the accounting system."}),
        _ => return None,
    })
}

fn invoice(number: &str) -> Value {
    let mut invoice = json!({
        "channel": "PL-KSEF",
        "number": number,
        "issue_date": "2026-12-21",
        "currency": "PLN",
        "seller": seller(),
        "buyer": {
            "name": "Fikcyjna Kawiarnia sp. z o.o.",
            "tax_id": "PL1111111111",
            "address": {"street": "ul. Nieistniejąca 3", "postal_code": "80-001", "city": "Gdańsk", "country": "PL"},
        },
        "lines": [{"name": "Kawa ziarnista", "quantity": "10", "unit": "kg", "unit_price": "80.00", "vat_rate": "23"}],
    });
    // The JSON Lines example is text, so sorting the finished document would not reach its keys.
    invoice.sort_all_objects();
    invoice
}

fn seller() -> Value {
    json!({
        "name": "Przykładowa Palarnia Kawy sp. z o.o.",
        "tax_id": "PL9999999999",
        "address": {"street": "ul. Zmyślona 12", "postal_code": "90-001", "city": "Łódź", "country": "PL"},
    })
}

//! Stripe's objects, and the events that tell of them.

use aws_lc_rs::hmac;
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::moment::Moment;
use crate::store::Tx;

/// How many lines an invoice or credit note has within itself.
const EMBEDDED_LINES: usize = 10;

/// An event as Stripe would post it to a webhook.
#[derive(Clone, Debug)]
pub struct StripeEvent {
    pub body: String,
}

impl StripeEvent {
    /// What the sandbox signs with.
    pub const SECRET: &str = "whsec_sandbox";

    /// The `Stripe-Signature` header of a delivery at that instant.
    pub fn signature(&self, at: jiff::Timestamp) -> String {
        let (key, seconds) = (hmac::Key::new(hmac::HMAC_SHA256, Self::SECRET.as_bytes()), at.as_second());
        format!(
            "t={seconds},v1={}",
            hex::encode(hmac::sign(&key, format!("{seconds}.{}", self.body).as_bytes()))
        )
    }
}

/// Stores or replaces an object. A final invoice or a credit note, and later its voiding, each give
/// an event.
pub(super) fn put(tx: &Tx, now: Moment, mut object: Value) -> Result<Option<StripeEvent>> {
    let invalid = || {
        Error::Script("give an `id`, and `object` as invoice, credit_note, tax_rate or customer".to_owned())
    };
    let id = object["id"].as_str().ok_or_else(invalid)?.to_owned();
    let kind =
        ["invoice", "credit_note", "tax_rate", "customer"].into_iter().find(|kind| object["object"] == *kind);
    let (kind, seconds) = (kind.ok_or_else(invalid)?, now.timestamp().as_second());
    let former = find(tx, kind, &id)?;
    let created = former.as_ref().map_or(json!(seconds), |former| former["created"].clone());
    for (field, usual) in [("created", created), ("livemode", json!(false)), ("metadata", json!({}))] {
        if object[field].is_null() {
            object[field] = usual;
        }
    }
    save(tx, &object)?;

    let happened = |object: &Value| match (kind, object["status"].as_str()) {
        ("tax_rate" | "customer", _) | (_, Some("draft")) => None,
        (_, Some("void")) => Some("voided"),
        ("invoice", _) => Some("finalized"),
        _ => Some("created"),
    };
    let Some(verb) = happened(&object).filter(|&verb| former.as_ref().and_then(happened) != Some(verb))
    else {
        return Ok(None);
    };
    let is_old = ["total_tax_amounts", "tax_amounts"].into_iter().any(|field| object.get(field).is_some());
    let event = json!({
        "id": format!("evt_{}", hex::encode(&tx.derive(&format!("{id} {verb}")).as_ref()[..12])),
        "object": "event",
        "type": format!("{kind}.{verb}"),
        "api_version": if is_old { "2025-02-24.acacia" } else { "2026-07-29.dahlia" },
        "created": seconds,
        "livemode": object["livemode"],
        "pending_webhooks": 1,
        "data": {"object": shown(object.clone(), false)},
    });
    save(tx, &event)?;
    Ok(Some(StripeEvent { body: serde_json::to_string_pretty(&event)? }))
}

pub(super) fn find(tx: &Tx, kind: &str, id: &str) -> Result<Option<Value>> {
    tx.record("SELECT record FROM stripe_objects WHERE kind = ? AND name = ?", [kind, id])
}

pub(super) fn save(tx: &Tx, object: &Value) -> Result<()> {
    tx.execute(
        "INSERT INTO stripe_objects (kind, name, record) VALUES (?1, ?2, ?3)
         ON CONFLICT (kind, name) DO UPDATE SET record = ?3",
        (object["object"].as_str(), object["id"].as_str(), object.to_string()),
    )
    .map(drop)
}

/// With its first lines only, and with the tax on shipping only if that was asked for.
pub(super) fn shown(mut object: Value, with_shipping_taxes: bool) -> Value {
    if let Some(lines) = object.pointer("/lines/data").and_then(Value::as_array) {
        let mut first = list(lines.iter().cloned(), EMBEDDED_LINES);
        let word = |field: &str| object[field].as_str().unwrap_or_default();
        first["url"] = format!("/v1/{}s/{}/lines", word("object"), word("id")).into();
        object["lines"] = first;
    }
    if let Some(shipping) = object.get_mut("shipping_cost").and_then(Value::as_object_mut) {
        shipping.retain(|field, _| with_shipping_taxes || field != "taxes");
    }
    object
}

pub(super) fn list(mut items: impl Iterator<Item = Value>, limit: usize) -> Value {
    let data: Vec<_> = items.by_ref().take(limit).collect();
    json!({"object": "list", "data": data, "has_more": items.next().is_some()})
}

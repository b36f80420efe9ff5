//! The calls that are tried on one operation.

use std::fmt;

use kwit_sandbox::StripeEvent;
use kwit_simulation::SELLER;
use reqwest::Method;
use serde_json::{Map, Value, json};

use super::{
    document::Operation,
    scene::{IDEMPOTENCY_KEY, OTHER, Scene},
};
use crate::rig::Caller;

#[derive(Clone)]
pub struct Call {
    method: Method,
    path: String,
    idempotency_key: Option<&'static str>,
    body: String,
}

/// With the other client's ids in the path and with the writer's own: each example and no body,
/// alone and with each reference to the other client that the operation has a place for.
pub fn calls(scene: &Scene, operation: &Operation<'_>) -> Vec<Call> {
    let (no_body, references) = (json!(""), references(scene));
    let mut calls = Vec::new();
    for path in operation.paths(|kind| [scene.other.ids(kind), scene.writer.ids(kind)].concat()) {
        let path = scene.with_required_query(operation, path);
        for example in operation.examples().into_iter().chain([&no_body]) {
            let body = example.as_str().map_or_else(|| example.to_string(), str::to_owned);
            let plain =
                Call { method: operation.method.clone(), path: path.clone(), idempotency_key: None, body };
            let mut variants = Vec::new();
            for fields in references.iter().filter_map(Value::as_object) {
                variants.extend(plain.with_query(operation, fields));
                variants.extend(plain.with_fields(operation, fields));
            }
            if operation.has_parameter("header", "Idempotency-Key") {
                let keyed = Call { idempotency_key: Some(IDEMPOTENCY_KEY), ..plain.clone() };
                variants.push(keyed.clone());
                calls.push(keyed);
            }
            calls.push(plain);
            // Those two have the other client's invoice number. Each of the rest gets a new one, or
            // it would be taken for a repeat and do nothing.
            for mut variant in variants {
                variant.body = variant.body.replace("FV/", &format!("FV/{}-", calls.len()));
                calls.push(variant);
            }
        }
    }
    calls
}

/// Parameters or fields that point at the other client's objects. A null removes the example's field.
fn references(scene: &Scene) -> Vec<Value> {
    let mut references = vec![
        json!({"client": OTHER}),
        json!({"client": null}),
        json!({"credential": {"client": OTHER, "channel": "PL-KSEF", "nip": SELLER}}),
        json!({"client": "*", "events": []}),
        json!({"name": OTHER}),
        json!({"route": "seller"}),
        json!({"tax_ids": [SELLER]}),
        json!({"tax_ids": []}),
        json!({"allow": ["seller-of-other-client"]}),
        json!({"issued_offline": true}),
        json!({"kind": "blocked"}),
        json!({"outcome": "not_filed", "network_id": null}),
        json!({"outcome": "elsewhere", "network_id": null}),
    ];
    for id in scene.other.ids("invoices") {
        references.push(json!({"technical_correction_of": id, "issued_offline": true}));
        let correction = json!({"cancel": true, "reason": "A mistake"});
        references.push(json!({"corrects": [{"id": id}], "correction": correction, "lines": null}));
    }
    references.push(json!({"ids": scene.other.ids("inbox")}));
    references.push(json!({"ids": null, "all": true}));
    references.push(json!({"invoices": ([scene.other.ids("inbox"), scene.writer.ids("inbox")].concat())}));
    for id in scene.other.ids("credentials") {
        references.push(json!({"uses": id, "token": null, "access_point": null, "api_key": null}));
    }
    references.extend(scene.other.ids("deliveries").iter().map(|id| json!({"delivery": id, "since": null})));
    references
}

impl Call {
    fn with_query(&self, operation: &Operation<'_>, fields: &Map<String, Value>) -> Option<Self> {
        let mut query = form_urlencoded::Serializer::new(String::new());
        for (name, value) in fields {
            (operation.has_parameter("query", name) && !value.is_null()).then_some(())?;
            let value = value.get(0).unwrap_or(value);
            query.append_pair(name, &value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
        let joint = if self.path.contains('?') { '&' } else { '?' };
        Some(Self { path: format!("{}{joint}{}", self.path, query.finish()), ..self.clone() })
    }

    fn with_fields(&self, operation: &Operation<'_>, fields: &Map<String, Value>) -> Option<Self> {
        let mut body: Map<String, Value> = serde_json::from_str(&self.body).ok()?;
        fields.keys().all(|name| operation.has_field(name)).then_some(())?;
        body.extend(fields.clone());
        body.retain(|_, value| !value.is_null());
        Some(Self { body: Value::Object(body).to_string(), ..self.clone() })
    }

    /// Gives the status.
    pub async fn make(&self, scene: &Scene, caller: &Caller) -> u16 {
        // Only Stripe's route looks at the signature.
        let signature = StripeEvent { body: self.body.clone() }.signature(scene.rig.world.now());
        let mut request =
            caller.request(self.method.clone(), &self.path).header("stripe-signature", signature);
        if let Some(key) = self.idempotency_key {
            request = request.header("idempotency-key", key);
        }
        // An image has no example in the document.
        let is_logo = self.path.ends_with("/logo");
        let body = if is_logo { crate::copies::LOGO } else { self.body.as_bytes() };
        let reply = request.body(body.to_vec()).send().await.unwrap();
        let status = reply.status().as_u16();
        // A bulk upload is still being taken in until its reply ends.
        reply.bytes().await.unwrap();
        status
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} with `{:.200}`", self.method, self.path, self.body)
    }
}

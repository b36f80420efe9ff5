//! Stripe's control route, and the same for Rust callers.

use super::{StripeEvent, objects};
use crate::Sandbox;
use crate::control::body;
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::wire::{self, Incoming, Reply};

impl Sandbox {
    /// Gives Stripe an invoice, credit note, tax rate or customer, and returns any event that this causes.
    pub fn put_in_stripe(&self, object: serde_json::Value) -> Result<Option<StripeEvent>> {
        self.transact(|tx, now| objects::put(tx, now, object))
    }
}

pub(super) fn answer(tx: &Tx, now: Moment, path: &str, request: &Incoming) -> Result<Option<Reply>> {
    if (request.method.as_str(), path) != ("POST", "stripe") {
        return Ok(None);
    }
    let Some(event) = objects::put(tx, now, body(request)?)? else { return Ok(Some(wire::empty(204))) };
    let signature = event.signature(now.timestamp());
    let reply = wire::content(201, "application/json", event.body);
    Ok(Some(wire::with_header(reply, "stripe-signature", &signature)))
}

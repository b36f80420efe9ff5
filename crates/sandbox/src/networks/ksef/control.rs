//! KSeF's control routes, and the same for Rust callers.

use serde_json::json;

use super::{Announcement, Grant, latarnia, permissions};
use crate::Sandbox;
use crate::control::{body, reply};
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::wire::{self, Incoming, Reply};

impl Sandbox {
    /// Publishes an outage in KSeF's feed, and gives its event id. The API itself stays up.
    pub fn announce(&self, announcement: Announcement) -> Result<i64> {
        self.transact(|tx, now| latarnia::announce(tx, now, announcement))
    }

    /// Sets what a holder may do at KSeF in one context.
    pub fn grant(&self, grant: Grant) -> Result<()> {
        self.transact(|tx, _| permissions::grant(tx, grant))
    }
}

pub(super) fn answer(tx: &Tx, now: Moment, path: &str, request: &Incoming) -> Result<Option<Reply>> {
    Ok(match (request.method.as_str(), path) {
        ("POST", "announcements") => {
            Some(reply(201, &json!({ "event_id": latarnia::announce(tx, now, body(request)?)? }))?)
        }
        ("POST", "permissions") => {
            permissions::grant(tx, body(request)?)?;
            Some(wire::empty(204))
        }
        _ => None,
    })
}

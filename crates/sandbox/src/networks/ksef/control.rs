//! KSeF's control routes, and the same for Rust callers.

use serde_json::json;

use super::{Announcement, Grant, Supply, latarnia, permissions, suppliers};
use crate::Sandbox;
use crate::control::{body, reply};
use crate::error::{Error, Result};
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

    /// Files invoices at KSeF as their seller's own software would have, for their buyer to fetch.
    pub fn supply(&self, supply: &Supply) -> Result<()> {
        self.transact(|tx, now| suppliers::supply(tx, now, supply))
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
        ("POST", "invoices") => {
            suppliers::supply(tx, now, &read_supply(request)?)?;
            Some(wire::empty(204))
        }
        _ => None,
    })
}

/// The document is the body, so that a file can be posted as it is.
fn read_supply(request: &Incoming) -> Result<Supply> {
    let document = std::str::from_utf8(&request.body);
    let mut supply = Supply::of(document.map_err(|_| Error::Script("the body is not UTF-8".to_owned()))?);
    for (name, value) in form_urlencoded::parse(request.query.as_bytes()) {
        let read = match &*name {
            "count" => value.parse().map(|count| supply.count = count).ok(),
            "ago" => value.parse().map(|ago| supply.ago = ago).ok(),
            "every" => value.parse().map(|every| supply.every = every).ok(),
            _ => None,
        };
        let expected = "the parameters are like count=100, ago=48h and every=10m";
        read.ok_or_else(|| Error::Script(format!("`{name}` cannot be read; {expected}")))?;
    }
    Ok(supply)
}

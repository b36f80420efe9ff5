//! The routes under `/sandbox/`. No fault reaches them and the ledger does not list them.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::error::{Error, Result};
use crate::moment::Moment;
use crate::store::Tx;
use crate::wire::{self, Incoming, Reply};
use crate::{
    FaultId, Supply, faults, ledger,
    networks::{ksef, stripe},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Recording {
    enabled: bool,
}

pub(crate) fn answer(tx: &Tx, now: Moment, path: &str, request: &Incoming) -> Result<Reply> {
    let done = |()| wire::empty(204);
    match (request.method.as_str(), path) {
        ("POST", "faults") => reply(201, &faults::script(tx, now, body(request)?)?),
        ("GET", "faults") => reply(200, &faults::list(tx)?),
        ("DELETE", "faults") => faults::clear(tx, None).map(drop).map(done),
        ("DELETE", _) if let Some(Ok(id)) = path.strip_prefix("faults/").map(str::parse) => {
            Ok(match faults::clear(tx, Some(FaultId(id)))? {
                0 => wire::problem(404, "There is no such fault."),
                _ => done(()),
            })
        }
        ("POST", "announcements") => {
            reply(201, &json!({ "event_id": ksef::announce(tx, now, body(request)?)? }))
        }
        ("POST", "invoices") => ksef::supply(tx, now, &supply(request)?).map(done),
        ("POST", "stripe") => Ok(match stripe::put(tx, now, body(request)?)? {
            Some(event) => {
                let signature = event.signature(now.timestamp());
                wire::with_header(
                    wire::content(201, "application/json", event.body),
                    "stripe-signature",
                    &signature,
                )
            }
            None => done(()),
        }),
        ("GET", "ledger") => reply(200, &ledger::read(tx)?),
        ("GET", "totals") => reply(200, &ledger::totals(tx)?),
        ("PUT", "recording") => tx.record_exchanges(body::<Recording>(request)?.enabled).map(done),
        ("GET", "exchanges") => reply(200, &ledger::exchanges(tx)?),
        ("POST", "reset") => tx.reset().map(done),
        _ => Ok(wire::problem(404, "The sandbox has no such control route.")),
    }
}

fn body<T: DeserializeOwned>(request: &Incoming) -> Result<T> {
    serde_json::from_slice(&request.body).map_err(|error| Error::Script(error.to_string()))
}

/// The document is the body, so that a file can be posted as it is.
fn supply(request: &Incoming) -> Result<Supply> {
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

fn reply(status: u16, body: &impl Serialize) -> Result<Reply> {
    Ok(wire::content(status, "application/json", serde_json::to_vec(body)?))
}

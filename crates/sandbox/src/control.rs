//! The routes under `/sandbox/`. No fault reaches them and the ledger does not list them.
//! A network can add its own through [`Simulator::control`].

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::moment::Moment;
use crate::simulator::Simulator;
use crate::store::Tx;
use crate::wire::{self, Incoming, Reply};
use crate::{FaultId, Ledger, faults, ledger};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Recording {
    enabled: bool,
}

pub(crate) fn answer(
    tx: &Tx,
    simulators: &[Box<dyn Simulator>],
    now: Moment,
    path: &str,
    request: &Incoming,
) -> Result<Reply> {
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
        ("POST", "invoices") => crate::Supply::read(request)?.deliver(tx, simulators, now).map(done),
        ("GET", "ledger") => reply(200, &Ledger::read(tx)?),
        ("GET", "totals") => reply(200, &ledger::totals(tx)?),
        ("PUT", "recording") => tx.record_exchanges(body::<Recording>(request)?.enabled).map(done),
        ("GET", "exchanges") => reply(200, &ledger::exchanges(tx)?),
        ("POST", "reset") => tx.reset().map(done),
        _ => {
            let own =
                simulators.iter().find_map(|simulator| simulator.control(tx, now, path, request).transpose());
            own.unwrap_or_else(|| Ok(wire::problem(404, "The sandbox has no such control route.")))
        }
    }
}

/// Reads a JSON body. One that cannot be read becomes a 400.
pub(crate) fn body<T: DeserializeOwned>(request: &Incoming) -> Result<T> {
    serde_json::from_slice(&request.body).map_err(|error| Error::Script(error.to_string()))
}

pub(crate) fn reply(status: u16, body: &impl Serialize) -> Result<Reply> {
    Ok(wire::content(status, "application/json", serde_json::to_vec(body)?))
}

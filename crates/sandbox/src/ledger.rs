//! What really happened, whatever the caller was told. The `Ledger` struct itself is built in
//! `registry`, since it has a list for each network.

use std::collections::BTreeMap;
use std::net::IpAddr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::store::Tx;
use crate::wire::{Incoming, Reply, header_texts};
use crate::{FaultId, Ledger, Route};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub at: Timestamp,
    pub route: Route,
    pub context: Option<String>,
    pub address: IpAddr,
    /// The rate limit that the call counts against, if the network has several and one applies.
    pub group: Option<String>,
    /// The HTTP status sent to the caller; none if no reply was sent.
    pub status: Option<u16>,
    /// The network's own answer; none if a fault kept the request from it.
    pub true_status: Option<u16>,
    /// Set when the network's own answer was 429, or said that a daily cap is reached.
    pub throttle: Option<Throttle>,
    /// The arrival of a request that [`Effect::LateRequest`](crate::Effect::LateRequest) held up.
    pub late: bool,
    /// The faults that fired on this call.
    pub faults: Vec<FaultId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Throttle {
    /// Seconds.
    pub retry_after: u32,
    pub cause: ThrottleCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThrottleCause {
    /// The caller's own traffic broke limits that nobody had lowered.
    Earned,
    Scripted,
    /// The call came before a scripted `Retry-After` had run out.
    DuringPause,
    OthersTraffic,
    LoweredLimit,
}

/// The ledger's counts, for runs too large to list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub copies: u32,
    pub accepted: u32,
    pub calls: u32,
    pub throttled: u32,
}

/// A request with the network's own reply, before any fault replaced or lost that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub method: String,
    pub path: String,
    pub query: String,
    pub request_headers: BTreeMap<String, String>,
    /// None if it is not text.
    pub request_body: Option<String>,
    pub status: u16,
    pub reply_headers: BTreeMap<String, String>,
    pub reply_body: Option<String>,
}

pub(crate) fn calls(tx: &Tx) -> Result<Vec<Call>> {
    tx.records("SELECT record FROM calls ORDER BY id", [])
}

pub(crate) fn totals(tx: &Tx) -> Result<Totals> {
    let counts = Ledger::count_documents(tx)?;
    let (copies, accepted) = counts.iter().fold((0, 0), |sum, each| (sum.0 + each.0, sum.1 + each.1));
    let (calls, throttled) =
        tx.row("SELECT count(*), coalesce(sum(throttled), 0) FROM calls", [])?.unwrap_or_default();
    Ok(Totals { copies, accepted, calls, throttled })
}

pub(crate) fn exchanges(tx: &Tx) -> Result<Vec<Exchange>> {
    tx.records("SELECT record FROM exchanges ORDER BY id", [])
}

pub(crate) fn record_call(tx: &Tx, call: &Call) -> Result<()> {
    let row = (call.throttle.is_some(), serde_json::to_string(call)?);
    tx.execute("INSERT INTO calls (throttled, record) VALUES (?, ?)", row).map(drop)
}

pub(crate) fn record_exchange(tx: &Tx, request: &Incoming, reply: &Reply) -> Result<()> {
    let text = |body: &[u8]| std::str::from_utf8(body).ok().map(str::to_owned);
    let exchange = Exchange {
        method: request.method.clone(),
        path: request.path.clone(),
        query: request.query.clone(),
        request_headers: request.headers.clone(),
        request_body: text(&request.body),
        status: reply.status().as_u16(),
        reply_headers: header_texts(reply.headers()),
        reply_body: text(reply.body()),
    };
    tx.put("exchanges", tx.next_id("exchanges")?, &exchange)
}

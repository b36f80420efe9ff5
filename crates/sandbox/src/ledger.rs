//! What really happened, whatever the caller was told.

use std::collections::BTreeMap;
use std::net::IpAddr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::networks::fr_pa;
use crate::store::Tx;
use crate::wire::{Incoming, Reply, header_texts};
use crate::{
    AnafUpload, FaultId, Group, PeppolMessage, Route,
    networks::{anaf, hand_off, ksef, peppol, smtp},
};

/// Both lists are in the order in which things happened.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    /// RO e-Factura's.
    pub anaf: Vec<AnafUpload>,
    /// The AS4 messages.
    pub peppol: Vec<PeppolMessage>,
    pub copies: Vec<DocumentCopy>,
    pub calls: Vec<Call>,
    /// The copies that the French platform took in.
    pub fr_pa: Vec<fr_pa::FlowCopy>,
    /// What phoss AP and Peppyrus took in.
    pub hand_offs: Vec<hand_off::HandOff>,
    pub mails: Vec<smtp::Mail>,
}

/// One copy of a document, taken into a session. A batch is taken in when it is closed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DocumentCopy {
    /// SHA-256 of the bytes, in Base64.
    pub hash: String,
    /// Absent, like `seller`, when the document could not be read.
    pub number: Option<String>,
    pub seller: Option<String>,
    pub context: String,
    pub session: String,
    pub reference: String,
    pub kind: SessionKind,
    /// The sender's flag.
    pub offline: bool,
    /// The flag, or an issue date before the day of sending.
    pub marked_offline: bool,
    /// The hash of the document that this one corrects technically.
    pub corrects: Option<String>,
    pub taken_at: Timestamp,
    /// The truth from `final_at` on. Until then the copy is live.
    pub outcome: Outcome,
    /// In the future while the copy is still being processed.
    pub final_at: Timestamp,
    /// The status that callers are shown from `final_at` on.
    pub shown_status: u16,
    pub ksef_number: Option<String>,
    /// Filed by [`Effect::AlreadyFiled`](crate::Effect::AlreadyFiled) or as a [`Supply`](crate::Supply), not by a caller.
    pub planted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionKind {
    Online,
    Batch,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Accepted,
    /// The number is held by the invoice with this KSeF number.
    Duplicate {
        original: String,
    },
    /// Refused or cancelled; the shown status says which.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub at: Timestamp,
    pub route: Route,
    pub context: Option<String>,
    pub address: IpAddr,
    /// The limit group; links have none.
    pub group: Option<Group>,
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

pub(crate) fn read(tx: &Tx) -> Result<Ledger> {
    Ok(Ledger {
        anaf: anaf::uploads(tx)?,
        peppol: peppol::messages(tx)?,
        copies: ksef::copies(tx)?,
        fr_pa: fr_pa::copies(tx)?,
        hand_offs: hand_off::messages(tx)?,
        mails: smtp::mails(tx)?,
        calls: tx.records("SELECT record FROM calls ORDER BY id", [])?,
    })
}

pub(crate) fn totals(tx: &Tx) -> Result<Totals> {
    let counts = [
        anaf::count_uploads(tx)?,
        fr_pa::count_copies(tx)?,
        hand_off::count_messages(tx)?,
        ksef::count_copies(tx)?,
        peppol::count_messages(tx)?,
        smtp::count_mails(tx)?,
    ];
    let (copies, accepted) = counts.iter().fold((0, 0), |sum, each| (sum.0 + each.0, sum.1 + each.1));
    let (calls, throttled) =
        tx.row("SELECT count(*), coalesce(sum(throttled), 0) FROM calls", [])?.unwrap_or_default();
    Ok(Totals { copies, accepted, calls, throttled })
}

pub(crate) fn exchanges(tx: &Tx) -> Result<Vec<Exchange>> {
    tx.records("SELECT record FROM exchanges ORDER BY id", [])
}

pub(crate) fn note_call(tx: &Tx, call: &Call) -> Result<()> {
    let row = (call.throttle.is_some(), serde_json::to_string(call)?);
    tx.execute("INSERT INTO calls (throttled, record) VALUES (?, ?)", row).map(drop)
}

pub(crate) fn note_exchange(tx: &Tx, request: &Incoming, reply: &Reply) -> Result<()> {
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

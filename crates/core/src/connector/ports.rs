//! The ports through which a connector reaches the store and the limiter.

use std::{collections::BTreeMap, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;

use super::{Halt, Receipt};
use crate::{
    InvoiceId, Secret,
    breaker::Access,
    quota::{Outlook, Window},
};

/// Keeps a connector's state. Every save is durable, encrypted and checked against the lease.
#[async_trait]
pub trait Journal: Send + Sync {
    fn now(&self) -> Timestamp;

    /// The account's state as last saved: tokens, keys, the open session. Empty at first.
    fn state(&self) -> Secret<Vec<u8>>;

    async fn save_state(&self, state: Secret<Vec<u8>>) -> Result<(), Halt>;

    /// Saves a shipment's progress in the middle of a step, so that a halt does not undo it.
    async fn save_progress(&self, shipment: i64, progress: Secret<Vec<u8>>) -> Result<(), Halt>;

    /// Those of the network's `references` that belong to no attempt of the account's other invoices.
    async fn unclaimed(&self, invoice: InvoiceId, references: Vec<String>) -> Result<Vec<String>, Halt>;

    /// Archives the network's proof for a whole session.
    async fn save_session_receipt(&self, session: &str, receipt: Receipt) -> Result<(), Halt>;
}

/// The documents of the account's invoices. Their bytes never change.
#[async_trait]
pub trait Documents: Send + Sync {
    /// In the order asked for. Ask for a few megabytes at a time.
    async fn load(&self, ids: &[InvoiceId]) -> Result<Vec<Bytes>, Halt>;
}

/// Which counter a call is charged to. The engine adds the network and the outgoing address.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Meter {
    /// The taxpayer that the network counts by, or empty for a counter per address.
    pub context: String,
    pub group: &'static str,
    /// The published limits, used until the network's own are stored. With none from either, the
    /// call is not counted, but still heeds a pause and the breaker.
    pub published: &'static [Window],
    /// The circuit that the call belongs to. `None` for a side service, whose faults must never
    /// stop sending.
    pub access: Option<Access>,
    /// Whose circuit that is. Empty on a channel that has only one host.
    pub host: String,
    /// On a counter per address: the call is all, or the rest, of a seller's business there, so it need not
    /// wait behind those who have yet to begin.
    pub skips_line: bool,
}

impl Meter {
    /// For calls that are not counted and that no breaker hears of.
    pub fn new(context: impl Into<String>, group: &'static str) -> Self {
        Self {
            context: context.into(),
            group,
            published: &[],
            access: None,
            host: String::new(),
            skips_line: false,
        }
    }

    /// Whether all sellers behind the address draw on one count.
    pub fn is_shared(&self) -> bool {
        self.context.is_empty() && !self.published.is_empty()
    }
}

/// A limit on the calls about one subject, such as one message, from any address. There can be any
/// number of subjects, so these limits are not listed with the quotas, and their rows are deleted once
/// they have run out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SubjectLimit {
    pub group: &'static str,
    pub subject: String,
    pub windows: &'static [Window],
}

/// Permission to make one call, right now.
#[derive(Debug)]
pub struct Grant {
    pub meter: Meter,
    /// Its row in the log, if the call is counted.
    pub entry: Option<i64>,
    /// Its row in the log of a [`SubjectLimit`], if it counts against one.
    pub subject_entry: Option<i64>,
    pub granted_at: Timestamp,
}

/// How a call ended, as far as quota and breaker care.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    /// The network itself answered, even if with a refusal.
    Replied,
    /// A 429, with its `Retry-After`.
    Throttled(Duration),
    /// A 5xx, or a reply that is not the network's.
    Fault,
    /// No connection could be made, so nothing was sent.
    Unreachable,
    /// A timeout or reset: the request may yet arrive.
    Silence,
    /// A firewall refuses the whole address.
    ShutOut,
}

/// A network's limits for one context, by group. An empty list means no limit.
pub type Limits = BTreeMap<String, Vec<Window>>;

/// The limiter and breaker that all workers share.
#[async_trait]
pub trait Quota: Send + Sync {
    /// Takes a grant for one call. It sleeps through a wait of a second or so, and returns a longer one
    /// as [`Halt::WaitUntil`].
    async fn take(&self, meter: Meter) -> Result<Grant, Halt>;

    /// Like [`Quota::take`], for a call that also counts against `limit`.
    async fn take_for_subject(&self, meter: Meter, limit: SubjectLimit) -> Result<Grant, Halt>;

    /// Stops calls about a subject whose limit the network says is reached.
    async fn pause_subject(&self, limit: &SubjectLimit, until: Timestamp) -> Result<(), Halt>;

    /// Call this last of all before writing a request. After an error nothing may be sent: the
    /// grant has grown old ([`Halt::WaitUntil`]) or met a pause ([`Halt::Throttled`]).
    async fn confirm(&self, grant: &Grant) -> Result<(), Halt>;

    /// Records how the call ended, and returns the end of the pause after a 429. It works without
    /// the lease, and cannot fail: an unsettled grant just counts for longer.
    async fn settle(&self, grant: Grant, answer: Answer) -> Option<Timestamp>;

    /// What is left of a quota. Takes nothing.
    async fn outlook(&self, meter: &Meter) -> Result<Outlook, Halt>;

    /// Stores the limits that the network reports for a context.
    async fn set_limits(&self, context: &str, limits: Limits) -> Result<(), Halt>;

    /// When a context's limits were stored. `None` if never, or if a 429 has come since.
    async fn limits_read_at(&self, context: &str) -> Result<Option<Timestamp>, Halt>;
}

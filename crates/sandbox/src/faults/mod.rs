//! Scripted faults: what they do, which calls they select, and how often they fired.

mod active;
mod effect;
pub(crate) mod effect_json;
mod pause;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

pub(crate) use active::ActiveFaults;
pub use effect::{Effect, EffectType};
pub(crate) use effect::{NEGATIVE_DURATION, NOT_A_FAILURE};
pub(crate) use pause::Pause;

use crate::error::{Error, Result};
use crate::moment::Moment;
use crate::store::Tx;
use crate::{Network, Route};

/// An effect, and the occasions on which it fires. With neither `count` nor `duration` it fires
/// until it is cleared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    pub effect: Effect,
    pub network: Option<Network>,
    pub route: Option<Route>,
    /// Only routes that hand a document over, or open, fill or close a session.
    #[serde(default)]
    pub writes_only: bool,
    /// Whom the call is for, such as a taxpayer's identifier. Each network decides what that is.
    pub context: Option<String>,
    pub invoice_number: Option<String>,
    /// How many matching occasions pass before the fault first fires.
    #[serde(default)]
    pub skip: u32,
    pub count: Option<u32>,
    /// From the moment of scripting until the fault starts.
    pub after: Option<SignedDuration>,
    /// From its start until it ends.
    pub duration: Option<SignedDuration>,
}

impl Fault {
    pub fn new(effect: impl Into<Effect>) -> Self {
        Self {
            effect: effect.into(),
            network: None,
            route: None,
            writes_only: false,
            context: None,
            invoice_number: None,
            skip: 0,
            count: None,
            after: None,
            duration: None,
        }
    }

    pub fn at(self, network: Network) -> Self {
        Self { network: Some(network), ..self }
    }

    pub fn on(self, route: impl Into<Route>) -> Self {
        Self { route: Some(route.into()), ..self }
    }

    pub fn on_writes(self) -> Self {
        Self { writes_only: true, ..self }
    }

    pub fn for_context(self, context: impl Into<String>) -> Self {
        Self { context: Some(context.into()), ..self }
    }

    pub fn for_invoice(self, number: impl Into<String>) -> Self {
        Self { invoice_number: Some(number.into()), ..self }
    }

    pub fn skip(self, skip: u32) -> Self {
        Self { skip, ..self }
    }

    pub fn times(self, count: u32) -> Self {
        Self { count: Some(count), ..self }
    }

    pub fn once(self) -> Self {
        self.times(1)
    }

    pub fn after(self, delay: SignedDuration) -> Self {
        Self { after: Some(delay), ..self }
    }

    pub fn lasting(self, duration: SignedDuration) -> Self {
        Self { duration: Some(duration), ..self }
    }

    fn validation_error(&self) -> Option<&'static str> {
        let applies_to_every_call = self.effect.applies_to_every_call();
        if self.count == Some(0) {
            Some("`count` must be at least 1")
        } else if [self.after, self.duration].into_iter().flatten().any(|span| span.is_negative()) {
            Some(NEGATIVE_DURATION)
        } else if self.network.zip(self.route).is_some_and(|(network, route)| network != route.network()) {
            Some("`network` excludes this route")
        } else if self.writes_only && self.route.is_some_and(|route| !route.is_write()) {
            Some("`writes_only` excludes this route")
        } else if applies_to_every_call
            && (self.route.is_some() || self.writes_only || self.invoice_number.is_some())
        {
            Some("this effect holds for every route and invoice; select it by context only")
        } else {
            self.effect.validation_error()
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FaultId(pub i64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FaultRecord {
    pub id: FaultId,
    pub fault: Fault,
    pub scripted_at: Timestamp,
    pub skipped: u32,
    pub fired: u32,
}

pub(crate) fn script(tx: &Tx, now: Moment, fault: Fault) -> Result<FaultRecord> {
    if let Some(reason) = fault.validation_error() {
        return Err(Error::Script(reason.to_owned()));
    }
    let starts = now + fault.after.unwrap_or_default();
    let ends = fault.duration.map_or(Moment::NEVER, |duration| starts + duration);
    let id = FaultId(tx.next_id("faults")?);
    let record = FaultRecord { id, fault, scripted_at: now.timestamp(), skipped: 0, fired: 0 };
    tx.execute(
        "INSERT INTO faults VALUES (?, ?, ?, ?)",
        (id.0, starts, ends, serde_json::to_string(&record)?),
    )?;
    Ok(record)
}

pub(crate) fn list(tx: &Tx) -> Result<Vec<FaultRecord>> {
    tx.records("SELECT record FROM faults ORDER BY id", [])
}

/// Ends one fault, or all, and says how many there were. Their records stay.
pub(crate) fn clear(tx: &Tx, id: Option<FaultId>) -> Result<usize> {
    tx.execute("UPDATE faults SET ends = starts WHERE id = coalesce(?, id)", [id.map(|id| id.0)])
}

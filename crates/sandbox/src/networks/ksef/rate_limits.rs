//! The rate limits in force for a context, and the test system's routes that change them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::KsefEffect;
use super::auth::Context;
use super::handler::Handler;
use super::refusal::{HandlerResult, invalid};
use crate::error::Result;
use crate::wire;

/// KSeF's limit groups, serialised under KSeF's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Group {
    OnlineSession,
    OnlineSessionClose,
    InvoiceSend,
    BatchSession,
    BatchSessionClose,
    InvoiceStatus,
    SessionList,
    SessionInvoiceList,
    SessionMisc,
    InvoiceMetadata,
    InvoiceExport,
    InvoiceExportStatus,
    InvoiceDownload,
    CollectiveIdentifier,
    Other,
    Anonymous,
    Global,
}

const NONE: i32 = -1;

/// Calls a second, a minute and an hour.
const PRODUCTION: [(Group, [i32; 3]); 17] = [
    (Group::OnlineSession, [10, 30, 120]),
    (Group::OnlineSessionClose, [20, 60, 240]),
    (Group::InvoiceSend, [10, 30, 180]),
    (Group::BatchSession, [10, 20, 60]),
    (Group::BatchSessionClose, [20, 40, 120]),
    (Group::InvoiceStatus, [30, 120, 1200]),
    (Group::SessionList, [5, 10, 60]),
    (Group::SessionInvoiceList, [10, 20, 200]),
    (Group::SessionMisc, [10, 120, 1200]),
    (Group::InvoiceMetadata, [8, 16, 20]),
    (Group::InvoiceExport, [8, 16, 20]),
    (Group::InvoiceExportStatus, [10, 60, 600]),
    (Group::InvoiceDownload, [8, 16, 64]),
    (Group::CollectiveIdentifier, [20, 120, 240]),
    (Group::Other, [10, 30, 120]),
    (Group::Anonymous, [60, NONE, NONE]),
    (Group::Global, [NONE, NONE, NONE]),
];

impl Group {
    fn is_by_address(self) -> bool {
        matches!(self, Self::Anonymous | Self::Global)
    }

    /// The test system sets a closing group through its opening group, at twice the value.
    fn opening(self) -> Option<Self> {
        match self {
            Self::OnlineSessionClose => Some(Self::OnlineSession),
            Self::BatchSessionClose => Some(Self::BatchSession),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Rate {
    per_second: i32,
    per_minute: i32,
    per_hour: i32,
}

impl Rate {
    fn new([per_second, per_minute, per_hour]: [i32; 3]) -> Self {
        Self { per_second, per_minute, per_hour }
    }

    fn values(self) -> [i32; 3] {
        [self.per_second, self.per_minute, self.per_hour]
    }

    fn production(group: Group) -> Self {
        Self::new(
            PRODUCTION.iter().find(|(listed, _)| *listed == group).map_or([NONE; 3], |(_, values)| *values),
        )
    }

    /// Each limit with its window in milliseconds.
    pub fn windows(self) -> impl Iterator<Item = (i32, i64)> {
        self.values().into_iter().zip([1_000, 60_000, 3_600_000]).filter(|(limit, _)| *limit != NONE)
    }
}

/// The rates of one context: production's, or those set for it, under any scripted caps.
pub(super) struct Rates {
    set: BTreeMap<Group, Rate>,
    caps: Vec<(Option<Group>, [Option<u32>; 3])>,
}

impl Rates {
    /// Loads what bears on `group`, or on all groups.
    pub fn load(handler: &mut Handler, group: Option<Group>) -> Result<Self> {
        let set = match &handler.bearer {
            Some(bearer) => handler.tx.setting(&rates_setting(&bearer.login.context))?,
            None => None,
        };
        let caps = handler.faults.fire_each(|effect| match *effect {
            KsefEffect::LowerLimits { group: capped, per_second, per_minute, per_hour }
                if group.is_none_or(|group| covers(capped, group)) =>
            {
                Some((capped, [per_second, per_minute, per_hour]))
            }
            _ => None,
        });
        Ok(Self { set: set.unwrap_or_default(), caps: caps.collect() })
    }

    pub fn in_force(&self, group: Group) -> Rate {
        let mut values = self.set.get(&group).copied().unwrap_or(Rate::production(group)).values();
        for (_, caps) in self.caps.iter().filter(|(capped, _)| covers(*capped, group)) {
            for (value, cap) in values.iter_mut().zip(caps) {
                let Some(cap) = cap.and_then(|cap| i32::try_from(cap).ok()) else { continue };
                *value = if *value == NONE { cap } else { cap.min(*value) };
            }
        }
        Rate::new(values)
    }

    /// What would be in force had nobody lowered anything.
    pub fn unlowered(&self, group: Group) -> Rate {
        let production = Rate::production(group).values();
        let set = self.set.get(&group).map_or(production, |rate| rate.values());
        Rate::new(std::array::from_fn(|window| set[window].max(production[window])))
    }
}

fn covers(capped: Option<Group>, group: Group) -> bool {
    capped.map_or(!group.is_by_address(), |capped| capped == group)
}

fn rates_setting(context: &Context) -> String {
    format!("ksef rates {}", context.value)
}

pub(super) fn rates(handler: &mut Handler) -> HandlerResult {
    let rates = Rates::load(handler, None)?;
    Ok(wire::json(200, json!(BTreeMap::from(PRODUCTION.map(|(group, _)| (group, rates.in_force(group)))))))
}

pub(super) fn set_rates(handler: &mut Handler) -> HandlerResult {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Request {
        rate_limits: BTreeMap<Group, Rate>,
    }
    let given = handler.body::<Request>()?.rate_limits;
    let mut set = BTreeMap::new();
    for (group, _) in PRODUCTION.into_iter().filter(|(group, _)| !group.is_by_address()) {
        let source = group.opening().unwrap_or(group);
        let rate = given.get(&source).filter(|rate| rate.values().iter().all(|value| *value > 0));
        let rate = rate.ok_or_else(|| invalid(format!("{} needs three limits above 0.", json!(source))))?;
        let factor = if source == group { 1 } else { 2 };
        set.insert(group, Rate::new(rate.values().map(|value| value.saturating_mul(factor))));
    }
    handler.tx.set(&rates_setting(handler.context()?), &set)?;
    Ok(wire::empty(200))
}

pub(super) fn reset_rates(handler: &mut Handler) -> HandlerResult {
    handler.tx.unset(&rates_setting(handler.context()?))?;
    Ok(wire::empty(200))
}

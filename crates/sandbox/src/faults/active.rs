use super::{EffectType, FaultId, FaultRecord};
use crate::Route;
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;

/// The faults that can fire on one call. A network's code asks for an effect at the point where
/// it would happen, and asking is what fires the fault.
pub(crate) struct ActiveFaults {
    faults: Vec<(FaultRecord, Change)>,
    pub route: Route,
    /// The handler sets this and `invoice_number`. A fault that names either fires only if it matches.
    pub context: Option<String>,
    pub invoice_number: Option<String>,
}

/// What this call has done to a fault's counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    None,
    Skipped,
    Fired,
}

impl ActiveFaults {
    pub fn load(tx: &Tx, now: Moment, route: impl Into<Route>) -> Result<Self> {
        let route = route.into();
        let running: Vec<FaultRecord> =
            tx.records("SELECT record FROM faults WHERE starts <= ?1 AND ?1 < ends ORDER BY id", [now])?;
        let faults = running
            .into_iter()
            .filter(|record| record.fault.route.map_or(!route.is_outage_feed(), |selected| selected == route))
            .filter(|record| record.fault.network.is_none_or(|selected| selected == route.network()))
            .filter(|record| route.is_write() || !record.fault.writes_only)
            .map(|record| (record, Change::None))
            .collect();
        Ok(Self { faults, route, context: None, invoice_number: None })
    }

    /// Whether any fault names an invoice. If none does, a handler need not work out the number.
    pub fn selects_invoices(&self) -> bool {
        self.faults.iter().any(|(record, _)| record.fault.invoice_number.is_some())
    }

    /// Fires the oldest fault that `pick` recognises.
    pub fn fire<E: EffectType, T>(&mut self, pick: impl Fn(&E) -> Option<T>) -> Option<T> {
        self.fire_each(pick).next()
    }

    pub fn fires<E: EffectType + PartialEq>(&mut self, effect: &E) -> bool {
        self.fire(|active: &E| (active == effect).then_some(())).is_some()
    }

    /// Fires each fault that `pick` recognises, but only as the iterator reaches it.
    pub fn fire_each<E: EffectType, T>(&mut self, pick: impl Fn(&E) -> Option<T>) -> impl Iterator<Item = T> {
        let Self { faults, context, invoice_number, .. } = self;
        faults.iter_mut().filter_map(move |(record, change)| {
            let fault = &record.fault;
            let selected = (fault.context.is_none() || fault.context == *context)
                && (fault.invoice_number.is_none() || fault.invoice_number == *invoice_number);
            let picked =
                pick(E::of(&fault.effect)?).filter(|_| selected && fault.count != Some(record.fired))?;
            if record.skipped < fault.skip {
                record.skipped += 1;
                *change = Change::Skipped.max(*change);
                return None;
            }
            record.fired = record.fired.saturating_add(1);
            *change = Change::Fired;
            Some(picked)
        })
    }

    /// Stores the counts, and names the faults that fired.
    pub fn save(&mut self, tx: &Tx) -> Result<Vec<FaultId>> {
        let mut fired = Vec::new();
        for (record, change) in self.faults.drain(..).filter(|(_, change)| *change != Change::None) {
            let spent = record.fault.count == Some(record.fired);
            tx.execute(
                "UPDATE faults SET record = ?, ends = iif(?, starts, ends) WHERE id = ?",
                (serde_json::to_string(&record)?, spent, record.id.0),
            )?;
            fired.extend((change == Change::Fired).then_some(record.id));
        }
        Ok(fired)
    }
}

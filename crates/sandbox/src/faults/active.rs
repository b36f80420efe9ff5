use super::{Effect, FaultId, FaultRecord};
use crate::Route;
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;

/// The faults that can fire on one call. Code asks at the place where an effect would happen.
pub(crate) struct ActiveFaults {
    faults: Vec<(FaultRecord, Change)>,
    /// What the call is about, for the selectors.
    pub context: Option<String>,
    pub invoice_number: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    None,
    Skipped,
    Fired,
}

impl ActiveFaults {
    pub fn load(tx: &Tx, now: Moment, route: Route) -> Result<Self> {
        let running: Vec<FaultRecord> =
            tx.records("SELECT record FROM faults WHERE starts <= ?1 AND ?1 < ends ORDER BY id", [now])?;
        let faults = running
            .into_iter()
            .filter(|record| record.fault.route.map_or(!route.is_feed(), |selected| selected == route))
            .filter(|record| record.fault.network.is_none_or(|selected| selected == route.network()))
            .filter(|record| route.is_write() || !record.fault.writes_only)
            .map(|record| (record, Change::None))
            .collect();
        Ok(Self { faults, context: None, invoice_number: None })
    }

    pub fn selects_invoices(&self) -> bool {
        self.faults.iter().any(|(record, _)| record.fault.invoice_number.is_some())
    }

    /// Fires the oldest fault that `pick` recognises.
    pub fn fire<T>(&mut self, pick: impl Fn(&Effect) -> Option<T>) -> Option<T> {
        self.fire_each(pick).next()
    }

    pub fn fires(&mut self, effect: &Effect) -> bool {
        self.fire(|active| (active == effect).then_some(())).is_some()
    }

    /// Each fault fires as the iterator reaches it.
    pub fn fire_each<T>(&mut self, pick: impl Fn(&Effect) -> Option<T>) -> impl Iterator<Item = T> {
        let Self { faults, context, invoice_number } = self;
        faults.iter_mut().filter_map(move |(record, change)| {
            let fault = &record.fault;
            let selected = (fault.context.is_none() || fault.context == *context)
                && (fault.invoice_number.is_none() || fault.invoice_number == *invoice_number);
            let picked = pick(&fault.effect).filter(|_| selected && fault.count != Some(record.fired))?;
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

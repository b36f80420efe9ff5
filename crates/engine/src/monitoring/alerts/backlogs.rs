//! Alerts about backlogs: one that will miss its deadline, and verdicts that do not come.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use jiff::Timestamp;
use kwit_core::{State, connector::Lot, waits::before};
use kwit_store::{AccountName, AlertKind, AlertSubject, Tally};
use tokio::time::Instant;

use super::{
    NewAlert,
    conditions::{Condition, label, subject},
    count_of_invoices,
};
use crate::{Engine, Result, monitoring::snapshot::QuotaSnapshot};

const AGAIN_AFTER: Duration = Duration::from_secs(6 * 3600);

/// One slow shipment is no queue; this many, each waiting this long, are.
const SLOW_SHIPMENTS: u32 = 3;
const SLOW_VERDICT: Duration = Duration::from_secs(300);

/// A scan reads every account's counts, so the next one waits this long for each count.
const SCAN_REST: Duration = Duration::from_millis(5);
/// Counting a backlog by deadline reads all of it, so the next count waits this long for each invoice.
const RECOUNT_REST: Duration = Duration::from_millis(1);

/// When the backlogs may next be scanned, and each account's counted.
#[derive(Default)]
pub(crate) struct Recounts {
    scan_at: Option<Instant>,
    accounts: BTreeMap<AccountName, Instant>,
}

impl Engine {
    pub(super) async fn backlog_conditions(&self, recounts: &mut Recounts) -> Result<Vec<Condition>> {
        let now = Instant::now();
        if recounts.scan_at.is_some_and(|at| at > now) {
            return Ok(Vec::new());
        }
        recounts.accounts.retain(|_, at| *at > now);
        let seen = self.read(|engine, tx| {
            let tallies = tx.tallies(None)?;
            let slow = tx.accounts_awaiting_verdicts(before(tx.now(), SLOW_VERDICT), SLOW_SHIPMENTS)?;
            let queued = tallies.iter().filter(|it| it.state == State::Queued);
            let accounts = queued.map(|it| &it.account).collect();
            let first_deadline = tx.next_deadline()?;
            let quotas =
                first_deadline.map(|_| QuotaSnapshot::read(engine, tx, Some(accounts))).transpose()?;
            Ok((tallies, BTreeSet::from_iter(slow), first_deadline.zip(quotas)))
        });
        let (tallies, slow, coming) = seen.await?;
        recounts.scan_at = Some(now + SCAN_REST * tallies.len().try_into().unwrap_or(u32::MAX));

        let mut conditions = Vec::new();
        for tallies in tallies.chunk_by(|one, other| one.account == other.account) {
            let name = &tallies[0].account;
            conditions.extend(slow.contains(name).then(|| status_queue(name, tallies)).flatten());

            let queued = tallies.iter().filter(|it| it.state == State::Queued);
            let waiting: Vec<_> = queued.map(|it| (it.lot, it.invoices)).collect();
            let is_due = !waiting.is_empty() && !recounts.accounts.contains_key(name);
            let Some((first_deadline, quotas)) = coming.as_ref().filter(|_| is_due) else { continue };
            // A forecast that cannot be made must not silence other alerts.
            let Ok(drained_at) = quotas.drained_at(self, name, &waiting).await else { continue };
            if drained_at >= *first_deadline {
                let account = name.clone();
                let due = self.read(move |_, tx| Ok(tx.queued_by_deadline(&account, drained_at)?)).await?;
                let counted = due.iter().map(|it| it.2).sum::<u64>().try_into().unwrap_or(u32::MAX);
                recounts.accounts.insert(name.clone(), Instant::now() + RECOUNT_REST * counted);
                conditions.extend(self.backlog_at_risk(quotas, name, &due).await);
            }
        }
        Ok(conditions)
    }

    /// The queue goes by deadline, so each deadline is tried against all that is due by it.
    async fn backlog_at_risk(
        &self,
        quotas: &QuotaSnapshot,
        name: &AccountName,
        due: &[(Timestamp, Lot, u64)],
    ) -> Option<Condition> {
        let mut ahead = BTreeMap::<Lot, u64>::new();
        for cohort in due.chunk_by(|one, other| one.0 == other.0) {
            cohort.iter().for_each(|&(_, lot, count)| *ahead.entry(lot).or_default() += count);
            let (deadline, waiting) = (cohort[0].0, Vec::from_iter(ahead.clone()));
            if deadline <= self.now() {
                continue;
            }
            let done_at = quotas.drained_at(self, name, &waiting).await.ok()?;
            if done_at >= deadline {
                let count = ahead.values().sum();
                let message = format!(
                    "At the network's pace and within its limits, sending {} of {} takes until {done_at:.0}, past the deadline at {deadline}.",
                    count_of_invoices(count),
                    name.seller,
                );
                let about = AlertSubject { count, deadline_at: Some(deadline), ..subject(name) };
                let alert = NewAlert { kind: AlertKind::BacklogAtRisk, message, about };
                let name = format!("backlog {} {deadline}", label(name));
                return Some(Condition { name, interval: AGAIN_AFTER, alert });
            }
        }
        None
    }
}

fn status_queue(name: &AccountName, tallies: &[Tally]) -> Option<Condition> {
    let undecided = tallies.iter().filter(|it| it.state.is_under_way() && it.state != State::Queued);
    let count = Some(undecided.map(|it| it.invoices).sum()).filter(|&count| count > 0)?;
    let message = format!(
        "Verdicts are piling up: the network has not decided on {} of {}.",
        count_of_invoices(count),
        name.seller
    );
    let about = AlertSubject { count, ..subject(name) };
    let alert = NewAlert { kind: AlertKind::StatusQueueGrowing, message, about };
    Some(Condition { name: format!("verdicts {}", label(name)), interval: AGAIN_AFTER, alert })
}

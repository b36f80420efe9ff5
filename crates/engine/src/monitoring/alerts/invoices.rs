//! Alerts about invoices: the stages of a deadline, and entering the care list.
//!
//! Each invoice is counted in one alert for each thing that happens to it. Invoices of one client to
//! which the same thing happens are gathered into a group, and a group that keeps growing raises its
//! alerts less and less often.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kwit_core::{
    CareKind, Channel, ClientId,
    waits::{Backoff, after, between},
};
use kwit_store::{AlertGroup, AlertKind, AlertSubject, Tx, UndeliveredInvoice};

use super::{NewAlert, count_of_invoices};
use crate::{Engine, Result};

/// The stages of a deadline. Each begins after so many tenths of the time from the start of the issue
/// day to the deadline.
const STAGES: [(AlertKind, u32); 3] =
    [(AlertKind::DeadlineHalf, 5), (AlertKind::DeadlineNear, 8), (AlertKind::DeadlinePassed, 10)];

const CHUNK: usize = 2000;
/// After this many chunks the alerts are raised, even if more invoices keep coming.
const CHUNKS_A_SCAN: usize = 50;
const INVOICES_NAMED: usize = 20;

/// How long a group raises no alert after its last one. This goes back to the shortest wait once the
/// group has had nothing to report for the longest.
const QUIET: Backoff = Backoff::seconds(2, 600);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Topic {
    kind: AlertKind,
    client: ClientId,
    channel: Channel,
    code: Option<String>,
}

impl Engine {
    /// Raises the alerts that are due, and says when the next may be.
    pub(crate) async fn alert_on_invoices(&self) -> Result<Option<Timestamp>> {
        let next = self.next_invoice_alert().await?;
        if next.is_none_or(|at| at > self.now()) {
            return Ok(next);
        }
        for _ in 0..CHUNKS_A_SCAN {
            if self.write(|engine, tx| engine.gather(tx)).await? < CHUNK {
                break;
            }
        }
        self.write(|engine, tx| engine.tell_gathered(tx)).await?;
        self.changed.send_replace(());
        self.next_invoice_alert().await
    }

    async fn next_invoice_alert(&self) -> Result<Option<Timestamp>> {
        self.read(|_, tx| {
            let quiet_until = tx.gathered_alert_groups()?.first().map(|group| group.quiet_until);
            Ok(tx.next_check()?.into_iter().chain(quiet_until).min())
        })
        .await
    }

    /// Moves a chunk of invoices into their groups, and says how many it looked at.
    fn gather(&self, tx: &mut Tx<'_>) -> Result<usize> {
        tx.lock_alert_groups()?;
        let (now, mut watched) = (tx.now(), tx.lock_due_for_alerts(CHUNK)?);
        let (mut topics, mut schedules) = (BTreeMap::<Topic, Vec<usize>>::new(), BTreeMap::new());
        for (place, it) in watched.iter_mut().enumerate() {
            let stages: &Vec<_> = schedules
                .entry((it.channel, it.issue_date, it.deadline_at))
                .or_insert_with(|| self.stages(it));
            let mut owe = |kind, code| {
                let topic = Topic { kind, client: it.client.clone(), channel: it.channel, code };
                topics.entry(topic).or_default().push(place);
            };
            // If several stages have passed since the last check, only the latest raises an alert.
            let reached = stages.partition_point(|&at| at <= now);
            if reached > it.stage_told {
                owe(STAGES[reached - 1].0, None);
                it.stage_told = reached;
            }
            if !it.care_told && it.care_at.is_some_and(|at| at <= now) {
                // Where the deadline is the only cause, its own alert has said so.
                let only_late = it.kind == CareKind::Late || it.code.is_none() && reached == STAGES.len();
                if !only_late {
                    owe(AlertKind::CareNeeded, Some(it.code.clone().unwrap_or_else(|| it.kind.to_string())));
                }
                it.care_told = true;
            }
            let care_at = it.care_at.filter(|_| !it.care_told);
            tx.save_alert_progress(it, stages.get(reached).copied().into_iter().chain(care_at).min())?;
        }
        for (topic, places) in topics {
            add_to_group(tx, topic, places.iter().map(|&place| &watched[place]))?;
        }
        Ok(watched.len())
    }

    /// When each stage begins. Empty on a channel with no deadline.
    fn stages(&self, it: &UndeliveredInvoice) -> Vec<Timestamp> {
        let start = self.calendar(it.channel).and_then(|calendar| calendar.start_of(it.issue_date));
        let Some((start, deadline)) = start.zip(it.deadline_at) else { return Vec::new() };
        STAGES.iter().map(|&(_, tenths)| after(start, between(start, deadline) * tenths / 10)).collect()
    }

    fn tell_gathered(&self, tx: &mut Tx<'_>) -> Result<()> {
        tx.lock_alert_groups()?;
        let now = tx.now();
        for mut group in tx.gathered_alert_groups()?.into_iter().take_while(|group| group.quiet_until <= now)
        {
            let Some((kind, about)) = group.gathered.take() else { continue };
            self.raise(tx, NewAlert { kind, message: message(kind, &about), about })?;
            if between(group.quiet_until, now) >= QUIET.longest {
                group.raised = 0;
            }
            group.quiet_until = after(now, QUIET.exact(group.raised));
            group.raised += 1;
            tx.save_alert_group(&group)?;
        }
        Ok(())
    }
}

fn add_to_group<'a>(
    tx: &mut Tx<'_>,
    topic: Topic,
    invoices: impl Iterator<Item = &'a UndeliveredInvoice>,
) -> Result<()> {
    let Topic { kind, client, channel, code } = topic;
    let name = format!("{kind} {client} {channel} {}", code.as_deref().unwrap_or_default());
    let new = AlertGroup { name, gathered: None, raised: 0, quiet_until: tx.now() };
    let mut group = tx.alert_group(&new.name)?.unwrap_or(new);
    let (_, about) = group.gathered.get_or_insert_with(|| {
        (kind, AlertSubject { client: Some(client), channel: Some(channel), code, ..Default::default() })
    });
    for it in invoices {
        about.count += 1;
        about.deadline_at = about.deadline_at.into_iter().chain(it.deadline_at).min();
        if about.invoices.len() < INVOICES_NAMED {
            about.invoices.push(tx.invoice_id(it.key)?);
        }
    }
    Ok(tx.save_alert_group(&group)?)
}

fn message(kind: AlertKind, about: &AlertSubject) -> String {
    let invoices = count_of_invoices(about.count);
    match kind {
        AlertKind::DeadlineHalf => {
            format!("Half the time to the deadline is gone for {invoices} not yet delivered.")
        }
        AlertKind::DeadlineNear => {
            format!("Four fifths of the time to the deadline are gone for {invoices} not yet delivered.")
        }
        AlertKind::DeadlinePassed => format!("The deadline has passed for {invoices} not yet delivered."),
        _ => format!("{invoices} entered the care list: {}.", about.code.as_deref().unwrap_or_default()),
    }
}

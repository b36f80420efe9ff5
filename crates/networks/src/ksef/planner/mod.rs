//! Chooses between online and batch. It is a pure function of the backlog and the quotas.
//!
//! Online is quick to start and scarce (162 an hour); a batch takes 10,000 but there are only 54 an
//! hour. So a few invoices go online, more go as a batch, and batches are never spent so fast that
//! the next invoice would have to wait for the hour to roll.

#[cfg(test)]
mod tests;

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Mode, TaxId,
    connector::{Backlog, Halt, Load, Lot, Pile, Plan, Quota},
    quota::Outlook,
    waits::{after, before, between},
};

use super::{BATCH, ONLINE, ZONE, api::routes, batch::MAX_BYTES, limits::MAX_INVOICES};

/// As many as go online within one second's quota.
const A_FEW: u32 = 8;
/// A batch is always in reserve this often: 90 s, less time to pack and upload it.
const PACE: Duration = Duration::from_secs(86);
/// Online is worth waiting this long for.
const BRIEF: Duration = Duration::from_secs(1);
/// Arrivals count as over after this much quiet. It doubles with each batch of the last minute.
const QUIET: Duration = Duration::from_millis(100);
const LONGEST_QUIET: Duration = Duration::from_secs(1);
/// How long the first invoice waits for a stream to end. A small pile must go within 2 s; a large
/// one is an import, which would use up the hour's batches if it went in slices.
const GATHER_SMALL: Duration = Duration::from_millis(1500);
const GATHER_LARGE: Duration = Duration::from_secs(15);
const LARGE: u32 = 100;
/// How long before midnight or a deadline the last batch sets out.
const LAST_CALL: Duration = Duration::from_secs(20);

pub struct Quotas {
    send: Outlook,
    /// When an online session can be had.
    session_at: Timestamp,
    batch: Outlook,
    /// When a batch could be uploaded and closed. Opening one sooner would waste it.
    close_at: Timestamp,
}

impl Quotas {
    pub async fn read(quota: &dyn Quota, context: &TaxId, has_session: bool) -> Result<Self, Halt> {
        let session_at = match has_session {
            true => Timestamp::MIN,
            false => quota.outlook(&routes::OPEN_ONLINE.meter(context)).await?.next_call(),
        };
        let close_at = quota.outlook(&routes::CLOSE_BATCH.meter(context)).await?.next_call();
        let close_at = close_at.max(quota.outlook(&routes::UPLOAD_LINK.meter(context)).await?.next_call());
        let mut batch = quota.outlook(&routes::OPEN_BATCH.meter(context)).await?;
        // Read last, so that its `now` is the latest and no open quota seems to lie ahead.
        let send = quota.outlook(&routes::SEND.meter(context)).await?;
        batch.now = send.now;
        Ok(Self { send, session_at, batch, close_at })
    }

    fn online_at(&self) -> Timestamp {
        self.send.next_call().max(self.session_at)
    }

    /// How many invoices `auto` may send online without a long wait. A little is kept for those
    /// that have no other way.
    fn online_room(&self) -> u32 {
        if between(self.send.now, self.online_at()) > BRIEF {
            return 0;
        }
        let long = self.send.usage().filter(|usage| usage.window.seconds > 1);
        long.map(|usage| usage.left().saturating_sub(usage.window.calls / 32)).min().unwrap_or(u32::MAX)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Online,
    Batch,
}

/// The way that a lot must go, if it has no choice.
fn forced(lot: Lot) -> Option<Way> {
    match lot.mode {
        _ if lot.technical_correction => Some(Way::Online),
        _ if lot.attachment => Some(Way::Batch),
        Mode::Online => Some(Way::Online),
        Mode::Batch => Some(Way::Batch),
        Mode::Auto => None,
    }
}

pub fn plan(backlog: &Backlog, quotas: &Quotas, batch_cap: u32) -> Plan {
    let now = quotas.send.now;
    let choices = backlog.piles.iter().map(|pile| {
        let (way, at) = choose(pile, backlog, quotas);
        (pile, way, at.max(now))
    });
    // A pile that has to wait holds up no other.
    let first = choices
        .min_by_key(|&(pile, _, at)| (at, pile.deadline_at.unwrap_or(Timestamp::MAX), pile.waiting_since));
    match first {
        None => Plan::WaitUntil(Timestamp::MAX),
        Some((_, _, at)) if at > now => Plan::WaitUntil(at),
        Some((pile, Way::Online, _)) => {
            Plan::Ship(Load { method: ONLINE, lots: vec![pile.lot], max_invoices: 1, max_bytes: MAX_BYTES })
        }
        Some((pile, Way::Batch, _)) => {
            let lots = backlog.piles.iter().map(|other| other.lot);
            let lots =
                lots.filter(|&lot| lot.offline == pile.lot.offline && forced(lot) != Some(Way::Online));
            Plan::Ship(Load {
                method: BATCH,
                lots: lots.collect(),
                max_invoices: batch_cap,
                max_bytes: MAX_BYTES,
            })
        }
    }
}

fn choose(pile: &Pile, backlog: &Backlog, quotas: &Quotas) -> (Way, Timestamp) {
    let now = quotas.send.now;
    let cutoff = cutoff(pile, now);
    let mut batch_at = paced(&quotas.batch).max(gathered(pile, backlog, &quotas.batch));
    // One batch may dip into the reserve to make the day.
    if let Some(last_call) = cutoff.map(|cutoff| before(cutoff, LAST_CALL))
        && quotas.batch.answered.last().is_none_or(|&latest| latest < last_call)
    {
        batch_at = batch_at.min(last_call);
    }
    let batch_at = batch_at.max(quotas.batch.next_call()).max(quotas.close_at);
    let (online, batch) = ((Way::Online, quotas.online_at()), (Way::Batch, batch_at));

    let memory_budget = quotas.online_room();
    let batch_is_far = between(now, batch_at) > GATHER_LARGE;
    let batch_is_late = cutoff.is_some_and(|cutoff| batch_at >= cutoff);
    match forced(pile.lot) {
        Some(Way::Online) => online,
        Some(Way::Batch) => batch,
        None if pile.count <= memory_budget && (pile.count <= A_FEW || batch_is_far) => online,
        // No batch can be had in time, so online does what it can, as soon as it can.
        None if (batch_is_late || between(now, batch_at) > PACE) && online.1 < batch_at => online,
        // Online may have room again first; the choice is then made anew.
        None if now < online.1 && now < batch_at && pile.count <= A_FEW => {
            (Way::Batch, batch_at.min(online.1))
        }
        None => batch,
    }
}

/// The next instant that the pile's first invoice should not miss. After its issue day KSeF marks
/// it as offline, which is no loss to one that is offline already.
fn cutoff(pile: &Pile, now: Timestamp) -> Option<Timestamp> {
    let midnight = || Some(pile.issue_date.tomorrow().ok()?.in_tz(ZONE).ok()?.timestamp());
    let midnight = midnight().filter(|_| !pile.lot.offline);
    midnight.into_iter().chain(pile.deadline_at).filter(|&at| at > now).min()
}

/// The earliest instant at which a batch leaves enough quota for one more every [`PACE`].
///
/// While the n-th newest batch still counts, `calls - n` are free. Spent at that pace, they must
/// last until it stops counting.
fn paced(batches: &Outlook) -> Timestamp {
    let Some(longest) = batches.longest().map(|usage| usage.window) else {
        return batches.now;
    };
    let pace = PACE.max(longest.length() / longest.calls.max(1));
    let newest_first = batches.answered.iter().rev().zip(1..=longest.calls);
    let bounds = newest_first
        .map(|(&at, n)| before(after(at.min(batches.now), longest.length()), pace * (longest.calls - n)));
    bounds.fold(batches.now, Timestamp::max)
}

/// When the arrivals that are streaming in have stopped, or have been waited for long enough.
fn gathered(pile: &Pile, backlog: &Backlog, batches: &Outlook) -> Timestamp {
    let recent = batches.answered.iter().filter(|&&at| between(at, batches.now).as_secs() < 60).count();
    let quiet = (QUIET * (1 << recent.min(4))).min(LONGEST_QUIET);
    let patience = if pile.count < LARGE { GATHER_SMALL } else { GATHER_LARGE };
    after(backlog.last_arrival, quiet).min(after(pile.waiting_since, patience))
}

/// When the last of `waiting` will have been handed over, if nothing else arrives.
pub fn forecast(waiting: &[(Lot, u64)], quotas: &Quotas) -> Timestamp {
    let memory_budget = u64::from(quotas.online_room().min(A_FEW));
    let (mut online, mut by_offline_flag) = (0, [0, 0]);
    for &(lot, count) in waiting {
        match forced(lot) {
            Some(Way::Online) => online += count,
            None if count <= memory_budget => online += count,
            _ => by_offline_flag[usize::from(lot.offline)] += count,
        }
    }
    let mut future = quotas.batch.clone();
    future.answered.iter_mut().for_each(|at| *at = (*at).min(quotas.batch.now));
    for _ in 0..by_offline_flag.iter().map(|count| count.div_ceil(MAX_INVOICES.into())).sum() {
        future.now = paced(&future).max(future.next_call()).max(quotas.close_at);
        future.answered.push(future.now);
    }
    quotas.send.last_of(online).max(future.now)
}

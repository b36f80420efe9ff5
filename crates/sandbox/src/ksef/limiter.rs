//! Three sliding windows for each context, address and group. A refused call is not counted.

use jiff::SignedDuration;

use super::Group;
use super::limits::{Rate, Rates};
use super::refusal::Refusal;
use super::visit::Visit;
use crate::error::Result;
use crate::faults::Pause;
use crate::moment::Moment;
use crate::{Effect, Throttle, ThrottleCause};

const LONGEST_WINDOW: SignedDuration = SignedDuration::from_hours(1);

pub(super) fn admit(visit: &mut Visit, heard: bool) -> Result<(), Refusal> {
    let Some(group) = visit.target.group else { return Ok(()) };
    let address = visit.request.address;
    let counter = match group {
        Group::Anonymous => format!("{address}"),
        Group::Other => format!("{address} {} {:?}", visit.context()?.value, visit.target.route),
        _ => format!("{address} {} {group:?}", visit.context()?.value),
    };
    let others = visit.faults.fire(|effect| match effect {
        Effect::OthersTraffic { calls } => Some(*calls),
        _ => None,
    });
    for _ in 0..others.unwrap_or(0) {
        count(visit, &counter, false)?;
    }
    if let Some(throttle) = obstacle(visit, &counter, group, heard)? {
        visit.throttle = Some(throttle);
        return Err(Refusal::Throttled { retry_after: throttle.retry_after });
    }
    visit.tx.execute(
        "DELETE FROM ksef_hits WHERE counter = ? AND at <= ?",
        (&counter, visit.now + -LONGEST_WINDOW),
    )?;
    Ok(count(visit, &counter, true)?)
}

fn count(visit: &Visit, counter: &str, own: bool) -> Result<()> {
    visit.tx.execute("INSERT INTO ksef_hits VALUES (?, ?, ?)", (counter, visit.now, own)).map(drop)
}

fn obstacle(visit: &mut Visit, counter: &str, group: Group, heard: bool) -> Result<Option<Throttle>> {
    let pause = Pause { tx: visit.tx, now: visit.now, name: format!("ksef pause {counter}") };
    if let Some(throttle) = pause.running()? {
        return Ok(Some(throttle));
    }
    let rates = Rates::load(visit, Some(group))?;
    if let Some(until) = full_until(visit, counter, rates.in_force(group), false)? {
        let cause = if full_until(visit, counter, rates.unlowered(group), true)?.is_some() {
            ThrottleCause::Earned
        } else if full_until(visit, counter, rates.in_force(group), true)?.is_some() {
            ThrottleCause::LoweredLimit
        } else {
            ThrottleCause::OthersTraffic
        };
        return Ok(Some(Throttle { retry_after: visit.now.seconds_until(until), cause }));
    }
    pause.start(&mut visit.faults, heard)
}

/// When every window has room again, if one is full now.
fn full_until(visit: &Visit, counter: &str, rate: Rate, own_only: bool) -> Result<Option<Moment>> {
    let mut until = None;
    for (limit, window) in rate.windows() {
        let oldest: Option<i64> = visit.tx.value(
            "SELECT at FROM ksef_hits WHERE counter = ? AND at > ? AND own >= ? ORDER BY at DESC LIMIT 1 OFFSET ?",
            (counter, visit.now.0 - window, own_only, limit - 1),
        )?;
        until = until.max(oldest.map(|at| Moment(at + window)));
    }
    Ok(until)
}

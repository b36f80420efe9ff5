//! Three sliding windows for each context, address and group. A refused call is not counted.

use jiff::SignedDuration;

use super::Group;
use super::handler::Handler;
use super::rate_limits::{Rate, Rates};
use super::refusal::KsefRefusal;
use crate::error::Result;
use crate::faults::Pause;
use crate::moment::Moment;
use crate::{Effect, Throttle, ThrottleCause};

const LONGEST_WINDOW: SignedDuration = SignedDuration::from_hours(1);

pub(super) fn admit(handler: &mut Handler, reply_arrives: bool) -> Result<(), KsefRefusal> {
    let Some(group) = handler.target.group else { return Ok(()) };
    let address = handler.request.address;
    let counter = match group {
        Group::Anonymous => format!("{address}"),
        Group::Other => format!("{address} {} {:?}", handler.context()?.value, handler.target.route),
        _ => format!("{address} {} {group:?}", handler.context()?.value),
    };
    let others = handler.faults.fire(|effect| match effect {
        Effect::OthersTraffic { calls } => Some(*calls),
        _ => None,
    });
    for _ in 0..others.unwrap_or(0) {
        count(handler, &counter, false)?;
    }
    if let Some(throttle) = find_throttle(handler, &counter, group, reply_arrives)? {
        handler.throttle = Some(throttle);
        return Err(KsefRefusal::Throttled { retry_after: throttle.retry_after });
    }
    handler.tx.execute(
        "DELETE FROM ksef_hits WHERE counter = ? AND at <= ?",
        (&counter, handler.now + -LONGEST_WINDOW),
    )?;
    Ok(count(handler, &counter, true)?)
}

fn count(handler: &Handler, counter: &str, own: bool) -> Result<()> {
    handler.tx.execute("INSERT INTO ksef_hits VALUES (?, ?, ?)", (counter, handler.now, own)).map(drop)
}

fn find_throttle(
    handler: &mut Handler,
    counter: &str,
    group: Group,
    reply_arrives: bool,
) -> Result<Option<Throttle>> {
    let pause = Pause { tx: handler.tx, now: handler.now, name: format!("ksef pause {counter}") };
    if let Some(throttle) = pause.running()? {
        return Ok(Some(throttle));
    }
    let rates = Rates::load(handler, Some(group))?;
    if let Some(until) = full_until(handler, counter, rates.in_force(group), false)? {
        let cause = if full_until(handler, counter, rates.unlowered(group), true)?.is_some() {
            ThrottleCause::Earned
        } else if full_until(handler, counter, rates.in_force(group), true)?.is_some() {
            ThrottleCause::LoweredLimit
        } else {
            ThrottleCause::OthersTraffic
        };
        return Ok(Some(Throttle { retry_after: handler.now.seconds_until(until), cause }));
    }
    pause.start(&mut handler.faults, reply_arrives)
}

/// When every window has room again, if one is full now.
fn full_until(handler: &Handler, counter: &str, rate: Rate, own_only: bool) -> Result<Option<Moment>> {
    let mut until = None;
    for (limit, window) in rate.windows() {
        let oldest: Option<i64> = handler.tx.value(
            "SELECT at FROM ksef_hits WHERE counter = ? AND at > ? AND own >= ? ORDER BY at DESC LIMIT 1 OFFSET ?",
            (counter, handler.now.0 - window, own_only, limit - 1),
        )?;
        until = until.max(oldest.map(|at| Moment(at + window)));
    }
    Ok(until)
}

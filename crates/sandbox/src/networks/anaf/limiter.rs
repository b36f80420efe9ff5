//! A thousand calls a minute for each address, and the daily caps. ANAF does not say what it
//! counts the minute by or when its day ends, so this takes the address and Bucharest's midnight.

use jiff::SignedDuration;

use super::AnafEffect;
use super::handler::Handler;
use super::reply::{AnafRefusal, bucharest, end_of_day, refuse};
use crate::error::Result;
use crate::faults::Pause;
use crate::{Effect, Throttle, ThrottleCause};

const A_MINUTE: i64 = 1000;
const MINUTE: SignedDuration = SignedDuration::from_mins(1);

pub(super) fn admit(handler: &mut Handler, reply_arrives: bool) -> Result<(), AnafRefusal> {
    let address = handler.request.address.to_string();
    let others = handler.faults.fire(|effect| match effect {
        Effect::OthersTraffic { calls } => Some(*calls),
        _ => None,
    });
    let count = |handler: &Handler, own: bool| {
        handler.tx.execute("INSERT INTO anaf_hits VALUES (?, ?, ?)", (&address, handler.now, own)).map(drop)
    };
    for _ in 0..others.unwrap_or(0) {
        count(handler, false)?;
    }
    handler
        .tx
        .execute("DELETE FROM anaf_hits WHERE address = ? AND at <= ?", (&address, handler.now + -MINUTE))?;
    let Some(Throttle { retry_after, cause }) = find_throttle(handler, &address, reply_arrives)? else {
        return Ok(count(handler, true)?);
    };
    handler.throttle = Some(Throttle { retry_after, cause });
    // ANAF documents no `Retry-After`, so only a scripted pause names one.
    let scripted = matches!(cause, ThrottleCause::Scripted | ThrottleCause::DuringPause);
    Err(AnafRefusal::Throttled { retry_after: scripted.then_some(retry_after) })
}

fn find_throttle(handler: &mut Handler, address: &str, reply_arrives: bool) -> Result<Option<Throttle>> {
    let pause = Pause { tx: handler.tx, now: handler.now, name: format!("anaf pause {address}") };
    if let Some(throttle) = pause.running()? {
        return Ok(Some(throttle));
    }
    let sql = "SELECT count(*), coalesce(sum(own), 0) FROM anaf_hits WHERE address = ?";
    let (all, own): (i64, i64) = handler.tx.row(sql, [address])?.unwrap_or_default();
    if all >= A_MINUTE {
        let cause = if own >= A_MINUTE { ThrottleCause::Earned } else { ThrottleCause::OthersTraffic };
        return Ok(Some(Throttle { retry_after: handler.now.seconds_until(handler.now + MINUTE), cause }));
    }
    pause.start(&mut handler.faults, reply_arrives)
}

/// Counts a call against a daily cap. Past it the answer is `text`, and the ledger has a throttle.
pub(super) fn count_daily(
    handler: &mut Handler,
    counter: &str,
    most: u32,
    text: &str,
) -> Result<(), AnafRefusal> {
    let today = bucharest(handler.now);
    let name = format!("anaf {} {counter}", today.date());
    let (calls, shut): (u32, bool) = handler.tx.setting(&name)?.unwrap_or_default();
    let cause = if calls >= most {
        ThrottleCause::Earned
    } else if shut {
        ThrottleCause::OthersTraffic
    } else if handler.faults.fires(&AnafEffect::DailyCap) {
        handler.tx.set(&name, &(calls, true))?;
        ThrottleCause::Scripted
    } else {
        return Ok(handler.tx.set(&name, &(calls + 1, false))?);
    };
    let midnight = end_of_day(handler.now);
    handler.throttle = Some(Throttle { retry_after: handler.now.seconds_until(midnight), cause });
    refuse(text)
}

//! A thousand calls a minute for each address, and the daily caps. ANAF does not say what it
//! counts the minute by or when its day ends, so this takes the address and Bucharest's midnight.

use jiff::SignedDuration;

use super::AnafEffect;
use super::reply::{Refusal, bucharest, end_of_day, refuse};
use super::visit::Visit;
use crate::error::Result;
use crate::faults::Pause;
use crate::{Effect, Throttle, ThrottleCause};

const A_MINUTE: i64 = 1000;
const MINUTE: SignedDuration = SignedDuration::from_mins(1);

pub(super) fn admit(visit: &mut Visit, heard: bool) -> Result<(), Refusal> {
    let address = visit.request.address.to_string();
    let others = visit.faults.fire(|effect| match effect {
        Effect::OthersTraffic { calls } => Some(*calls),
        _ => None,
    });
    let count = |visit: &Visit, own: bool| {
        visit.tx.execute("INSERT INTO anaf_hits VALUES (?, ?, ?)", (&address, visit.now, own)).map(drop)
    };
    for _ in 0..others.unwrap_or(0) {
        count(visit, false)?;
    }
    visit
        .tx
        .execute("DELETE FROM anaf_hits WHERE address = ? AND at <= ?", (&address, visit.now + -MINUTE))?;
    let Some(Throttle { retry_after, cause }) = obstacle(visit, &address, heard)? else {
        return Ok(count(visit, true)?);
    };
    visit.throttle = Some(Throttle { retry_after, cause });
    // ANAF documents no `Retry-After`, so only a scripted pause names one.
    let scripted = matches!(cause, ThrottleCause::Scripted | ThrottleCause::DuringPause);
    Err(Refusal::Throttled { retry_after: scripted.then_some(retry_after) })
}

fn obstacle(visit: &mut Visit, address: &str, heard: bool) -> Result<Option<Throttle>> {
    let pause = Pause { tx: visit.tx, now: visit.now, name: format!("anaf pause {address}") };
    if let Some(throttle) = pause.running()? {
        return Ok(Some(throttle));
    }
    let sql = "SELECT count(*), coalesce(sum(own), 0) FROM anaf_hits WHERE address = ?";
    let (all, own): (i64, i64) = visit.tx.row(sql, [address])?.unwrap_or_default();
    if all >= A_MINUTE {
        let cause = if own >= A_MINUTE { ThrottleCause::Earned } else { ThrottleCause::OthersTraffic };
        return Ok(Some(Throttle { retry_after: visit.now.seconds_until(visit.now + MINUTE), cause }));
    }
    pause.start(&mut visit.faults, heard)
}

/// Counts a call against a daily cap. Past it the answer is `text`, and the ledger has a throttle.
pub(super) fn count_daily(visit: &mut Visit, counter: &str, most: u32, text: &str) -> Result<(), Refusal> {
    let today = bucharest(visit.now);
    let name = format!("anaf {} {counter}", today.date());
    let (calls, shut): (u32, bool) = visit.tx.setting(&name)?.unwrap_or_default();
    let cause = if calls >= most {
        ThrottleCause::Earned
    } else if shut {
        ThrottleCause::OthersTraffic
    } else if visit.fires(AnafEffect::DailyCap) {
        visit.tx.set(&name, &(calls, true))?;
        ThrottleCause::Scripted
    } else {
        return Ok(visit.tx.set(&name, &(calls + 1, false))?);
    };
    let midnight = end_of_day(visit.now);
    visit.throttle = Some(Throttle { retry_after: visit.now.seconds_until(midnight), cause });
    refuse(text)
}

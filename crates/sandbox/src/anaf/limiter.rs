//! A thousand calls a minute for each address, and the daily caps. ANAF does not say what it
//! counts the minute by or when its day ends, so this takes the address and Bucharest's midnight.

use jiff::SignedDuration;

use super::AnafEffect;
use super::reply::{Refusal, bucharest, end_of_day, refuse};
use super::visit::Visit;
use crate::error::Result;
use crate::moment::Moment;
use crate::{Effect, Throttle, ThrottleCause};

const A_MINUTE: i64 = 1000;
const MINUTE: SignedDuration = SignedDuration::from_mins(1);

/// A scripted 429 waits for a call whose reply will be `heard`, as its pause binds the caller.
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
    let Some((until, cause)) = obstacle(visit, &address, heard)? else { return Ok(count(visit, true)?) };
    let retry_after = visit.now.seconds_until(until);
    visit.throttle = Some(Throttle { retry_after, cause });
    // ANAF documents no `Retry-After`, so only a scripted pause names one.
    let scripted = matches!(cause, ThrottleCause::Scripted | ThrottleCause::DuringPause);
    Err(Refusal::Throttled { retry_after: scripted.then_some(retry_after) })
}

fn obstacle(visit: &mut Visit, address: &str, heard: bool) -> Result<Option<(Moment, ThrottleCause)>> {
    let pause = format!("anaf pause {address}");
    if let Some(until) = visit.tx.setting::<Moment>(&pause)?.filter(|until| visit.now < *until) {
        return Ok(Some((until, ThrottleCause::DuringPause)));
    }
    let sql = "SELECT count(*), coalesce(sum(own), 0) FROM anaf_hits WHERE address = ?";
    let (all, own): (i64, i64) = visit.tx.row(sql, [address])?.unwrap_or_default();
    if all >= A_MINUTE {
        let cause = if own >= A_MINUTE { ThrottleCause::Earned } else { ThrottleCause::OthersTraffic };
        return Ok(Some((visit.now + MINUTE, cause)));
    }
    let scripted = visit.faults.fire(|effect| match effect {
        Effect::Throttle { retry_after } if heard => Some(SignedDuration::from_secs((*retry_after).into())),
        _ => None,
    });
    let Some(until) = scripted.map(|wait| visit.now + wait) else { return Ok(None) };
    visit.tx.set(&pause, &until)?;
    Ok(Some((until, ThrottleCause::Scripted)))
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

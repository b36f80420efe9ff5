//! The span of storage dates that one export or query asks for. All times are by KSeF's clock.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    connector::{Extent, InboxRole},
    waits::{after, before},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const DAY: u64 = 24 * 3600;
/// KSeF takes 100 days. The one left over allows for a call that waits, and for its clock.
const LONGEST: Duration = Duration::from_secs(99 * DAY);
/// Without a high-water mark, only what is this old is taken to be complete.
const SETTLED: Duration = Duration::from_secs(DAY);
const INSTANT: Duration = Duration::from_millis(1);

#[derive(Clone, Serialize, Deserialize)]
pub struct Range {
    role: InboxRole,
    pub from: Timestamp,
    /// `None` is up to the present.
    to: Option<Timestamp>,
    asked_at: Timestamp,
}

impl Range {
    pub fn starting(role: InboxRole, from: Timestamp, now: Timestamp) -> Self {
        Self { role, from, to: Some(after(from, LONGEST)).filter(|&to| to < now), asked_at: now }
    }

    /// Its first instant alone. `None` if it is no more than that already.
    pub fn first_instant(&self) -> Option<Self> {
        let to = Some(after(self.from, INSTANT));
        (self.to != to).then(|| Self { to, ..self.clone() })
    }

    pub fn filters(&self) -> Value {
        let subject = match self.role {
            InboxRole::Seller => "Subject1",
            InboxRole::Buyer => "Subject2",
            InboxRole::ThirdParty => "Subject3",
            InboxRole::Authorised => "SubjectAuthorized",
        };
        // KSeF's times have up to seven decimals, and ours nine.
        let written = |at: Timestamp| format!("{at:.7}");
        let mut dates = json!({
            "dateType": "PermanentStorage",
            "from": written(self.from),
            "restrictToPermanentStorageHwmDate": true,
        });
        if let Some(to) = self.to {
            dates["to"] = written(to).into();
        }
        json!({"subjectType": subject, "dateRange": dates})
    }

    /// How far an answer that was not cut short reaches. A mark in the future is not believed,
    /// since all up to it would be skipped.
    pub fn covered(&self, mark: Option<Timestamp>, now: Timestamp) -> Extent {
        let mark = mark.unwrap_or(before(self.asked_at, SETTLED)).min(now);
        let until = self.to.map_or(mark, |to| to.min(mark)).max(self.from);
        Extent { until, more: self.to.is_some() && until > self.from, gap: None }
    }

    /// KSeF's high-water mark has not reached it yet.
    pub fn too_early(&self) -> Extent {
        Extent { until: self.from, more: false, gap: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(day: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + day * DAY as i64).unwrap()
    }

    #[test]
    fn the_cursor_passes_neither_the_mark_nor_the_range_nor_the_present() {
        let reach = |now, mark: Option<i64>| {
            let extent = Range::starting(InboxRole::Buyer, day(0), day(now)).covered(mark.map(day), day(now));
            (extent.until, extent.more)
        };
        assert_eq!(reach(10, Some(9)), (day(9), false));
        assert_eq!(reach(10, Some(500)), (day(10), false));
        assert_eq!(reach(10, Some(-1)), (day(0), false));
        assert_eq!(reach(10, None), (day(9), false));
        assert_eq!(reach(300, Some(299)), (day(99), true));
        assert_eq!(reach(300, Some(50)), (day(50), true));
        assert_eq!(reach(300, None), (day(99), true));
    }
}

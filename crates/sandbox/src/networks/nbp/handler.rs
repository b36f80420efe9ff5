//! Handles one request for exchange rates.

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};

use super::NbpRoute;
use super::routes::PREFIX;
use crate::error::Result;
use crate::faults::ActiveFaults;
use crate::moment::Moment;
use crate::simulator::RequestHandler;
use crate::store::Tx;
use crate::wire::{self, Incoming, Reply};

const MAX_DAYS: i32 = 93;

/// In ten-thousandths of a złoty.
const BASES: [(&str, i32); 4] = [("CHF", 45_000), ("EUR", 42_000), ("GBP", 49_000), ("USD", 37_000)];

/// The movable holidays are left out.
const HOLIDAYS: [(i8, i8); 10] =
    [(1, 1), (1, 6), (5, 1), (5, 3), (8, 15), (11, 1), (11, 11), (12, 24), (12, 25), (12, 26)];

pub(super) struct Handler<'a> {
    now: Moment,
    request: &'a Incoming,
    faults: ActiveFaults,
}

impl<'a> Handler<'a> {
    pub fn new(tx: &Tx, now: Moment, request: &'a Incoming, route: NbpRoute) -> Result<Self> {
        Ok(Self { now, request, faults: ActiveFaults::load(tx, now, route)? })
    }

    fn range(&self) -> Option<(String, Date, Date)> {
        let segments: Vec<_> =
            self.request.path.strip_prefix(PREFIX)?.trim_end_matches('/').split('/').collect();
        let [code, from, to] = segments[..] else { return None };
        let (from, to): (Date, Date) = (from.parse().ok()?, to.parse().ok()?);
        let today = jiff::tz::TimeZone::get("Europe/Warsaw").ok()?.to_datetime(self.now.timestamp()).date();
        ((0..MAX_DAYS).contains(&(to - from).get_days()) && to <= today)
            .then(|| (code.to_uppercase(), from, to))
    }
}

impl RequestHandler for Handler<'_> {
    fn faults(&mut self) -> &mut ActiveFaults {
        &mut self.faults
    }

    fn answer(&mut self, _reply_arrives: bool) -> Result<Reply> {
        let Some((code, from, to)) = self.range() else { return self.exception(400) };
        let Some((_, base)) = BASES.iter().find(|(listed, _)| *listed == code) else {
            return self.exception(404);
        };
        let entry = |day: Date| {
            let table =
                day.first_of_year().series(1.day()).take_while(|it| *it <= day).filter(is_working).count();
            let mid = base + i32::from(day.day_of_year());
            let (year, whole, part) = (day.year(), mid / 10_000, mid % 10_000);
            format!(r#"{{"no":"{table:03}/A/NBP/{year}","effectiveDate":"{day}","mid":{whole}.{part:04}}}"#)
        };
        let rates: Vec<_> =
            from.series(1.day()).take_while(|day| *day <= to).filter(is_working).map(entry).collect();
        if rates.is_empty() {
            return self.exception(404);
        }
        let body =
            format!(r#"{{"table":"A","currency":"{code}","code":"{code}","rates":[{}]}}"#, rates.join(","));
        Ok(wire::content(200, "application/json", body))
    }

    /// The bank's errors are plain text, and `code` is the HTTP status.
    fn exception(&self, code: u32) -> Result<Reply> {
        let text = if code == 404 { "NotFound - Not Found - Brak danych" } else { "BadRequest" };
        Ok(wire::content(code.try_into().unwrap_or(400), "text/plain", format!("{code} {text}")))
    }
}

fn is_working(day: &Date) -> bool {
    !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday)
        && !HOLIDAYS.contains(&(day.month(), day.day()))
}

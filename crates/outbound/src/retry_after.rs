//! The `Retry-After` header, which gives either a number of seconds or a date.

use std::time::Duration;

use http::{
    HeaderMap,
    header::{DATE, RETRY_AFTER},
};
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};

/// The wait that a reply asks for. A date is counted from the reply's own `Date`, if it has one,
/// since the server's clock may differ from ours.
pub fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    parse_retry_after(text(RETRY_AFTER)?, text(DATE).and_then(date).unwrap_or(now))
}

/// The wait that the header's value asks for. A date in the past is no wait.
pub fn parse_retry_after(text: &str, now: Timestamp) -> Option<Duration> {
    let until_date = || Some(date(text)?.duration_since(now).try_into().unwrap_or_default());
    text.trim().parse().ok().map(Duration::from_secs).or_else(until_date)
}

fn date(text: &str) -> Option<Timestamp> {
    DateTimeParser::new().parse_timestamp(text.trim()).ok()
}

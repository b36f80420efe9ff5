//! Paging through a search: by the platform's cursor where it offers one, and else by time.

use std::time::Duration;

use http::StatusCode;
use jiff::Timestamp;
use kwit_core::waits::after;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::flows::Flow;
use crate::transport::Reply;

const PAGE_SIZE: usize = 100;

/// Where a page of a search starts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub after: Timestamp,
    cursor: Option<Cursor>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Cursor {
    token: String,
    /// All flows up to this instant have been listed.
    reached: Timestamp,
}

pub struct Page {
    pub flows: Vec<Flow>,
    pub next: Option<Place>,
    /// An instant whose flows fill a page, so that any more of them cannot be listed.
    pub gap: Option<Timestamp>,
}

/// The answer to a search.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Results {
    limit: Option<usize>,
    results: Option<Vec<Flow>>,
    next_cursor: Option<String>,
}

impl Results {
    /// An empty list may come as 204, as null or not at all. Any other JSON must not pass for one,
    /// since a search that finds nothing can lead to a resend.
    pub fn read(reply: &Reply) -> Option<Self> {
        if reply.status() == StatusCode::NO_CONTENT {
            return Some(Self::default());
        }
        let body: Value = serde_json::from_slice(reply.body()).ok()?;
        let is_search = ["results", "limit", "filters"].iter().any(|field| body.get(field).is_some());
        serde_json::from_value(body).ok().filter(|_| is_search)
    }

    pub fn without_cursor(self) -> Self {
        Self { next_cursor: None, ..self }
    }
}

impl Place {
    pub fn after(after: Timestamp) -> Self {
        Self { after, cursor: None }
    }

    pub fn query(&self, mut filters: Value) -> Value {
        filters["updatedAfter"] = json!(self.after);
        let mut query = json!({"limit": PAGE_SIZE, "where": filters});
        if let Some(cursor) = &self.cursor {
            query["cursor"] = json!(cursor.token);
        }
        query
    }

    /// The same place by time, if this one is by cursor.
    pub fn without_cursor(&self) -> Option<Self> {
        self.cursor.as_ref().map(|cursor| Self::after(cursor.reached))
    }

    /// Whether the platform has ignored the cursor, and offers it again.
    pub fn is_repeated_by(&self, results: &Results) -> bool {
        self.cursor.as_ref().is_some_and(|own| results.next_cursor.as_ref() == Some(&own.token))
    }

    /// `updatedAfter` is strictly greater, so the next page by time starts ahead of this one's last
    /// instant, and repeats the flows that share it.
    pub fn turn(&self, Results { limit, results, next_cursor }: Results) -> Page {
        let flows = results.unwrap_or_default();
        let from = self.cursor.as_ref().map_or(self.after, |cursor| cursor.reached);
        let instants = || flows.iter().map(Flow::updated_at);
        let Some(last) = instants().max() else { return Page { flows, next: None, gap: None } };
        let ahead = instants().filter(|&at| from < at && at < last).max();
        let is_short = flows.len() < limit.unwrap_or(PAGE_SIZE).min(PAGE_SIZE);

        let (next, gap) = match (next_cursor.filter(|token| !token.is_empty()), ahead) {
            (Some(token), _) => {
                let cursor = Some(Cursor { token, reached: ahead.unwrap_or(from) });
                (Some(Self { after: self.after, cursor }), None)
            }
            _ if is_short || self.cursor.is_some() => (None, None),
            (None, Some(ahead)) => (Some(Self::after(ahead)), None),
            _ if last > from => (Some(Self::after(last)), Some(last)),
            // The platform shows its times less finely than it compares them.
            _ if last == from => (Some(Self::after(after(last, Duration::from_secs(1)))), Some(last)),
            // It ignores the filter, so every page would be this one.
            _ => (None, Some(last)),
        };
        Page { flows, next, gap }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn results(seconds: &[i64], cursor: Option<&str>) -> Results {
        let flows: Vec<_> = seconds.iter().map(|&it| json!({"flowId": "f", "submittedAt": at(it)})).collect();
        serde_json::from_value(json!({"limit": 3, "results": flows, "nextCursor": cursor, "unheardOf": 1}))
            .unwrap()
    }

    /// The next page's start and the gap, after a page that started at second 1.
    fn by_time(seconds: &[i64]) -> (Option<i64>, Option<i64>) {
        let Page { next, gap, .. } = Place::after(at(1)).turn(results(seconds, None));
        (next.map(|place| place.after.as_second()), gap.map(Timestamp::as_second))
    }

    #[test]
    fn a_full_page_is_followed_from_ahead_of_its_last_instant() {
        assert_eq!(by_time(&[2, 5, 5]), (Some(2), None));
        assert_eq!(by_time(&[2, 5]), (None, None));
    }

    #[test]
    fn a_page_that_cannot_be_got_past_is_a_gap_and_no_loop() {
        assert_eq!(by_time(&[5, 5, 5]), (Some(5), Some(5)));
        assert_eq!(by_time(&[1, 1, 1]), (Some(2), Some(1)));
        assert_eq!(by_time(&[0, 0, 0]), (None, Some(0)));
    }

    #[test]
    fn a_cursor_knows_how_far_it_has_come() {
        let second = Place::after(at(1)).turn(results(&[2, 5, 5], Some("a"))).next.unwrap();
        let third = second.turn(results(&[5, 5, 5], Some("b"))).next.unwrap();
        assert_eq!((third.after, third.without_cursor()), (at(1), Some(Place::after(at(2)))));
        assert!(third.is_repeated_by(&results(&[2, 5, 5], Some("b"))));
        let end = third.turn(results(&[5, 5, 5], None));
        assert_eq!((end.next, end.gap), (None, None));
    }
}

//! Latarnia, the Ministry's feed of announced outages.

use std::collections::BTreeMap;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{
    Channel, Environment,
    connector::{Halt, Meter, OutageFeed, Quota},
    deadline::{Announcement, OutageKind},
};
use serde::Deserialize;

use super::api::{json, replies::instant};
use crate::{
    Transport,
    transport::{QuotaCharge, Reply, unreachable},
};

/// The outage feed for `PL-KSEF`.
pub struct Latarnia {
    transport: Transport,
    environment: Environment,
    url: String,
}

impl Latarnia {
    pub fn new(transport: Transport, environment: Environment, url: String) -> Self {
        Self { transport, environment, url }
    }
}

#[async_trait]
impl OutageFeed for Latarnia {
    fn channel(&self) -> Channel {
        Channel::PlKsef
    }

    /// The test feed shows made-up failures for months on end.
    fn is_binding(&self) -> bool {
        matches!(self.environment, Environment::Production | Environment::Sandbox)
    }

    async fn announcements(&self, quota: &dyn Quota) -> Result<Vec<Announcement>, Halt> {
        let request = http::Request::get(format!("{}/messages", self.url)).body(Bytes::new());
        let request = request.map_err(|error| unreachable(&error.to_string()))?;
        let meter = Meter::new("", "latarnia");
        let read = |reply: &Reply| reply.status().is_success().then(|| json(reply))?;
        Ok(outages(self.transport.call("outages", quota, QuotaCharge::Take(meter), request, read).await?))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    event_id: i64,
    category: String,
    #[serde(rename = "type")]
    kind: String,
    title: Option<String>,
    text: Option<String>,
    start: Timestamp,
    #[serde(default, deserialize_with = "instant")]
    end: Option<Timestamp>,
    version: Option<i64>,
    #[serde(default, deserialize_with = "instant")]
    published: Option<Timestamp>,
}

/// Folds the messages of each event into one outage. One that cannot be read hides no other.
fn outages(messages: Vec<serde_json::Value>) -> Vec<Announcement> {
    let mut messages: Vec<Message> =
        messages.into_iter().filter_map(|message| serde_json::from_value(message).ok()).collect();
    let is_end = |message: &Message| message.kind == "FAILURE_END";
    messages.sort_by_key(|message| (is_end(message), message.published, message.version));

    let mut events: BTreeMap<i64, Announcement> = BTreeMap::new();
    for message in messages {
        let kind = match message.category.as_str() {
            "MAINTENANCE" => OutageKind::Maintenance,
            "FAILURE" => OutageKind::Failure,
            "TOTAL_FAILURE" => OutageKind::TotalFailure,
            _ => continue,
        };
        let (mut start, mut end) = (message.start, message.end);
        if is_end(&message) {
            start = events.get(&message.event_id).map_or(start, |begun| begun.start.min(start));
            end = end.or(message.published).or(Some(message.start));
        }
        let (title, text) = (message.title.unwrap_or_default(), message.text.unwrap_or_default());
        let id = message.event_id.to_string();
        events.insert(message.event_id, Announcement { id, kind, title, text, start, end });
    }
    events.into_values().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_end_is_paired_with_its_start() {
        let at = |hour: u8| format!("2026-12-01T{hour:02}:00:00Z");
        let found = outages(vec![
            json!({"eventId": 1, "category": "FAILURE", "type": "FAILURE_END", "start": at(9), "end": at(9)}),
            json!({"eventId": 1, "category": "FAILURE", "type": "FAILURE_START", "start": at(3), "end": null}),
            json!({"eventId": 2, "category": "TOTAL_FAILURE", "type": "FAILURE_START", "start": at(11)}),
            json!({"eventId": 3, "category": "PICNIC", "type": "NEWS", "start": at(12)}),
            json!({"unreadable": true}),
        ]);
        let found: Vec<_> = found
            .iter()
            .map(|each| (each.kind, each.start.to_string(), each.end.map(|end| end.to_string())))
            .collect();
        assert_eq!(
            found,
            [(OutageKind::Failure, at(3), Some(at(9))), (OutageKind::TotalFailure, at(11), None)]
        );
    }
}

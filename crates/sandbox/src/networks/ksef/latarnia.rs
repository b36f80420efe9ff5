//! Latarnia, the feed in which the Ministry announces KSeF's outages.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::handler::Handler;
use super::refusal::HandlerResult;
use crate::error::{Error, Result};
use crate::moment::Moment;
use crate::store::Tx;
use crate::wire;

const KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

/// In rising order of gravity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Outage {
    Maintenance,
    Failure,
    TotalFailure,
}

/// Maintenance is published at once. A failure is published when it starts and when it ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Announcement {
    pub category: Outage,
    /// Now, if left out.
    pub start: Option<Timestamp>,
    /// A failure may leave it open.
    pub end: Option<Timestamp>,
    /// Amends an earlier announcement, for instance to end a failure.
    pub event_id: Option<i64>,
}

#[derive(Serialize, Deserialize)]
struct Event {
    id: i64,
    category: Outage,
    start: Moment,
    end: Option<Moment>,
    announced: Moment,
    amended: Moment,
    version: u32,
}

pub(super) fn announce(tx: &Tx, now: Moment, announcement: Announcement) -> Result<i64> {
    let refuse = |reason: &str| Error::Script(reason.to_owned());
    let Announcement { category, start, end, event_id } = announcement;
    let earlier = match event_id {
        Some(id) => tx.get("ksef_announcements", id)?.ok_or_else(|| refuse("there is no such event"))?,
        None => Event {
            id: tx.next_id("ksef_announcements")?,
            category,
            start: now,
            end: None,
            announced: now,
            amended: now,
            version: 0,
        },
    };
    let event = Event {
        category,
        start: start.map_or(earlier.start, Moment::from),
        end: end.map(Moment::from),
        amended: now,
        version: earlier.version + 1,
        ..earlier
    };
    match event.end {
        None if category == Outage::Maintenance => Err(refuse("maintenance needs an `end`")),
        Some(end) if end < event.start => Err(refuse("`end` is before `start`")),
        _ => tx.put("ksef_announcements", event.id, &event).map(|()| event.id),
    }
}

pub(super) fn status(handler: &mut Handler) -> HandlerResult {
    let now = handler.now;
    let mut running = events(handler)?;
    running.retain(|event| event.start <= now && event.end.is_none_or(|end| now < end));
    let messages: Vec<Value> = running.iter().flat_map(|event| event.messages(now)).collect();
    Ok(wire::json(
        200,
        match running.iter().map(|event| event.category).max() {
            Some(gravest) => json!({ "status": gravest, "messages": messages }),
            None => json!({ "status": "AVAILABLE" }),
        },
    ))
}

pub(super) fn messages(handler: &mut Handler) -> HandlerResult {
    let recent =
        events(handler)?.into_iter().filter(|event| event.end.is_none_or(|end| handler.now < end + KEPT));
    Ok(wire::json(200, recent.flat_map(|event| event.messages(handler.now)).collect()))
}

fn events(handler: &Handler) -> Result<Vec<Event>> {
    handler.tx.records("SELECT record FROM ksef_announcements ORDER BY id", [])
}

impl Event {
    /// Those published by `now`.
    fn messages(&self, now: Moment) -> Vec<Value> {
        let message = |kind: &str, title: &str, end: Option<Moment>, published: Moment| {
            (published <= now).then(|| {
                json!({
                    "id": format!("{}/{kind}", self.id),
                    "eventId": self.id,
                    "category": self.category,
                    "type": kind,
                    "title": title,
                    "text": format!("{title}. Komunikat z piaskownicy Kwit, bez skutków prawnych."),
                    "start": self.start.timestamp(),
                    "end": end.map(Moment::timestamp),
                    "version": self.version,
                    "published": published.timestamp(),
                })
            })
        };
        if self.category == Outage::Maintenance {
            return Vec::from_iter(message(
                "MAINTENANCE_ANNOUNCEMENT",
                "Przerwa serwisowa",
                self.end,
                self.amended,
            ));
        }
        let started = message("FAILURE_START", "Początek awarii", None, self.start.max(self.announced));
        let ended = self
            .end
            .and_then(|end| message("FAILURE_END", "Koniec awarii", Some(end), end.max(self.amended)));
        started.into_iter().chain(ended).collect()
    }
}

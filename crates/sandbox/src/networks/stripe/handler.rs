//! Handles one request to Stripe.

use serde_json::{Value, json};

use super::StripeRoute;
use super::objects::{find, list, save, shown};
use super::routes::PREFIX;
use crate::Throttle;
use crate::error::Result;
use crate::faults::{ActiveFaults, Pause};
use crate::moment::Moment;
use crate::simulator::RequestHandler;
use crate::store::Tx;
use crate::wire::{self, Incoming, Reply};

pub(super) struct Handler<'a> {
    tx: &'a Tx<'a>,
    now: Moment,
    request: &'a Incoming,
    route: StripeRoute,
    faults: ActiveFaults,
    throttle: Option<Throttle>,
}

impl<'a> Handler<'a> {
    pub fn new(tx: &'a Tx<'a>, now: Moment, request: &'a Incoming, route: StripeRoute) -> Result<Self> {
        let faults = ActiveFaults::load(tx, now, route)?;
        Ok(Self { tx, now, request, route, faults, throttle: None })
    }

    /// A 429 is always scripted.
    fn check_throttle(&mut self, reply_arrives: bool) -> Result<Option<Reply>> {
        let name = "stripe pause".to_owned();
        self.throttle =
            Pause { tx: self.tx, now: self.now, name }.running_or_start(&mut self.faults, reply_arrives)?;
        let Some(Throttle { retry_after, .. }) = self.throttle else { return Ok(None) };
        Ok(Some(wire::with_header(error(429, "Too many requests."), "retry-after", &retry_after.to_string())))
    }

    /// Newest first.
    fn list(&self, kind: &str, limit: usize) -> Result<Reply> {
        let since = self.request.parameter("created[gte]").and_then(|text| text.parse::<i64>().ok());
        let types = self
            .request
            .parameters("types[]")
            .chain((0..20).filter_map(|i| self.request.parameter(&format!("types[{i}]"))));
        let (types, mut found) = (Vec::from_iter(types), Vec::new());
        self.tx.scan(
            "SELECT record FROM stripe_objects WHERE kind = ?1
             AND (?2 IS NULL OR id < (SELECT id FROM stripe_objects WHERE kind = ?1 AND name = ?2)) ORDER BY id DESC",
            (kind, self.request.parameter("starting_after")),
            |object: Value| {
                if object["created"].as_i64() >= since && (types.is_empty() || types.iter().any(|it| object["type"] == **it)) {
                    found.push(shown(object, false));
                }
                Ok(found.len() <= limit)
            },
        )?;
        Ok(self.page(found.into_iter(), limit))
    }

    fn lines(&self, object: &Value, limit: usize) -> Reply {
        let lines = object["lines"]["data"].as_array().map(Vec::as_slice).unwrap_or_default();
        let first = match self.request.parameter("starting_after") {
            Some(id) => lines.iter().position(|line| line["id"] == id).map(|at| at + 1),
            None => Some(0),
        };
        first.map_or_else(
            || error(400, "No such line."),
            |first| self.page(lines[first..].iter().cloned(), limit),
        )
    }

    fn page(&self, items: impl Iterator<Item = Value>, limit: usize) -> Reply {
        let mut page = list(items, limit);
        page["url"] = self.request.path.trim_start_matches("/stripe").into();
        ok(&page)
    }

    /// Only the metadata of a final document can change. An empty value removes its key.
    fn update(&self, mut object: Value) -> Result<Reply> {
        let mut metadata = object["metadata"].as_object().cloned().unwrap_or_default();
        for (name, value) in form_urlencoded::parse(&self.request.body) {
            let Some(key) = name.strip_prefix("metadata[").and_then(|rest| rest.strip_suffix(']')) else {
                return Ok(error(400, "Only the metadata can be updated."));
            };
            if value.is_empty() {
                metadata.remove(key)
            } else {
                metadata.insert(key.to_owned(), value.into())
            };
        }
        object["metadata"] = metadata.into();
        save(self.tx, &object)?;
        Ok(ok(&shown(object, false)))
    }
}

impl RequestHandler for Handler<'_> {
    fn faults(&mut self) -> &mut ActiveFaults {
        &mut self.faults
    }

    fn answer(&mut self, reply_arrives: bool) -> Result<Reply> {
        let key = self.request.header("authorization").and_then(|it| it.strip_prefix("Bearer "));
        if !key.is_some_and(|key| key.starts_with("rk_") || key.starts_with("sk_")) {
            return Ok(error(401, "Invalid API key."));
        }
        if let Some(reply) = self.check_throttle(reply_arrives)? {
            return Ok(reply);
        }
        let limit = self.request.parameter("limit").map_or(Some(10), |text| text.parse().ok());
        let Some(limit) = limit.filter(|limit| (1..=100).contains(limit)) else {
            return Ok(error(400, "`limit` is from 1 to 100."));
        };
        let mut segments = self.request.path.trim_start_matches(PREFIX).split('/');
        let kind = segments.next().unwrap_or_default().trim_end_matches('s');
        let Some(id) = segments.next() else { return self.list(kind, limit) };
        let Some(object) = find(self.tx, kind, id)? else {
            return Ok(error(404, &format!("No such {kind}.")));
        };
        match self.route {
            StripeRoute::StripeLines => Ok(self.lines(&object, limit)),
            StripeRoute::StripeUpdate => self.update(object),
            _ => Ok(ok(&shown(
                object,
                self.request.parameters("expand[]").any(|it| it == "shipping_cost.taxes"),
            ))),
        }
    }

    fn throttle(&self) -> Option<Throttle> {
        self.throttle
    }

    /// Stripe's errors have no numbers, so `code` is the HTTP status.
    fn exception(&self, code: u32) -> Result<Reply> {
        Ok(error(code.try_into().unwrap_or(400), "The request is refused by a scripted fault."))
    }
}

/// Unlike the other networks, Stripe shows a field that is null.
fn ok(body: &Value) -> Reply {
    wire::content(200, "application/json", body.to_string())
}

fn error(status: u16, message: &str) -> Reply {
    wire::json(status, json!({"error": {"type": "invalid_request_error", "message": message}}))
}

//! Handles one request to an access point.

use serde_json::json;

use super::{AccessPoint, HandOff, HandOffRoute, inbound, peppyrus, phoss};
use crate::error::Result;
use crate::faults::{ActiveFaults, Pause};
use crate::invoice_xml::invoice_number;
use crate::moment::Moment;
use crate::simulator::{OwnRoute, RequestHandler};
use crate::store::Tx;
use crate::wire::{self, Incoming, Reply};
use crate::{Effect, Network, Throttle};

pub(super) struct Handler<'a> {
    pub tx: &'a Tx<'a>,
    pub now: Moment,
    pub request: &'a Incoming,
    pub faults: ActiveFaults,
    pub access_point: AccessPoint,
    route: HandOffRoute,
    throttle: Option<Throttle>,
}

impl<'a> Handler<'a> {
    /// Works out the context and the invoice number that faults select by.
    pub fn new(tx: &'a Tx<'a>, now: Moment, request: &'a Incoming, route: HandOffRoute) -> Result<Self> {
        let mut faults = ActiveFaults::load(tx, now, route)?;
        let (access_point, key) = match route.network() {
            Network::PHOSS => (AccessPoint::Phoss, "x-token"),
            _ => (AccessPoint::Peppyrus, "x-api-key"),
        };
        faults.context = request.header(key).filter(|key| !key.is_empty()).map(str::to_owned);
        let mut handler = Self { tx, now, request, faults, access_point, route, throttle: None };
        if handler.faults.selects_invoices() {
            handler.faults.invoice_number = match route {
                HandOffRoute::PhossSubmit => invoice_number(&request.body),
                HandOffRoute::PeppyrusSend => {
                    peppyrus::posted(request).and_then(|(_, file)| invoice_number(&file))
                }
                _ => handler
                    .named()?
                    .pop()
                    .and_then(|message| message.number)
                    .or(inbound::invoice_number(&handler)?),
            };
        }
        Ok(handler)
    }

    /// The messages under the id that the path holds.
    pub fn named(&self) -> Result<Vec<HandOff>> {
        let id = self.request.path.trim_end_matches("/report").rsplit('/').next().unwrap_or_default();
        HandOff::named(self.tx, self.access_point, &unescape(id))
    }

    /// Neither access point publishes a rate limit, so a 429 is always scripted.
    fn check_throttle(&mut self, reply_arrives: bool) -> Result<Option<Throttle>> {
        let name = format!("{:?} pause {:?}", self.access_point, self.faults.context);
        Pause { tx: self.tx, now: self.now, name }.running_or_start(&mut self.faults, reply_arrives)
    }
}

impl RequestHandler for Handler<'_> {
    fn faults(&mut self) -> &mut ActiveFaults {
        &mut self.faults
    }

    fn answer(&mut self, reply_arrives: bool) -> Result<Reply> {
        if self.route == HandOffRoute::PhossManagement {
            return Ok(phoss::management(self));
        }
        let refuses = |effect: &Effect| matches!(effect, Effect::LoginStatus { .. }).then_some(());
        if self.faults.context.is_none() || self.faults.fire(refuses).is_some() {
            return self.exception(401);
        }
        self.throttle = self.check_throttle(reply_arrives)?;
        if let Some(Throttle { retry_after, .. }) = self.throttle {
            return Ok(wire::with_header(wire::empty(429), "retry-after", &retry_after.to_string()));
        }
        match self.route {
            HandOffRoute::PhossSubmit => phoss::submit(self),
            HandOffRoute::PhossStatus => phoss::status(self),
            HandOffRoute::PeppyrusSend => peppyrus::send(self),
            HandOffRoute::PeppyrusList => peppyrus::list(self),
            HandOffRoute::PeppyrusMessage => peppyrus::message(self),
            HandOffRoute::PeppyrusInbox => inbound::list(self),
            HandOffRoute::PeppyrusConfirm => inbound::confirm(self),
            HandOffRoute::PhossInbound => inbound::in_processing(self),
            HandOffRoute::PeppyrusReport => peppyrus::report(self),
            _ => Ok(wire::json(200, json!({ "name": "Sandbox" }))),
        }
    }

    fn throttle(&self) -> Option<Throttle> {
        self.throttle
    }

    /// Their errors have no numbers, so `code` is the HTTP status.
    fn exception(&self, code: u32) -> Result<Reply> {
        Ok(match code {
            401 => wire::json(401, json!({ "error": "The key is missing or wrong." })),
            404 => wire::empty(404),
            400..600 => wire::json(code as u16, json!("The request is refused by a scripted fault.")),
            _ => wire::json(400, json!("The request is refused by a scripted fault.")),
        })
    }
}

/// Undoes the percent-encoding of a path's segment, where a `+` is itself.
pub(super) fn unescape(segment: &str) -> String {
    let form = segment.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    form_urlencoded::parse(form.as_bytes()).next().map(|(text, _)| text.into_owned()).unwrap_or_default()
}

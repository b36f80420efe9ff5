//! Handles one request to the platform.

use super::flow::Flow;
use super::refusal::{FrPaRefusal, HandlerResult, error, refusal};
use super::tokens::{self, Token};
use super::{FrPaEffect, FrPaRoute, read, upload};
use crate::error::Result;
use crate::faults::{ActiveFaults, Pause};
use crate::moment::Moment;
use crate::simulator::RequestHandler;
use crate::store::Tx;
use crate::wire::{self, Incoming, Reply};
use crate::{Effect, Throttle};

pub(super) struct Handler<'a> {
    pub tx: &'a Tx<'a>,
    pub now: Moment,
    pub request: &'a Incoming,
    pub faults: ActiveFaults,
    route: FrPaRoute,
    token: Option<Token>,
    throttle: Option<Throttle>,
}

impl<'a> Handler<'a> {
    /// Works out the context and the invoice number that faults select by.
    pub fn new(tx: &'a Tx<'a>, now: Moment, request: &'a Incoming, route: FrPaRoute) -> Result<Self> {
        let faults = ActiveFaults::load(tx, now, route)?;
        let token = Token::presented(tx, request)?;
        let mut handler = Self { tx, now, request, faults, route, token, throttle: None };
        handler.faults.context = match route {
            FrPaRoute::FlowToken => tokens::client(request).map(|(id, _)| id),
            _ => handler.company().ok(),
        };
        if handler.faults.selects_invoices() {
            handler.faults.invoice_number = match route {
                FrPaRoute::FlowUpload => upload::number_being_sent(request),
                _ => handler.named_flow()?.and_then(|flow| flow.invoice).map(|invoice| invoice.number),
            };
        }
        Ok(handler)
    }

    pub fn company(&self) -> Result<String, FrPaRefusal> {
        let token = self.token.as_ref().ok_or_else(unauthorised)?;
        Ok(self.request.header("organization-id").unwrap_or(&token.client).to_owned())
    }

    /// The flow whose id ends the path.
    pub fn named_flow(&self) -> Result<Option<Flow>> {
        Flow::find(self.tx, self.request.path.rsplit('/').next().unwrap_or_default())
    }

    fn handle(&mut self, reply_arrives: bool) -> HandlerResult {
        let request = self.request;
        let lacks_header = |effect: &FrPaEffect| match effect {
            FrPaEffect::RequireHeader { name, value } => {
                (request.header(&name.to_ascii_lowercase()) != Some(value)).then_some(())
            }
            _ => None,
        };
        if self.faults.fire(lacks_header).is_some() {
            return Err(refusal(401, "MISSING_API_KEY", "The API key is missing or wrong."));
        }
        if self.route != FrPaRoute::FlowToken {
            self.authorise()?;
        }
        if let Some(reply) = self.check_throttle(reply_arrives)? {
            return Ok(reply);
        }
        match self.route {
            FrPaRoute::FlowToken => Ok(tokens::issue(self)?),
            FrPaRoute::FlowUpload => upload::receive(self),
            FrPaRoute::FlowSearch => read::search(self),
            FrPaRoute::FlowMetadata | FrPaRoute::FlowDownload => read::flow(self),
            _ => Ok(wire::empty(200)),
        }
    }

    fn authorise(&mut self) -> Result<(), FrPaRefusal> {
        let token = self.token.as_mut().ok_or_else(unauthorised)?;
        if self.faults.fires(&Effect::ExpireAccessToken) {
            token.expire(self.tx, self.now)?;
        }
        token.is_live(self.now).then_some(()).ok_or_else(unauthorised)
    }

    /// No limit is standardised, so a 429 is always scripted.
    fn check_throttle(&mut self, reply_arrives: bool) -> Result<Option<Reply>> {
        let name = format!("fr-pa pause {:?} {}", self.faults.context, self.route == FrPaRoute::FlowToken);
        self.throttle =
            Pause { tx: self.tx, now: self.now, name }.running_or_start(&mut self.faults, reply_arrives)?;
        let Some(Throttle { retry_after, .. }) = self.throttle else { return Ok(None) };
        let reply = error(429, "TOO_MANY_REQUESTS", "Too many requests.");
        Ok(Some(wire::with_header(reply, "retry-after", &retry_after.to_string())))
    }
}

fn unauthorised() -> FrPaRefusal {
    refusal(401, "MISSING_TOKEN", "The token is missing, unknown or expired.")
}

impl RequestHandler for Handler<'_> {
    fn faults(&mut self) -> &mut ActiveFaults {
        &mut self.faults
    }

    fn answer(&mut self, reply_arrives: bool) -> Result<Reply> {
        self.handle(reply_arrives).or_else(|refusal| match refusal {
            FrPaRefusal::Http { status, code, message } => Ok(error(status, code, &message)),
            FrPaRefusal::Internal(error) => Err(error),
        })
    }

    fn throttle(&self) -> Option<Throttle> {
        self.throttle
    }

    /// The platform's errors have no numbers, so `code` is the HTTP status.
    fn exception(&self, code: u32) -> Result<Reply> {
        let (status, code) = match code {
            401 => (401, "MISSING_TOKEN"),
            403 => (403, "FORBIDDEN_ACCESS"),
            404 => (404, "MISSING_RESOURCE"),
            413 => (413, "FILE_SIZE_EXCEEDED"),
            422 => (422, "UNPROCESSABLE_ENTITY"),
            500 => (500, "INTERNAL_ERROR"),
            503 => (503, "RESOURCE_ERROR"),
            _ => (400, "MISSING_REQUIRED_FIELD"),
        };
        Ok(error(status, code, "The request is refused by a scripted fault."))
    }
}

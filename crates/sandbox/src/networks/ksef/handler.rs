//! Handles one request to KSeF: checks its token and the rate limits, and runs its operation.

use std::str::FromStr;

use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;

use super::auth::{self, Context, Login};
use super::export::Export;
use super::invoice::Invoice;
use super::keys::Keyring;
use super::refusal::{HandlerResult, KsefRefusal, exception, invalid};
use super::routes::Target;
use super::session::Session;
use super::tokens::{self, Bearer};
use super::{KsefRoute, limiter, online, permissions};
use crate::error::Result;
use crate::faults::ActiveFaults;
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
    pub throttle: Option<Throttle>,
    pub keyring: &'a Keyring,
    pub target: Target<'a>,
    pub bearer: Option<Bearer>,
    /// How far the reported clock is ahead. Only what callers see is skewed.
    pub skew: SignedDuration,
}

impl<'a> Handler<'a> {
    /// Works out the context and the invoice number that faults select by.
    pub fn new(
        tx: &'a Tx<'a>,
        keyring: &'a Keyring,
        now: Moment,
        request: &'a Incoming,
        target: Target<'a>,
    ) -> Result<Self> {
        let faults = ActiveFaults::load(tx, now, target.route)?;
        let bearer = tokens::bearer(tx, request)?;
        let mut handler = Self {
            tx,
            now,
            request,
            faults,
            throttle: None,
            keyring,
            target,
            bearer,
            skew: SignedDuration::ZERO,
        };
        handler.faults.context = handler.claimed_context()?;
        if handler.faults.selects_invoices() {
            handler.faults.invoice_number = handler.invoice_number()?;
        }
        Ok(handler)
    }

    fn handle(&mut self, reply_arrives: bool) -> HandlerResult {
        tokens::authorise(self)?;
        limiter::admit(self, reply_arrives)?;
        permissions::require(self)?;
        (self.target.operation)(self)
    }

    fn claimed_context(&self) -> Result<Option<String>> {
        let [reference, _] = self.target.ids;
        Ok(match self.target.route {
            KsefRoute::TokenLogin | KsefRoute::XadesLogin => auth::claimed_context(self),
            KsefRoute::UploadPart => Session::find(self.tx, reference)?.map(|session| session.context.value),
            KsefRoute::ExportPart => Export::find(self.tx, reference)?.map(|export| export.context.value),
            KsefRoute::UpoLink => {
                super::upo::linked_session(self.tx, reference)?.map(|session| session.context.value)
            }
            _ => self.bearer.as_ref().map(|bearer| bearer.login.context.value.clone()),
        })
    }

    fn invoice_number(&self) -> Result<Option<String>> {
        let name = match self.target.route {
            KsefRoute::SendInvoice => return online::number_being_sent(self),
            KsefRoute::UpoLink => self.target.ids[0],
            _ => self.target.ids[1],
        };
        Ok(Invoice::find(self.tx, name)?.and_then(|invoice| invoice.facts).map(|facts| facts.number))
    }

    pub fn login(&self) -> Result<&Login, KsefRefusal> {
        self.bearer.as_ref().map(|bearer| &bearer.login).ok_or(KsefRefusal::Unauthorized)
    }

    pub fn context(&self) -> Result<&Context, KsefRefusal> {
        Ok(&self.login()?.context)
    }

    /// A moment by the clock that KSeF reports, which a fault may have skewed.
    pub fn reported_time(&self, moment: Moment) -> Timestamp {
        (moment + self.skew).timestamp()
    }

    pub fn body<T: DeserializeOwned>(&self) -> Result<T, KsefRefusal> {
        if !self.request.header("content-type").is_some_and(|media| media.contains("json")) {
            return Err(exception(21001, "Content-Type must be application/json."));
        }
        serde_json::from_slice(&self.request.body)
            .map_err(|error| exception(if error.is_data() { 21405 } else { 21001 }, error.to_string()))
    }

    pub fn parameter<T: FromStr>(&self, name: &str) -> Result<Option<T>, KsefRefusal> {
        let parse = |text: String| text.parse().map_err(|_| invalid(format!("'{name}' cannot be read.")));
        self.request.parameter(name).map(parse).transpose()
    }

    pub fn page_size(&self, most: usize) -> Result<usize, KsefRefusal> {
        let size = self.parameter("pageSize")?.unwrap_or(10);
        (10..=most)
            .contains(&size)
            .then_some(size)
            .ok_or_else(|| invalid(format!("'pageSize' must be from 10 to {most}.")))
    }
}

impl RequestHandler for Handler<'_> {
    fn faults(&mut self) -> &mut ActiveFaults {
        &mut self.faults
    }

    fn answer(&mut self, reply_arrives: bool) -> Result<Reply> {
        let skew = self.faults.fire(|effect| match effect {
            Effect::ClockSkew { by } => Some(*by),
            _ => None,
        });
        self.skew = skew.unwrap_or_default();
        let reply = match self.handle(reply_arrives) {
            Ok(reply) => reply,
            Err(refusal) => refusal.reply(self)?,
        };
        let date = jiff::fmt::rfc2822::DateTimePrinter::new()
            .timestamp_to_rfc9110_string(&self.reported_time(self.now));
        Ok(wire::with_header(reply, "date", &date.unwrap_or_default()))
    }

    fn exception(&self, code: u32) -> Result<Reply> {
        KsefRefusal::Exception { code, detail: None }.reply(self)
    }

    fn throttle(&self) -> Option<Throttle> {
        self.throttle
    }

    fn limit_group(&self) -> Option<String> {
        serde_json::json!(self.target.group).as_str().map(str::to_owned)
    }
}

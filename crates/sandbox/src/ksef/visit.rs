//! One request's passage through KSeF: who calls, whether the limits allow it, and the reply.

use std::str::FromStr;

use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;

use super::auth::{self, Context, Login};
use super::export::Export;
use super::invoice::Invoice;
use super::refusal::{Answer, Refusal, exception, invalid};
use super::routes::Target;
use super::session::Session;
use super::tokens::{self, Bearer};
use super::{Keyring, limiter, online};
use crate::dispatch::Passage;
use crate::error::Result;
use crate::faults::Armed;
use crate::moment::Moment;
use crate::store::Tx;
use crate::wire::{self, Incoming, Reply};
use crate::{Effect, Route, Throttle};

pub(crate) struct Visit<'a> {
    pub tx: &'a Tx<'a>,
    pub now: Moment,
    pub request: &'a Incoming,
    pub faults: Armed,
    pub throttle: Option<Throttle>,
    pub(super) keyring: &'a Keyring,
    pub(super) target: Target<'a>,
    pub(super) bearer: Option<Bearer>,
    /// How far the reported clock is ahead. Only what callers see is skewed.
    pub(super) skew: SignedDuration,
}

impl<'a> Visit<'a> {
    /// Finds out whom and what the request is about, without acting on it.
    pub fn begin(
        tx: &'a Tx<'a>,
        keyring: &'a Keyring,
        now: Moment,
        request: &'a Incoming,
        target: Target<'a>,
        faults: Armed,
    ) -> Result<Self> {
        let bearer = tokens::bearer(tx, request)?;
        let mut visit = Self {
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
        visit.faults.context = visit.claimed_context()?;
        if visit.faults.selects_invoices() {
            visit.faults.invoice_number = visit.invoice_number()?;
        }
        Ok(visit)
    }

    fn handle(&mut self, heard: bool) -> Answer {
        tokens::authorise(self)?;
        limiter::admit(self, heard)?;
        (self.target.handler)(self)
    }

    fn claimed_context(&self) -> Result<Option<String>> {
        let [reference, _] = self.target.ids;
        Ok(match self.target.route {
            Route::TokenLogin | Route::XadesLogin => auth::claimed_context(self),
            Route::UploadPart => Session::find(self.tx, reference)?.map(|session| session.context.value),
            Route::ExportPart => Export::find(self.tx, reference)?.map(|export| export.context.value),
            Route::UpoLink => {
                super::upo::linked_session(self.tx, reference)?.map(|session| session.context.value)
            }
            _ => self.bearer.as_ref().map(|bearer| bearer.login.context.value.clone()),
        })
    }

    fn invoice_number(&self) -> Result<Option<String>> {
        let name = match self.target.route {
            Route::SendInvoice => return online::number_being_sent(self),
            Route::UpoLink => self.target.ids[0],
            _ => self.target.ids[1],
        };
        Ok(Invoice::find(self.tx, name)?.and_then(|invoice| invoice.facts).map(|facts| facts.number))
    }

    pub(super) fn login(&self) -> Result<&Login, Refusal> {
        self.bearer.as_ref().map(|bearer| &bearer.login).ok_or(Refusal::Unauthorized)
    }

    pub(super) fn context(&self) -> Result<&Context, Refusal> {
        Ok(&self.login()?.context)
    }

    /// A moment as KSeF reports it.
    pub(super) fn stamp(&self, moment: Moment) -> Timestamp {
        (moment + self.skew).timestamp()
    }

    pub(super) fn body<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        if !self.request.header("content-type").is_some_and(|media| media.contains("json")) {
            return Err(exception(21001, "Content-Type must be application/json."));
        }
        serde_json::from_slice(&self.request.body)
            .map_err(|error| exception(if error.is_data() { 21405 } else { 21001 }, error.to_string()))
    }

    pub(super) fn parameter<T: FromStr>(&self, name: &str) -> Result<Option<T>, Refusal> {
        let parse = |text: String| text.parse().map_err(|_| invalid(format!("'{name}' cannot be read.")));
        self.request.parameter(name).map(parse).transpose()
    }

    pub(super) fn page_size(&self, most: usize) -> Result<usize, Refusal> {
        let size = self.parameter("pageSize")?.unwrap_or(10);
        (10..=most)
            .contains(&size)
            .then_some(size)
            .ok_or_else(|| invalid(format!("'pageSize' must be from 10 to {most}.")))
    }
}

impl Passage for Visit<'_> {
    fn faults(&mut self) -> &mut Armed {
        &mut self.faults
    }

    fn answer(&mut self, heard: bool) -> Result<Reply> {
        let skew = self.faults.fire(|effect| match effect {
            Effect::ClockSkew { by } => Some(*by),
            _ => None,
        });
        self.skew = skew.unwrap_or_default();
        let reply = match self.handle(heard) {
            Ok(reply) => reply,
            Err(refusal) => refusal.reply(self)?,
        };
        let date =
            jiff::fmt::rfc2822::DateTimePrinter::new().timestamp_to_rfc9110_string(&self.stamp(self.now));
        Ok(wire::with_header(reply, "date", &date.unwrap_or_default()))
    }

    fn exception(&self, code: u32) -> Result<Reply> {
        Refusal::Exception { code, detail: None }.reply(self)
    }

    fn throttle(&self) -> Option<Throttle> {
        self.throttle
    }
}

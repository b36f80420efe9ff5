//! Handles one request to RO e-Factura.

use jiff::SignedDuration;
use serde_json::json;

use super::oauth::{self, Login};
use super::reply::{self, AnafRefusal, HandlerResult};
use super::upload::{self, Record};
use super::{AnafEffect, AnafRoute, document, limiter, lists, messages};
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
    /// The upload that a status or a download asks about.
    pub requested_upload: Option<Record>,
    route: AnafRoute,
    /// How far the reported clock is ahead.
    skew: SignedDuration,
}

impl<'a> Handler<'a> {
    /// Works out the context and the invoice number that faults select by.
    pub fn new(tx: &'a Tx<'a>, now: Moment, request: &'a Incoming, route: AnafRoute) -> Result<Self> {
        let mut faults = ActiveFaults::load(tx, now, route)?;
        let number = |name| request.parameter(name).and_then(|text| text.parse().ok());
        let requested_upload = match (route, number("id_incarcare"), number("id")) {
            (AnafRoute::AnafStatus, Some(index), _) => Record::by_index(tx, index)?,
            (AnafRoute::AnafDownload, _, Some(id)) => Record::by_download_id(tx, id)?,
            _ => None,
        };
        faults.context =
            requested_upload.as_ref().map(|it| it.upload.cif.clone()).or_else(|| request.parameter("cif"));
        faults.invoice_number = match &requested_upload {
            Some(record) => Some(record.upload.number.clone()),
            None if faults.selects_invoices() => document::read(&request.body).ok().map(|it| it.number),
            None => None,
        };
        Ok(Self {
            tx,
            now,
            request,
            faults,
            throttle: None,
            requested_upload,
            route,
            skew: SignedDuration::ZERO,
        })
    }

    fn handle(&mut self, reply_arrives: bool) -> HandlerResult {
        let operation = match self.route {
            AnafRoute::AnafAuthorize => return oauth::authorize(self),
            AnafRoute::AnafToken => return oauth::token(self),
            AnafRoute::AnafUpload => upload::receive,
            AnafRoute::AnafStatus => messages::status,
            AnafRoute::AnafDownload => messages::download,
            AnafRoute::AnafList => lists::simple,
            _ => lists::paged,
        };
        limiter::admit(self, reply_arrives)?;
        let login = oauth::bearer(self)?;
        if self.faults.fires(&AnafEffect::NoContent) {
            return Ok(wire::empty(204));
        }
        operation(self, &login)
    }

    fn refusal_text(&self, text: &str) -> Reply {
        match self.route {
            AnafRoute::AnafUpload => reply::upload(self.reported_time(self.now), Err(text)),
            AnafRoute::AnafStatus => reply::status(Err(text)),
            AnafRoute::AnafDownload => wire::json(200, json!({"eroare": text, "titlu": "Descarcare mesaj"})),
            AnafRoute::AnafList | AnafRoute::AnafPagedList => {
                wire::json(200, json!({"eroare": text, "titlu": "Lista Mesaje"}))
            }
            _ => reply::http_error(self.reported_time(self.now), 500, text),
        }
    }

    /// A moment by the clock that ANAF reports, which a fault may have skewed.
    pub fn reported_time(&self, moment: Moment) -> Moment {
        moment + self.skew
    }

    pub fn has_right(&mut self, login: &Login, cif: &str) -> bool {
        login.covers(cif) && !self.faults.fires(&AnafEffect::NoRights)
    }

    pub fn required<const N: usize>(
        &self,
        names: [&str; N],
        text: &'static str,
    ) -> Result<[String; N], AnafRefusal> {
        let values = names.map(|name| self.request.parameter(name));
        match values.contains(&None) {
            true => Err(AnafRefusal::BadRequest(text)),
            false => Ok(values.map(Option::unwrap_or_default)),
        }
    }
}

/// Parses a text that has only digits, so not even a sign.
pub(super) fn number(text: &str) -> Option<i64> {
    text.parse().ok().filter(|_| text.bytes().all(|byte| byte.is_ascii_digit()))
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
        let now = self.reported_time(self.now);
        Ok(match self.handle(reply_arrives) {
            Ok(reply) => reply,
            Err(AnafRefusal::Text(text)) => self.refusal_text(&text),
            Err(AnafRefusal::BadRequest(text)) => reply::http_error(now, 400, text),
            Err(AnafRefusal::Forbidden) => reply::http_error(now, 403, "Unauthorized"),
            Err(AnafRefusal::Throttled { retry_after }) => {
                let reply = reply::http_error(now, 429, "Too Many Requests");
                match retry_after {
                    Some(seconds) => wire::with_header(reply, "retry-after", &seconds.to_string()),
                    None => reply,
                }
            }
            Err(AnafRefusal::Sandbox(error)) => return Err(error),
        })
    }

    fn throttle(&self) -> Option<Throttle> {
        self.throttle
    }

    fn exception(&self, code: u32) -> Result<Reply> {
        Ok(self.refusal_text(&format!("A aparut o eroare tehnica. Cod: {code}")))
    }
}

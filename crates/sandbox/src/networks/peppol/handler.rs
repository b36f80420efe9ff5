//! One request's passage through the DNS, the SMP or the access point.

use super::envelope::{self, UserMessage};
use super::signal::{self, As4Refusal};
use super::{PeppolCa, PeppolEffect, access_point, dns, pki, smp};
use crate::dispatch::RequestHandler;
use crate::error::Result;
use crate::faults::{ActiveFaults, Pause};
use crate::moment::Moment;
use crate::store::Tx;
use crate::wire::{self, Incoming, Reply};
use crate::{Effect, Route, Throttle};

pub(crate) fn resolve(request: &Incoming) -> Option<Route> {
    let segments: Vec<&str> = request.path.strip_prefix("/peppol/")?.split('/').collect();
    Some(match (request.method.as_str(), segments.as_slice()) {
        ("POST", ["dns-query"]) => Route::Sml,
        ("GET", ["smp", _]) => Route::SmpGroup,
        ("GET", ["smp", _, "services", _]) => Route::SmpService,
        ("GET", ["as4"]) => Route::As4Probe,
        ("POST", ["as4"]) => Route::As4Message,
        ("GET", ["smp-ca.pem" | "ap-ca.pem" | "sender.pem"]) => Route::PeppolCertificate,
        _ => return None,
    })
}

pub(crate) struct Handler<'a> {
    pub(super) tx: &'a Tx<'a>,
    pub(super) now: Moment,
    pub(super) request: &'a Incoming,
    faults: ActiveFaults,
    route: Route,
    message: Option<Result<UserMessage, As4Refusal>>,
    throttle: Option<Throttle>,
}

impl<'a> Handler<'a> {
    /// Finds out whom and what the request is about, without acting on it. The context is the buyer.
    pub fn begin(
        tx: &'a Tx<'a>,
        now: Moment,
        request: &'a Incoming,
        route: Route,
        mut faults: ActiveFaults,
    ) -> Result<Self> {
        let provider = (route == Route::As4Message).then(|| pki::provider(tx)).transpose()?;
        let message = provider.map(|provider| envelope::open(request, &provider));
        (faults.context, faults.invoice_number) = match &message {
            Some(Ok(message)) => (Some(message.receiver.clone()), message.number.clone()),
            _ => (smp::participant(request), None),
        };
        Ok(Self { tx, now, request, faults, route, message, throttle: None })
    }

    pub(super) fn fires(&mut self, effect: PeppolEffect) -> bool {
        self.faults.fires(&Effect::Peppol(effect))
    }

    pub(super) fn fire<T>(&mut self, pick: impl Fn(&PeppolEffect) -> Option<T>) -> Option<T> {
        self.faults.fire(|effect| match effect {
            Effect::Peppol(effect) => pick(effect),
            _ => None,
        })
    }

    /// A 429 is always scripted, and shuts the SMP or the access point under that host name.
    fn check_throttle(&mut self, reply_arrives: bool) -> Result<Option<Reply>> {
        let name = match self.route {
            Route::SmpGroup | Route::SmpService => format!("smp pause {}", self.request.origin),
            Route::As4Probe | Route::As4Message => format!("as4 pause {}", self.request.origin),
            _ => return Ok(None),
        };
        self.throttle =
            Pause { tx: self.tx, now: self.now, name }.running_or_start(&mut self.faults, reply_arrives)?;
        let Some(Throttle { retry_after, .. }) = self.throttle else { return Ok(None) };
        Ok(Some(wire::with_header(
            wire::html(429, "Too many requests"),
            "retry-after",
            &retry_after.to_string(),
        )))
    }

    fn certificate(&self) -> Result<String> {
        match self.request.path.rsplit('/').next() {
            Some("smp-ca.pem") => PeppolCa::Smp.pem(),
            Some("ap-ca.pem") => PeppolCa::AccessPoint.pem(),
            _ => PeppolCa::sender_pem(),
        }
    }
}

impl RequestHandler for Handler<'_> {
    fn faults(&mut self) -> &mut ActiveFaults {
        &mut self.faults
    }

    fn answer(&mut self, reply_arrives: bool) -> Result<Reply> {
        if let Some(reply) = self.check_throttle(reply_arrives)? {
            return Ok(reply);
        }
        match (self.message.take(), self.route) {
            (Some(Ok(message)), _) => access_point::receive(self, message),
            (Some(Err(refusal)), _) => Ok(signal::error(self, 200, &refusal)),
            (_, Route::Sml) => Ok(dns::answer(self)),
            (_, Route::SmpGroup) => Ok(smp::group(self.request)),
            (_, Route::SmpService) => smp::service(self),
            (_, Route::PeppolCertificate) => {
                Ok(wire::content(200, "application/x-pem-file", self.certificate()?))
            }
            _ => Ok(wire::html(405, "Send AS4 messages by POST")),
        }
    }

    fn throttle(&self) -> Option<Throttle> {
        self.throttle
    }

    fn exception(&self, code: u32) -> Result<Reply> {
        let refusal = As4Refusal {
            about: None,
            code: code.try_into().unwrap_or(4),
            detail: "A scripted fault.".to_owned(),
        };
        Ok(signal::error(self, 400, &refusal))
    }
}

//! Handles one request to the DNS, the SMP or the access point.

use jiff::SignedDuration;

use super::envelope::{self, UserMessage};
use super::signal::{self, As4Refusal};
use super::{PeppolCa, PeppolEffect, PeppolRoute, access_point, dns, pki, smp};
use crate::Throttle;
use crate::error::Result;
use crate::faults::{ActiveFaults, Pause};
use crate::moment::Moment;
use crate::simulator::RequestHandler;
use crate::store::Tx;
use crate::wire::{self, Incoming, Reply};

pub(super) struct Handler<'a> {
    pub tx: &'a Tx<'a>,
    pub now: Moment,
    pub request: &'a Incoming,
    pub faults: ActiveFaults,
    route: PeppolRoute,
    message: Option<Result<UserMessage, As4Refusal>>,
    throttle: Option<Throttle>,
}

impl<'a> Handler<'a> {
    /// Works out the context and the invoice number that faults select by. The context is the buyer.
    pub fn new(tx: &'a Tx<'a>, now: Moment, request: &'a Incoming, route: PeppolRoute) -> Result<Self> {
        let mut faults = ActiveFaults::load(tx, now, route)?;
        let provider = (route == PeppolRoute::As4Message).then(|| pki::provider(tx)).transpose()?;
        let message = provider.map(|provider| envelope::open(request, &provider));
        (faults.context, faults.invoice_number) = match &message {
            Some(Ok(message)) => (Some(message.receiver.clone()), message.number.clone()),
            _ => (smp::participant(request), None),
        };
        Ok(Self { tx, now, request, faults, route, message, throttle: None })
    }

    /// A 429 is always scripted. It pauses the SMP or the access point, for this host name only.
    fn check_throttle(&mut self, reply_arrives: bool) -> Result<Option<Reply>> {
        let name = match self.route {
            PeppolRoute::SmpGroup | PeppolRoute::SmpService => format!("smp pause {}", self.request.origin),
            PeppolRoute::As4Probe | PeppolRoute::As4Message => format!("as4 pause {}", self.request.origin),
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

    fn revocation_list(&mut self) -> Result<Vec<u8>> {
        let provider = pki::provider(self.tx)?;
        let (own, other, revokes, holder) = match self.request.path.ends_with(PeppolCa::Smp.list_name()) {
            true => (PeppolCa::Smp, PeppolCa::AccessPoint, PeppolEffect::SmpRevoked, &provider.smp),
            false => (
                PeppolCa::AccessPoint,
                PeppolCa::Smp,
                PeppolEffect::CertificateRevoked,
                &provider.access_point,
            ),
        };
        let age =
            SignedDuration::from_hours(if self.faults.fires(&PeppolEffect::ListStale) { 8 * 24 } else { 0 });
        let signer = if self.faults.fires(&PeppolEffect::ListForged) { other } else { own };
        signer.list(self.now + -age, self.faults.fires(&revokes).then_some(holder))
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
            (_, PeppolRoute::Sml) => Ok(dns::answer(self)),
            (_, PeppolRoute::SmpGroup) => Ok(smp::group(self.request)),
            (_, PeppolRoute::SmpService) => smp::service(self),
            (_, PeppolRoute::RevocationList) => {
                Ok(wire::content(200, "application/pkix-crl", self.revocation_list()?))
            }
            (_, PeppolRoute::PeppolCertificate) => {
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

//! The way between a caller and a network, and what can go wrong on it.

use std::time::Duration;

use crate::error::Result;
use crate::faults::{ActiveFaults, Effect};
use crate::ledger::{self, Call};
use crate::moment::Moment;
use crate::networks::fr_pa;
use crate::networks::ksef::{self, Keyring};
use crate::store::Tx;
use crate::wire::{self, Dropped, Incoming, Reply};
use crate::{
    Group, Route, Throttle,
    networks::{anaf, hand_off, nbp, peppol, smtp, stripe},
};

/// One request's passage through a network.
pub(crate) trait RequestHandler {
    /// With the selectors filled in.
    fn faults(&mut self) -> &mut ActiveFaults;

    /// Acts on the request. `reply_arrives` says that the caller will get this reply as it is.
    fn answer(&mut self, reply_arrives: bool) -> Result<Reply>;

    /// Set once the answer was a 429.
    fn throttle(&self) -> Option<Throttle>;

    /// The network's reply for [`Effect::Exception`].
    fn exception(&self, code: u32) -> Result<Reply>;
}

/// What the caller gets, and how long it waits for that.
pub(crate) struct CallResult {
    pub wait: Duration,
    pub result: Result<Reply, Dropped>,
}

impl From<Reply> for CallResult {
    fn from(reply: Reply) -> Self {
        Self { wait: Duration::ZERO, result: Ok(reply) }
    }
}

pub(crate) fn dispatch(tx: &Tx, keyring: &Keyring, now: Moment, request: &Incoming) -> Result<CallResult> {
    route_request(tx, keyring, now, request, false)
}

/// Lets the requests that were held up arrive, each at the moment it was due.
pub(crate) fn deliver_late_requests(tx: &Tx, keyring: &Keyring, now: Moment) -> Result<()> {
    const NEXT: &str =
        "SELECT id, due, record, body FROM late_requests WHERE due <= ? ORDER BY due, id LIMIT 1";
    while let Some((id, due, record, body)) = tx.row::<(i64, Moment, String, Vec<u8>)>(NEXT, [now])? {
        tx.execute("DELETE FROM late_requests WHERE id = ?", [id])?;
        let request = Incoming { body: body.into(), ..serde_json::from_str(&record)? };
        route_request(tx, keyring, due, &request, true)?;
    }
    Ok(())
}

fn route_request(
    tx: &Tx,
    keyring: &Keyring,
    now: Moment,
    request: &Incoming,
    late: bool,
) -> Result<CallResult> {
    let trip = |route, group| RoutedRequest { tx, now, request, late, route, group };
    let active = |route| ActiveFaults::load(tx, now, route);
    if let Some(route) = anaf::resolve(request) {
        return trip(route, None).make(anaf::Handler::begin(tx, now, request, route, active(route)?)?);
    }
    if let Some(route) = fr_pa::resolve(request) {
        return trip(route, None).make(fr_pa::Handler::begin(tx, now, request, route, active(route)?)?);
    }
    if let Some(route) = peppol::resolve(request) {
        return trip(route, None).make(peppol::Handler::begin(tx, now, request, route, active(route)?)?);
    }
    if let Some(route) = hand_off::resolve(request) {
        return trip(route, None).make(hand_off::Handler::begin(tx, now, request, route, active(route)?)?);
    }
    if let Some(route) = smtp::resolve(request) {
        return trip(route, None).make(smtp::Handler::begin(tx, now, request, route, active(route)?));
    }
    if let Some(route) = stripe::resolve(request) {
        return trip(route, None).make(stripe::Handler::begin(tx, now, request, route, active(route)?));
    }
    if let Some(route) = nbp::resolve(request) {
        return trip(route, None).make(nbp::Handler { now, request, faults: active(route)? });
    }
    if let Some(target) = ksef::resolve(request) {
        let (route, group) = (target.route, target.group);
        return trip(route, group).make(ksef::Handler::begin(
            tx,
            keyring,
            now,
            request,
            target,
            active(route)?,
        )?);
    }

    let reply = wire::problem(404, "The sandbox has no such route.");
    if tx.recording {
        ledger::note_exchange(tx, request, &reply)?;
    }
    Ok(reply.into())
}

/// A request on its way to a route and back.
struct RoutedRequest<'a> {
    tx: &'a Tx<'a>,
    now: Moment,
    request: &'a Incoming,
    late: bool,
    route: Route,
    group: Option<Group>,
}

impl RoutedRequest<'_> {
    fn make(&self, mut handler: impl RequestHandler) -> Result<CallResult> {
        let Self { tx, now, request, late, route, group } = *self;
        let transport_fault = match late {
            true => None,
            false => handler.faults().fire(|effect| Some((effect.lets_request_through()?, effect.clone()))),
        };
        let answer = match transport_fault {
            Some((false, _)) => None,
            _ => Some(handler.answer(!late && transport_fault.is_none())?),
        };
        if let Some(reply) = answer.as_ref().filter(|_| tx.recording) {
            ledger::note_exchange(tx, request, reply)?;
        }
        let true_status = answer.as_ref().map(|reply| reply.status().as_u16());
        let answer = answer.ok_or(Dropped::Reset);
        let outcome = match transport_fault {
            Some((_, effect)) => self.distort(&handler, &effect, answer)?,
            None => CallResult { wait: Duration::ZERO, result: answer },
        };
        let call = Call {
            at: now.timestamp(),
            route,
            context: handler.faults().context.clone(),
            address: request.address,
            group,
            status: outcome.result.as_ref().ok().filter(|_| !late).map(|reply| reply.status().as_u16()),
            true_status,
            throttle: handler.throttle(),
            late,
            faults: handler.faults().save(tx)?,
        };
        ledger::note_call(tx, &call)?;
        Ok(outcome)
    }

    fn distort(
        &self,
        handler: &impl RequestHandler,
        effect: &Effect,
        answer: Result<Reply, Dropped>,
    ) -> Result<CallResult> {
        let result = match *effect {
            Effect::Refuse => Err(Dropped::Refused),
            Effect::LoseRequest | Effect::LoseReply | Effect::Hang { .. } => Err(Dropped::Reset),
            Effect::LateRequest { by } => {
                let request = self.request;
                let row = (self.now + by, serde_json::to_string(request)?, request.body.as_ref());
                self.tx.execute("INSERT INTO late_requests (due, record, body) VALUES (?, ?, ?)", row)?;
                Err(Dropped::Reset)
            }
            Effect::TruncateReply => answer.map(|reply| reply.map(|body| body.slice(..body.len() / 2))),
            Effect::HttpError { status, html: true, .. } => {
                Ok(wire::html(status, "The service is unavailable"))
            }
            Effect::HttpError { status, .. } => Ok(wire::problem(status, "Wystąpił nieoczekiwany błąd.")),
            Effect::FirewallPage { .. } => Ok(wire::html(200, "Request rejected")),
            Effect::FirewallBlock => Ok(wire::html(403, "Access denied")),
            Effect::Exception { code, .. } => Ok(handler.exception(code)?),
            _ => answer,
        };
        let wait = match *effect {
            Effect::Hang { duration, .. } => duration.unsigned_abs(),
            Effect::LateRequest { by } | Effect::SlowReply { by } => by.unsigned_abs(),
            _ => Duration::ZERO,
        };
        Ok(CallResult { wait, result })
    }
}

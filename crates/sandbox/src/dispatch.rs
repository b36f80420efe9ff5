//! Passes a request to its network, applies any fault of the transport, and records the call.

use std::time::Duration;

use crate::error::Result;
use crate::faults::Effect;
use crate::ledger::{self, Call};
use crate::moment::Moment;
use crate::simulator::{RequestHandler, Simulator};
use crate::store::Tx;
use crate::wire::{self, Dropped, Incoming, Reply};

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

pub(crate) fn dispatch(
    tx: &Tx,
    simulators: &[Box<dyn Simulator>],
    now: Moment,
    request: &Incoming,
) -> Result<CallResult> {
    route_request(tx, simulators, now, request, false)
}

/// Lets the requests that were held up arrive, each at the moment it was due.
pub(crate) fn deliver_late_requests(tx: &Tx, simulators: &[Box<dyn Simulator>], now: Moment) -> Result<()> {
    const NEXT: &str =
        "SELECT id, due, record, body FROM late_requests WHERE due <= ? ORDER BY due, id LIMIT 1";
    while let Some((id, due, record, body)) = tx.row::<(i64, Moment, String, Vec<u8>)>(NEXT, [now])? {
        tx.execute("DELETE FROM late_requests WHERE id = ?", [id])?;
        let request = Incoming { body: body.into(), ..serde_json::from_str(&record)? };
        route_request(tx, simulators, due, &request, true)?;
    }
    Ok(())
}

fn route_request(
    tx: &Tx,
    simulators: &[Box<dyn Simulator>],
    now: Moment,
    request: &Incoming,
    late: bool,
) -> Result<CallResult> {
    for simulator in simulators {
        if let Some(mut handler) = simulator.handler(tx, now, request)? {
            return RoutedRequest { tx, now, request, late }.run(&mut *handler);
        }
    }
    let reply = wire::problem(404, "The sandbox has no such route.");
    if tx.recording {
        ledger::record_exchange(tx, request, &reply)?;
    }
    Ok(reply.into())
}

/// A request that a network has recognised as its own.
struct RoutedRequest<'a> {
    tx: &'a Tx<'a>,
    now: Moment,
    request: &'a Incoming,
    /// It was held up by [`Effect::LateRequest`], and nobody waits for its reply any more.
    late: bool,
}

impl RoutedRequest<'_> {
    fn run(&self, handler: &mut dyn RequestHandler) -> Result<CallResult> {
        let Self { tx, now, request, late } = *self;
        let transport_fault = match late {
            true => None,
            false => handler
                .faults()
                .fire(|effect: &Effect| Some((effect.lets_request_through()?, effect.clone()))),
        };
        let answer = match transport_fault {
            Some((false, _)) => None,
            _ => Some(handler.answer(!late && transport_fault.is_none())?),
        };
        if let Some(reply) = answer.as_ref().filter(|_| tx.recording) {
            ledger::record_exchange(tx, request, reply)?;
        }
        let true_status = answer.as_ref().map(|reply| reply.status().as_u16());
        let answer = answer.ok_or(Dropped::Reset);
        let outcome = match transport_fault {
            Some((_, effect)) => self.apply_fault(handler, &effect, answer)?,
            None => CallResult { wait: Duration::ZERO, result: answer },
        };
        let call = Call {
            at: now.timestamp(),
            route: handler.faults().route,
            context: handler.faults().context.clone(),
            address: request.address,
            group: handler.limit_group(),
            status: outcome.result.as_ref().ok().filter(|_| !late).map(|reply| reply.status().as_u16()),
            true_status,
            throttle: handler.throttle(),
            late,
            faults: handler.faults().save(tx)?,
        };
        ledger::record_call(tx, &call)?;
        Ok(outcome)
    }

    fn apply_fault(
        &self,
        handler: &dyn RequestHandler,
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

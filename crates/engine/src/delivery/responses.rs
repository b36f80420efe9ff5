//! Sending answers and payments. They go as invoices do: prepare, commit the attempt, dispatch, and follow.
//!
//! No network detects a second copy of one, and two payments add up. So one goes again by itself only when
//! its last attempt is known to have come to nothing.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::future::join_all;
use jiff::Timestamp;
use kwit_core::{
    AttemptOutcome, AttemptReason, Id, Invoice, InvoiceId, InvoiceResponse, Problem, ResponseAttempt,
    ResponseState, Secret, Sha256, State,
    connector::{
        Account, Deferral, Documents, Halt, Lot, Member, Outcome, Permit, Prepared, Responses, Shipment,
        ShipmentReport,
    },
    waits::{Backoff, after, between, poll},
};
use kwit_store::{ResponseRecord, Tx};

use super::turn::Turn;
use crate::{
    Engine, Error, Result,
    quota::GrantDecision,
    responses::{can_have_paid, sum_paid},
};

const AT_ONCE: usize = 8;
const RETRY: Backoff = Backoff::seconds(1, 900);
/// Attempts in a row that come to nothing, after which a person is asked.
const MOST_FAILURES: u32 = 12;

/// Stands in for the account's invoices, since a response travels under its own id.
struct OwnDocument(Bytes);

#[async_trait]
impl Documents for OwnDocument {
    async fn load(&self, _: &[InvoiceId]) -> Result<Vec<Bytes>, Halt> {
        Ok(vec![self.0.clone()])
    }
}

impl Turn<'_> {
    pub async fn send_responses(&mut self) -> Result<(), Halt> {
        let Some(responses) = self.connector.responses() else { return Ok(()) };
        let account = self.lease().account;
        let next_due = move |_: &Engine, tx: &mut Tx<'_>| Ok(tx.next_response_due(account)?);
        let mut due_at = self.engine.read(next_due).await?;
        if due_at.is_some_and(|at| at <= self.engine.now()) && !self.stop.is_cancelled() {
            let at_once = AT_ONCE.min(self.connector.sends_at_once());
            let due = self.engine.read(move |_, tx| Ok(tx.due_responses(account, at_once)?)).await?;
            let steps = due.into_iter().map(|record| Box::pin(self.step(responses, record)));
            join_all(steps).await.into_iter().collect::<Result<(), Halt>>()?;
            due_at = self.engine.read(next_due).await?;
        }
        self.due(due_at);
        Ok(())
    }

    async fn step(&self, responses: &dyn Responses, record: ResponseRecord) -> Result<(), Halt> {
        let (id, invoice) = (record.response.id, record.response.invoice);
        let seen = self.engine.read(move |_, tx| {
            let paid = invoice.map(|id| tx.invoice(id)).transpose()?.flatten().map(|it| it.invoice);
            let state = paid.map(|it| Result::<_>::Ok((it.state, adds_up(tx, &it, id)?))).transpose()?;
            Ok((tx.response_document(id)?.unwrap_or_default(), tx.was_ever_restored()?, state))
        });
        let (document, restored, invoice_state) = seen.await?;
        let member = member(&record.response, &document, restored);
        let document = OwnDocument(document);
        let account = Account { documents: &document, ..self.ports.account() };
        let stepped = match (record.response.state, invoice_state) {
            (ResponseState::Queued, _) if record.maybe_sent => Err(Halt::blocked(restored_backup())),
            (ResponseState::Queued, Some((_, false))) => Err(Halt::blocked(stands_alone())),
            (ResponseState::Queued, None | Some((State::Accepted, _))) => {
                self.hand_over_response(responses, account, &record, member).await
            }
            (ResponseState::Queued, Some((state, _))) => Err(awaiting_invoice(state)),
            // Its worker died, or is frozen and may still make the call.
            (ResponseState::Sending, _) => self.record_report(&record, ShipmentReport::default()).await,
            _ => match responses.follow(account, &shipment(&record, member)).await {
                Ok(report) => self.record_report(&record, report).await,
                Err(halt) => Err(halt),
            },
        };
        match stepped {
            Err(halt) => self.hold(record, halt).await,
            done => done,
        }
    }

    async fn hand_over_response(
        &self,
        responses: &dyn Responses,
        account: Account<'_>,
        queued: &ResponseRecord,
        member: Member,
    ) -> Result<(), Halt> {
        let prepared = Arc::new(responses.prepare(account, &member).await?);
        let (record, permit) = match self.record_attempt(queued, prepared.clone()).await {
            Ok(Some(recorded)) => recorded,
            unrecorded => {
                self.connector.abandon(&prepared);
                return unrecorded.map(drop);
            }
        };
        tracing::info!(response = %record.response.id, session = prepared.session, "dispatching");
        let report = self.connector.dispatch(account, &shipment(&record, member), permit).await;
        self.record_report(&record, report).await
    }

    /// `None` if a person has dealt with it meanwhile.
    async fn record_attempt(
        &self,
        seen: &ResponseRecord,
        prepared: Arc<Prepared>,
    ) -> Result<Option<(ResponseRecord, Permit)>, Halt> {
        let limiter = self.ports.limiter.clone();
        let committed = self.change_response(seen, move |_, tx, mut record| {
            AttemptReason::after(record.response.attempts.last().map(|it| it.outcome))
                .ok_or(Error::Internal("a response was about to be sent again blindly"))?;
            let grant = match limiter.take_in(tx, prepared.meter.clone())? {
                GrantDecision::Granted(grant) => grant,
                GrantDecision::WaitUntil(until) => return Ok(Err(Halt::WaitUntil(until))),
            };
            let (started_at, session) = (tx.now(), prepared.session.clone());
            record.response.attempts.push(ResponseAttempt {
                started_at,
                outcome: AttemptOutcome::Sending,
                session,
                reference: None,
            });
            record.progress = Some(prepared.progress.clone());
            tx.change_response(&mut record, ResponseState::Sending)?;
            #[expect(clippy::disallowed_methods, reason = "this is the commit that records the attempt")]
            Ok(Ok((record, Permit::issue(grant))))
        });
        committed.await?.transpose()
    }

    async fn record_report(&self, seen: &ResponseRecord, mut report: ShipmentReport) -> Result<(), Halt> {
        let recorded = self.change_response(seen, move |engine, tx, mut record| {
            let (now, was) = (tx.now(), record.response.clone());
            let outcome = report.outcomes.pop().map(|(_, outcome)| outcome);
            let outcome = outcome.or_else(|| (was.state == ResponseState::Sending).then(|| Outcome::Unknown(cut_short())));
            let state = outcome.map_or(was.state, |outcome| apply(&mut record, outcome));
            let age = was.attempts.last().map_or(Duration::ZERO, |it| between(it.started_at, now));
            let due_at = match state {
                ResponseState::Queued => after(now, RETRY.wait(record.faults, engine.jitter())),
                _ => report.again_at.unwrap_or_else(|| after(now, poll(age, engine.jitter()))),
            };
            if state == was.state && record.response == was {
                return Ok(tx.postpone_response(record.key, due_at, 0)?);
            }
            (record.due_at, record.progress) = (Some(due_at), report.progress.or(record.progress));
            tracing::info!(response = %was.id, %state, code = record.response.problem.as_ref().map(|it| &it.code), "answered");
            Ok(tx.change_response(&mut record, state)?)
        });
        recorded.await.map(drop)
    }

    /// A halt gives no verdict. It blocks the response, or decides when it is looked at again.
    async fn hold(&self, seen: ResponseRecord, halt: Halt) -> Result<(), Halt> {
        let (problem, until): (Option<Problem>, Option<Timestamp>) = match halt {
            Halt::Credential { .. } | Halt::Interrupted => return Err(halt),
            Halt::WaitUntil(at) | Halt::Throttled(at) => (None, Some(self.not_too_soon(at))),
            Halt::Unavailable(problem) => (Some(*problem), None),
            Halt::Deferred(deferral) => match *deferral {
                Deferral::Later(problem) => (Some(problem), None),
                Deferral::Until(problem, at) | Deferral::GiveWay(problem, at) => {
                    (Some(problem), Some(self.not_too_soon(at)))
                }
                Deferral::Blocked(problem) => {
                    let blocked = self.change_response(&seen, move |_, tx, mut record| {
                        record.response.problem = Some(problem);
                        Ok(tx.change_response(&mut record, ResponseState::Blocked)?)
                    });
                    return blocked.await.map(drop);
                }
            },
        };
        let held = self.change_response(&seen, move |engine, tx, mut record| {
            let due_at = until.unwrap_or_else(|| after(tx.now(), RETRY.wait(record.faults, engine.jitter())));
            record.faults += u32::from(until.is_none());
            let it = &mut record.response;
            let known = it.problem.as_ref().map(|it| it.code.clone());
            match problem.filter(|new| it.state == ResponseState::Queued && Some(&new.code) != known.as_ref())
            {
                Some(problem) => {
                    (it.problem, record.due_at) = (Some(problem), Some(due_at));
                    Ok(tx.change_response(&mut record, ResponseState::Queued)?)
                }
                None => Ok(tx.postpone_response(record.key, due_at, record.faults)?),
            }
        });
        held.await.map(drop)
    }

    /// Does nothing if a person has changed it since it was `seen`.
    fn change_response<T: Send + 'static, F>(
        &self,
        seen: &ResponseRecord,
        work: F,
    ) -> impl Future<Output = Result<Option<T>, Halt>> + use<'_, T, F>
    where
        F: FnOnce(&Engine, &mut Tx<'_>, ResponseRecord) -> Result<T> + Send + 'static,
    {
        let InvoiceResponse { id, version, .. } = seen.response;
        let changed = self.commit(move |engine, tx| {
            tx.response(id)?
                .filter(|it| it.response.version == version)
                .map(|record| work(engine, tx, record))
                .transpose()
        });
        async { Ok(changed.await?) }
    }
}

/// Notes an attempt's outcome, and gives the state that it leads to. A connector speaks of invoices, so
/// only its code and the network's own words are kept.
fn apply(record: &mut ResponseRecord, outcome: Outcome) -> ResponseState {
    use {AttemptOutcome as Attempt, ResponseState::*};
    let ResponseRecord { response: it, faults, .. } = record;
    let Some(attempt) = it.attempts.last_mut() else { return it.state };
    let reworded = |problem: Problem, message: &str, next_step: &str| {
        Some(Problem { message: message.to_owned(), next_step: next_step.to_owned(), ..problem })
    };
    let mut failed = |outcome, problem| {
        *faults += 1;
        match *faults < MOST_FAILURES {
            true => (
                outcome,
                Queued,
                reworded(problem, "The last try did not reach the network.", "Nothing: Kwit tries again."),
            ),
            false => (
                outcome,
                Blocked,
                reworded(problem, "No try has reached the network.", "Retry it once the cause is gone."),
            ),
        }
    };
    let state;
    (attempt.outcome, state, it.problem) = match outcome {
        Outcome::Pending { reference } => {
            attempt.reference = reference.or(attempt.reference.take());
            (Attempt::Pending, Submitted, None)
        }
        Outcome::Delayed { reference, cause } => {
            attempt.reference = Some(reference);
            (
                Attempt::Pending,
                Submitted,
                reworded(
                    cause,
                    "The access point has not delivered it yet, and keeps trying.",
                    "Check that the supplier takes Invoice Responses.",
                ),
            )
        }
        Outcome::Accepted(yes) => {
            it.network_id = Some(yes.network_id);
            (Attempt::Accepted, Accepted, None)
        }
        Outcome::Rejected(problem) => {
            let next_step = "Its words say why. Retry it once that is mended, or cancel it.";
            (
                Attempt::Rejected,
                Rejected,
                reworded(
                    problem,
                    "The network rejected the status, so the other party does not have it.",
                    next_step,
                ),
            )
        }
        Outcome::Refused(problem) | Outcome::NumberClash(problem) => {
            let next_step =
                "Retry it once the cause is gone, or tell the other party in another way and resolve it.";
            (
                Attempt::Refused,
                Blocked,
                reworded(
                    problem,
                    "The network did not take the status. The other party may not be set up to receive it.",
                    next_step,
                ),
            )
        }
        Outcome::Failed(problem) => failed(Attempt::Failed, problem),
        Outcome::NotSent(problem) => failed(Attempt::NotSent, problem),
        Outcome::Throttled => (Attempt::Throttled, Queued, Some(super::outcomes::throttled())),
        Outcome::Unknown(problem) => {
            (Attempt::Unknown, Reconciling, reworded(problem, &cut_short().message, &cut_short().next_step))
        }
        Outcome::Doubtful(problem) | Outcome::Unsettleable(problem) => {
            let message = "Kwit cannot find out whether the network has the status, and a second one would count twice.";
            let clue = attempt.reference.clone().unwrap_or_else(|| it.id.to_string());
            let next_step = format!(
                "Look for {clue} at the network, and resolve it as sent or not sent. A retry only asks again."
            );
            (Attempt::Unknown, Blocked, reworded(problem, message, &next_step))
        }
    };
    state
}

fn member(it: &InvoiceResponse, document: &[u8], restored: bool) -> Member {
    Member {
        id: it.id.as_shipped(),
        sha256: Sha256::of(document),
        size: document.len() as u32,
        lot: Lot::default(),
        replaces: None,
        tried_sessions: it.attempts.iter().filter_map(|it| it.session.clone()).collect(),
        maybe_filed: false,
        restored,
        reference: None,
        settled: false,
        withdrawn: false,
    }
}

/// Of its latest attempt.
fn shipment(record: &ResponseRecord, member: Member) -> Shipment {
    let attempt = record.response.attempts.last();
    Shipment {
        key: 0,
        method: "response".to_owned(),
        session: attempt.and_then(|it| it.session.clone()),
        progress: record.progress.clone().unwrap_or_else(|| Secret::new(Vec::new())),
        members: vec![Member { reference: attempt.and_then(|it| it.reference.clone()), ..member }],
        dispatched_at: attempt.map_or(record.response.created_at, |it| it.started_at),
    }
}

/// An earlier payment that this one counted on may have been rejected or cancelled since.
fn adds_up(tx: &mut Tx<'_>, invoice: &Invoice, payment: Id) -> Result<bool> {
    let mut payments = tx.responses_about(&invoice.id.to_string())?;
    payments.truncate(payments.iter().position(|it| it.id == payment).map_or(0, |place| place + 1));
    Ok(can_have_paid(invoice, sum_paid(&payments)))
}

fn stands_alone() -> Problem {
    Problem::new(
        "payment-exceeds-total",
        "An earlier payment has not been reported, and without it this one would take the sum below nothing or past the total.",
        "Retry the earlier one and then this one, or cancel this one.",
    )
}

fn awaiting_invoice(state: State) -> Halt {
    if state.is_given_up() {
        return Halt::blocked(Problem::new(
            "invoice-not-accepted",
            format!("The invoice is {state}, so its payment cannot be reported."),
            "Cancel the payment, and report it for the invoice that takes this one's place.",
        ));
    }
    Halt::later(Problem::new(
        "awaiting-invoice",
        "The network has not accepted the invoice yet.",
        "See to that invoice; the payment follows.",
    ))
}

fn cut_short() -> Problem {
    Problem::new(
        "outcome-unknown",
        "It is not known yet whether the network has the status.",
        "Nothing: Kwit keeps asking, and sends nothing meanwhile.",
    )
}

fn restored_backup() -> Problem {
    Problem::new(
        "restored-backup",
        "This store was restored from a backup. The status may have been sent after the backup was made, and a second one would count twice.",
        "Look it up at the network, and resolve it as sent or not sent.",
    )
}

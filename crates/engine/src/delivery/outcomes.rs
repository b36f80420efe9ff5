//! From a connector's report to invoices' states.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use kwit_core::{
    AttemptOutcome, InvoiceId, Problem, Secret, State,
    connector::{Acceptance, Halt, Member, Outcome, Receipt, Shipment, ShipmentReport},
    waits::{self, after, between},
};
use kwit_store::{Action, BlockReason, InvoiceKey, InvoiceRecord, ShipmentKey, ShipmentRecord, Tx};

use super::{together, turn::Turn};
use crate::{Engine, Error, Result, invoices::renumbering};

/// This many calls in a row that send nothing count as one failure.
const UNSENT_ROUNDS: u32 = 4;

/// After this many verdicts their receipts wait a moment, so that whoever waits for the verdicts
/// is served first, and a `kwit send` that wants no receipts can leave.
const MANY: usize = 100;
const AFTER_MANY: Duration = Duration::from_millis(1500);

/// A shipment that asking cannot settle is still followed once a person has decided on its invoices.
/// The wait is then its age, within these bounds.
const UNSETTLEABLE_WAIT: (Duration, Duration) = (Duration::from_secs(60), Duration::from_secs(6 * 3600));

/// A shipment as its connector sees it, and the rows behind it.
pub(super) struct Followed {
    pub shipment: Shipment,
    keys: BTreeMap<InvoiceId, InvoiceKey>,
}

impl Followed {
    pub fn new(record: ShipmentRecord, members: Vec<(InvoiceKey, Member)>) -> Self {
        let keys = members
            .iter()
            .filter(|(_, member)| !member.settled)
            .map(|(key, member)| (member.id, *key))
            .collect();
        let ShipmentRecord { key, method, session, progress, dispatched_at, .. } = record;
        let members = members.into_iter().map(|(_, member)| member).collect();
        Self { shipment: Shipment { key: key.0, method, session, progress, members, dispatched_at }, keys }
    }
}

impl Turn<'_> {
    /// Commits a report as a whole, and schedules the next poll of whatever it leaves unsettled.
    pub async fn record(&self, followed: Followed, report: ShipmentReport) -> Result<(), Halt> {
        let Followed { shipment: Shipment { key, dispatched_at, .. }, keys } = followed;
        let (shipment, lease, limiter) = (ShipmentKey(key), self.lease(), self.ports.limiter.clone());
        let now = self.engine.now();
        let by_age = after(now, waits::poll(between(dispatched_at, now), self.engine.jitter()));
        let mut again_at = self.not_too_soon(report.again_at.unwrap_or(by_age));
        let mut outcomes: Vec<_> = report
            .outcomes
            .into_iter()
            .filter_map(|(id, outcome)| Some((*keys.get(&id)?, outcome)))
            .collect();
        outcomes.sort_by_key(|&(key, _)| key);
        if outcomes.iter().filter(|(_, it)| matches!(it, Outcome::Unsettleable(_))).count() == keys.len() {
            again_at =
                after(now, between(dispatched_at, now).clamp(UNSETTLEABLE_WAIT.0, UNSETTLEABLE_WAIT.1));
        }
        for (_, outcome) in &outcomes {
            self.engine.counters.outcome_reported(limiter.channel, outcome, between(dispatched_at, now));
        }

        let name = self.account.name.clone();
        let has_lease = self.engine.write(move |engine, tx| {
            match tx.check_lease(lease) {
                Err(kwit_store::Error::LeaseLost) => {
                    for (key, outcome) in &outcomes {
                        tx.note_late_reply(shipment, *key, &describe(outcome))?;
                    }
                    return Ok(false);
                }
                has_lease => has_lease?,
            }
            // An outage is not the invoice's fault, so it uses up none of its tries.
            let has_failure = outcomes.iter().any(|(_, it)| !it.is_taken());
            let excused = has_failure && limiter.outage_excuses(tx, dispatched_at)?;
            // All get the same jitter, so that invoices which fail together go again in one shipment.
            let jitter = engine.jitter();
            let receipts_at = if outcomes.len() > MANY { after(tx.now(), AFTER_MANY) } else { tx.now() };
            let together = together::record(engine, tx, (shipment, &name), &outcomes, receipts_at)?;
            outcomes.retain(|(key, _)| together.binary_search(key).is_err());
            tx.read_ahead(outcomes.iter().map(|&(key, _)| key));
            for (key, outcome) in outcomes {
                let mut record = tx.invoice_at(key)?;
                // A person may have settled it meanwhile.
                if record.delivery.shipment == Some(shipment) {
                    OutcomeWriter { engine, tx, record: &mut record, excused, jitter, receipts_at }
                        .apply(outcome)?;
                }
            }
            report.progress.map_or(Ok(()), |progress| tx.save_progress(shipment, &progress))?;
            tx.schedule_shipment(shipment, again_at, 0)?;
            Ok(true)
        });
        if !has_lease.await? {
            return Err(Error::Store(kwit_store::Error::LeaseLost).into());
        }
        self.engine.changed.send_replace(());
        Ok(())
    }
}

/// An acceptance's own receipt, or else where to look for it.
pub(super) type ReceiptOrHint = Result<Receipt, Option<Secret<String>>>;

pub(super) struct OutcomeWriter<'a, 'tx> {
    pub engine: &'a Engine,
    pub tx: &'a mut Tx<'tx>,
    pub record: &'a mut InvoiceRecord,
    excused: bool,
    jitter: f64,
    receipts_at: Timestamp,
}

impl OutcomeWriter<'_, '_> {
    fn apply(mut self, outcome: Outcome) -> Result<()> {
        if matches!(self.record.invoice.state, State::Accepted | State::Resolved) {
            return self.apply_after_decision(outcome);
        }
        match outcome {
            Outcome::Pending { reference } => self.pending(reference.as_deref(), None),
            Outcome::Delayed { reference, cause } => self.pending(Some(&reference), Some(cause)),
            Outcome::Accepted(acceptance) => self.accept(*acceptance),
            Outcome::Rejected(problem) => {
                self.conclude(AttemptOutcome::Rejected, self.with_offline_advice(problem), State::Rejected)
            }
            Outcome::Refused(problem) => {
                self.record.delivery.block_reason = Some(BlockReason::Permission);
                self.conclude(AttemptOutcome::Refused, problem, State::Blocked)
            }
            Outcome::NumberClash(problem) => {
                self.record.delivery.block_reason = Some(BlockReason::Person);
                self.conclude(AttemptOutcome::Refused, self.with_offline_advice(problem), State::Blocked)
            }
            Outcome::Failed(problem) => self.fail(AttemptOutcome::Failed, problem),
            Outcome::Doubtful(problem) => {
                self.record.delivery.maybe_filed = true;
                self.fail(AttemptOutcome::Doubtful, problem)
            }
            Outcome::NotSent(problem) => self.not_sent(problem),
            Outcome::Throttled => {
                self.record.delivery.trouble_since.get_or_insert(self.tx.now());
                self.conclude(AttemptOutcome::Throttled, throttled(), State::Queued)
            }
            Outcome::Unknown(problem) => self.unknown(problem),
            Outcome::Unsettleable(problem) => {
                self.record.delivery.block_reason = Some(BlockReason::Person);
                self.conclude(AttemptOutcome::Unknown, problem, State::Blocked)
            }
        }
    }

    fn pending(&mut self, reference: Option<&str>, cause: Option<Problem>) -> Result<()> {
        self.tx.note_outcome(self.record, AttemptOutcome::Pending, reference, None)?;
        // Only a new kind of cause is a step of its history, since the words may change with every try.
        let known = self.record.invoice.problem.as_ref();
        let is_news = cause.as_ref().is_some_and(|cause| known.is_none_or(|it| it.code != cause.code));
        if self.record.invoice.state == State::Submitted && !is_news {
            return Ok(());
        }
        // A pending invoice may stay pending for as long as the network takes, so `retry.budget` stops
        // running.
        self.record.delivery.trouble_since = None;
        self.record.delivery.unsent_rounds = 0;
        self.record.invoice.problem = cause;
        self.enter(State::Submitted)
    }

    fn accept(&mut self, yes: Acceptance) -> Result<()> {
        let receipt = self.note_acceptance(yes)?;
        self.record.invoice.problem = renumbering::filed_problem(self.tx, self.record)?;
        self.enter(State::Accepted)?;
        self.follow_up(receipt)
    }

    /// The caller then saves the invoice as accepted, and follows up.
    pub fn note_acceptance(&mut self, yes: Acceptance) -> Result<ReceiptOrHint> {
        self.tx.note_outcome(self.record, AttemptOutcome::Accepted, yes.reference.as_deref(), None)?;
        if let Some(remark) = yes.remark {
            self.record.invoice.warnings.push(remark);
            self.tx.save_details(self.record)?;
        }
        let InvoiceRecord { invoice, delivery, .. } = self.record;
        invoice.network_id = Some(yes.network_id);
        invoice.accepted_at = Some(yes.at);
        invoice.proof = Some(yes.proof);
        invoice.marked_offline = yes.marked_offline;
        delivery.session = yes.session.or(delivery.session.take());
        Ok(yes.receipt.ok_or(yes.receipt_hint))
    }

    /// Sees to what comes after an acceptance: later statuses, and the receipt.
    pub fn follow_up(&mut self, receipt: ReceiptOrHint) -> Result<()> {
        self.engine.expect_statuses(self.tx, self.record.invoice.channel, self.record.account)?;
        match receipt {
            _ if self.record.invoice.receipt_ready => Ok(()),
            Ok(receipt) => Ok(self.tx.archive_receipt(self.record, &receipt)?),
            Err(hint) => Ok(self.tx.want_receipt(
                self.record.account,
                self.record.key,
                hint.as_ref(),
                self.receipts_at,
            )?),
        }
    }

    fn with_offline_advice(&self, mut problem: Problem) -> Problem {
        if self.record.lot.offline && self.record.invoice.qr.invoice.is_some() {
            problem.next_step += " The buyer may have this file's QR codes, so hand the new file in as its \
                                  technical correction, and they will lead there.";
        }
        problem
    }

    fn unknown(&mut self, problem: Problem) -> Result<()> {
        let InvoiceRecord { invoice, delivery, .. } = self.record;
        let known = invoice.state == State::Reconciling
            && invoice.problem.as_ref().is_some_and(|it| it.code == problem.code);
        if known || delivery.block_reason == Some(BlockReason::Network) {
            return Ok(self.tx.note_outcome(self.record, AttemptOutcome::Unknown, None, None)?);
        }
        delivery.trouble_since.get_or_insert(self.tx.now());
        self.conclude(AttemptOutcome::Unknown, problem, State::Reconciling)
    }

    fn not_sent(&mut self, problem: Problem) -> Result<()> {
        let rounds = self.record.delivery.unsent_rounds + u32::from(!self.excused);
        if rounds >= UNSENT_ROUNDS {
            return self.fail(AttemptOutcome::NotSent, problem);
        }
        self.record.delivery.unsent_rounds = rounds;
        // The first repeat is immediate, since the connector has mended the cause.
        let wait = Duration::from_secs(rounds.saturating_sub(1).into());
        self.record.invoice.next_attempt_at = (!wait.is_zero()).then(|| after(self.tx.now(), wait));
        self.conclude(AttemptOutcome::NotSent, problem, State::Queued)
    }

    fn fail(&mut self, outcome: AttemptOutcome, problem: Problem) -> Result<()> {
        let (waits, jitter) = (&self.engine.config.retry_waits, self.jitter);
        let delivery = &mut self.record.delivery;
        delivery.unsent_rounds = 0;
        delivery.failures += u32::from(!self.excused);
        let wait = if self.excused {
            // The cause may outlast the outage, so the invoice still waits before its next try.
            Some(waits::retry(waits, 1, jitter).unwrap_or_default())
        } else {
            waits::retry(waits, delivery.failures, jitter)
        };
        self.record.invoice.next_attempt_at = wait.map(|wait| after(self.tx.now(), wait));
        match wait {
            Some(_) => self.conclude(outcome, problem, State::Queued),
            None => {
                let message =
                    format!("All {} tries have failed. The last: {}", delivery.failures, problem.message);
                let next_step =
                    "Retry it once the cause is gone, or file it another way and resolve it.".to_owned();
                self.conclude(outcome, Problem { message, next_step, ..problem }, State::DeadLetter)
            }
        }
    }

    fn conclude(&mut self, outcome: AttemptOutcome, problem: Problem, state: State) -> Result<()> {
        self.tx.note_outcome(self.record, outcome, None, Some(&problem))?;
        self.record.invoice.problem = Some(problem);
        self.enter(state)
    }

    fn enter(&mut self, state: State) -> Result<()> {
        self.tx.change_invoice(self.record, state, Action::Answered)?;
        let invoice = &self.record.invoice;
        match &invoice.problem {
            Some(Problem { code, network_code, trace_id, .. }) => {
                tracing::info!(invoice = %invoice.id, %state, code, network_code, trace_id, "answered");
            }
            None => tracing::debug!(invoice = %invoice.id, %state, "answered"),
        }
        Ok(())
    }
}

pub(super) fn throttled() -> Problem {
    Problem::new(
        "throttled",
        "The network asked Kwit to wait. Other software behind this address may be using the same quota.",
        "Nothing: it goes by itself when the wait is over.",
    )
}

/// For the record of a reply that came too late to count.
fn describe(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Pending { reference } => {
            format!("pending {}", reference.as_deref().unwrap_or("with no reference"))
        }
        Outcome::Delayed { reference, .. } => format!("pending {reference}"),
        Outcome::Accepted(yes) => format!("accepted {}", yes.network_id),
        Outcome::Throttled => "throttled".to_owned(),
        Outcome::Rejected(problem)
        | Outcome::Refused(problem)
        | Outcome::NumberClash(problem)
        | Outcome::Failed(problem)
        | Outcome::Doubtful(problem)
        | Outcome::NotSent(problem)
        | Outcome::Unknown(problem)
        | Outcome::Unsettleable(problem) => format!("{}: {}", problem.code, problem.message),
    }
}

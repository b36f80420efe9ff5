//! What the network says of an attempt after a person has decided on its invoice.
//!
//! The decision stands and nothing is sent again. Only an acceptance overrules it, because that is a
//! filing which somebody has to know of.

use std::time::Duration;

use kwit_core::{
    AttemptOutcome, Problem, State,
    connector::{Acceptance, Outcome},
    waits::between,
};
use kwit_store::Action;

use super::outcomes::OutcomeWriter;
use crate::{
    Result,
    invoices::{MAY_BE_FILED, blocking, renumbering},
};

/// How long after a decision Kwit asks about an attempt that the network does not show.
const PATIENCE: Duration = Duration::from_secs(14 * 24 * 3600);

const NO_MORE_TO_LEARN: &str = "An earlier try may have been filed, and Kwit can find out no more. If you have \
                                filed the sale another way, check that it is not there twice.";

impl OutcomeWriter<'_, '_> {
    pub fn apply_after_decision(self, outcome: Outcome) -> Result<()> {
        let (attempt, reference, problem) = match outcome {
            Outcome::Accepted(acceptance) => return self.overrule(*acceptance),
            Outcome::Pending { reference } => (AttemptOutcome::Pending, reference, None),
            Outcome::Delayed { reference, .. } => (AttemptOutcome::Pending, Some(reference), None),
            Outcome::Unknown(problem) | Outcome::Unsettleable(problem) => {
                return self.ask_again_or_give_up(&problem);
            }
            Outcome::Doubtful(problem) => {
                self.record.delivery.maybe_filed = true;
                (AttemptOutcome::Doubtful, None, Some(problem))
            }
            Outcome::Rejected(problem) => (AttemptOutcome::Rejected, None, Some(problem)),
            Outcome::Refused(problem) | Outcome::NumberClash(problem) => {
                (AttemptOutcome::Refused, None, Some(problem))
            }
            Outcome::Failed(problem) => (AttemptOutcome::Failed, None, Some(problem)),
            Outcome::NotSent(problem) => (AttemptOutcome::NotSent, None, Some(problem)),
            Outcome::Throttled => (AttemptOutcome::Throttled, None, None),
        };
        self.tx.note_outcome(self.record, attempt, reference.as_deref(), problem.as_ref())?;
        if attempt.is_settled() { self.end_warning() } else { Ok(()) }
    }

    fn ask_again_or_give_up(self, problem: &Problem) -> Result<()> {
        let (now, connector) = (self.tx.now(), self.engine.connector(self.record.invoice.channel)?);
        let last = self.tx.attempts(self.record.key)?.pop();
        let can_ask = last.is_some_and(|it| connector.can_ask(it.session.as_deref(), it.started_at, now));
        if can_ask && between(self.record.invoice.updated_at, now) < PATIENCE {
            return Ok(self.tx.note_outcome(self.record, AttemptOutcome::Unknown, None, Some(problem))?);
        }
        self.record.delivery.maybe_filed = true;
        self.tx.note_outcome(self.record, AttemptOutcome::Resolved, None, Some(problem))?;
        self.end_warning()
    }

    /// The attempt is over, so the warning must no longer say that Kwit keeps asking.
    fn end_warning(self) -> Result<()> {
        let (state, warnings) = (self.record.invoice.state, &mut self.record.invoice.warnings);
        let Some(place) = warnings.iter().position(|warning| warning.rule == MAY_BE_FILED) else {
            return Ok(self.tx.save_invoice(self.record)?);
        };
        if self.record.delivery.maybe_filed {
            warnings[place].message = NO_MORE_TO_LEARN.to_owned();
        } else {
            warnings.remove(place);
        }
        self.tx.save_details(self.record)?;
        Ok(self.tx.change_invoice(self.record, state, Action::Answered)?)
    }

    fn overrule(mut self, acceptance: Acceptance) -> Result<()> {
        let network = self.engine.spec(self.record.invoice.channel)?.title;
        let (was, filed_as) = (self.record.invoice.state, acceptance.network_id.clone());
        let claimed = self.engine.forget_number(self.tx, self.record)?.filter(|it| *it != filed_as);
        let surprise = match &claimed {
            _ if was == State::Resolved => Some("it had been dealt with elsewhere".to_owned()),
            Some(claimed) => Some(format!("it had been recorded as filed under {claimed}")),
            None => None,
        };
        let problem = surprise.map(|surprise| {
            Problem::new(
                Problem::ACCEPTED_AFTER_DECISION,
                format!("{network} accepted this invoice as {filed_as}, after {surprise}. The sale may be filed twice."),
                "If it is, undo one of the two with a correction. Then resolve this to take it off the care list \
                 (`kwit resolve ID --elsewhere`).",
            )
        });
        let receipt = self.note_acceptance(acceptance)?;
        self.tx.save_details(self.record)?;
        if problem.is_some() {
            self.record.invoice.problem = problem;
            self.tx.overrule_decision(self.record, State::Accepted, Action::Answered)?;
        } else {
            self.tx.change_invoice(self.record, State::Accepted, Action::Answered)?;
        }
        tracing::info!(invoice = %self.record.invoice.id, "accepted after a person's decision");
        blocking::resume_corrections(self.tx, self.record)?;
        renumbering::number_given(self.tx, self.record)?;
        claimed.map_or(Ok(()), |claimed| renumbering::number_taken_back(self.tx, self.record, &claimed))?;
        self.follow_up(receipt)
    }
}

//! The entries of an upload that refer to other invoices. They are taken in after the rest, and in
//! an order of their own, so that their place in the upload does not matter.

use std::collections::VecDeque;

use jiff::civil::Date;

use super::{
    EntryResult, Intake, Submission, Upload,
    spool::{Spool, SpoolRange},
};
use crate::{Error, Result};

/// Each round takes in at least one more step of every chain of corrections that is out of order.
const MOST_ROUNDS: usize = 25;

/// An entry's turn. Fields are compared in this order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct IntakeOrder {
    stage: Stage,
    issue_date: Date,
    /// The runs of digits and of other characters in its number, so that K/2 comes before K/10.
    number: Vec<(usize, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    /// Such as a further advance, which corrections may in turn refer to.
    Sale,
    Correction,
    Cancellation,
}

impl IntakeOrder {
    pub fn new(stage: Stage, issue_date: Date, number: &str) -> Self {
        let characters: Vec<_> = number.chars().collect();
        let runs = characters.chunk_by(|one, other| one.is_ascii_digit() == other.is_ascii_digit());
        let run = |run: &[char]| {
            let text: String = run.iter().skip_while(|c| **c == '0').collect();
            (if run[0].is_ascii_digit() { text.len() } else { usize::MAX }, text)
        };
        Self { stage, issue_date, number: runs.map(run).collect() }
    }
}

pub(super) struct Waiting {
    order: IntakeOrder,
    pub place: usize,
    name: String,
    /// Without its bytes, which are in the spool.
    submission: Submission,
    bytes: SpoolRange,
}

#[derive(Default)]
pub(super) struct Postponed {
    spool: Spool,
    /// Those of later stages.
    later: Vec<Waiting>,
    /// What is left of this round, and what it has refused for a cause that another entry may remove.
    round: VecDeque<Waiting>,
    refused: Vec<(Waiting, Error)>,
    rounds: usize,
    has_progressed: bool,
}

/// What to do next.
pub(super) enum Next {
    Take(Vec<Waiting>, Vec<Submission>),
    ShipmentReport(Vec<EntryResult>),
    Done,
}

impl Postponed {
    pub fn add(
        &mut self,
        order: IntakeOrder,
        place: usize,
        name: String,
        mut submission: Submission,
    ) -> Result<()> {
        let bytes = self.spool.put(&std::mem::take(&mut submission.bytes))?;
        self.later.push(Waiting { order, place, name, submission, bytes });
        Ok(())
    }

    pub fn next(&mut self) -> Result<Next> {
        if self.round.is_empty() && !self.refused.is_empty() {
            let refused = std::mem::take(&mut self.refused);
            if !self.has_progressed || self.rounds == MOST_ROUNDS {
                return Ok(Next::ShipmentReport(
                    refused.into_iter().map(|(it, error)| it.result(Err(error))).collect(),
                ));
            }
            self.begin_round(refused.into_iter().map(|(waiting, _)| waiting).collect(), self.rounds + 1);
        } else if self.round.is_empty() {
            let Some(stage) = self.later.iter().map(|it| it.order.stage).min() else { return Ok(Next::Done) };
            let of_stage = self.later.extract_if(.., |it| it.order.stage == stage).collect();
            self.begin_round(of_stage, 1);
        }
        let (mut chunk, mut submissions, mut size) = (Vec::new(), Vec::new(), 0);
        while chunk.len() < Upload::CHUNK_INVOICES
            && size < Upload::CHUNK_BYTES
            && let Some(waiting) = self.round.pop_front()
        {
            size += waiting.bytes.length;
            submissions
                .push(Submission { bytes: self.spool.get(waiting.bytes)?, ..waiting.submission.clone() });
            chunk.push(waiting);
        }
        Ok(Next::Take(chunk, submissions))
    }

    /// Gives the results that are final.
    pub fn settle(&mut self, chunk: Vec<Waiting>, results: Vec<Intake>) -> Vec<EntryResult> {
        let mut settled = Vec::new();
        for (waiting, result) in chunk.into_iter().zip(results) {
            match result {
                Err(error @ Error::InvalidInvoice(_)) => self.refused.push((waiting, error)),
                result => {
                    self.has_progressed |= result.as_ref().is_ok_and(|taken| !taken.repeated);
                    settled.push(waiting.result(result));
                }
            }
        }
        settled
    }

    /// Where the numbers do not tell the order, the places may, so every other round goes by those.
    fn begin_round(&mut self, mut entries: Vec<Waiting>, round: usize) {
        entries.sort_by_key(|it| it.place);
        if !round.is_multiple_of(2) {
            entries.sort_by(|one, other| one.order.cmp(&other.order));
        }
        (self.round, self.rounds, self.has_progressed) = (entries.into(), round, false);
    }
}

impl Waiting {
    fn result(self, result: Intake) -> EntryResult {
        EntryResult { place: self.place, name: self.name, result }
    }
}

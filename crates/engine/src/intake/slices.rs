//! Storing a set of invoices in transactions that are each short, since every other client's writes wait
//! meanwhile. Slow work is done between them.

use std::collections::VecDeque;

use super::{
    Intake, Upload,
    admit::{Admitted, Unready},
    check::{CheckResult, Checked},
    dry_run::DryRun,
};
use crate::{Engine, Error, Result, runtime::SlowWork};

/// How many plain invoices take as long to store as one that has to be signed, or compared with its originals.
const OFFLINE_COST: usize = 25;
const REFERRING_COST: usize = 10;

impl Engine {
    /// `commit` admits a slice in one transaction. After an error, the slices before it stay stored.
    pub(super) async fn admit_in_slices<F: Future<Output = Result<Admitted>>>(
        &self,
        set: Vec<CheckResult>,
        dry_run: Option<&DryRun>,
        mut commit: impl FnMut(Vec<CheckResult>) -> F,
    ) -> Result<Vec<Intake>> {
        let (mut results, mut waiting) = (Vec::with_capacity(set.len()), VecDeque::from(set));
        let mut slow_work = SlowWork::default();
        while !waiting.is_empty() {
            let admitted = commit(next_slice(&mut waiting)).await?;
            if !admitted.results.is_empty() {
                slow_work = SlowWork::default();
            }
            results.extend(admitted.results);
            let Some(Unready { mut invoice, cause, rest }) = admitted.unready else { continue };
            match cause {
                Error::TooMuchToParse => {
                    slow_work.count(cause)?;
                    invoice = self.compare_ahead(invoice, dry_run).await?;
                }
                // It is a repeat, of an invoice that may be in no store, and would only gain its codes.
                Error::ReviewNeeded(_) if dry_run.is_some() => invoice.options.issued_offline = None,
                _ => slow_work.see_to(self, cause).await?,
            }
            rest.into_iter().rev().chain([Ok(invoice)]).for_each(|it| waiting.push_front(it));
        }
        Ok(results)
    }
}

fn next_slice(waiting: &mut VecDeque<CheckResult>) -> Vec<CheckResult> {
    let mut spent = 0;
    let fitting = waiting.iter().take_while(|it| {
        let has_room = spent < Upload::CHUNK_INVOICES;
        spent += it.as_ref().map_or(0, cost);
        has_room
    });
    let count = fitting.count();
    waiting.drain(..count).collect()
}

fn cost(checked: &Checked) -> usize {
    if checked.is_offline() {
        OFFLINE_COST
    } else if checked.refers() {
        REFERRING_COST
    } else {
        1
    }
}

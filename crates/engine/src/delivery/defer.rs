//! Deferring invoices that cannot go for a cause of their own, such as their buyer, so that they do not
//! delay the others.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use kwit_core::{
    Problem, State,
    connector::{Deferral, Halt},
    waits::{after, between},
};
use kwit_store::{Action, BlockReason, InvoiceKey, InvoiceRecord, Tx};

use super::turn::Turn;
use crate::{Engine, Result, invoices::blocking};

/// The wait is half as long as the trouble has lasted, within these bounds.
const WAIT: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(900));

impl Turn<'_> {
    pub async fn defer(&self, keys: Arc<[InvoiceKey]>, deferral: Deferral) -> Result<(), Halt> {
        let done = self.commit(move |engine, tx| {
            let queued = tx.still_queued(&keys)?;
            tx.read_ahead(queued.keys().copied());
            for key in queued.into_keys() {
                let mut record = tx.invoice_at(key)?;
                apply(engine, tx, &mut record, deferral.clone())?;
            }
            Ok(())
        });
        Ok(done.await?)
    }
}

fn apply(engine: &Engine, tx: &mut Tx<'_>, record: &mut InvoiceRecord, deferral: Deferral) -> Result<()> {
    let (problem, until) = match deferral {
        Deferral::Blocked(problem) => return blocking::block(tx, record, BlockReason::Person, problem),
        Deferral::Later(problem) => (problem, None),
        Deferral::Until(problem, until) => (problem, Some(until)),
        Deferral::GiveWay(problem, until) => return hold(tx, record, problem, until),
    };
    let trouble = between(*record.delivery.trouble_since.get_or_insert(tx.now()), tx.now());
    if trouble >= engine.config.retry_budget {
        record.delivery.trouble_since = None;
        let message = format!("{} That has lasted longer than `retry.budget`.", problem.message);
        let next_step = "Retry it once the cause is gone, or send it another way and resolve it.".to_owned();
        return blocking::block(tx, record, BlockReason::Person, Problem { message, next_step, ..problem });
    }
    let next_try = after(tx.now(), (trouble / 2).clamp(WAIT.0, WAIT.1));
    hold(tx, record, problem, until.unwrap_or(next_try))
}

fn hold(tx: &mut Tx<'_>, record: &mut InvoiceRecord, problem: Problem, until: Timestamp) -> Result<()> {
    record.invoice.next_attempt_at = Some(until);
    if record.invoice.problem.as_ref().is_some_and(|known| known.code == problem.code) {
        return Ok(tx.save_invoice(record)?);
    }
    record.invoice.problem = Some(problem);
    Ok(tx.change_invoice(record, State::Queued, Action::Held)?)
}

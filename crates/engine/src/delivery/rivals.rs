//! Two clients may file for one seller. Under one number, the second waits a while for the first's verdict.

use std::{collections::BTreeSet, time::Duration};

use kwit_core::{
    Problem, State,
    waits::{after, between},
};
use kwit_store::{AccountName, Action, InvoiceKey, Tx};

use crate::{Engine, Result};

/// The code of the problem that the second invoice shows meanwhile.
pub(crate) const WAITING: &str = "number-in-use";

/// How soon to look again: a tenth of the other attempt's age, within these bounds.
const LOOK_AGAIN: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(300));

/// Defers those of `keys` that have to wait, and gives them.
pub(super) fn defer(
    engine: &Engine,
    tx: &mut Tx<'_>,
    name: &AccountName,
    keys: &[InvoiceKey],
) -> Result<BTreeSet<InvoiceKey>> {
    let connector = engine.connector(name.channel)?;
    // Where nobody checks that a number is unique, the order makes no difference.
    let Some(filings) = connector.filings() else { return Ok(BTreeSet::new()) };
    if !tx.lock_seller(name)? {
        return Ok(BTreeSet::new());
    }
    let now = tx.now();
    let mut rivals = tx.rival_attempts(keys)?;
    rivals.retain(|_, &mut began_at| after(began_at, filings.rival_wait()) > now);
    tx.read_ahead(rivals.keys().copied());
    for (&key, &began_at) in &rivals {
        let until = after(began_at, filings.rival_wait());
        let mut record = tx.invoice_at(key)?;
        let wait = (between(began_at, now) / 10).clamp(LOOK_AGAIN.0, LOOK_AGAIN.1);
        record.invoice.next_attempt_at = Some(after(now, wait).min(until));
        if record.invoice.problem.as_ref().is_some_and(|problem| problem.code == WAITING) {
            tx.save_invoice(&record)?;
            continue;
        }
        let network = connector.spec().title;
        record.invoice.problem = Some(Problem::new(
            WAITING,
            format!("{network} has yet to decide on another invoice of this seller with the same number."),
            "Nothing: this one goes after that verdict, or after a short wait for it.",
        ));
        tx.change_invoice(&mut record, State::Queued, Action::Held)?;
    }
    Ok(rivals.into_keys().collect())
}

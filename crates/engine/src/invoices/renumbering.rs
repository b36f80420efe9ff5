//! Corrections that quote a number which their original no longer has. Their bytes are fixed, so they cannot
//! be mended in place.
//!
//! Each carries a warning that names the number. It outlasts any change of state, so the correction is
//! stopped whichever way it comes back to the queue.

use kwit_core::{Finding, Problem, State};
use kwit_documents::Filed;
use kwit_store::{Action, BlockReason, InvoiceRecord, Tx};

use super::blocking;
use crate::Result;

const RULE: &str = Problem::ORIGINAL_RENUMBERED;
/// A warning has the number between these.
const AROUND_NUMBER: [&str; 2] = ["It quotes ", " as the number of invoice "];
const IF_UNSENT: &str = "Cancel it, and hand it in again.";
const IF_FILED: &str = "It is filed, so correct it. Then resolve this to take it off the care list (`kwit resolve ID --elsewhere`).";

/// Stops the unsent invoices that quote `number`, and tells a person of those that are filed.
pub(crate) fn number_taken_back(tx: &mut Tx<'_>, original: &InvoiceRecord, number: &str) -> Result<()> {
    let message = format!(
        "It quotes {number} as the number of invoice {}, which has been taken back.",
        original.invoice.number
    );
    for mut record in quoting(tx, original, number)? {
        record.invoice.warnings.push(Finding::warning(RULE, &message));
        tx.save_details(&record)?;
        match record.invoice.state {
            State::Queued | State::Blocked if record.delivery.shipment.is_none() => {
                blocking::block(
                    tx,
                    &mut record,
                    BlockReason::Person,
                    Problem::new(RULE, &message, IF_UNSENT),
                )?;
                continue;
            }
            State::DeadLetter => record.invoice.problem = Some(Problem::new(RULE, &message, IF_UNSENT)),
            State::Accepted if record.invoice.problem.is_none() => {
                record.invoice.problem = Some(Problem::new(RULE, &message, IF_FILED));
            }
            _ => {}
        }
        let state = record.invoice.state;
        tx.change_invoice(&mut record, state, Action::Checked)?;
    }
    Ok(())
}

/// Undoes that for the invoices that quote the number which `original` now has.
pub(crate) fn number_given(tx: &mut Tx<'_>, original: &InvoiceRecord) -> Result<()> {
    let Some(number) = &original.invoice.network_id else { return Ok(()) };
    for mut record in quoting(tx, original, number)? {
        if !drop_outdated_warnings(tx, &mut record)? {
            continue;
        }
        let had_problem = record.invoice.problem.as_ref().is_some_and(|it| it.code == RULE);
        match record.invoice.state {
            State::Blocked | State::DeadLetter if had_problem => {
                blocking::resume(tx, &mut record, Action::Resumed)?
            }
            state => {
                record.invoice.problem.take_if(|_| had_problem);
                tx.change_invoice(&mut record, state, Action::Checked)?;
            }
        }
    }
    Ok(())
}

/// Why the invoice must not be sent, if it quotes such a number.
pub(crate) fn unsent_problem(tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<Option<Problem>> {
    Ok(warning_in_force(tx, record)?.map(|message| Problem::new(RULE, message, IF_UNSENT)))
}

/// What a person must be told when it is accepted all the same.
pub(crate) fn filed_problem(tx: &mut Tx<'_>, record: &mut InvoiceRecord) -> Result<Option<Problem>> {
    drop_outdated_warnings(tx, record)?;
    Ok(warning_in_force(tx, record)?.map(|message| Problem::new(RULE, message, IF_FILED)))
}

/// Says whether it had such warnings, and none holds any more.
fn drop_outdated_warnings(tx: &mut Tx<'_>, record: &mut InvoiceRecord) -> Result<bool> {
    let is_outdated =
        record.invoice.warnings.iter().any(|it| it.rule == RULE) && warning_in_force(tx, record)?.is_none();
    if is_outdated {
        record.invoice.warnings.retain(|warning| warning.rule != RULE);
        tx.save_details(record)?;
    }
    Ok(is_outdated)
}

/// The first warning whose number no invoice has got again.
fn warning_in_force(tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<Option<String>> {
    let [before, after] = AROUND_NUMBER;
    for warning in record.invoice.warnings.iter().filter(|warning| warning.rule == RULE) {
        let quoted = warning.message.strip_prefix(before).and_then(|rest| rest.split_once(after));
        let filed = quoted.map(|(number, _)| tx.invoice_filed_as(record.account, number)).transpose()?;
        if !filed.flatten().is_some_and(|it| it.invoice.can_be_quoted()) {
            return Ok(Some(warning.message.clone()));
        }
    }
    Ok(None)
}

/// Intake limits how many there are.
fn quoting(tx: &mut Tx<'_>, original: &InvoiceRecord, number: &str) -> Result<Vec<InvoiceRecord>> {
    let mut found = Vec::new();
    for key in tx.invoices_referring_to(original.account, number)? {
        let record = tx.invoice_at(key)?;
        let it = &record.invoice;
        // A settlement's advances are on record only as references.
        let quotes = Filed::has_advances(&it.kind)
            || it.corrects.iter().any(|named| named.network_id.as_deref() == Some(number));
        // One with no document yet is written when its original has a number again.
        if quotes && it.sha256.is_some() && record.delivery.owns_number {
            found.push(record);
        }
    }
    Ok(found)
}

//! Withdrawing an invoice that nothing can have filed.

use kwit_core::{Invoice, State};
use kwit_store::{Action, InvoiceRecord, Tx};

use super::{Decision, SeenInvoice, resolve::may_be_filed};
use crate::{Error, Invoices, Result};

impl Invoices<'_> {
    pub async fn cancel(self, seen: impl Into<SeenInvoice>, decision: Decision) -> Result<Invoice> {
        self.decide(seen.into(), decision, Action::Cancelled, |_, tx, record, change| {
            if record.invoice.state == State::Cancelled {
                return Ok(());
            }
            may_cancel(record)?;
            record.invoice.problem = None;
            tx.change_invoice(record, State::Cancelled, change)?;
            return_to_care(tx, record)
        })
        .await
    }
}

pub(super) fn may_cancel(record: &InvoiceRecord) -> Result<()> {
    let state = record.invoice.state;
    let message = if may_be_filed(record) && state != State::Accepted {
        "The invoice may have reached the network, so it cannot be withdrawn.".to_owned()
    } else if state.may_become(State::Cancelled) && record.invoice.copies.iter().any(|it| it.sent_offline) {
        "The buyer has been mailed this offline invoice, so it is issued and cannot be withdrawn. Let it be filed, and \
         then correct it."
            .to_owned()
    } else if !state.may_become(State::Cancelled) {
        format!("The invoice is {state}, so it cannot be withdrawn.")
    } else {
        return Ok(());
    };
    Err(Error::conflict("not-cancellable", message))
}

/// The rejected invoice whose place this one had taken is unfiled again, so it needs a person.
fn return_to_care(tx: &mut Tx<'_>, cancelled: &InvoiceRecord) -> Result<()> {
    let it = &cancelled.invoice;
    let mut namesakes = tx.invoices_numbered(cancelled.account, &it.number)?;
    namesakes.retain(|other| other.invoice.kind == it.kind && other.invoice.state != State::Cancelled);
    let replaced = it.technical_correction_of.map(|id| tx.invoice(id)).transpose()?.flatten();
    for mut earlier in namesakes.pop().into_iter().chain(replaced).filter(|it| it.delivery.superseded) {
        let holders = tx.invoices_numbered(earlier.account, &earlier.invoice.number)?;
        if !holders.iter().any(|it| it.delivery.owns_number && it.invoice.kind == earlier.invoice.kind) {
            earlier.delivery.superseded = false;
            tx.save_invoice(&earlier)?;
        }
    }
    Ok(())
}

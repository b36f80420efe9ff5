//! Checking the numbers that people gave while the network could not be asked.

use kwit_core::{
    FilingCheck, State,
    connector::Halt,
    waits::{Backoff, after},
};
use kwit_store::{Action, Change, InvoiceRecord, PendingCheck, Tx};

use super::turn::Turn;
use crate::{
    Engine, Result,
    invoices::{
        filing::{self, Agreement, Contradiction},
        renumbering,
    },
};

const CHECKS_A_TURN: usize = 16;
const RETRY: Backoff = Backoff::seconds(2, 3600);

impl Turn<'_> {
    /// It comes before the corrections, which wait for it.
    pub async fn check_filings(&mut self) -> Result<(), Halt> {
        let account = self.lease().account;
        for _ in 0..CHECKS_A_TURN {
            let Some(check) = self.engine.read(move |_, tx| Ok(tx.next_filing_check(account)?)).await? else {
                return Ok(());
            };
            if check.due_at > self.engine.now() || self.stop.is_cancelled() {
                self.due(Some(check.due_at));
                return Ok(());
            }
            self.check_filing(check).await?;
        }
        self.due_now();
        Ok(())
    }

    async fn check_filing(&self, PendingCheck { invoice, tries, .. }: PendingCheck) -> Result<(), Halt> {
        let loaded = self.engine.read(move |_, tx| {
            let record = tx.invoice_at(invoice)?;
            let claim =
                record.invoice.network_id.as_ref().map(|id| filing::claim(tx, &record, id)).transpose()?;
            Ok((record, claim.flatten()))
        });
        let (asked, claim) = loaded.await?;
        let verdict = match self.connector.filings().zip(claim) {
            None => Ok(Ok(Agreement::Impossible)),
            Some((filings, claim)) => match filings.look_up(self.ports.account(), &claim).await {
                Ok(filing) => Ok(self.engine.compare(&asked, claim, filing).await?),
                Err(halt) => Err(self.wait_after(halt, RETRY.wait(tries, self.engine.jitter()))?),
            },
        };
        let recorded = self.commit(move |engine, tx| {
            let mut record = tx.invoice_at(invoice)?;
            // A person may have taken the word back meanwhile, or given another number.
            let is_pending = record.invoice.filing_check == Some(FilingCheck::Pending);
            match verdict {
                _ if !is_pending => Ok(tx.end_filing_check(invoice)?),
                _ if record.invoice.network_id != asked.invoice.network_id => Ok(()),
                Ok(verdict) => conclude(engine, tx, &mut record, verdict),
                Err(again_at) => {
                    let soonest = after(tx.now(), RETRY.exact(0));
                    Ok(tx.schedule_filing_check(&record, again_at.max(soonest), tries + 1)?)
                }
            }
        });
        Ok(recorded.await?)
    }
}

fn conclude(
    engine: &Engine,
    tx: &mut Tx<'_>,
    record: &mut InvoiceRecord,
    verdict: Result<Agreement, Contradiction>,
) -> Result<()> {
    match verdict {
        Ok(agreement) => {
            engine.record_agreement(tx, record, agreement)?;
            tx.save_details(record)?;
            tx.change_invoice(record, State::Accepted, Action::Checked)?;
            renumbering::number_given(tx, record)
        }
        Err(Contradiction(reason)) => {
            let cause = format!("A person recorded it as filed, but {reason}");
            let change = Change { note: Some(cause.clone()), ..Action::Reopened.into() };
            engine.take_back(tx, record, change, &cause)
        }
    }
}

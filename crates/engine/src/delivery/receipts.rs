//! Archiving each invoice's own receipt, after everything more urgent.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use kwit_core::{
    Channel, Finding, Problem, State,
    connector::{Halt, ReceiptFind},
    waits::{Backoff, after},
};
use kwit_store::{Action, InvoiceKey, Tx};

use super::turn::Turn;
use crate::{Engine, Result};

/// Few enough that an invoice which arrives meanwhile does not wait long.
const RECEIPTS_A_TURN: u32 = 100;

const RETRY: Backoff = Backoff::seconds(1, 3600);

impl Turn<'_> {
    pub async fn archive_receipts(&mut self) -> Result<(), Halt> {
        if self.stop.is_cancelled() {
            return Ok(());
        }
        let account = self.lease().account;
        let due = self.engine.read(move |_, tx| Ok(tx.wanted_receipts(account, RECEIPTS_A_TURN)?)).await?;
        if due.is_empty() {
            return Ok(());
        }
        let mut left: BTreeMap<_, _> =
            due.iter().map(|(key, wanted)| (wanted.id, (*key, wanted.tries))).collect();
        let wanted: Vec<_> = due.into_iter().map(|(_, wanted)| wanted).collect();

        let finds = match self.connector.fetch_receipts(self.ports.account(), &wanted).await {
            Ok(finds) => finds,
            Err(halt @ Halt::Unavailable(_)) => self.wait_after(halt, Duration::ZERO).map(|_| Vec::new())?,
            Err(halt) => {
                let until = self.wait_after(halt, Duration::ZERO)?;
                wanted.iter().map(|wanted| ReceiptFind::Later(wanted.id, until)).collect()
            }
        };

        let soonest = self.not_too_soon(Timestamp::MIN);
        let archived = self.commit(move |engine, tx| {
            let mut hints = Vec::new();
            tx.read_ahead(left.values().map(|&(key, _)| key));
            for find in finds {
                match find {
                    ReceiptFind::Found(id, receipt) => {
                        if let Some((key, _)) = left.remove(&id) {
                            let mut record = tx.invoice_at(key)?;
                            tx.archive_receipt(&mut record, &receipt)?;
                        }
                    }
                    ReceiptFind::Later(id, until) => {
                        left.remove(&id).map_or(Ok(()), |(key, tries)| {
                            tx.postpone_receipt(key, until.max(soonest), tries)
                        })?;
                    }
                    ReceiptFind::Gone(id) => left.remove(&id).map_or(Ok(()), |(key, _)| give_up(tx, key))?,
                    ReceiptFind::Hint { network_id, hint } => hints.push((network_id, hint)),
                }
            }
            for (key, tries) in left.into_values() {
                // A round that only brought hints was progress, not a try.
                let tries = tries + u32::from(hints.is_empty());
                tx.postpone_receipt(key, after(tx.now(), RETRY.wait(tries, engine.jitter())), tries)?;
            }
            Ok(hints.iter().try_for_each(|(network_id, hint)| tx.hint_receipt(account, network_id, hint))?)
        });
        Ok(archived.await?)
    }
}

impl Engine {
    /// The channels whose receipts are lost unless they are fetched in time.
    pub(crate) fn channels_whose_receipts_expire(&self) -> Vec<Channel> {
        self.channels().filter(|&it| self.connector(it).is_ok_and(|it| it.receipts_expire())).collect()
    }
}

/// The problem puts the invoice on the care list. The warning stays once a person has seen that.
fn give_up(tx: &mut Tx<'_>, key: InvoiceKey) -> Result<()> {
    let message = "The network no longer keeps this invoice's receipt, and Kwit had not archived it.";
    let next_step = "The invoice is filed. Ask the network or the buyer for a copy of the receipt, and resolve the invoice as handled elsewhere.";
    tx.stop_wanting_receipt(key)?;
    let mut record = tx.invoice_at(key)?;
    if record.invoice.state != State::Accepted {
        return Ok(());
    }
    record.invoice.warnings.push(Finding::warning(Problem::RECEIPT_LOST, message));
    record.invoice.problem.get_or_insert_with(|| Problem::new(Problem::RECEIPT_LOST, message, next_step));
    tx.save_details(&record)?;
    Ok(tx.change_invoice(&mut record, State::Accepted, Action::Answered)?)
}

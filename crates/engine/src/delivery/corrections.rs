//! Corrections that wait: for their original's number, which their XML must quote, or for the
//! verdict on an earlier correction that their figures build on.

use kwit_core::{Figures, Invoice, State, connector::Halt};
use kwit_store::{AccountKey, Action, BlockReason, InvoiceRecord, Tx};

use super::{
    review::{Finished, Review, Reviewed, Subject, review},
    turn::Turn,
};
use crate::{
    Engine, Error, Result,
    intake::{Allowance, Sales},
    invoices::blocking,
};

const CORRECTIONS_A_TURN: u32 = 500;

impl Turn<'_> {
    pub async fn complete_corrections(&mut self) -> Result<(), Halt> {
        let account = self.lease().account;
        if self.engine.read(move |_, tx| Ok(tx.corrections_to_settle(account, 1)?.is_empty())).await? {
            return Ok(());
        }
        self.due_now();
        let (mut left, mut ahead) = (CORRECTIONS_A_TURN, None);
        while left > 0 {
            let reviewed = ahead.take();
            let stopped = self.commit(move |engine, tx| complete_some(engine, tx, account, left, reviewed));
            let Some(Stopped { done, at, cause }) = stopped.await? else { break };
            left = left.saturating_sub(done.max(1));
            if let Error::KeysClosed(keys) = cause {
                self.engine.open_keys(keys).await?;
                continue;
            }
            ahead = Some(self.engine.review_ahead(at).await?);
        }
        Ok(())
    }
}

/// The correction at which a transaction stopped, since it needs slow work done first.
struct Stopped {
    done: u32,
    at: InvoiceRecord,
    cause: Error,
}

fn complete_some(
    engine: &Engine,
    tx: &mut Tx<'_>,
    account: AccountKey,
    most: u32,
    mut ahead: Option<Reviewed>,
) -> Result<Option<Stopped>> {
    let allowance = Allowance::for_one_transaction();
    let mut sales = Sales::new(Some(account), allowance.clone());
    for (done, at) in (0..).zip(tx.corrections_to_settle(account, most)?) {
        let reviewed = match ahead.take_if(|it| it.of == Subject::of(&at)) {
            Some(ahead) if ahead.sales.still_hold(tx, account)? => {
                sales = ahead.sales;
                sales.allowance = allowance.clone();
                Ok(ahead.review)
            }
            _ => review(tx, &mut sales, &at),
        };
        match reviewed.and_then(|review| complete(engine, tx, &mut at.clone(), review)) {
            Err(cause) if cause.is_slow_work() => return Ok(Some(Stopped { done, at, cause })),
            completed => completed?,
        }
    }
    Ok(None)
}

/// If it needs a key that is not open, it has written nothing.
pub(crate) fn complete(
    engine: &Engine,
    tx: &mut Tx<'_>,
    record: &mut InvoiceRecord,
    review: Review,
) -> Result<()> {
    match review {
        Review::Waits(original) => {
            record.delivery.awaits = Some(original.key);
            Ok(tx.save_invoice(record)?)
        }
        Review::Orphaned(original, problem) => {
            record.delivery.awaits = Some(original);
            blocking::block(tx, record, BlockReason::Original, problem)
        }
        Review::Unfit(problem) => blocking::block(tx, record, BlockReason::Person, problem),
        Review::Ready(finished) => {
            freeze(engine, tx, record, &finished)?;
            Ok(tx.change_invoice(record, State::Queued, Action::Completed)?)
        }
    }
}

/// Gives a correction its final bytes. The caller then saves the invoice.
pub(crate) fn freeze(
    engine: &Engine,
    tx: &mut Tx<'_>,
    record: &mut InvoiceRecord,
    Finished { document, file, copy }: &Finished,
) -> Result<()> {
    record.delivery.awaits = None;
    engine.attach_document(tx, record, document, file.sha256)?;
    Figures { amounts: record.invoice.amounts, due_date: record.invoice.due_date, booking: record.booking } =
        document.facts.figures.clone();
    tx.add_references(record.account, record.key, &file.advances)?;
    copy.iter().try_for_each(|copy| tx.replace_copy_document(record.key, copy))?;
    Ok(tx.freeze_document(record, &file.packed)?)
}

pub(crate) fn why_codes_wait(original: &Invoice) -> String {
    let (lack, until) = match original.state {
        State::Accepted => ("which a person gave and Kwit could not check yet", "that number is checked"),
        _ => ("which has none yet", "that invoice is accepted"),
    };
    format!(
        "This correction must quote the network's number for invoice {}, {lack}. Its XML and its QR codes \
         are made as soon as {until}, so it cannot be given to the buyer before.",
        original.number
    )
}

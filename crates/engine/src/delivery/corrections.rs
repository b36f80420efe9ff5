//! Corrections that wait: for their original's number, which their XML must quote, or for the
//! verdict on an earlier correction that their figures build on.

use kwit_core::{Allow, Figures, Invoice, Problem, Sha256, State, connector::Halt};
use kwit_documents::Document;
use kwit_store::{AccountKey, Action, BlockReason, InvoiceKey, InvoiceRecord, Packed, Tx};

use super::turn::Turn;
use crate::{
    Engine, Error, Result, TenantScope,
    intake::{Allowance, Sales, StoredJson},
    invoices::blocking,
};

const CORRECTIONS_A_TURN: u32 = 500;

/// How a correction with no document stands to the invoices that it refers to.
pub(crate) enum Review {
    /// This one has no verdict yet.
    Waits(Box<InvoiceRecord>),
    /// Its original will have no number to quote.
    Orphaned(InvoiceKey, Problem),
    /// It is no longer what was acknowledged.
    Unfit(Problem),
    Ready(Box<Document>),
}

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
            let client = TenantScope::Client(at.invoice.client.clone());
            let review_ahead = self.engine.long_read(client, move |_, tx| {
                let mut sales = Sales::new(Some(account), Allowance::UNLIMITED);
                Ok(Reviewed { review: review(tx, &mut sales, &at)?, sales, of: (at.key, at.invoice.version) })
            });
            ahead = Some(review_ahead.await?);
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

/// A review that was made ahead of its transaction.
struct Reviewed {
    of: (InvoiceKey, u32),
    review: Review,
    sales: Sales,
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
        let reviewed = match ahead.take_if(|it| it.of == (at.key, at.invoice.version)) {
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

/// For an invoice that a person has queued. One with no document must wait for something, or be written.
pub(crate) fn complete_if_unwritten(
    engine: &Engine,
    tx: &mut Tx<'_>,
    record: &mut InvoiceRecord,
) -> Result<()> {
    if record.invoice.sha256.is_some() {
        return Ok(());
    }
    let review = review_alone(tx, record)?;
    complete(engine, tx, record, review)
}

/// If it needs a key that is not open, it has written nothing.
fn complete(engine: &Engine, tx: &mut Tx<'_>, record: &mut InvoiceRecord, review: Review) -> Result<()> {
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
        Review::Ready(document) => {
            freeze(engine, tx, record, &document)?;
            Ok(tx.change_invoice(record, State::Queued, Action::Completed)?)
        }
    }
}

/// Gives a correction its final bytes. The caller then saves the invoice.
pub(crate) fn freeze(
    engine: &Engine,
    tx: &mut Tx<'_>,
    record: &mut InvoiceRecord,
    document: &Document,
) -> Result<()> {
    record.delivery.awaits = None;
    engine.attach_document(tx, record, document, Sha256::of(&document.bytes))?;
    Figures { amounts: record.invoice.amounts, due_date: record.invoice.due_date } =
        document.facts.figures.clone();
    Ok(tx.freeze_document(record, &Packed::of(&document.bytes)?)?)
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

pub(crate) fn review_alone(tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<Review> {
    review(tx, &mut Sales::new(Some(record.account), Allowance::UNLIMITED), record)
}

/// Changes nothing.
fn review(tx: &mut Tx<'_>, sales: &mut Sales, record: &InvoiceRecord) -> Result<Review> {
    let source = StoredJson::load(tx, record, &sales.allowance)?
        .ok_or(Error::Internal("a waiting correction has no source"))?;
    sales.as_before(record.key);
    let defaults = source.seller_defaults.as_ref();
    let rendered = sales.render(tx, record.invoice.channel, &source.draft, defaults, record.lot.offline)?;

    if let Some(original) = rendered.awaited {
        if !matches!(original.invoice.state, State::Rejected | State::Cancelled | State::Resolved) {
            return Ok(Review::Waits(Box::new(original)));
        }
        let message = format!(
            "The invoice that this one refers to is {}, so it has no number to quote.",
            original.invoice.state
        );
        let next_step = if original.invoice.state == State::Resolved && original.delivery.owns_number {
            "Resolve the original as filed under its number, or reopen it, and this one follows by itself. \
             Otherwise cancel it."
        } else {
            "Hand in a valid original under the same number, and this one follows by itself. Otherwise cancel it."
        };
        return Ok(Review::Orphaned(original.key, Problem::new("original-not-accepted", message, next_step)));
    }

    // The original may have been replaced meanwhile, or an earlier correction rejected.
    let by_client = tx.client(&record.invoice.client)?.map(|client| client.allow).unwrap_or_default();
    let allowed = record.invoice.warnings.iter().map(|warning| warning.rule.as_str());
    let allow: Allow = allowed.chain(by_client.iter().map(|doubt| doubt.as_str())).collect();
    let errors = rendered
        .reading
        .findings
        .iter()
        .filter(|it| it.is_fatal() || (it.is_doubt() && !allow.covers(&it.rule)));
    let mut causes: Vec<_> = errors.map(|it| it.message.clone()).collect();
    let acknowledged = (&record.invoice.kind, record.invoice.total);
    let document = rendered.reading.document;
    if let Some(facts) =
        document.as_ref().map(|it| &it.facts).filter(|it| (&it.kind, it.total) != acknowledged)
    {
        causes.push(format!(
            "it was taken in with a total of {}, and now comes to {}",
            acknowledged.1, facts.total
        ));
    }
    let Some(document) = document.filter(|_| causes.is_empty()) else {
        let message = format!("It no longer fits the invoice that it refers to: {}.", causes.join("; "));
        return Ok(Review::Unfit(Problem::new(
            "invalid-invoice",
            message,
            "Cancel it and hand in a mended one.",
        )));
    };
    Ok(Review::Ready(Box::new(document)))
}

//! How a correction with no document stands to the invoices that it refers to.
//!
//! Small ones are reviewed in the transaction that needs to know. Large ones are reviewed ahead, in a read, and
//! that transaction only checks that the earlier invoices have not changed since.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use kwit_core::{Allow, Problem, State};
use kwit_documents::Document;
use kwit_store::{InvoiceKey, InvoiceRecord, Packed, Tx};

use crate::{
    Engine, Error, Result, TenantScope,
    intake::{Allowance, Sales, StoredFile},
    runtime::lock,
};

#[derive(Clone)]
pub(crate) enum Review {
    /// This one has no verdict yet.
    Waits(Box<InvoiceRecord>),
    /// Its original will have no number to quote.
    Orphaned(InvoiceKey, Problem),
    /// It is no longer what was acknowledged.
    Unfit(Problem),
    Ready(Arc<Finished>),
}

/// A correction's final bytes.
pub(crate) struct Finished {
    pub document: Document,
    pub file: StoredFile,
    /// For its second channel.
    pub copy: Option<Packed>,
}

/// A review that was made ahead of its transaction.
pub(crate) struct Reviewed {
    pub(super) of: Subject,
    pub(super) review: Review,
    pub(super) sales: Sales,
}

/// All about the correction itself that its review depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Subject {
    key: InvoiceKey,
    version: u32,
    is_offline: bool,
}

/// Where a transaction finds the reviews that were made for it.
#[derive(Default)]
pub(crate) struct KeptReviews(Mutex<BTreeMap<Subject, Arc<Reviewed>>>);

/// The review is kept until this is dropped.
pub(crate) struct KeptReview(Engine, Subject);

impl Subject {
    pub fn of(record: &InvoiceRecord) -> Self {
        Self { key: record.key, version: record.invoice.version, is_offline: record.lot.offline }
    }
}

impl Reviewed {
    pub fn keep(self, engine: &Engine) -> KeptReview {
        let subject = self.of;
        lock(&engine.kept_reviews.0).insert(subject, Arc::new(self));
        KeptReview(engine.clone(), subject)
    }
}

impl Drop for KeptReview {
    fn drop(&mut self) {
        lock(&self.0.kept_reviews.0).remove(&self.1);
    }
}

impl Engine {
    /// `None` if the invoice has its document. It may end with [`Error::ReviewNeeded`], so it must be asked
    /// before the transaction changes the invoice.
    pub(crate) fn review_if_unwritten(
        &self,
        tx: &mut Tx<'_>,
        record: &InvoiceRecord,
    ) -> Result<Option<Review>> {
        if record.invoice.sha256.is_some() {
            return Ok(None);
        }
        let kept = lock(&self.kept_reviews.0).get(&Subject::of(record)).cloned();
        if let Some(kept) = kept
            && kept.sales.still_hold(tx, record.account)?
        {
            return Ok(Some(kept.review.clone()));
        }
        match review(tx, &mut Sales::new(Some(record.account), Allowance::for_one_transaction()), record) {
            Err(Error::TooMuchToParse) => Err(Error::ReviewNeeded(Box::new(record.clone()))),
            review => review.map(Some),
        }
    }

    pub(crate) async fn review_ahead(&self, record: InvoiceRecord) -> Result<Reviewed> {
        let reviewed = self.long_read(TenantScope::Client(record.invoice.client.clone()), move |_, tx| {
            let mut sales = Sales::new(Some(record.account), Allowance::UNLIMITED);
            Ok(Reviewed { review: review(tx, &mut sales, &record)?, sales, of: Subject::of(&record) })
        });
        reviewed.await
    }
}

/// Changes nothing.
pub(super) fn review(tx: &mut Tx<'_>, sales: &mut Sales, record: &InvoiceRecord) -> Result<Review> {
    let source = sales.source(tx, record)?.ok_or(Error::Internal("a waiting correction has no source"))?;
    sales.as_before(record.key);
    let rendered = sales.render(tx, &record.account_name()?, &source, record.lot.offline)?;

    if let Some(original) = rendered.awaited {
        if !original.invoice.state.is_given_up() {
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
    let copy = rendered.reading.copy.map(|it| Packed::of(&it.bytes)).transpose()?;
    Ok(Review::Ready(Arc::new(Finished { file: StoredFile::of(&document)?, document, copy })))
}

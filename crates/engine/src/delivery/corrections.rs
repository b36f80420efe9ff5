//! Corrections that wait: for their original's number, which their XML must quote, or for the
//! verdict on an earlier correction that their figures build on.

use kwit_core::{Allow, Problem, State, connector::Halt};
use kwit_store::{AccountName, Action, BlockReason, InvoiceRecord, Tx};

use super::turn::Turn;
use crate::{
    Engine, Error, Result,
    intake::{Sales, StoredJson},
    invoices::blocking,
};

const CORRECTIONS_A_TURN: u32 = 500;

impl Turn<'_> {
    pub async fn complete_corrections(&mut self) -> Result<(), Halt> {
        let (account, name) = (self.lease().account, self.account.name.clone());
        if self.engine.read(move |_, tx| Ok(tx.corrections_to_settle(account, 1)?.is_empty())).await? {
            return Ok(());
        }
        self.due_now();
        let completed = self.commit(move |engine, tx| {
            let ready = tx.corrections_to_settle(account, CORRECTIONS_A_TURN)?;
            let mut sales = Sales::new(Some(account));
            ready.into_iter().try_for_each(|mut record| complete(engine, tx, &name, &mut sales, &mut record))
        });
        Ok(completed.await?)
    }
}

fn complete(
    engine: &Engine,
    tx: &mut Tx<'_>,
    name: &AccountName,
    sales: &mut Sales,
    record: &mut InvoiceRecord,
) -> Result<()> {
    let source =
        StoredJson::load(tx, record)?.ok_or(Error::Internal("a waiting correction has no source"))?;
    sales.as_before(record.key);
    let defaults = source.seller_defaults.as_ref();
    let rendered = sales.render(tx, name.channel, &source.draft, defaults, record.lot.offline)?;

    if let Some(original) = rendered.awaited {
        record.delivery.awaits = Some(original.key);
        if !matches!(original.invoice.state, State::Rejected | State::Cancelled | State::Resolved) {
            return Ok(tx.save_invoice(record)?);
        }
        let message = format!(
            "The invoice that this one refers to is {}, so it has no number to quote.",
            original.invoice.state
        );
        let next_step = "Hand in a valid original under the same number, and this one follows by itself. Otherwise cancel it.";
        return blocking::block(
            tx,
            record,
            BlockReason::Original,
            Problem::new("original-not-accepted", message, next_step),
        );
    }

    // The original may have been replaced meanwhile, or an earlier correction rejected.
    let by_client = tx.client(&name.client)?.map(|client| client.allow).unwrap_or_default();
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
        let problem = Problem::new("invalid-invoice", message, "Cancel it and hand in a mended one.");
        return blocking::block(tx, record, BlockReason::Person, problem);
    };
    record.delivery.awaits = None;
    engine.attach_document(tx, name, record, &document)?;
    tx.freeze_document(record, &document.bytes)?;
    Ok(tx.change_invoice(record, State::Queued, Action::Completed)?)
}

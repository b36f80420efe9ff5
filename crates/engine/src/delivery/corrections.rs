//! Corrections that wait for their original's number, which their XML must quote.

use kwit_core::{Problem, State, connector::Halt};
use kwit_documents::Draft;
use kwit_store::{AccountName, Action, Hold, InvoiceRecord, Tx};

use super::turn::Turn;
use crate::{Engine, Error, Result, holds, intake};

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
            ready.into_iter().try_for_each(|mut record| complete(engine, tx, &name, &mut record))
        });
        Ok(completed.await?)
    }
}

fn complete(engine: &Engine, tx: &mut Tx<'_>, name: &AccountName, record: &mut InvoiceRecord) -> Result<()> {
    let source = tx.source(record.key)?.ok_or(Error::Internal("a waiting correction has no source"))?;
    let source: intake::Source = serde_json::from_slice(&source)
        .map_err(|_| Error::Internal("a correction's source cannot be read"))?;
    let draft = Draft::parse(source.invoice.get().as_bytes())
        .map_err(|_| Error::Internal("a correction's source is not valid"))?;
    let rendered = intake::render(tx, name, &draft, source.seller_defaults.as_ref(), Some(record.key))?;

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
        return holds::block(
            tx,
            record,
            Hold::Original,
            Problem::new("original-not-accepted", message, next_step),
        );
    }

    let Some(document) = rendered.reading.document else {
        let causes: Vec<_> = rendered
            .reading
            .findings
            .iter()
            .filter(|it| it.is_error())
            .map(|it| it.message.as_str())
            .collect();
        let message = format!("With its original's number the invoice is not valid: {}", causes.join(" "));
        return holds::block(
            tx,
            record,
            Hold::Person,
            Problem::new("invalid-invoice", message, "Cancel it and hand in a mended one."),
        );
    };
    record.delivery.awaits = None;
    engine.attach_document(tx, name, record, &document)?;
    tx.freeze_document(record, &document.bytes)?;
    Ok(tx.change_invoice(record, State::Queued, Action::Completed)?)
}

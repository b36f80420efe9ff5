//! Finding the earlier invoices that a JSON correction or settlement names.

use kwit_core::State;
use kwit_documents::{Draft, Original, OriginalRef, Reading, RenderContext, SellerDefaults};
use kwit_store::{AccountName, InvoiceKey, InvoiceRecord, Tx};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::admit::is_of;
use crate::Result;

/// All that a JSON invoice's XML is made from, kept so that a later change of the client's
/// defaults cannot alter an invoice that has been acknowledged.
#[derive(Serialize, Deserialize)]
pub(crate) struct Source {
    pub invoice: Box<RawValue>,
    pub seller_defaults: Option<SellerDefaults>,
}

pub(crate) struct Rendered {
    pub reading: Reading,
    /// An original that has no number from the network yet. The bytes are then provisional.
    pub awaited: Option<InvoiceRecord>,
}

/// `itself` is the correction's own row, which may share its original's number.
pub(crate) fn render(
    tx: &mut Tx<'_>,
    name: &AccountName,
    draft: &Draft,
    seller_defaults: Option<&SellerDefaults>,
    itself: Option<InvoiceKey>,
) -> Result<Rendered> {
    let found =
        draft.originals().iter().map(|named| find(tx, name, named, itself)).collect::<Result<Vec<_>>>()?;
    let describe = |record: &InvoiceRecord| {
        let it = &record.invoice;
        Original { number: it.number.clone(), issue_date: it.issue_date, network_id: it.network_id.clone() }
    };
    let originals: Vec<_> = found.iter().map(|record| record.as_ref().map(describe)).collect();
    let context =
        RenderContext { now: tx.now(), channel: Some(name.channel), seller_defaults, originals: &originals };
    let awaited = found.into_iter().flatten().find(|record| record.invoice.state != State::Accepted);
    Ok(Rendered { reading: draft.render(&context), awaited })
}

fn find(
    tx: &mut Tx<'_>,
    name: &AccountName,
    named: &OriginalRef,
    itself: Option<InvoiceKey>,
) -> Result<Option<InvoiceRecord>> {
    let mut candidates = match (named.id, &named.number) {
        (Some(id), _) => {
            let is_own = |record: &InvoiceRecord| is_of(name, &record.invoice);
            let Some(record) = tx.invoice(id)?.filter(is_own) else { return Ok(None) };
            // If it was rejected, the one that took its place is meant.
            let mut namesakes = tx.invoices_numbered(record.account, &record.invoice.number)?;
            namesakes.retain(|other| other.invoice.kind == record.invoice.kind);
            namesakes
        }
        (None, Some(number)) => tx.invoices_named(name, number)?,
        (None, None) => Vec::new(),
    };
    candidates.retain(|record| Some(record.key) != itself);
    // The first that still holds the number, or else the last that did.
    let holder = candidates.iter().position(|record| record.delivery.holds_number);
    Ok(holder.map(|at| candidates.remove(at)).or_else(|| candidates.pop()))
}

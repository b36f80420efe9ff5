//! The warning for a sale that goes to its buyer, but not to the tax office that must have it.

use kwit_core::{ClientId, Facts, Finding};
use kwit_documents::books;
use kwit_store::Tx;

use crate::Result;

pub(super) fn warning(tx: &mut Tx<'_>, client: &ClientId, facts: &Facts) -> Result<Option<Finding>> {
    let Some((channel, warning)) = books::unfiled_at_home(facts) else { return Ok(None) };
    let twins = tx.client_invoices_numbered(client, &facts.number)?;
    let is_filed = twins.iter().any(|twin| twin.invoice.channel == channel && twin.delivery.owns_number);
    Ok((!is_filed).then_some(warning))
}

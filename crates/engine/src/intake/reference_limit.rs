//! How many invoices may refer to one. Whatever happens to that one is done to them all in a single transaction.

use kwit_core::Finding;
use kwit_documents::Document;
use kwit_store::{AccountKey, Tx};

use super::StoredFile;
use crate::Result;

pub(super) const MOST_REFERRING: usize = 1000;

const RULE: &str = "too-many-corrections";

/// `name` is the number, or the network's number, of an invoice that has reached the limit.
pub(super) fn reached(name: &str) -> Finding {
    let message = format!(
        "{MOST_REFERRING} invoices refer to invoice {name} already, which is the most that Kwit takes; check \
         that this one names the right original"
    );
    Finding::error(RULE, message)
}

/// Covers every reference, also those to invoices that Kwit does not have and so does not compare it with.
pub(super) fn check(
    tx: &mut Tx<'_>,
    account: AccountKey,
    (document, file): (&Document, &StoredFile),
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let named: Vec<_> = document.facts.corrects.iter().chain(&file.advances).collect();
    if !named.is_empty() && findings.iter().all(|it| it.rule != RULE) {
        findings.extend(tx.much_referred_to(account, &named, MOST_REFERRING)?.as_deref().map(reached));
    }
    Ok(())
}

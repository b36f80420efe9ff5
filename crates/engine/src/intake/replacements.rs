//! An invoice that takes the place of an earlier one: under its number, or as its technical correction.

use kwit_core::{Facts, Replaced, Sha256, State};
use kwit_store::{AccountKey, Action, InvoiceRecord, Tx};

use crate::{Engine, Error, Result, invoices::blocking};

/// The file that a technical correction replaces.
pub(super) struct ReplacedFile {
    pub sha256: Sha256,
    /// `None` if Kwit does not have it.
    pub record: Option<InvoiceRecord>,
}

impl Engine {
    /// Finds what a technical correction names, and refuses one that the network would.
    pub(super) fn replaced_file(
        &self,
        tx: &mut Tx<'_>,
        account: AccountKey,
        named: Replaced,
        (facts, own_hash): (&Facts, Sha256),
    ) -> Result<ReplacedFile> {
        if self.connector(facts.channel)?.codes().is_none() {
            return refuse(format!("{} has no technical corrections.", self.spec(facts.channel)?.title));
        }
        let (sha256, record) = match named {
            Replaced::Invoice(id) => match tx.invoice(id)?.filter(|it| it.account == account) {
                Some(record) if record.lot.offline => (record.invoice.sha256, Some(record)),
                Some(_) => {
                    return refuse(
                        "That invoice was not issued offline, so no QR code leads to it. Hand the mended one in \
                         without `technical_correction_of`.",
                    );
                }
                None => (None, None),
            },
            Replaced::File(hash) => (Some(hash), tx.invoice_with_hash(account, hash, facts.issue_date)?),
        };
        let Some(sha256) = sha256 else {
            return refuse(
                "`technical_correction_of` names no file of this client and seller. For a file that Kwit does not \
                 have, give its SHA-256 hash.",
            );
        };
        if sha256 == own_hash {
            return refuse(
                "That is this file's own hash. Give that of the file whose QR code the buyer has.",
            );
        }
        if let Some(InvoiceRecord { invoice: it, .. }) = &record {
            if !matches!(it.state, State::Rejected | State::Cancelled) && !it.has_number_clash() {
                let (number, state) = (&it.number, it.state);
                return refuse(format!(
                    "Invoice {number} is {state}. Only one that is rejected, cancelled or has met a number clash can \
                     have a technical correction."
                ));
            }
            if it.has_number_clash() && (&it.number, &it.kind) == (&facts.number, &facts.kind) {
                let number = &it.number;
                return refuse(format!(
                    "Another invoice has the number {number}, so the correction needs a new one."
                ));
            }
        }
        if let Some(earlier) = live_replacement(tx, account, sha256)? {
            let (number, id) = (earlier.invoice.number, earlier.invoice.id);
            return refuse(format!("Invoice {number} ({id}) replaces that file already, and only one can."));
        }
        Ok(ReplacedFile { sha256, record })
    }
}

/// Refuses a file that a technical correction has replaced, since its sale would be filed twice.
pub(super) fn check_not_replaced(tx: &mut Tx<'_>, account: AccountKey, hash: Sha256) -> Result<()> {
    let Some(InvoiceRecord { invoice, .. }) = live_replacement(tx, account, hash)? else { return Ok(()) };
    let (number, id) = (invoice.number, invoice.id);
    let message =
        format!("Invoice {number} ({id}) is this file's technical correction, and takes its place.");
    Err(Error::conflict("already-replaced", message))
}

fn live_replacement(tx: &mut Tx<'_>, account: AccountKey, hash: Sha256) -> Result<Option<InvoiceRecord>> {
    Ok(tx
        .replacements_of(account, hash)?
        .into_iter()
        .find(|it| it.delivery.owns_number && it.invoice.replaces_sha256 == Some(hash)))
}

/// A new invoice has taken the place of one that is not filed: that one needs no more care, and what
/// waited for it looks for its original again.
pub(super) fn supersede(tx: &mut Tx<'_>, mut earlier: InvoiceRecord) -> Result<()> {
    earlier.delivery.superseded = true;
    if earlier.invoice.state == State::Blocked {
        // It has met a number clash, and must never be sent again.
        tx.change_invoice(&mut earlier, State::Rejected, Action::Replaced)?;
    } else {
        tx.save_invoice(&earlier)?;
    }
    blocking::resume_corrections(tx, &earlier)
}

fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::invalid("not-correctable", message))
}

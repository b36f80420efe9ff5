//! QR codes, and giving them to an invoice that an outage has caught after intake.

use std::sync::Arc;

use kwit_core::{Finding, Invoice, State};
use kwit_store::{AccountName, Action, Change, InvoiceRecord, Tx};

use super::{Decision, SeenInvoice};
use crate::{
    ClosedKey, Engine, Error, Invoices, Result,
    delivery::{
        corrections,
        review::{Finished, Review},
    },
    runtime::OpenedKey,
};

/// The warnings that say why an offline invoice lacks a code.
pub(crate) mod offline_warnings {
    pub const NO_CERTIFICATE: &str = "offline-certificate-missing";
    pub const NO_DOCUMENT: &str = "offline-codes-pending";
}

impl Invoices<'_> {
    /// Gives an invoice with no verdict both its QR codes. Any attempt from now on is flagged as offline.
    pub async fn issue_offline(self, seen: impl Into<SeenInvoice>, decision: Decision) -> Result<Invoice> {
        self.decide(seen.into(), decision, Action::IssuedOffline, Engine::issue_offline_in).await
    }
}

impl Engine {
    /// The account must be locked. A refusal has written nothing.
    pub(crate) fn issue_offline_in(
        &self,
        tx: &mut Tx<'_>,
        record: &mut InvoiceRecord,
        change: Change,
    ) -> Result<()> {
        let written = self.may_issue_offline(tx, record)?;
        if has_codes(record) {
            return Ok(());
        }
        let was_offline = record.lot.offline;
        tx.flag_offline(record)?;
        match written {
            Some(finished) => corrections::freeze(self, tx, record, &finished)?,
            None => {
                self.make_codes(tx, record)?;
                if was_offline && !has_codes(record) {
                    return Ok(());
                }
                tx.save_details(record)?;
            }
        }
        Ok(tx.change_invoice(record, record.invoice.state, change)?)
    }

    /// Gives the document of a correction that has none yet, and need not wait for it once it is offline.
    pub(crate) fn may_issue_offline(
        &self,
        tx: &mut Tx<'_>,
        record: &InvoiceRecord,
    ) -> Result<Option<Arc<Finished>>> {
        let invoice = &record.invoice;
        let refuse = |message: String| Err(Error::conflict("no-offline-codes", message));
        if self.connector(invoice.channel)?.codes().is_none() {
            return refuse(format!(
                "{} has no offline invoices, and no QR codes.",
                self.spec(invoice.channel)?.title
            ));
        }
        match invoice.state {
            State::Accepted => {
                return refuse("The invoice is accepted, so it needs no offline codes.".to_owned());
            }
            state if state.is_given_up() => {
                return refuse(format!("The invoice is {state}, so its codes would lead nowhere."));
            }
            _ if invoice.has_number_clash() => {
                return refuse("Another invoice has its number, so its codes would lead nowhere.".to_owned());
            }
            _ => {}
        }
        let mut offline = record.clone();
        offline.lot.offline = true;
        match self.review_if_unwritten(tx, &offline)? {
            None => Ok(None),
            Some(Review::Ready(finished)) => Ok(Some(finished)),
            Some(Review::Waits(original)) => {
                Err(Error::conflict("document-pending", corrections::why_codes_wait(&original.invoice)))
            }
            Some(Review::Orphaned(_, problem) | Review::Unfit(problem)) => refuse(problem.message),
        }
    }

    /// `None` if the seller has no credential, or its network no codes. Ends with [`Error::KeysClosed`] unless
    /// the key is open.
    pub(crate) fn offline_key(&self, tx: &mut Tx<'_>, name: &AccountName) -> Result<Option<Arc<OpenedKey>>> {
        if self.connector(name.channel)?.codes().is_none() {
            return Ok(None);
        }
        let Some(login) = self.login(tx, name)? else { return Ok(None) };
        let key = ClosedKey { client: name.client.clone(), channel: name.channel, material: login.material };
        Ok(self.opened(vec![key])?.pop())
    }

    /// Sets the QR links of an invoice whose bytes are fixed.
    pub(crate) fn make_codes(&self, tx: &mut Tx<'_>, record: &mut InvoiceRecord) -> Result<()> {
        let codes = self.connector(record.invoice.channel)?.codes();
        let Some((codes, sha256)) = codes.zip(record.invoice.sha256) else { return Ok(()) };
        let name = record.account_name()?;
        let key = if record.lot.offline { self.offline_key(tx, &name)? } else { None };
        let signer =
            key.as_ref().and_then(|key| key.offline_signer.as_deref()).filter(|it| it.is_valid_at(tx.now()));
        let invoice = &mut record.invoice;
        invoice.qr = codes.links(&name.seller, invoice.issue_date, sha256, signer);
        let outdated = [offline_warnings::NO_CERTIFICATE, offline_warnings::NO_DOCUMENT];
        invoice.warnings.retain(|warning| !outdated.contains(&warning.rule.as_str()));
        if record.lot.offline && invoice.qr.certificate.is_none() {
            let message = "The seller's credential has no `offline_certificate` of the Offline kind that is in force, so there \
                           is no second QR code for a printed copy. Add one, and ask for the codes again.";
            invoice.warnings.push(Finding::warning(offline_warnings::NO_CERTIFICATE, message));
        }
        Ok(())
    }
}

pub(super) fn has_codes(record: &InvoiceRecord) -> bool {
    record.lot.offline && record.invoice.qr.certificate.is_some()
}

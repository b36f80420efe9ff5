//! Whoever is mailed an invoice is also mailed what corrects or replaces it.

use kwit_core::{CopyState, EmailAddress, Invoice, InvoiceCopy, Language, Party};
use kwit_store::{Change, CopyRecord, InvoiceRecord, Tx};

use super::{Destination, MOST_COPIES, decisions::save};
use crate::{Added, Engine, Error, Result};

/// Those of `earlier`'s mails that an invoice for `buyer` takes over. Another buyer's mailbox must never get it. A consumer
/// with another name may be the same person or not, so its copy has no address until somebody gives one.
pub(crate) fn taken_over(earlier: &Invoice, buyer: &Party) -> Vec<InvoiceCopy> {
    let is_known = is_same_buyer(&earlier.buyer, buyer);
    let mails = earlier
        .copies
        .iter()
        .filter(|it| it.channel.is_none() && it.is_wanted() && earlier.buyer.tax_id == buyer.tax_id);
    mails.map(|it| InvoiceCopy { email: it.email.clone().filter(|_| is_known), ..it.clone() }).collect()
}

fn is_same_buyer(one: &Party, other: &Party) -> bool {
    one.tax_id == other.tax_id && (one.tax_id.is_some() || one.name == other.name)
}

/// A person's word, after intake, on where an invoice is to be mailed.
pub(super) struct Address {
    pub email: EmailAddress,
    pub lang: Language,
    /// The address that this one takes the place of. It also does that for a copy that has none.
    pub wrong: Option<EmailAddress>,
    pub change: Change,
}

impl Engine {
    /// Mails the invoice and its corrections there. Its account must be locked.
    pub(super) fn mail_to(
        &self,
        tx: &mut Tx<'_>,
        mut invoice: InvoiceRecord,
        to: &Address,
        again: bool,
    ) -> Result<Added<InvoiceCopy>> {
        let added = self.readdress(tx, &mut invoice, to, (again, false))?;
        let original = &invoice.invoice;
        for key in tx.invoices_referring_to(invoice.account, &original.number)? {
            let mut other = tx.invoice_at(key)?;
            let it = &other.invoice;
            let corrects =
                key != invoice.key && it.corrects.iter().any(|named| named.number == original.number);
            if corrects && !it.state.is_given_up() && is_same_buyer(&it.buyer, &original.buyer) {
                self.readdress(tx, &mut other, to, (false, true))?;
            }
        }
        Ok(added)
    }

    fn readdress(
        &self,
        tx: &mut Tx<'_>,
        invoice: &mut InvoiceRecord,
        to: &Address,
        (again, is_inherited): (bool, bool),
    ) -> Result<Added<InvoiceCopy>> {
        let is_misdirected = |it: &InvoiceCopy| {
            let has_wrong_address =
                it.email.is_none() || to.wrong.as_ref().is_some_and(|wrong| it.is_mailed_to(wrong));
            it.channel.is_none() && has_wrong_address && it.state.is_open() && !it.is_in_doubt()
        };
        for seen in invoice.invoice.copies.iter().filter(|it| is_misdirected(it)) {
            let locked = tx.copy(seen.id)?.map(|it| tx.lock_copy(it.key)).transpose()?.flatten();
            if let Some(record) = locked.filter(|it| is_misdirected(&it.copy)) {
                save(tx, record, CopyState::Cancelled, to.change.clone())?;
            }
        }
        let stands = |it: &&InvoiceCopy| match it.state {
            CopyState::Cancelled | CopyState::Resolved => false,
            CopyState::Sent => !again,
            _ => true,
        };
        if let Some(same) =
            invoice.invoice.copies.iter().filter(|it| it.is_mailed_to(&to.email)).rfind(stands)
        {
            return Ok(Added { item: same.clone(), is_new: false });
        }
        if invoice.invoice.copies.len() >= MOST_COPIES {
            return Err(Error::conflict(
                "not-copyable",
                format!("An invoice has at most {MOST_COPIES} copies."),
            ));
        }
        let new = self.new_copy(invoice, Destination::Mail(Some(to.email.clone()), to.lang), tx.now());
        let mut record = CopyRecord { is_inherited, ..new };
        (record.copy.decided_by, record.copy.decision_note) =
            (to.change.actor.clone(), to.change.note.clone());
        invoice.has_copies = true;
        tx.save_details(invoice)?;
        tx.add_copy(&record, None)?;
        Ok(Added { item: record.copy, is_new: true })
    }
}

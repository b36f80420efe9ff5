//! Whoever is mailed an invoice is also mailed what corrects or replaces it.

use kwit_core::{CopyState, EmailAddress, Invoice, InvoiceCopy, Language, Party, Problem};
use kwit_store::{Change, CopyRecord, InvoiceRecord, Tx};

use super::{Destination, MOST_COPIES, decisions::save};
use crate::{Added, Engine, Error, Result};

/// A correction may name thousands of invoices, which all have one buyer.
const ORIGINALS_LOOKED_AT: usize = 20;
/// Each correction's copy waits for the one before it, so only the latest matter.
const CORRECTIONS_LOOKED_AT: usize = 5;

fn corrected_numbers(invoice: &Invoice) -> impl Iterator<Item = &String> {
    invoice.corrects.iter().map(|it| &it.number)
}

/// The invoices that it corrects.
fn originals_of(tx: &mut Tx<'_>, invoice: &InvoiceRecord) -> Result<Vec<InvoiceRecord>> {
    let mut originals = Vec::new();
    for number in corrected_numbers(&invoice.invoice).take(ORIGINALS_LOOKED_AT) {
        originals.extend(tx.invoices_numbered(invoice.account, number)?);
    }
    originals.retain(|it| it.key != invoice.key && it.delivery.owns_number);
    Ok(originals)
}

/// The copies that `copy`'s recipient must have first: those of the invoices that its own corrects, and those that are
/// still owed of their earlier corrections.
pub(super) fn copies_before(
    tx: &mut Tx<'_>,
    invoice: &InvoiceRecord,
    copy: &InvoiceCopy,
) -> Result<Vec<InvoiceCopy>> {
    let mut before: Vec<_> =
        originals_of(tx, invoice)?.into_iter().flat_map(|it| it.invoice.copies).collect();
    let Some(first) = invoice.invoice.corrects.first() else { return Ok(before) };
    let keys = tx.invoices_referring_to(invoice.account, &first.number)?;
    for key in keys.into_iter().rev().filter(|&key| key < invoice.key).take(CORRECTIONS_LOOKED_AT) {
        let earlier = tx.invoice_at(key)?.invoice;
        // One that names other invoices too may itself be waiting for this one.
        let is_sibling = corrected_numbers(&earlier).eq(corrected_numbers(&invoice.invoice));
        if is_sibling && earlier.may_be_copied() {
            before.extend(
                earlier.copies.into_iter().filter(|it| it.state.is_open() || it.state.is_under_way()),
            );
        }
    }
    before.retain(|it| it.has_recipient_of(copy));
    Ok(before)
}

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
    /// Whether `wrong` is a stranger's that has been mailed already, so that the buyer lacks all that went there.
    pub was_delivered: bool,
    pub change: Change,
}

impl Address {
    /// Whether the copy is to go here instead of where it was going.
    fn replaces(&self, it: &InvoiceCopy) -> bool {
        let has_wrong_address =
            it.email.is_none() || self.wrong.as_ref().is_some_and(|wrong| it.is_mailed_to(wrong));
        let is_open = it.channel.is_none() && it.state.is_open() && !it.is_in_doubt();
        has_wrong_address && (is_open || self.was_delivered && it.is_mailed())
    }
}

impl Engine {
    /// Mails the invoice and its corrections there, and the invoices that it corrects if they lack that address too.
    /// Its account must be locked.
    pub(super) fn mail_to(
        &self,
        tx: &mut Tx<'_>,
        mut invoice: InvoiceRecord,
        to: &Address,
        again: bool,
    ) -> Result<Added<InvoiceCopy>> {
        let added = self.readdress(tx, &mut invoice, to, (again, false))?;
        self.mail_corrections(tx, &invoice, to, added.is_new && !again)?;
        for mut original in originals_of(tx, &invoice)? {
            let it = &original.invoice;
            if is_same_buyer(&it.buyer, &invoice.invoice.buyer)
                && it.copies.iter().any(|copy| to.replaces(copy))
            {
                let is_new = self.readdress(tx, &mut original, to, (false, false))?.is_new;
                self.mail_corrections(tx, &original, to, is_new)?;
            }
        }
        Ok(added)
    }

    /// Unless the original `is_new` to that address, what a person has decided about a correction's copy stands.
    fn mail_corrections(
        &self,
        tx: &mut Tx<'_>,
        original: &InvoiceRecord,
        to: &Address,
        is_new: bool,
    ) -> Result<()> {
        let Invoice { number, buyer, .. } = &original.invoice;
        for key in tx.invoices_referring_to(original.account, number)? {
            let mut other = tx.invoice_at(key)?;
            let it = &other.invoice;
            let corrects = key != original.key && corrected_numbers(it).any(|named| named == number);
            let is_settled = !is_new
                && it.copies.iter().any(|copy| copy.is_mailed_to(&to.email))
                && !it.copies.iter().any(|copy| to.replaces(copy));
            if corrects && !is_settled && !it.state.is_given_up() && is_same_buyer(&it.buyer, buyer) {
                self.readdress(tx, &mut other, to, (false, true))?;
            }
        }
        Ok(())
    }

    fn readdress(
        &self,
        tx: &mut Tx<'_>,
        invoice: &mut InvoiceRecord,
        to: &Address,
        (again, is_inherited): (bool, bool),
    ) -> Result<Added<InvoiceCopy>> {
        for seen in invoice.invoice.copies.iter().filter(|it| to.replaces(it)) {
            let locked = tx.copy(seen.id)?.map(|it| tx.lock_copy(it.key)).transpose()?.flatten();
            if let Some(record) = locked.filter(|it| to.replaces(&it.copy)) {
                let (state, problem) = match record.copy.state {
                    CopyState::Sent => (CopyState::Sent, Some(wrong_address())),
                    _ => (CopyState::Cancelled, None),
                };
                save(tx, record, (state, problem), to.change.clone())?;
            }
        }
        let stands = |it: &&InvoiceCopy| match it.state {
            CopyState::Cancelled | CopyState::Resolved => false,
            CopyState::Sent => !again && it.is_wanted(),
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

fn wrong_address() -> Problem {
    Problem::new(
        InvoiceCopy::WRONG_ADDRESS,
        "It went to a wrong address. No correction will follow it there.",
        "Ask whoever has that address to delete it.",
    )
}

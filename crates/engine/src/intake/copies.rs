//! The copies that an invoice gets at intake: those that are asked for, and those that follow its original's.

use std::time::Duration;

use kwit_core::{
    Doubt, Finding, Invoice, InvoiceCopy, InvoiceId, Problem, State, deadline::Announcement, waits::after,
};
use kwit_documents::{Addressee, Document, IntakeOptions};
use kwit_store::{AccountName, CopyRecord, InvoiceKey, InvoiceRecord, Packed, Tx};

use super::{StoredFile, completed::Completed, locked_account::LockedAccount, replacements::ReplacedFile};
use crate::{
    Engine, Error, Result,
    copies::{Destination, address_of, is_outage_announced, no_address, taken_over},
};

/// With no outage announced, an offline invoice has this long to get its verdict before its copy goes without one. So
/// the buyer seldom gets one that is rejected a moment later.
const OFFLINE_GRACE: Duration = Duration::from_secs(60);

const COPY_WAITS: &str = "copy-waits";

/// What an invoice's copies are made from. All but `inherited` is worked out ahead of its transaction.
#[derive(Default)]
pub(super) struct CopyInputs {
    /// Read only if a mail is asked for.
    pub addressee: Option<Addressee>,
    /// The invoice as written for a second channel, and the account there.
    pub second: Option<(Packed, kwit_core::Facts)>,
    /// The mailed copies of the invoices that it corrects.
    pub inherited: Vec<InvoiceCopy>,
}

/// Where a copy goes, and whether only because its original's did.
pub(super) type Planned = (Destination, bool);

impl CopyInputs {
    pub fn of(options: &IntakeOptions, document: &Document, copy: Option<Document>) -> Result<Self> {
        Ok(Self {
            addressee: options.copy_to_email.as_ref().and_then(|_| Addressee::read(&document.bytes)),
            second: copy.map(|it| Ok::<_, Error>((Packed::of(&it.bytes)?, it.facts))).transpose()?,
            inherited: Vec::new(),
        })
    }

    pub fn store(&self, tx: &mut Tx<'_>, invoice: InvoiceKey, copies: Vec<CopyRecord>) -> Result<()> {
        for record in copies {
            let document =
                self.second.as_ref().filter(|_| record.copy.channel.is_some()).map(|(packed, _)| packed);
            tx.add_copy(&CopyRecord { invoice, ..record }, document)?;
        }
        Ok(())
    }
}

impl Engine {
    /// It adds to the findings what would hold a copy up.
    pub(super) fn plan_copies(
        &self,
        tx: &mut Tx<'_>,
        name: &AccountName,
        (namesakes, replaced): (&[InvoiceRecord], Option<&ReplacedFile>),
        it: &mut Completed,
    ) -> Result<Vec<Planned>> {
        let latest = namesakes
            .iter()
            .filter(|earlier| earlier.invoice.kind == it.document.facts.kind)
            .max_by_key(|earlier| earlier.key);
        let rejected = latest.filter(|it| it.invoice.state == State::Rejected);
        let mended = replaced.and_then(|it| it.record.as_ref()).or(rejected);
        let asked_before = mended.map(|earlier| take_over_from(tx, &earlier.invoice, it)).transpose()?;
        let mut planned = mails(it, &asked_before.unwrap_or_default());
        if !planned.is_empty()
            && let Err(problem) = self.copy_sender(tx, &name.client)?
        {
            it.findings.push(waits("copy_to_email", &problem));
        }
        if let Some((_, facts)) = &it.copies.second {
            let second = AccountName::of(&name.client, facts);
            self.connector(second.channel)?;
            let namesakes =
                tx.account_key(&second)?.map(|key| tx.invoices_numbered(key, &facts.number)).transpose()?;
            if let Some(other) = holder(namesakes.unwrap_or_default(), &facts.kind) {
                let message = format!(
                    "invoice {other} has been handed in for {} under this number, so no copy can go there",
                    second.channel
                );
                it.findings.push(Finding::error("duplicate-number", message).at("copy_to_channel", None));
            }
            it.findings.extend(
                self.credential_problem(tx, &second)?.map(|problem| waits("copy_to_channel", &problem)),
            );
            planned.push((Destination::Channel(second.channel), it.options.copy_to_channel.is_none()));
        }
        Ok(planned)
    }

    /// Lists them on the invoice, which is not stored yet.
    pub(super) fn copies_at_intake(
        &self,
        invoice: &mut InvoiceRecord,
        planned: Vec<Planned>,
        announcements: &[Announcement],
    ) -> Vec<CopyRecord> {
        let now = invoice.invoice.created_at;
        let grace = if is_outage_announced(announcements, now) { Duration::ZERO } else { OFFLINE_GRACE };
        let copy = |(to, is_inherited)| {
            let record = self.new_copy(invoice, to, now);
            CopyRecord { is_inherited, due_at: record.due_at.map(|at| after(at, grace)), ..record }
        };
        let copies: Vec<_> = planned.into_iter().map(copy).collect();
        invoice.invoice.copies = copies.iter().map(|it| it.copy.clone()).collect();
        invoice.has_copies = !copies.is_empty();
        copies
    }

    /// Queues a copy on its second channel. It was checked with its invoice, so only its number can refuse it.
    pub(crate) fn admit_copy(
        &self,
        tx: &mut Tx<'_>,
        (name, of): (&AccountName, InvoiceId),
        (document, file): (Document, StoredFile),
        maybe_sent: bool,
    ) -> Result<InvoiceRecord> {
        let locked = LockedAccount::lock(self, tx, name, &[])?;
        if let Some(other) =
            holder(tx.invoices_numbered(locked.key, &document.facts.number)?, &document.facts.kind)
        {
            return Err(Error::DuplicateNumber(other));
        }
        let (options, findings, copies) = Default::default();
        let it = Completed {
            options,
            content_hash: file.sha256,
            document,
            file,
            findings,
            source: None,
            copies,
            awaited: None,
        };
        let mut record = self.new_record(tx, &locked, &it, None);
        (record.lot.copy, record.invoice.copy_of) = (true, Some(of));
        record.delivery.maybe_filed |= maybe_sent;
        self.attach_document(tx, &mut record, &it.document, it.file.sha256)?;
        tx.add_invoice(&mut record, Some(&it.file.packed), None)?;
        tx.wake_account(locked.key, tx.now())?;
        Ok(record)
    }
}

/// Gives the mails that were asked for with the invoice that this one mends. The options are no part of the content,
/// so they are easily forgotten.
fn take_over_from(tx: &mut Tx<'_>, mended: &Invoice, it: &mut Completed) -> Result<Vec<InvoiceCopy>> {
    let (mut asked, mut has_followed) = (Vec::new(), false);
    for copy in taken_over(mended, &it.document.facts.buyer) {
        // One that followed an original's copy goes by the original, whose address may have changed since.
        match tx.copy(copy.id)?.is_some_and(|record| record.is_inherited) {
            true => has_followed = true,
            false => asked.push(copy),
        }
    }
    if !asked.is_empty() && !has_followed {
        it.copies.inherited.clear();
    }
    // A correction gets its channel from its original.
    if let Some(second) =
        mended.second_channel().filter(|_| it.copies.second.is_none() && mended.corrects.is_empty())
    {
        let message = format!(
            "the invoice that this one mends was to go on {second} too; give `copy_to_channel` again, since it cannot be added later"
        );
        it.findings.push(Finding::doubt(Doubt::CopyLeftOut, message));
    }
    Ok(asked)
}

/// An address that is asked for now takes the place of all others.
fn mails(
    Completed { options, copies, findings, .. }: &mut Completed,
    asked_before: &[InvoiceCopy],
) -> Vec<Planned> {
    let asked = options.copy_to_email.as_ref().zip(copies.addressee.as_ref());
    let address = asked.and_then(|(recipient, addressee)| address_of(recipient, addressee));
    let earlier =
        copies.inherited.iter().map(|it| (it, true)).chain(asked_before.iter().map(|it| (it, false)));
    let mut distinct = Vec::<(&InvoiceCopy, bool)>::new();
    for (it, is_inherited) in earlier.filter(|_| address.is_none()) {
        let is_new = !distinct.iter().any(|(other, _)| other.has_recipient_of(it));
        distinct.extend(is_new.then_some((it, is_inherited)));
    }
    let follow = |(it, is_inherited): (&InvoiceCopy, bool)| {
        Some((Destination::Mail(it.email.clone(), options.copy_lang.or(it.lang)?), is_inherited))
    };
    let planned: Vec<_> = distinct.into_iter().filter_map(follow).collect();
    let Some((_, addressee)) = asked.filter(|_| planned.is_empty()) else { return planned };
    if address.is_none() && addressee.can_fetch {
        let message =
            "the invoice gives no mail address for the buyer, who gets it from the network; no copy is sent";
        findings.push(Finding::warning("copy-no-address", message).at("copy_to_email", None));
        return planned;
    }
    findings.extend(address.is_none().then(|| waits("copy_to_email", &no_address())));
    vec![(Destination::Mail(address, options.copy_lang.unwrap_or(addressee.language())), false)]
}

fn holder(namesakes: Vec<InvoiceRecord>, kind: &str) -> Option<InvoiceId> {
    namesakes
        .into_iter()
        .find(|it| it.delivery.owns_number && it.invoice.kind == kind)
        .map(|it| it.invoice.id)
}

fn waits(option: &str, problem: &Problem) -> Finding {
    let message = ["The copy will have to wait.", &problem.message, &problem.next_step].join(" ");
    Finding::warning(COPY_WAITS, message).at(option, None)
}

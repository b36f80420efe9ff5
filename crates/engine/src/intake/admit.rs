//! Storing checked invoices: whose they are, whether they are new, and where they start.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use kwit_core::{
    Finding, Id, Invoice, InvoiceId, Party, Problem, Qr, Sha256, State, connector::Lot,
    deadline::Announcement, waits::after,
};
use kwit_documents::Document;
use kwit_store::{AccountKey, AccountName, Action, Delivery, Hold, InvoiceRecord, Tx};
use serde_json::value::RawValue;

use super::{
    Intake, Source, Taken,
    check::{Checked, Outcome},
    render,
};
use crate::{Engine, Error, Result, holds};

pub(super) struct Admission {
    pub upload: Option<Id>,
    /// How soon a worker should look at the new invoices.
    pub due_in: Duration,
    pub idempotency_key: Option<String>,
    /// In a dry run, what earlier chunks took and this one has to meet.
    pub rehearsed: Vec<InvoiceRecord>,
}

pub(super) struct Admitted {
    pub results: Vec<Intake>,
    pub accounts: Vec<AccountKey>,
}

/// A locked account, and what all its new invoices have in common.
struct Counter {
    key: AccountKey,
    name: AccountName,
    credential_problem: Option<Problem>,
    announcements: Vec<Announcement>,
    has_news: bool,
}

impl Engine {
    /// A submission that is refused writes nothing and does not hold up the rest.
    pub(super) fn admit(
        &self,
        tx: &mut Tx<'_>,
        checked: Vec<Outcome>,
        admission: &Admission,
    ) -> Result<Admitted> {
        let mut routes = BTreeMap::new();
        for it in checked.iter().flatten() {
            if let std::collections::btree_map::Entry::Vacant(entry) = routes.entry(it.routing()) {
                entry.insert(own_fault(
                    self.connector(it.document.facts.channel).and_then(|_| it.account(tx)),
                )?);
            }
        }
        // In one order, so that two uploads cannot deadlock.
        let names: std::collections::BTreeSet<_> = routes.values().flatten().collect();
        let mut counters = BTreeMap::new();
        for name in names {
            let counter = Counter {
                key: tx.lock_account(name)?,
                name: name.clone(),
                credential_problem: self.credential_problem(tx, name)?,
                announcements: tx.binding_announcements(name.channel)?,
                has_news: false,
            };
            for earlier in admission.rehearsed.iter().filter(|it| is_of(name, &it.invoice)) {
                tx.add_invoice(&mut InvoiceRecord { account: counter.key, ..earlier.clone() }, None, None)?;
            }
            counters.insert(name, counter);
        }

        let mut results = Vec::with_capacity(checked.len());
        for outcome in checked {
            results.push(own_fault(outcome.map_err(|refusal| refusal.error).and_then(|checked| {
                let unrouted = || Error::Internal("an invoice was not routed");
                let name =
                    routes.get(&checked.routing()).ok_or_else(unrouted)?.as_ref().map_err(Error::clone)?;
                self.admit_once(tx, counters.get_mut(name).ok_or_else(unrouted)?, checked, admission)
            }))?);
        }

        let accounts: Vec<_> = counters.values().filter(|it| it.has_news).map(|it| it.key).collect();
        for &account in &accounts {
            tx.note_arrival(account)?;
            tx.wake_account(account, after(tx.now(), admission.due_in))?;
        }
        Ok(Admitted { results, accounts })
    }

    /// The warnings and deadline that an invoice would get.
    pub(super) fn foresee(
        &self,
        tx: &mut Tx<'_>,
        mut checked: Checked,
    ) -> Result<(Vec<Finding>, Option<Timestamp>)> {
        let name = checked.account(tx)?;
        look_up_originals(tx, &name, &mut checked)?;
        let deadline = self.config.deadlines.of(name.channel, checked.document.facts.issue_date);
        Ok((checked.warnings, deadline.map(|it| it.deadline_at)))
    }

    fn admit_once(
        &self,
        tx: &mut Tx<'_>,
        counter: &mut Counter,
        checked: Checked,
        admission: &Admission,
    ) -> Intake {
        let (client, content) = (counter.name.client.clone(), checked.content_hash);
        let key = admission.idempotency_key.as_deref();
        let (record, repeated) = match key.map(|key| tx.first_use(&client, key)).transpose()?.flatten() {
            Some((first, invoice)) if first == content => (tx.invoice_at(invoice)?, true),
            Some(_) => {
                return Err(Error::invalid(
                    "idempotency-key-reused",
                    "This `Idempotency-Key` was first used for another invoice.",
                ));
            }
            None => {
                let (record, repeated) = self.admit_new(tx, counter, checked, admission.upload)?;
                key.map_or(Ok(()), |key| tx.note_first_use(&client, key, content, record.key))?;
                (record, repeated)
            }
        };
        Ok(Taken { invoice: record.invoice, repeated })
    }

    fn admit_new(
        &self,
        tx: &mut Tx<'_>,
        counter: &mut Counter,
        mut checked: Checked,
        upload: Option<Id>,
    ) -> Result<(InvoiceRecord, bool)> {
        let facts = &checked.document.facts;
        let mut namesakes = tx.invoices_numbered(counter.key, &facts.number)?;
        namesakes.retain(|record| record.invoice.kind == facts.kind);
        let is_same = |record: &&InvoiceRecord| {
            record.has_content(checked.content_hash) && record.invoice.state != State::Cancelled
        };
        if let Some(same) = namesakes.iter().find(is_same) {
            return Ok((same.clone(), true));
        }
        if let Some(holder) = namesakes.iter().find(|record| record.delivery.holds_number) {
            return Err(Error::DuplicateNumber(holder.invoice.id));
        }

        let awaited = look_up_originals(tx, &counter.name, &mut checked)?;
        let replaced =
            checked.options.technical_correction_of.map(|id| replaceable(tx, counter.key, id)).transpose()?;
        let mut record = self.new_record(tx, counter, &checked, upload);
        record.replaces = replaced.as_ref().and_then(|it| it.invoice.sha256);
        match awaited {
            Some(original) => record.delivery.awaits = Some(original.key),
            None => self.attach_document(tx, &counter.name, &mut record, &checked.document)?,
        }
        let bytes = record.invoice.sha256.map(|_| checked.document.bytes.as_slice());
        tx.add_invoice(&mut record, bytes, source(&checked)?.as_deref())?;
        counter.has_news = true;
        namesakes.into_iter().chain(replaced).try_for_each(|earlier| supersede(tx, earlier))?;
        Ok((record, false))
    }

    fn new_record(
        &self,
        tx: &Tx<'_>,
        counter: &Counter,
        checked: &Checked,
        upload_id: Option<Id>,
    ) -> InvoiceRecord {
        let (now, facts, options) = (tx.now(), checked.document.facts.clone(), checked.options.clone());
        let technical_correction = options.technical_correction_of.is_some();
        let lot = Lot {
            mode: options.mode.unwrap_or_default(),
            offline: options.issued_offline.unwrap_or(false) || technical_correction,
            attachment: facts.has_attachment,
            technical_correction,
        };
        let deadlines = &self.config.deadlines;
        let problem = counter.credential_problem.clone();
        let delivery = Delivery {
            hold: problem.as_ref().map(|_| Hold::Credential),
            holds_number: true,
            ..Delivery::default()
        };
        let mut invoice = Invoice {
            id: InvoiceId::new(now, &*self.random),
            version: 1,
            client: counter.name.client.clone(),
            external_id: options.external_id,
            metadata: options.metadata.unwrap_or_default(),
            upload_id,
            channel: facts.channel,
            state: if problem.is_some() { State::Blocked } else { State::Queued },
            number: facts.number,
            kind: facts.kind,
            issue_date: facts.issue_date,
            seller: Party { tax_id: Some(facts.seller), name: facts.seller_name },
            buyer: facts.buyer,
            currency: facts.currency,
            total: facts.total,
            corrects: facts.corrects,
            sha256: None,
            network_id: None,
            proof: None,
            accepted_at: None,
            receipt_ready: false,
            mode: lot.mode,
            issued_offline: lot.offline,
            marked_offline: false,
            technical_correction_of: options.technical_correction_of,
            qr: Qr::default(),
            deadline_at: deadlines.of(facts.channel, facts.issue_date).map(|it| it.deadline_at),
            extended_deadline_at: deadlines.extended(
                facts.channel,
                facts.issue_date,
                &counter.announcements,
                now,
            ),
            late: false,
            problem,
            warnings: checked.warnings.clone(),
            next_attempt_at: None,
            created_at: now,
            updated_at: now,
        };
        invoice.late = invoice.is_late(now);
        let content_hash = checked.content_hash;
        InvoiceRecord {
            key: Default::default(),
            account: counter.key,
            lot,
            content_hash,
            size: 0,
            replaces: None,
            invoice,
            delivery,
        }
    }

    /// Sets all that depends on the invoice's final bytes.
    pub(crate) fn attach_document(
        &self,
        tx: &mut Tx<'_>,
        name: &AccountName,
        record: &mut InvoiceRecord,
        document: &Document,
    ) -> Result<()> {
        let sha256 = Sha256::of(&document.bytes);
        let signer =
            if record.lot.offline { self.login(tx, name)?.map(|login| login.material) } else { None };
        let invoice = &mut record.invoice;
        invoice.qr = self.connector(name.channel)?.qr_links(&document.facts, sha256, signer.as_ref());
        if record.lot.offline && invoice.qr.certificate.is_none() {
            let message = "The seller's credential has no `offline_certificate`, so there is no second QR code for a printed copy.";
            invoice.warnings.push(Finding::warning("offline-certificate-missing", message));
        }
        invoice.sha256 = Some(sha256);
        invoice.corrects.clone_from(&document.facts.corrects);
        record.size = document.bytes.len().try_into().unwrap_or(u32::MAX);
        Ok(())
    }
}

pub(super) fn is_of(name: &AccountName, invoice: &Invoice) -> bool {
    invoice.client == name.client
        && invoice.channel == name.channel
        && invoice.seller.tax_id.as_ref() == Some(&name.seller)
}

/// Parts a submission's own fault, which is its result, from ours, which ends the transaction.
fn own_fault<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error) if error.is_ours() => Err(error),
        result => Ok(result),
    }
}

/// Renders a JSON invoice again with the originals that it names, and gives one to wait for.
fn look_up_originals(
    tx: &mut Tx<'_>,
    name: &AccountName,
    checked: &mut Checked,
) -> Result<Option<InvoiceRecord>> {
    let Some((draft, defaults)) = checked.draft.as_ref().filter(|(draft, _)| !draft.originals().is_empty())
    else {
        return Ok(None);
    };
    let rendered = render(tx, name, draft, defaults.as_ref(), None)?;
    let Some(document) = rendered.reading.document else {
        return Err(Error::InvalidInvoice(rendered.reading.findings));
    };
    (checked.document, checked.warnings) = (document, rendered.reading.findings);
    Ok(rendered.awaited)
}

fn source(checked: &Checked) -> Result<Option<Vec<u8>>> {
    let Some((draft, defaults)) = &checked.draft else { return Ok(None) };
    let written = serde_json::from_slice::<Box<RawValue>>(&draft.canonical())
        .and_then(|invoice| serde_json::to_vec(&Source { invoice, seller_defaults: defaults.clone() }));
    written.map(Some).map_err(|_| Error::Internal("an invoice's source cannot be written"))
}

/// The invoice that a technical correction may replace.
fn replaceable(tx: &mut Tx<'_>, account: AccountKey, id: InvoiceId) -> Result<InvoiceRecord> {
    let fits =
        |it: &InvoiceRecord| it.account == account && it.invoice.state == State::Rejected && it.lot.offline;
    tx.invoice(id)?.filter(fits).ok_or_else(|| {
        let message = "`technical_correction_of` must name a rejected invoice of the same client and seller that was issued offline.";
        Error::invalid("not-correctable", message)
    })
}

/// A new invoice has taken the place of a rejected or cancelled one: that one needs no more care,
/// and what waited for it looks for its original again.
fn supersede(tx: &mut Tx<'_>, mut earlier: InvoiceRecord) -> Result<()> {
    earlier.delivery.superseded = true;
    tx.save_invoice(&earlier)?;
    let waiting =
        tx.corrections_awaiting(&earlier)?.into_iter().filter(|it| it.delivery.hold == Some(Hold::Original));
    waiting.into_iter().try_for_each(|mut correction| holds::resume(tx, &mut correction, Action::Resumed))
}

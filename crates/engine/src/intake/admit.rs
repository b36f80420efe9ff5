//! Storing checked invoices: whose they are, whether they are new, and where they start.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use jiff::Timestamp;
use kwit_core::{Channel, Corrected, Finding, Id, Invoice, InvoiceId, State, waits::after};
use kwit_store::{AccountKey, AccountName, InvoiceKey, InvoiceRecord, Packed, Tx};

use super::{
    Allowance, Intake, Sales, Taken,
    check::{CheckFailure, CheckResult, Checked},
    comparison::Comparison,
    completed::{Completed, complete},
    locked_account::{FirstUses, LockedAccount},
    lookups::UnstoredInvoice,
    owner::Owner,
    repeats, replacements,
};
use crate::{Engine, Error, Result, delivery::corrections, invoices::offline_warnings};

#[derive(Default)]
pub(super) struct Admission {
    pub upload: Option<Id>,
    /// How soon a worker should look at the new invoices.
    pub due_in: Duration,
    /// In a dry run, the invoices from earlier chunks that this chunk repeats or refers to.
    pub remembered: Vec<UnstoredInvoice>,
    /// Whether their corrections were too many to bring along, so that nothing can be compared here.
    pub lacks_corrections: bool,
}

pub(super) struct Admitted {
    pub results: Vec<Intake>,
    pub accounts: Vec<AccountKey>,
    pub unready: Option<Unready>,
    /// Those that each new settlement deducts.
    pub advances: BTreeMap<InvoiceId, Vec<Corrected>>,
}

/// The invoice at which a transaction stopped, since it needs slow work done first.
pub(super) struct Unready {
    pub invoice: Checked,
    pub cause: Error,
    /// Those after it.
    pub rest: Vec<CheckResult>,
}

impl Engine {
    /// A submission that is refused writes nothing and does not hold up the rest.
    pub(super) fn admit(
        &self,
        tx: &mut Tx<'_>,
        checked: Vec<CheckResult>,
        admission: &Admission,
    ) -> Result<Admitted> {
        let remembered: Vec<_> = admission.remembered.iter().map(|it| &it.record).collect();
        let (mut known, mut owned) = (BTreeMap::<_, Result<Owner>>::new(), Vec::with_capacity(checked.len()));
        for outcome in checked {
            let with_owner = outcome.map_err(|failure| failure.error).and_then(|checked| {
                let owner = match checked.routing().map(|routing| known.entry(routing)) {
                    Some(entry) => entry.or_insert_with(|| self.owner(tx, &checked, &remembered)).clone(),
                    None => self.owner(tx, &checked, &remembered),
                };
                Ok((owner?, checked))
            });
            owned.push(own_fault(with_owner)?);
        }
        let (mut sets, mut keys) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for (owner, checked) in owned.iter().flatten() {
            sets.entry(&owner.name).or_default().push(checked);
            keys.entry(&owner.name.client).or_default().extend(checked.idempotency_key.as_deref());
        }
        // In one order, so that two uploads cannot deadlock.
        let mut locked_accounts = BTreeMap::new();
        for (name, set) in sets {
            let mut locked = LockedAccount::lock(self, tx, name, &set)?;
            for it in admission.remembered.iter().filter(|it| is_of(name, &it.record.invoice)) {
                let mut record = InvoiceRecord { account: locked.key, ..it.record.clone() };
                store(
                    tx,
                    &mut locked,
                    &mut record,
                    [&it.document, &it.source].map(Option::as_ref),
                    &it.advances,
                )?;
            }
            locked_accounts.insert(name.clone(), locked);
        }
        let mut first_uses = BTreeMap::new();
        for (client, names) in keys {
            first_uses.insert(client.clone(), tx.first_uses(client, names)?);
        }
        tx.expect_new_invoices(owned.iter().flatten().count())?;

        let (mut results, mut unready) = (Vec::with_capacity(owned.len()), None);
        let allowance =
            if admission.lacks_corrections { Allowance::none() } else { Allowance::for_one_transaction() };
        let mut owned = owned.into_iter();
        while let Some(outcome) = owned.next() {
            let (owner, mut checked) = match outcome {
                Ok(routed) => routed,
                Err(refusal) => {
                    results.push(Err(refusal));
                    continue;
                }
            };
            let found = locked_accounts.get_mut(&owner.name).zip(first_uses.get_mut(&owner.name.client));
            let (locked, first_uses) = found.ok_or(Error::Internal("an invoice was not routed"))?;
            let result = match self.make_ready(tx, (locked, &owner), &mut checked, &allowance) {
                Err(cause) if cause.is_slow_work() => {
                    let unrouted = |it: Result<(Owner, Checked)>| {
                        it.map(|(_, checked)| checked).map_err(|error| CheckFailure { channel: None, error })
                    };
                    unready = Some(Unready { invoice: checked, cause, rest: owned.map(unrouted).collect() });
                    break;
                }
                ready => ready.and_then(|comparison| {
                    self.admit_once(tx, (locked, first_uses), &owner, (checked, comparison), admission.upload)
                }),
            };
            results.push(own_fault(result)?);
        }

        let accounts: Vec<_> = locked_accounts.values().filter(|it| it.has_news).map(|it| it.key).collect();
        for &account in &accounts {
            tx.note_arrival(account)?;
            tx.wake_account(account, after(tx.now(), admission.due_in))?;
        }
        let advances = locked_accounts.into_values().flat_map(|it| it.advances).collect();
        Ok(Admitted { results, accounts, unready, advances })
    }

    /// All that may call for slow work, before anything of the invoice is written. A repeat is not compared.
    fn make_ready(
        &self,
        tx: &mut Tx<'_>,
        (locked, owner): (&mut LockedAccount, &Owner),
        checked: &mut Checked,
        allowance: &Allowance,
    ) -> Result<Option<Comparison>> {
        if checked.is_offline() {
            self.offline_key(tx, &locked.name)?;
        }
        locked.sales.allowance = allowance.clone();
        if !checked.refers() {
            return Ok(None);
        }
        if let Some(same) = repeat_among(&locked.namesakes(tx, checked.number())?, checked) {
            if checked.options.issued_offline == Some(true) {
                own_fault(self.may_issue_offline(tx, same)).map(drop)?;
            }
            return Ok(None);
        }
        checked.compare_within(tx, locked, owner).map(Some)
    }

    fn owner(&self, tx: &mut Tx<'_>, checked: &Checked, remembered: &[&InvoiceRecord]) -> Result<Owner> {
        checked.document().map(|document| self.connector(document.facts.channel)).transpose()?;
        checked.owner(tx, remembered)
    }

    /// The channel, the warnings and the deadline that an invoice would get.
    pub(super) fn foresee(
        &self,
        tx: &mut Tx<'_>,
        checked: Checked,
    ) -> Result<(Channel, Vec<Finding>, Option<Timestamp>)> {
        let owner = checked.owner(tx, &[])?;
        let (channel, account) = (owner.name.channel, tx.account_key(&owner.name)?);
        let namesakes = account.map(|it| tx.invoices_numbered(it, checked.number())).transpose()?;
        // A repeat is answered from the stored invoice. Checking it against the corrections so far would
        // count it twice.
        let namesakes = namesakes.unwrap_or_default();
        if let Some(same) = repeat_among(&namesakes, &checked) {
            let mut findings = same.invoice.warnings.clone();
            findings.extend(repeats::foreseen(tx, same, &checked.options)?);
            return Ok((channel, findings, same.invoice.deadline_at));
        }
        let mut sales = Sales::new(account, Allowance::UNLIMITED);
        let comparison = checked.refers().then(|| checked.compare(tx, &mut sales, &owner)).transpose()?;
        let mut completed = complete(&owner, checked, comparison)?;
        let file = (&completed.document.facts, completed.file.sha256);
        let named = account.zip(completed.options.technical_correction_of);
        let replaced = named.map(|(account, named)| own_fault(self.replaced_file(tx, account, named, file)));
        let replaced = replaced.transpose()?.and_then(Result::ok);
        self.plan_copies(tx, &owner.name, (&namesakes, replaced.as_ref()), &mut completed)?;
        completed.judge(tx, account, &owner)?;
        let deadline = self.calendar(channel).and_then(|it| it.deadline(completed.document.facts.issue_date));
        Ok((channel, completed.findings, deadline.map(|it| it.deadline_at)))
    }

    fn admit_once(
        &self,
        tx: &mut Tx<'_>,
        (locked, first_uses): (&mut LockedAccount, &mut FirstUses),
        owner: &Owner,
        (mut checked, comparison): (Checked, Option<Comparison>),
        upload: Option<Id>,
    ) -> Intake {
        let (key, content) = (checked.idempotency_key.take(), checked.content_hash);
        match key.as_ref().and_then(|key| first_uses.get(key)) {
            Some(&(first, invoice)) if first == content => {
                let record = tx.lock_invoice_at(invoice)?;
                self.repeat(tx, record, &checked.options)
            }
            Some(_) => Err(Error::invalid(
                "idempotency-key-reused",
                "This `Idempotency-Key` was first used for another invoice.",
            )),
            None => {
                let (invoice, taken) = self.admit_new(tx, locked, owner, (checked, comparison), upload)?;
                if let Some(key) = key {
                    tx.note_first_use(&locked.name.client, &key, content, invoice)?;
                    first_uses.insert(key, (content, invoice));
                }
                Ok(taken)
            }
        }
    }

    fn admit_new(
        &self,
        tx: &mut Tx<'_>,
        locked: &mut LockedAccount,
        owner: &Owner,
        (checked, comparison): (Checked, Option<Comparison>),
        upload: Option<Id>,
    ) -> Result<(InvoiceKey, Taken)> {
        let mut namesakes = locked.namesakes(tx, checked.number())?;
        if let Some(same) = repeat_among(&namesakes, &checked) {
            let taken = self.repeat(tx, same.clone(), &checked.options)?;
            // Issuing it offline may have freed a correction that waited.
            locked.has_news |= taken.invoice.version != same.invoice.version;
            return Ok((same.key, taken));
        }
        let mut completed = complete(owner, checked, comparison)?;
        let facts = &completed.document.facts;
        namesakes.retain(|record| record.invoice.kind == facts.kind);
        let own_hash = completed.file.sha256;
        let has_codes = self.connector(locked.name.channel)?.codes().is_some();
        if has_codes {
            // JSON is written anew each time, so its earlier files have other hashes.
            let earlier_files = namesakes.iter().filter(|it| it.has_content(completed.content_hash));
            for hash in earlier_files.filter_map(|it| it.invoice.sha256).chain([own_hash]) {
                locked.check_not_replaced(tx, hash)?;
            }
        }
        let named = completed.options.technical_correction_of;
        let replaced = named.map(|named| self.replaced_file(tx, locked.key, named, (facts, own_hash)));
        match namesakes.iter().find(|record| record.delivery.owns_number) {
            // After a clash, the technical correction's own refusal says more.
            Some(holder) if holder.invoice.has_number_clash() && matches!(replaced, Some(Err(_))) => {}
            Some(holder) => return Err(Error::DuplicateNumber(holder.invoice.id)),
            None => {}
        }
        let replaced = replaced.transpose()?;
        let planned = self.plan_copies(tx, &owner.name, (&namesakes, replaced.as_ref()), &mut completed)?;
        completed.judge(tx, Some(locked.key), owner)?;

        let mut record = self.new_record(tx, locked, &completed, upload);
        record.invoice.replaces_sha256 = replaced.as_ref().map(|it| it.sha256);
        let replaced = replaced.and_then(|it| it.record);
        record.invoice.technical_correction_of = replaced.as_ref().map(|it| it.invoice.id);
        let Completed { document, file, source, awaited, copies: inputs, .. } = completed;
        match awaited {
            Some(earlier) => {
                record.delivery.awaits = Some(earlier.key);
                if record.lot.offline && has_codes {
                    let message = corrections::why_codes_wait(&earlier.invoice);
                    record.invoice.warnings.push(Finding::warning(offline_warnings::NO_DOCUMENT, message));
                }
            }
            None => self.attach_document(tx, &mut record, &document, own_hash)?,
        }
        let packed = record.invoice.sha256.map(|_| &file.packed);
        let copies = self.copies_at_intake(&mut record, planned, &locked.announcements);
        store(tx, locked, &mut record, [packed, source.as_ref()], &file.advances)?;
        inputs.store(tx, record.key, copies)?;
        locked.advances.extend((!file.advances.is_empty()).then_some((record.invoice.id, file.advances)));
        locked.sales.note(tx, &record)?;
        locked.has_news = true;
        namesakes.into_iter().chain(replaced).try_for_each(|earlier| replacements::supersede(tx, earlier))?;
        Ok((record.key, Taken { invoice: record.invoice, repeated: false }))
    }
}

fn store(
    tx: &mut Tx<'_>,
    locked: &mut LockedAccount,
    record: &mut InvoiceRecord,
    [document, source]: [Option<&Packed>; 2],
    advances: &[Corrected],
) -> Result<()> {
    tx.add_invoice(record, document, source)?;
    locked.note(record);
    Ok(tx.add_references(record.account, record.key, advances)?)
}

pub(super) fn is_of(name: &AccountName, invoice: &Invoice) -> bool {
    invoice.client == name.client
        && invoice.channel == name.channel
        && invoice.seller.tax_id.as_ref() == Some(&name.seller)
}

/// Separates a fault of the submission, which becomes its result, from a fault of Kwit's, which ends the
/// transaction.
fn own_fault<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error) if error.is_ours() => Err(error),
        result => Ok(result),
    }
}

/// The stored invoice that has the same content. A cancelled one counts only if the caller wants that.
fn repeat_among<'a>(namesakes: &'a [InvoiceRecord], checked: &Checked) -> Option<&'a InvoiceRecord> {
    let same = || namesakes.iter().filter(|it| it.has_content(checked.content_hash));
    let live = same().find(|it| it.invoice.state != State::Cancelled);
    live.or_else(|| same().next_back().filter(|_| checked.stays_cancelled))
}

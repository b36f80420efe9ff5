//! A turn at one client's copies for a second channel. Each gets its invoice's number, and is then queued there.

use kwit_core::{CopyState, Invoice, InvoiceCopy, Problem};
use kwit_documents::{Document, FiledAs, mark_as_filed};
use kwit_store::{AccountName, CopyRecord, Tx};

use super::{readiness::Situation, worker::Turn};
use crate::{Engine, Error, Result, intake::StoredFile};

/// A copy as it is to be sent, or why it cannot be.
type Written = Result<(Document, StoredFile), Problem>;

impl Turn<'_> {
    pub(super) async fn hand_copies_over(&mut self) -> Result<()> {
        let engine = self.engine;
        let Some(_seat) = self.take_seat(&engine.copy_work.second_channels).await else { return Ok(()) };
        while self.may_go_on() {
            let lane = self.lease.name.clone();
            let next = engine.read(move |_, tx| {
                let Some(record) = tx.due_copy(&lane)? else { return Ok(None) };
                Ok(Some((tx.copy_document(record.key)?, Situation::read(tx, record)?)))
            });
            let Some((unmarked, situation)) = next.await? else { break };
            let seen = situation.record.clone();
            let handing = async {
                let written = match situation.may_go(false) {
                    true => Some(engine.mark(&situation, unmarked.ok_or(super::UNREADABLE)?).await?),
                    false => None,
                };
                engine.change(move |engine, tx| engine.hand_over(tx, situation, written)).await
            };
            self.put_back_on_error(seen, handing.await).await?;
        }
        Ok(())
    }
}

impl Engine {
    async fn mark(&self, Situation { record, invoice, .. }: &Situation, bytes: Vec<u8>) -> Result<Written> {
        let (it, now) = (&invoice.invoice, self.now());
        let (network, link) = (self.spec(it.channel)?.title, it.live_codes().invoice);
        let (number, channel) = it
            .network_id
            .clone()
            .zip(record.copy.channel)
            .ok_or(Error::Internal("a copy has nothing to go by"))?;
        let write = move |bytes: &[u8]| {
            let reading = mark_as_filed(
                bytes,
                &FiledAs { network, number: &number, link: link.as_deref() },
                channel,
                now,
            );
            match reading.document {
                Some(document) => Ok(Ok((StoredFile::of(&document).map(|file| (document, file)))?)),
                None => Ok(Err(no_longer_valid(
                    reading.findings.iter().filter(|it| it.is_fatal()).map(|it| &*it.message),
                ))),
            }
        };
        self.on_file(&it.client, bytes.into(), write).await?
    }

    /// With nothing `written`, it only saves why the copy has to wait.
    fn hand_over(&self, tx: &mut Tx<'_>, seen: Situation, written: Option<Written>) -> Result<()> {
        let mut accounts = vec![seen.invoice.account_name()?];
        let second = written
            .iter()
            .flatten()
            .map(|(document, _)| AccountName::of(&seen.record.copy.client, &document.facts));
        accounts.extend(second);
        // In the order that intake has, or the two could deadlock.
        accounts.sort();
        accounts.iter().try_for_each(|name| tx.lock_account(name).map(drop))?;
        let is_as_seen = |it: &Situation| it.invoice.invoice.network_id == seen.invoice.invoice.network_id;
        let Some((Situation { mut record, invoice, .. }, written)) =
            Situation::lock(tx, &seen.record, false)?.filter(is_as_seen).zip(written)
        else {
            return Ok(());
        };
        let (document, file) = match written {
            Ok(written) => written,
            Err(problem) => return block(tx, record, problem),
        };
        let name = AccountName::of(&record.copy.client, &document.facts);
        match self.admit_copy(tx, (&name, invoice.invoice.id), (document, file), record.maybe_sent) {
            Ok(delivery) => Ok(tx.hand_copy_over(&mut record, &delivery)?),
            Err(Error::DuplicateNumber(other)) => block(tx, record, number_in_use(other)),
            Err(error) => Err(error),
        }
    }
}

/// Why a copy's delivery must not go after all: a person has taken back the word that its invoice is filed.
pub(crate) fn withdrawn_sale(tx: &mut Tx<'_>, delivery: &Invoice) -> Result<Option<Problem>> {
    let Some(sale) = delivery.copy_of.map(|id| tx.invoice(id)).transpose()?.flatten() else {
        return Ok(None);
    };
    let (number, document) = (
        sale.invoice.network_id.as_ref().filter(|_| sale.invoice.may_be_copied()),
        tx.document(delivery.id)?,
    );
    let stands = number
        .zip(document)
        .is_some_and(|(number, xml)| String::from_utf8_lossy(&xml).contains(number.as_str()));
    Ok((!stands).then(|| {
        Problem::new(
            InvoiceCopy::INVOICE_NOT_FILED,
            "The invoice is no longer filed under the number that this copy bears.",
            "Retry it if the invoice gets that number again. Otherwise cancel it, and mail the buyer a copy.",
        )
    }))
}

fn block(tx: &mut Tx<'_>, mut record: CopyRecord, problem: Problem) -> Result<()> {
    (record.copy.problem, record.due_at) = (Some(problem), None);
    Ok(tx.change_copy(&mut record, CopyState::Blocked)?)
}

fn no_longer_valid<'a>(causes: impl Iterator<Item = &'a str>) -> Problem {
    Problem::new(
        "invalid-invoice",
        format!("The copy no longer passes its channel's checks: {}.", causes.collect::<Vec<_>>().join("; ")),
        "Hand the invoice in for that channel yourself, and resolve the copy as sent elsewhere.",
    )
}

fn number_in_use(other: kwit_core::InvoiceId) -> Problem {
    Problem::new(
        "duplicate-number",
        format!("Invoice {other} has been handed in for that channel under the same number."),
        "If that is the same sale, resolve the copy as sent elsewhere. Otherwise cancel that invoice and retry the copy.",
    )
}

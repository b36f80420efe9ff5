//! An invoice that has passed its checks, and the record that is made of it.

use kwit_core::{Finding, Id, Invoice, InvoiceId, Party, Qr, Sha256, State, connector::Lot};
use kwit_documents::{Document, IntakeOptions};
use kwit_store::{AccountKey, BlockReason, Delivery, InvoiceRecord, Packed, Tx};

use super::{
    Format, StoredFile,
    check::{Body, Checked},
    comparison::{Comparison, Written},
    copies::CopyInputs,
    doubts, home_duty, labels,
    locked_account::LockedAccount,
    owner::Owner,
    reference_limit,
};
use crate::{Engine, Error, Result};

/// An invoice that has been compared with the earlier ones that it names.
pub(super) struct Completed {
    pub options: IntakeOptions,
    pub content_hash: Sha256,
    pub document: Document,
    pub file: StoredFile,
    pub findings: Vec<Finding>,
    /// Of an invoice that came as JSON.
    pub source: Option<Packed>,
    pub copies: CopyInputs,
    /// An earlier invoice whose verdict it has to wait for. Its bytes are then provisional.
    pub awaited: Option<InvoiceRecord>,
}

/// `comparison` is there for an invoice that names earlier ones.
pub(super) fn complete(owner: &Owner, checked: Checked, comparison: Option<Comparison>) -> Result<Completed> {
    let Checked { mut options, body, findings, content_hash, name, file, source, copies, .. } = checked;
    options.external_id = options.external_id.or_else(|| name.as_deref().map(labels::from_file_name));
    let Comparison { mut findings, written, awaited, inherited } =
        comparison.unwrap_or(Comparison { findings, written: None, awaited: None, inherited: Vec::new() });
    let stored = match (written, body) {
        (Some(Written { document, file, source, copies }), _) => Some((document, file, Some(source), copies)),
        (None, Body::Xml(document) | Body::Json(_, Some(document))) => {
            file.map(|file| (document, file, source, copies))
        }
        (None, Body::Json(_, None)) => None,
    };
    match stored {
        Some((document, file, source, copies)) if document.facts.seller == owner.name.seller => {
            let copies = CopyInputs { inherited, ..copies };
            Ok(Completed { options, content_hash, document, file, findings, source, copies, awaited })
        }
        Some(_) => {
            let message = format!("the seller is not that of the invoice to cancel, {}", owner.name.seller);
            Err(Error::InvalidInvoice(vec![Finding::error("json-conflict", message).at("/seller", None)]))
        }
        None => {
            doubts::judge(&mut findings, &options, Format::Json, &owner.allow);
            Err(Error::InvalidInvoice(findings))
        }
    }
}

impl Completed {
    /// Refuses it unless each of its doubts is allowed.
    pub fn judge(&mut self, tx: &mut Tx<'_>, account: Option<AccountKey>, owner: &Owner) -> Result<()> {
        if let Some(account) = account {
            reference_limit::check(tx, account, (&self.document, &self.file), &mut self.findings)?;
        }
        self.findings.extend(home_duty::warning(tx, &owner.name.client, &self.document.facts)?);
        let format = if self.source.is_some() { Format::Json } else { Format::Xml };
        self.findings.extend(doubts::about_owner(owner, &self.options, format));
        doubts::judge(&mut self.findings, &self.options, format, &owner.allow);
        if self.findings.iter().any(Finding::is_error) {
            return Err(Error::InvalidInvoice(std::mem::take(&mut self.findings)));
        }
        Ok(())
    }
}

impl Engine {
    pub(super) fn new_record(
        &self,
        tx: &Tx<'_>,
        locked: &LockedAccount,
        checked: &Completed,
        upload_id: Option<Id>,
    ) -> InvoiceRecord {
        let (now, facts, options) = (tx.now(), checked.document.facts.clone(), checked.options.clone());
        let technical_correction = options.technical_correction_of.is_some();
        let lot = Lot {
            mode: options.mode.unwrap_or_default(),
            offline: options.issued_offline.unwrap_or(false) || technical_correction,
            attachment: facts.has_attachment,
            technical_correction,
            copy: false,
        };
        let calendar = self.calendar(facts.channel);
        let problem = locked.credential_problem.clone();
        let delivery = Delivery {
            block_reason: problem.as_ref().map(|_| BlockReason::Credential),
            owns_number: true,
            maybe_filed: Some(facts.issue_date) <= locked.last_lost_day,
            ..Delivery::default()
        };
        let mut invoice = Invoice {
            id: InvoiceId::new(now, &*self.random),
            version: 1,
            client: locked.name.client.clone(),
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
            amounts: facts.figures.amounts,
            due_date: facts.figures.due_date,
            corrects: facts.corrects,
            sha256: None,
            network_id: None,
            proof: None,
            filing_check: None,
            accepted_at: None,
            receipt_ready: false,
            mode: lot.mode,
            issued_offline: lot.offline,
            marked_offline: false,
            technical_correction_of: None,
            replaces_sha256: None,
            qr: Qr::default(),
            deadline_at: calendar.as_ref().and_then(|it| Some(it.deadline(facts.issue_date)?.deadline_at)),
            extended_deadline_at: calendar
                .and_then(|it| it.extended_deadline(facts.issue_date, now, &locked.announcements, now)),
            late: false,
            problem,
            warnings: checked.findings.clone(),
            copies: Vec::new(),
            copy_of: None,
            next_attempt_at: None,
            created_at: now,
            updated_at: now,
        };
        invoice.late = invoice.is_late(now);
        let content_hash = checked.content_hash;
        InvoiceRecord {
            key: Default::default(),
            account: locked.key,
            lot,
            content_hash,
            size: 0,
            invoice,
            booking: facts.figures.booking,
            delivery,
            has_copies: false,
        }
    }

    /// Sets all that depends on the invoice's final bytes.
    pub(crate) fn attach_document(
        &self,
        tx: &mut Tx<'_>,
        record: &mut InvoiceRecord,
        document: &Document,
        sha256: Sha256,
    ) -> Result<()> {
        record.invoice.sha256 = Some(sha256);
        record.invoice.corrects.clone_from(&document.facts.corrects);
        record.size = document.bytes.len().try_into().unwrap_or(u32::MAX);
        self.make_codes(tx, record)
    }
}

//! Holding a new invoice against the earlier ones that it names.
//!
//! Small ones are compared in the transaction that stores them. Large ones are compared ahead, in a read, and
//! that transaction only checks that the earlier invoices have not changed since.

use futures_util::future::OptionFuture;
use kwit_core::{Doubt, Finding, InvoiceCopy};
use kwit_documents::Document;
use kwit_store::{InvoiceRecord, Packed, Tx};

use super::{
    Allowance, Sales, StoredFile,
    check::{Body, Checked},
    copies::CopyInputs,
    dry_run::DryRun,
    locked_account::LockedAccount,
    originals::Rendered,
    owner::Owner,
};
use crate::{Engine, Result};

pub(super) struct Comparison {
    /// All of the invoice's findings.
    pub findings: Vec<Finding>,
    /// A JSON invoice as it is written with its originals, unless it has errors.
    pub written: Option<Written>,
    /// An earlier invoice whose verdict it has to wait for. Its bytes are then provisional.
    pub awaited: Option<InvoiceRecord>,
    /// The mailed copies of the invoices that it corrects.
    pub inherited: Vec<InvoiceCopy>,
}

pub(super) struct Written {
    pub document: Document,
    pub file: StoredFile,
    pub source: Packed,
    pub copies: CopyInputs,
}

/// A comparison that was made ahead of its transaction.
pub(super) struct Ahead {
    comparison: Comparison,
    /// What it rests on. `None` in a dry run, which stores nothing and so may go by a moment ago.
    sales: Option<Sales>,
}

impl Engine {
    pub(super) async fn compare_ahead(
        &self,
        mut checked: Checked,
        dry_run: Option<&DryRun>,
    ) -> Result<Checked> {
        let payer = checked.tenant.acting_for(checked.options.client.as_ref());
        let mut memory = OptionFuture::from(dry_run.cloned().map(|it| it.lock_owned())).await;
        let compare = move |_: &Engine, tx: &mut Tx<'_>| {
            let remembered = memory.as_ref().map(|it| it.named_by(&checked)).unwrap_or_default();
            let owner = match checked.owner(tx, &remembered) {
                Err(error) if error.is_ours() => return Err(error),
                // Its own transaction refuses it.
                Err(_) => return Ok(checked),
                Ok(owner) => owner,
            };
            let ahead = match &mut memory {
                Some(memory) => Ahead { comparison: memory.compare(tx, &checked, &owner)?, sales: None },
                None => {
                    let mut sales = Sales::new(tx.account_key(&owner.name)?, Allowance::UNLIMITED);
                    Ahead { comparison: checked.compare(tx, &mut sales, &owner)?, sales: Some(sales) }
                }
            };
            checked.ahead = Some(Box::new(ahead));
            Ok(checked)
        };
        self.long_read(payer, compare).await
    }
}

impl Checked {
    /// Writes nothing, so the transaction can go on after [`Error::TooMuchToParse`](crate::Error).
    pub fn compare_within(
        &mut self,
        tx: &mut Tx<'_>,
        locked: &mut LockedAccount,
        owner: &Owner,
    ) -> Result<Comparison> {
        match self.ahead.take().map(|it| *it) {
            Some(Ahead { comparison, sales: None }) => Ok(comparison),
            Some(Ahead { comparison, sales: Some(mut sales) }) if sales.still_hold(tx, locked.key)? => {
                sales.allowance = locked.sales.allowance.clone();
                locked.sales = sales;
                Ok(comparison)
            }
            _ => self.compare(tx, &mut locked.sales, owner),
        }
    }

    /// Writes a JSON invoice again, with what its originals say.
    pub fn compare(&self, tx: &mut Tx<'_>, sales: &mut Sales, owner: &Owner) -> Result<Comparison> {
        // A cancellation has no document yet, but must not get past an allowance of nothing.
        sales.allowance.spend(self.document().map_or(1, |it| it.bytes.len()))?;
        let mut findings = self.findings.clone();
        let source = match &self.body {
            Body::Json(source, _) => source,
            Body::Xml(document) => {
                let inherited = sales.check_xml(tx, document, &mut findings)?;
                return Ok(Comparison { findings, written: None, awaited: None, inherited });
            }
        };
        let is_offline = self.options.issued_offline == Some(true);
        let Rendered { reading, awaited, outputs, inherited } =
            sales.render(tx, &owner.name, source, is_offline)?;
        findings.retain(|it| it.rule == Doubt::OriginalRefused.as_str());
        findings.extend(reading.findings);
        let written = reading.document.map(|document| -> Result<_> {
            let provisional = awaited.as_ref().and_then(|_| str::from_utf8(&document.bytes).ok());
            let (source, copies) = (
                source.packed(outputs, provisional)?,
                CopyInputs::of(&self.options, &document, reading.copy)?,
            );
            Ok(Written { file: StoredFile::of(&document)?, source, copies, document })
        });
        Ok(Comparison { findings, written: written.transpose()?, awaited, inherited })
    }
}

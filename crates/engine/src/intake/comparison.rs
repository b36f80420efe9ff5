//! Holding a new invoice against the earlier ones that it names.
//!
//! Small ones are compared in the transaction that stores them. Large ones are compared ahead, in a read, and
//! that transaction only checks that the earlier invoices have not changed since.

use kwit_core::{Doubt, Finding};
use kwit_documents::Document;
use kwit_store::{InvoiceRecord, Packed, Tx};

use super::{
    Allowance, Sales,
    check::{Body, Checked, StoredFile},
    locked_account::LockedAccount,
    owner::Owner,
};
use crate::{Engine, Result};

/// After this many, the earlier invoices are changing too fast, or exist only inside a dry run's transaction.
const MOST_TRIES_AHEAD: u8 = 3;

pub(super) struct Comparison {
    /// All of the invoice's findings.
    pub findings: Vec<Finding>,
    /// A JSON invoice as it is written with its originals, unless it has errors.
    pub written: Option<Written>,
    /// An earlier invoice whose verdict it has to wait for. Its bytes are then provisional.
    pub awaited: Option<InvoiceRecord>,
}

pub(super) struct Written {
    pub document: Document,
    pub file: StoredFile,
    pub source: Packed,
}

/// What has been done for an invoice ahead of its transaction.
#[derive(Default)]
pub(super) struct Ahead {
    tries: u8,
    compared: Option<Box<(Sales, Comparison)>>,
}

impl Engine {
    pub(super) async fn compare_ahead(&self, mut checked: Checked) -> Result<Checked> {
        let payer = checked.tenant.acting_for(checked.options.client.as_ref());
        let compare = move |_: &Engine, tx: &mut Tx<'_>| {
            checked.ahead.tries += 1;
            let owner = match checked.owner(tx, &[]) {
                Err(error) if error.is_ours() => return Err(error),
                // Its own transaction refuses it.
                Err(_) => return Ok(checked),
                Ok(owner) => owner,
            };
            let mut sales = Sales::new(tx.account_key(&owner.name)?, Allowance::UNLIMITED);
            let comparison = checked.compare(tx, &mut sales, &owner)?;
            checked.ahead.compared = Some(Box::new((sales, comparison)));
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
        (locked, owner): (&mut LockedAccount, &Owner),
        allowance: &Allowance,
    ) -> Result<Comparison> {
        if let Some((sales, comparison)) = self.ahead.compared.take().map(|it| *it)
            && sales.still_hold(tx, locked.key)?
        {
            locked.sales = sales;
            locked.sales.allowance = allowance.clone();
            return Ok(comparison);
        }
        let is_last_try = self.ahead.tries >= MOST_TRIES_AHEAD;
        locked.sales.allowance = if is_last_try { Allowance::UNLIMITED } else { allowance.clone() };
        self.compare(tx, &mut locked.sales, owner)
    }

    /// Writes a JSON invoice again, with what its originals say.
    pub fn compare(&self, tx: &mut Tx<'_>, sales: &mut Sales, owner: &Owner) -> Result<Comparison> {
        sales.allowance.spend(self.document().map_or(0, |it| it.bytes.len()))?;
        let mut findings = self.findings.clone();
        let source = match &self.body {
            Body::Json(source, _) => source,
            Body::Xml(document) => {
                sales.check_xml(tx, document, &mut findings)?;
                return Ok(Comparison { findings, written: None, awaited: None });
            }
        };
        let (defaults, is_offline) =
            (source.seller_defaults.as_ref(), self.options.issued_offline == Some(true));
        let rendered = sales.render(tx, owner.name.channel, &source.draft, defaults, is_offline)?;
        findings.retain(|it| it.rule == Doubt::OriginalRefused.as_str());
        findings.extend(rendered.reading.findings);
        let written = rendered.reading.document.map(|document| -> Result<_> {
            let provisional = rendered.awaited.as_ref().and_then(|_| str::from_utf8(&document.bytes).ok());
            Ok(Written { file: StoredFile::of(&document)?, source: source.packed(provisional)?, document })
        });
        Ok(Comparison { findings, written: written.transpose()?, awaited: rendered.awaited })
    }
}

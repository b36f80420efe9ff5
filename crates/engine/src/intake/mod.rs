//! Taking invoices in: `check` reads them on a bounded pool, and `admit` stores them.

mod admit;
mod allowance;
mod archive;
mod arrivals;
mod bulk;
mod check;
mod comparison;
mod completed;
mod copies;
mod doubts;
mod dry_run;
mod glyphs;
mod home_duty;
mod in_transaction;
mod labels;
mod locked_account;
mod lookups;
mod old_invoices;
mod originals;
mod owner;
mod postponed;
mod reference_limit;
mod repeats;
mod replacements;
mod sales;
mod slices;
mod spool;
mod stored_file;
mod stored_json;

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use kwit_core::{Channel, Finding, Id, Invoice};
use kwit_documents::IntakeOptions;
use kwit_store::{AccountKey, Tx};
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use self::owner::client_of_seller;
use self::{
    admit::{Admission, Admitted},
    dry_run::DryRun,
};
pub(crate) use self::{
    allowance::Allowance, arrivals::Arrivals, in_transaction::CheckedSubmission, sales::Sales,
    stored_file::StoredFile, stored_json::StoredJson,
};
pub use self::{
    archive::{Archive, ArchiveLimits, Entry},
    bulk::{EntryResult, Results},
    check::check_alone,
    labels::check as faults_in_options,
    old_invoices::OLD_READERS,
};
use crate::{Engine, Error, Result, TenantScope, runtime::WhenBusy};

/// While an upload is still coming in, its invoices wait this long for the rest, so that they
/// travel together. It bounds the wait if the upload is cut off.
const GATHERING: Duration = Duration::from_secs(10);

/// What an invoice is written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Xml,
    Json,
}

impl Format {
    /// JSON if it opens with a brace or bracket, past any byte-order mark. Anything else goes to
    /// the XML reader, which names what it finds.
    pub fn of(bytes: &[u8]) -> Self {
        match bytes.iter().find(|byte| byte.is_ascii_graphic()) {
            Some(b'{' | b'[') => Self::Json,
            _ => Self::Xml,
        }
    }
}

/// One invoice as it was handed in.
#[derive(Debug, Clone)]
pub struct Submission {
    pub bytes: Vec<u8>,
    pub format: Format,
    /// From the query or the flags. They beat a JSON invoice's own.
    pub options: IntakeOptions,
    /// Its file's name, the default for `external_id`.
    pub name: Option<String>,
}

/// An invoice that is on disk.
#[derive(Debug, Clone)]
pub struct Taken {
    pub invoice: Invoice,
    /// The same content was there already, and this is that invoice.
    pub repeated: bool,
}

/// What became of one submission: taken, or refused for a cause of its own.
pub type Intake = Result<Taken>;

/// The result of a dry run.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Validation {
    pub valid: bool,
    pub channel: Option<Channel>,
    pub findings: Vec<Finding>,
    pub deadline_at: Option<Timestamp>,
}

/// Many invoices that are handed in together, a chunk at a time.
pub struct Upload {
    engine: Engine,
    tenant: TenantScope,
    id: Id,
    accounts: std::sync::Mutex<std::collections::BTreeSet<AccountKey>>,
    dry_run: Option<DryRun>,
    keeps_cancelled: bool,
}

/// Takes invoices in for a tenant.
#[derive(Clone, Copy)]
pub struct InvoiceIntake<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
}

impl Engine {
    pub fn intake<'a>(&'a self, tenant: &'a TenantScope) -> InvoiceIntake<'a> {
        InvoiceIntake { engine: self, tenant }
    }
}

impl InvoiceIntake<'_> {
    /// Checks one invoice and stores it. `Ok` means that it is on disk.
    pub async fn submit(self, submission: Submission, idempotency_key: Option<String>) -> Intake {
        let checked = self.engine.check(self.tenant, vec![submission], WhenBusy::Wait).await?.pop();
        let checked =
            checked.ok_or(Error::Internal("a submission had no result"))?.map_err(|failure| failure.error)?;
        self.engine.admit_arrival(check::Checked { idempotency_key, ..checked }).await
    }

    /// Checks one invoice and stores nothing.
    pub async fn validate(self, submission: Submission) -> Result<Validation> {
        let checked = self.engine.check(self.tenant, vec![submission], WhenBusy::Refuse).await?.pop();
        let (channel, outcome) = match checked.ok_or(Error::Internal("a submission had no result"))? {
            Ok(checked) => {
                let channel = checked.document().map(|it| it.facts.channel).or(checked.options.channel);
                let (refers, payer) =
                    (checked.refers(), self.tenant.acting_for(checked.options.client.as_ref()));
                let foresee = move |engine: &Engine, tx: &mut Tx<'_>| engine.foresee(tx, checked);
                if refers {
                    (channel, self.engine.long_read(payer, foresee).await)
                } else {
                    (channel, self.engine.read(foresee).await)
                }
            }
            Err(failure) => (failure.channel, Err(failure.error)),
        };
        match outcome {
            Ok((channel, findings, deadline_at)) => {
                Ok(Validation { valid: true, channel: Some(channel), findings, deadline_at })
            }
            Err(Error::InvalidInvoice(mut findings)) => {
                findings.retain(|finding| finding.rule != check::CHANNEL_REQUIRED);
                let valid = !findings.iter().any(Finding::is_error);
                Ok(Validation { valid, channel, findings, deadline_at: None })
            }
            Err(error) => Err(error),
        }
    }

    /// A dry run gives the results that a real one would, and stores nothing.
    pub fn begin_upload(self, dry_run: bool) -> Upload {
        let id = Id::new(self.engine.now(), &*self.engine.random);
        Upload {
            engine: self.engine.clone(),
            tenant: self.tenant.clone(),
            id,
            accounts: Default::default(),
            dry_run: dry_run.then(DryRun::default),
            keeps_cancelled: false,
        }
    }
}

/// A chunk that has been checked and is ready to store.
#[derive(Default)]
pub struct CheckedChunk(Vec<check::CheckResult>);

impl Upload {
    /// A chunk of about this many invoices or bytes keeps memory small and commits few.
    pub const CHUNK_INVOICES: usize = 500;
    pub const CHUNK_BYTES: usize = 4_000_000;

    pub fn id(&self) -> Id {
        self.id
    }

    /// For a caller that hands the same files in again and again: the content of a cancelled invoice is then
    /// a repeat of it.
    #[must_use]
    pub fn keeping_cancelled(self, keeps_cancelled: bool) -> Self {
        Self { keeps_cancelled, ..self }
    }

    /// Checks a chunk. The next may be checked while this one is stored.
    pub async fn check(&self, submissions: Vec<Submission>) -> Result<CheckedChunk> {
        let when_busy = if self.dry_run.is_some() { WhenBusy::Refuse } else { WhenBusy::Wait };
        let mut checked = self.engine.check(&self.tenant, submissions, when_busy).await?;
        checked.iter_mut().flatten().for_each(|it| it.stays_cancelled = self.keeps_cancelled);
        Ok(CheckedChunk(checked))
    }

    /// Stores a chunk, and gives a result for each submission, in order. After an error, a part of it
    /// may be stored.
    pub async fn store(&self, chunk: CheckedChunk) -> Result<Vec<Intake>> {
        self.engine.admit_in_slices(chunk.0, self.dry_run.as_ref(), |slice| self.commit(slice)).await
    }

    async fn commit(&self, slice: Vec<check::CheckResult>) -> Result<Admitted> {
        let mut admission = Admission { upload: Some(self.id), due_in: GATHERING, ..Admission::default() };
        if let Some(memory) = &self.dry_run {
            let (engine, mut memory) = (self.engine.clone(), Arc::clone(memory).lock_owned().await);
            let admitted = self.engine.store.write_and_roll_back(move |tx| {
                memory.bring_along(tx, &slice, &mut admission)?;
                let admitted = engine.admit(tx, slice, &admission)?;
                memory.remember(tx, &admitted).map(|()| admitted)
            });
            return admitted.await;
        }
        let admitted = self.engine.write(move |engine, tx| engine.admit(tx, slice, &admission)).await?;
        self.accounts.lock().unwrap_or_else(std::sync::PoisonError::into_inner).extend(&admitted.accounts);
        Ok(admitted)
    }

    /// Lets the upload's invoices go at once.
    pub async fn finish(self) -> Result<()> {
        let accounts = self.accounts.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner);
        for account in accounts {
            self.engine
                .change(move |_, tx| {
                    Ok(tx.end_arrivals(account).and_then(|()| tx.wake_account(account, tx.now()))?)
                })
                .await?;
        }
        Ok(())
    }
}

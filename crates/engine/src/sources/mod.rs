//! Invoices from billing systems.
//!
//! An event, or a catch-up, only notes that a document exists. A worker later has the source
//! prepare it, and takes the invoice in within the transaction that marks the document as taken.
//! A document has one row however it was heard of, which is why it is filed once.

mod care;
mod catch_up;
mod job;
mod links;
mod notices;
mod rounds;
mod step;
mod worker;

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{Channel, ClientId, Problem, billing::Source, waits::after};
use kwit_store::{LinkName, SourceDocument, SourceRecord, SourceState, Tx};

pub use self::catch_up::{CatchUp, CaughtUp};
use crate::{Engine, Error, Result, TenantScope};

/// A document that has got no further in this time goes on the care list, while Kwit keeps trying.
const PATIENCE: Duration = Duration::from_secs(3600);

/// A tenant's connections to billing systems, and the documents that came from them.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
}

impl Engine {
    pub fn sources<'a>(&'a self, tenant: &'a TenantScope) -> Sources<'a> {
        Sources { engine: self, tenant }
    }
}

impl Engine {
    pub(crate) fn source(&self, name: &str) -> Result<&dyn Source> {
        let found = self.networks.sources.iter().find(|source| source.name() == name);
        found.map(AsRef::as_ref).ok_or(Error::NotFound("source"))
    }

    /// A write that may make a document due.
    async fn change_sources<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine, &mut Tx<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let value = self.write(work).await?;
        self.wake_sources.notify_one();
        Ok(value)
    }

    /// The channel that it is for, and its legal deadline there. Once it is an invoice, that watches its own.
    pub fn source_deadline(&self, it: &SourceDocument) -> Option<(Channel, Timestamp)> {
        let is_open = it.invoice_id.is_none() && !it.voided;
        let is_open = is_open && !matches!(it.state, SourceState::Skipped | SourceState::Resolved);
        let (channel, day) = (self.source(&it.source).ok()?.channel(), it.issue_date.filter(|_| is_open)?);
        Some((channel, self.calendar(channel)?.deadline(day)?.deadline_at))
    }

    fn save_document(&self, tx: &mut Tx<'_>, record: &mut SourceRecord) -> Result<()> {
        record.deadline_at = self.source_deadline(&record.document).map(|(_, at)| at);
        Ok(tx.save_source_document(record)?)
    }

    /// Has a worker look at it afresh. One that is on the care list stays there until that has brought an answer.
    fn reopen(&self, tx: &mut Tx<'_>, record: &mut SourceRecord) -> Result<()> {
        let (now, in_care_since) = (tx.now(), record.care_at.filter(|&at| at <= tx.now()));
        let problem = record.document.problem.take().filter(|_| in_care_since.is_some());
        enter(record, SourceState::Pending, problem, now);
        (record.due_at, record.care_at) = (Some(now), in_care_since.or(Some(after(now, PATIENCE))));
        self.save_document(tx, record)
    }

    /// What became of a document decides about its credit notes.
    fn reopen_corrections(&self, tx: &mut Tx<'_>, original: &SourceRecord) -> Result<()> {
        for mut correction in tx.source_corrections(&original.document.link(), &original.document.id)? {
            let it = &correction.document;
            if it.invoice_id.is_none() && it.state != SourceState::Resolved {
                self.reopen(tx, &mut correction)?;
            }
        }
        Ok(())
    }
}

fn enter(record: &mut SourceRecord, state: SourceState, problem: Option<Problem>, now: Timestamp) {
    (record.document.state, record.document.problem) = (state, problem);
    (record.failures, record.due_at) = (0, None);
    record.care_at = match state {
        SourceState::Blocked => Some(now),
        SourceState::Pending | SourceState::Waiting => record.care_at,
        SourceState::Taken | SourceState::Skipped | SourceState::Resolved => None,
    };
}

fn link_name(tenant: &TenantScope, client: ClientId, source: &str) -> Result<LinkName> {
    if tenant.covers(&client) {
        Ok(LinkName { client, source: source.to_owned() })
    } else {
        Err(Error::NotFound("client"))
    }
}

fn not_connected() -> Error {
    Error::NotFound("connection")
}

//! Documents that need a person: raising alerts about them, running them again and resolving them.

use std::time::Duration;

use kwit_core::{Channel, ClientId, Problem};
use kwit_store::{
    Action, AlertKind, AlertSubject, CareFilter, Change, LinkName, SourceAlarm, SourceDocument, SourceRecord,
    SourceState, Tx,
};

use super::{Sources, enter, job::current_invoice, link_name};
use crate::{CareRetried, Decision, Engine, Error, Result, monitoring::NewAlert};

/// Documents with one cause that come within this time share an alert.
const ALERT_INTERVAL: Duration = Duration::from_secs(60);

impl Sources<'_> {
    /// The documents that wait for a person, or whose invoices do.
    pub async fn needing_care(self, client: ClientId, source: &str) -> Result<Vec<SourceDocument>> {
        let name = link_name(self.tenant, client, source)?;
        self.engine.read(move |_, tx| Ok(tx.source_documents_needing_care(&name)?)).await
    }

    /// Reads the document again, under today's settings. One whose invoice stands is never filed again.
    pub async fn retry(
        self,
        client: ClientId,
        source: &str,
        id: String,
        decision: Decision,
    ) -> Result<SourceDocument> {
        let change = decision.into_change(Action::Retried)?;
        self.engine
            .decide_on(link_name(self.tenant, client, source)?, id, change, Engine::retry_document)
            .await
    }

    /// Records that a person has dealt with it outside Kwit.
    pub async fn resolve(
        self,
        client: ClientId,
        source: &str,
        id: String,
        decision: Decision,
    ) -> Result<SourceDocument> {
        let change = decision.into_change(Action::Resolved)?;
        self.engine
            .decide_on(link_name(self.tenant, client, source)?, id, change, |engine, tx, record| {
                if record.document.state == SourceState::Taken && record.document.problem.is_none() {
                    let message =
                        "It has become an invoice, and nothing holds it up. Decide on that invoice instead.";
                    return Err(Error::conflict("not-resolvable", message));
                }
                enter(record, SourceState::Resolved, None, tx.now());
                engine.save_document(tx, record)?;
                engine.reopen_corrections(tx, record)
            })
            .await
    }
}

impl Engine {
    pub(crate) async fn retry_sources_in_care(
        &self,
        filter: CareFilter,
        change: Change,
    ) -> Result<CareRetried> {
        let listed =
            self.read(move |_, tx| Ok(tx.source_documents_in_care(&filter, None, usize::MAX)?)).await?;
        let mut total = CareRetried::default();
        for SourceRecord { document, version, .. } in listed {
            let retry = move |engine: &Self, tx: &mut Tx<'_>, record: &mut SourceRecord| {
                if record.version != version {
                    return Err(Error::conflict("changed-meanwhile", "It has moved on since it was listed."));
                }
                engine.retry_document(tx, record)
            };
            match self.decide_on(document.link(), document.id, change.clone(), retry).await {
                Ok(_) => total.retried += 1,
                Err(Error::Conflict { .. }) => total.skipped += 1,
                Err(error) => return Err(error),
            }
        }
        Ok(total)
    }

    async fn decide_on(
        &self,
        name: LinkName,
        id: String,
        change: Change,
        decide: impl FnOnce(&Self, &mut Tx<'_>, &mut SourceRecord) -> Result<()> + Send + 'static,
    ) -> Result<SourceDocument> {
        self.change_sources(move |engine, tx| {
            tx.lock_link(&name)?;
            let mut record = tx.source_document(&name, &id)?.ok_or(Error::NotFound("document"))?;
            (record.document.decided_by, record.document.note) = (change.actor, change.note);
            decide(engine, tx, &mut record).map(|()| record.document)
        })
        .await
    }

    fn retry_document(&self, tx: &mut Tx<'_>, record: &mut SourceRecord) -> Result<()> {
        let refuse = |message| Err(Error::conflict("not-retryable", message));
        if tx.link(&record.document.link())?.is_none() {
            return refuse("The client is no longer connected to its source.");
        }
        if record.document.state == SourceState::Resolved {
            return refuse("It has been dealt with outside Kwit, so running it again could file it twice.");
        }
        self.run_again(tx, record)
    }

    pub(super) fn run_again(&self, tx: &mut Tx<'_>, record: &mut SourceRecord) -> Result<()> {
        if record.document.voided || current_invoice(tx, &record.document)?.is_none() {
            return self.reopen(tx, record);
        }
        // All that can be left to do is writing back. If that had failed, it stays on the care list until it works.
        let (care_at, problem) = (record.care_at, record.document.problem.take());
        let was_writing = record.document.state == SourceState::Taken;
        enter(record, SourceState::Taken, problem.filter(|_| was_writing), tx.now());
        (record.due_at, record.care_at) = (Some(tx.now()), care_at.filter(|_| was_writing));
        self.save_document(tx, record)
    }

    /// The channel and cause of its entry on the care list.
    pub(crate) fn source_trouble(&self, document: &SourceDocument) -> Result<(Channel, Problem)> {
        let source = self.source(&document.source)?;
        let unread = || {
            let message =
                format!("It came from {} more than an hour ago, and has not been read.", source.title());
            let next_step =
                "Check that the client is still connected, and that `kwit serve` or a catch-up runs.";
            Problem::new(document.code(), message, next_step)
        };
        Ok((source.channel(), document.problem.clone().unwrap_or_else(unread)))
    }

    pub(crate) async fn alert_on_sources(&self) -> Result<()> {
        for alarm in self.read(|_, tx| Ok(tx.source_alarms()?)).await? {
            self.change(move |engine, tx| engine.raise_alarm(tx, alarm)).await?;
        }
        Ok(())
    }

    fn raise_alarm(&self, tx: &mut Tx<'_>, alarm: SourceAlarm) -> Result<()> {
        let SourceAlarm { link, code, is_late, deadline_at } = alarm.clone();
        tx.lock_link(&link)?;
        if tx.count_occurrence(
            &format!("source {} {} {code} {is_late}", link.source, link.client),
            ALERT_INTERVAL,
        )? > 1
        {
            return Ok(());
        }
        let (source, count) = (self.source(&link.source)?, tx.mark_alarm_told(&alarm)?);
        if count == 0 {
            return Ok(());
        }
        let documents =
            format!("{count} document{} from {}", if count == 1 { "" } else { "s" }, source.title());
        let (kind, message) = match is_late {
            true => (AlertKind::DeadlinePassed, format!("The deadline has passed for {documents}: {code}.")),
            false => (AlertKind::CareNeeded, format!("{documents} entered the care list: {code}.")),
        };
        let (client, channel, code) = (Some(link.client), Some(source.channel()), Some(code));
        let about = AlertSubject { client, channel, code, count, deadline_at, ..AlertSubject::default() };
        self.raise(tx, NewAlert { kind, message, about })
    }
}

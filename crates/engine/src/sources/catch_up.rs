//! Asking a source for the documents whose events were missed.

use std::{collections::BTreeSet, time::Duration};

use jiff::Timestamp;
use kwit_core::{
    ClientId,
    billing::{DocumentNotice, Found, Stop},
    waits::{after_fault, between},
};
use kwit_store::{LinkName, LinkRecord, SourceDocument, SourceRecord, SourceState, Tx};
use tokio::time::sleep;

use super::{Sources, job::Job, link_name, not_connected, notices::is_news, step::StepResult};
use crate::{Engine, Error, Result};

/// How often a catch-up meets a fault or a 429 on one thing before it leaves that to the next.
const TRIES: u32 = 4;
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// A worker makes its own calls meanwhile, and the two share the source's limit.
const BETWEEN_PAGES: Duration = Duration::from_millis(200);
const LOOK: Duration = Duration::from_millis(100);

/// How to catch up.
#[derive(Debug, Clone, Copy, Default)]
pub struct CatchUp {
    /// Says what would become of each document, and notes none.
    pub dry_run: bool,
    /// Looks at all since the start date, not only since the last catch-up.
    pub full: bool,
    /// Has what was skipped judged again, under today's settings. It implies `full`.
    pub include_skipped: bool,
}

/// What a catch-up found.
#[derive(Debug, Default)]
pub struct CaughtUp {
    /// How many of the source's documents Kwit knew all about.
    pub known: u64,
    /// The others: as they were noted or, in a dry run, as they would end.
    pub documents: Vec<SourceDocument>,
    /// Known ones that were still under way or held up. A dry run gives none.
    pub unfinished: Vec<SourceDocument>,
}

impl Sources<'_> {
    /// Notes each missed document for the workers. It commits as it goes, so after an error
    /// it can simply be run again.
    pub async fn catch_up(self, client: ClientId, source: &str, how: CatchUp) -> Result<CaughtUp> {
        let name = link_name(self.tenant, client, source)?;
        let (asked, began) = (name.clone(), self.engine.now());
        let link = self.engine.read(move |_, tx| match tx.link(&asked)? {
            Some(_) if tx.client_is_disabled(&asked.client)? => {
                Err(crate::tenants::disabled_client(&asked.client))
            }
            link => link.ok_or_else(not_connected),
        });
        let link = link.await?;
        let since = link.caught_up_at.filter(|_| !how.full && !how.include_skipped);
        self.sit_out(&name, link.paused_until).await?;

        let (mut caught, mut seen, mut cursor) = (CaughtUp::default(), BTreeSet::new(), None);
        if !how.dry_run {
            let asked = name.clone();
            caught.unfinished =
                self.engine.read(move |_, tx| Ok(tx.unfinished_source_documents(&asked)?)).await?;
        }
        loop {
            let Found { mut notices, early_voidings, next } =
                self.page(&name, &link, since, cursor.as_deref()).await?;
            for notice in early_voidings {
                let (asked, id) = (name.clone(), notice.document.clone());
                let known = self.engine.read(move |_, tx| Ok(tx.source_document(&asked, &id)?)).await?;
                notices.extend(known.map(|_| notice));
            }
            for notice in notices {
                let is_first = seen.insert(notice.document.clone());
                if !is_first && !notice.voided {
                    continue;
                }
                match self.weigh(&name, &link, notice, how).await? {
                    Some(document) if is_first => caught.documents.push(document),
                    _ => caught.known += u64::from(is_first),
                }
            }
            cursor = next;
            if cursor.is_none() {
                break;
            }
            sleep(BETWEEN_PAGES).await;
            let asked = name.clone();
            let latest = self.engine.read(move |_, tx| tx.link(&asked)?.ok_or_else(not_connected)).await?;
            self.sit_out(&name, latest.paused_until).await?;
        }
        if !how.dry_run {
            self.engine.write(move |_, tx| Ok(tx.note_caught_up(&name, link.version, began)?)).await?;
        }
        let found: BTreeSet<_> = caught.documents.iter().map(|it| &it.id).collect();
        caught.unfinished.retain(|it| !found.contains(&it.id));
        Ok(caught)
    }

    /// Returns once the link's documents have been read, their invoices have verdicts and the
    /// numbers are written back, as far as that needs no person. Some node must be at work.
    pub async fn await_documents(self, client: ClientId, source: &str) -> Result<()> {
        let name = link_name(self.tenant, client, source)?;
        // A credit note becomes an invoice only after its original's verdict, so it takes rounds.
        // One with nothing to wait for is not the last, since a verdict may have come during it.
        let (mut awaited, mut quiet_rounds) = (BTreeSet::new(), 0);
        while quiet_rounds < 2 {
            self.drain(&name).await?;
            let asked = name.clone();
            let mut invoices = self.engine.read(move |_, tx| Ok(tx.undelivered_of_source(&asked)?)).await?;
            invoices.retain(|&id| awaited.insert(id));
            quiet_rounds = if invoices.is_empty() { quiet_rounds + 1 } else { 0 };
            let mut watch = self.engine.watch(&invoices, false).await?;
            while watch.left() > 0 {
                watch.advance().await?;
            }
        }
        // With no server, nobody else would tell of what is held up.
        self.engine.alert_on_sources().await
    }

    async fn drain(self, name: &LinkName) -> Result<()> {
        let asked = name.clone();
        self.engine
            .change_sources(move |_, tx| {
                Ok(tx.lock_link(&asked).and_then(|_| tx.hasten_source_documents(&asked))?)
            })
            .await?;
        loop {
            let asked = name.clone();
            if !self
                .engine
                .read(move |_, tx| {
                    Ok(tx.has_source_work(&asked, TRIES)? && !tx.client_is_disabled(&asked.client)?)
                })
                .await?
            {
                return Ok(());
            }
            sleep(LOOK).await;
        }
    }

    async fn page(
        self,
        name: &LinkName,
        link: &LinkRecord,
        since: Option<Timestamp>,
        cursor: Option<&str>,
    ) -> Result<Found> {
        let mut tries = 0;
        loop {
            tries += 1;
            match self
                .engine
                .source(&name.source)?
                .look_back(&link.link, since, cursor, self.engine.now())
                .await
            {
                Ok(found) => return Ok(found),
                Err(Stop::Person(problem)) => return Err(Error::CredentialRefused(problem)),
                Err(Stop::Later(problem)) if tries >= TRIES => return Err(unavailable(problem.message)),
                Err(_) if tries >= TRIES => {
                    return Err(unavailable("The source keeps asking for a pause.".to_owned()));
                }
                Err(Stop::Throttled(until)) => self.sit_out(name, until).await?,
                Err(_) => sleep(after_fault(tries, self.engine.jitter())).await,
            }
        }
    }

    /// A pause binds the workers too.
    async fn sit_out(self, name: &LinkName, until: Timestamp) -> Result<()> {
        let (name, wait) = (name.clone(), between(self.engine.now(), until));
        if !wait.is_zero() {
            self.engine.write(move |_, tx| Ok(tx.pause_link(&name, until)?)).await?;
            if wait > LONGEST_PAUSE {
                return Err(unavailable(format!("The source wants no call before {until:.0}.")));
            }
            sleep(wait).await;
        }
        Ok(())
    }

    /// `None` if the notice changes nothing.
    async fn weigh(
        self,
        name: &LinkName,
        link: &LinkRecord,
        notice: DocumentNotice,
        how: CatchUp,
    ) -> Result<Option<SourceDocument>> {
        let (asked, id) = (name.clone(), notice.document.clone());
        let known = self.engine.read(move |_, tx| Ok(tx.source_document(&asked, &id)?)).await?;
        let is_wanted = move |it: &SourceRecord| {
            how.include_skipped && it.document.state == SourceState::Skipped && !it.document.voided
        };
        // One that is unread may have been noted a moment ago, as the original of a credit note.
        let is_unread = known.as_ref().is_some_and(|it| it.document.state == SourceState::Pending);
        if !is_news(known.as_ref(), &notice) && !is_unread && !known.as_ref().is_some_and(is_wanted) {
            return Ok(None);
        }
        let asked = name.clone();
        let note = move |engine: &Engine, tx: &mut Tx<'_>| {
            tx.lock_link(&asked)?.ok_or_else(not_connected)?;
            let mut record = engine.note(tx, &asked, &notice)?;
            if is_wanted(&record) {
                engine.reopen(tx, &mut record)?;
            }
            Ok(record)
        };
        if !how.dry_run {
            return self.engine.change_sources(note).await.map(|record| Some(record.document));
        }

        let (engine, link) = (self.engine.clone(), link.clone());
        let noted = self
            .engine
            .store
            .write_and_roll_back(move |tx| note(&engine, tx).and_then(|record| Job::load(tx, link, record)));
        let mut job = noted.await?;
        let result = self.engine.consider(&mut job).await?;
        if let StepResult::Stopped(Stop::Throttled(until)) = result {
            self.sit_out(name, until).await?;
        }
        let (engine, mut record) = (self.engine.clone(), job.record);
        let invoice_id = record.document.invoice_id;
        let concluded = self.engine.store.write_and_roll_back(move |tx| {
            engine.conclude(tx, &mut record, result)?;
            let it = &mut record.document;
            // The new invoice may be blocked from the start, as for want of a credential.
            if let Some(new) = it.invoice_id.filter(|_| invoice_id.is_none()) {
                it.problem = tx.invoice(new)?.and_then(|record| record.invoice.problem);
            }
            Ok::<_, Error>(record.document)
        });
        // The invoice that it would become has been undone.
        Ok(Some(SourceDocument { invoice_id, ..concluded.await? }))
    }
}

fn unavailable(message: String) -> Error {
    Error::conflict("network-unavailable", message)
}

//! One step for one document: calls first, and then one transaction.

use std::time::Duration;

use async_trait::async_trait;
use kwit_core::{
    Finding, Problem, Secret, State,
    billing::{Notebook, Original, Stop, Task},
    waits::{self, after, between},
};
use kwit_documents::IntakeOptions;
use kwit_store::{InvoiceRecord, LinkRecord, SourceDocument, SourceRecord, SourceState, Tx};
use serde_json::Value;

use super::{PATIENCE, enter};
use crate::{Engine, Error, Format, Result, Submission, intake::Examined};

/// The wait after a fault doubles from a second up to this.
const LONGEST_REST: Duration = Duration::from_secs(600);
const FINDINGS_QUOTED: usize = 5;

/// A document, and all that the store knew of it when the step began.
pub(super) struct Job {
    pub record: SourceRecord,
    link: LinkRecord,
    task: Task,
    invoice: Option<InvoiceRecord>,
}

/// What a step found out.
pub(super) enum Verdict {
    File(Examined, Value),
    Stopped(Stop),
    /// Its invoice has no number from the network yet.
    Undelivered,
    Finished {
        written_back: bool,
    },
}

impl Job {
    pub fn load(tx: &mut Tx<'_>, link: LinkRecord, record: SourceRecord) -> Result<Self> {
        let it = &record.document;
        let original =
            it.original.as_ref().map(|id| tx.source_document(&it.link(), id)).transpose()?.flatten();
        let original = match original.map(|it| (it.memo, it.document.state, it.document.problem)) {
            Some((Some(memo), ..)) => Original::Filed(memo),
            Some((_, SourceState::Skipped, Some(problem))) => Original::Skipped(problem.code),
            Some((_, SourceState::Resolved, _)) => Original::Elsewhere,
            _ => Original::Pending,
        };
        let event = tx.source_events(record.key)?.into_iter().next().map(Secret::new);
        let task = Task { document: it.id.clone(), kind: it.kind, event, original };
        Ok(Self { invoice: standing_invoice(tx, it)?, record, link, task })
    }
}

/// The invoice that holds the document's number: its own, or one that a person handed in after
/// that was rejected or cancelled.
pub(super) fn standing_invoice(tx: &mut Tx<'_>, document: &SourceDocument) -> Result<Option<InvoiceRecord>> {
    let Some(own) = document.invoice_id.map(|id| tx.invoice(id)).transpose()?.flatten() else {
        return Ok(None);
    };
    let namesakes = tx.invoices_numbered(own.account, &own.invoice.number)?;
    Ok(namesakes.into_iter().find(|it| it.invoice.kind == own.invoice.kind && it.delivery.holds_number))
}

impl Engine {
    pub(super) async fn step(&self, mut job: Job, lease: i64) -> Result<()> {
        let verdict = self.consider(&mut job).await?;
        let files = matches!(verdict, Verdict::File(..));
        let commit = move |engine: &Engine, tx: &mut Tx<'_>| {
            let (name, mut record) = (job.record.document.link(), job.record);
            let link = tx.lock_link(&name)?;
            tx.release_link(&name, lease)?;
            if let Verdict::Stopped(Stop::Throttled(until)) = verdict {
                return Ok(tx.pause_link(&name, until)?);
            }
            // An event, a person or another worker has come in between, and has the last word.
            let stored = tx.source_document(&name, &record.document.id)?.map(|it| it.version);
            if stored != Some(record.version) || link.map(|it| it.version) != Some(job.link.version) {
                return Ok(());
            }
            let former = record.document.state;
            engine.conclude(tx, &mut record, verdict)?;
            engine.save_document(tx, &mut record)?;
            let it = &record.document;
            if it.state != former {
                let code = it.problem.as_ref().map(|problem| problem.code.as_str());
                tracing::info!(client = %it.client, document = it.id, state = %it.state, code, "source's document");
                if matches!(it.state, SourceState::Taken | SourceState::Skipped) {
                    engine.reopen_corrections(tx, &record)?;
                }
            }
            Ok(())
        };
        if files {
            self.change(commit).await?
        } else {
            self.write(commit).await?
        }
        self.wake_sources.notify_one();
        Ok(())
    }

    /// Makes the step's calls. Only writing back changes anything at the source.
    pub(super) async fn consider(&self, job: &mut Job) -> Result<Verdict> {
        let Job { record: SourceRecord { document, .. }, link: LinkRecord { link, .. }, task, invoice } = job;
        let source = self.source(&document.source)?;
        if document.voided {
            return Ok(Verdict::Stopped(voided(source.title(), invoice.as_ref())));
        }
        if let Some(InvoiceRecord { invoice, .. }) = invoice {
            document.invoice_id = Some(invoice.id);
            let unwanted = !source.writes_back(link) || invoice.state == State::Resolved;
            return Ok(match &invoice.network_id {
                _ if unwanted || document.written_back => {
                    Verdict::Finished { written_back: document.written_back }
                }
                Some(number) => match source.write_back(link, task, number, self.now()).await {
                    Ok(()) => Verdict::Finished { written_back: true },
                    Err(stop) => Verdict::Stopped(stop),
                },
                None => Verdict::Undelivered,
            });
        }
        // Its invoice was rejected or cancelled. Only a person has it filed again.
        if document.state == SourceState::Taken {
            return Ok(Verdict::Finished { written_back: false });
        }

        let prepared = source.prepare(link, task, &Facts(self), self.now()).await;
        document.number = prepared.number.or(document.number.take());
        document.issue_date = prepared.issue_date.or(document.issue_date);
        let filing = match prepared.outcome {
            Ok(filing) => filing,
            Err(stop) => return Ok(Verdict::Stopped(stop)),
        };
        let options = IntakeOptions {
            client: Some(document.client.clone()),
            channel: Some(source.channel()),
            external_id: Some(document.id.clone()),
            metadata: Some([("source".to_owned(), document.source.clone())].into()),
            ..IntakeOptions::default()
        };
        let submission = Submission { bytes: filing.invoice, format: Format::Json, options, name: None };
        Ok(Verdict::File(self.examine(submission).await?, filing.memo))
    }

    pub(super) fn conclude(
        &self,
        tx: &mut Tx<'_>,
        record: &mut SourceRecord,
        verdict: Verdict,
    ) -> Result<()> {
        let now = tx.now();
        let is_taken = record.document.state == SourceState::Taken;
        match verdict {
            Verdict::File(examined, memo) => match self.admit_examined(tx, examined)? {
                Ok(taken) => {
                    enter(record, SourceState::Taken, None, now);
                    (record.document.invoice_id, record.memo) = (Some(taken.invoice.id), Some(memo));
                    let link = tx.link(&record.document.link())?;
                    let source = self.source(&record.document.source)?;
                    record.due_at =
                        link.filter(|it| source.writes_back(&it.link)).map(|_| self.next_look(record));
                }
                Err(error) => enter(record, SourceState::Blocked, Some(refused(&error)), now),
            },
            Verdict::Undelivered => {
                enter(record, SourceState::Taken, None, now);
                record.due_at = Some(self.next_look(record));
            }
            Verdict::Finished { written_back } => {
                enter(record, SourceState::Taken, None, now);
                record.document.written_back = written_back;
            }
            Verdict::Stopped(Stop::Skip(problem)) => {
                enter(record, SourceState::Skipped, Some(*problem), now);
                record.memo = None;
            }
            // A number that cannot be written back makes it no less taken.
            Verdict::Stopped(Stop::Person(problem)) => {
                enter(
                    record,
                    if is_taken { SourceState::Taken } else { SourceState::Blocked },
                    Some(*problem),
                    now,
                );
                record.care_at = Some(now);
            }
            Verdict::Stopped(Stop::Later(problem)) => {
                let rest = Duration::from_secs(1 << record.failures.min(16)).min(LONGEST_REST);
                record.due_at = Some(after(now, waits::jittered(rest, self.jitter())));
                record.care_at = record.care_at.or(Some(after(now, PATIENCE)));
                (record.failures, record.document.problem) =
                    (record.failures.saturating_add(1), Some(*problem));
            }
            Verdict::Stopped(Stop::AwaitsOriginal) => {
                let message = "The invoice that this credit note corrects has not been taken in yet.";
                let problem =
                    Problem::new("awaits-original", message, "See to that invoice; this one follows.");
                enter(record, SourceState::Waiting, Some(problem), now);
            }
            Verdict::Stopped(Stop::Throttled(until)) => record.due_at = Some(until),
        }
        Ok(())
    }

    fn next_look(&self, record: &SourceRecord) -> jiff::Timestamp {
        let age = between(record.document.created_at, self.now());
        after(self.now(), waits::poll(age, self.jitter()).max(Duration::from_secs(1)))
    }
}

fn voided(source: &str, invoice: Option<&InvoiceRecord>) -> Stop {
    let Some(InvoiceRecord { invoice, .. }) = invoice else {
        let message = format!("It was voided in {source} and has not been filed.");
        return Stop::Skip(Box::new(Problem::new("voided", message, "Nothing to do.")));
    };
    Stop::Person(Box::new(Problem::new(
        "voided-after-filing",
        format!(
            "It was voided in {source} after it had become invoice {}, which Kwit does not withdraw.",
            invoice.number
        ),
        "If the invoice has not left yet, cancel it and run this again. Otherwise file a correction that undoes it, and resolve this.",
    )))
}

fn refused(error: &Error) -> Problem {
    let (message, next_step) = match error {
        Error::InvalidInvoice(findings) => {
            let errors = findings.iter().filter(|it| it.is_error()).take(FINDINGS_QUOTED);
            let words: Vec<_> = errors.map(|it: &Finding| it.message.as_str()).collect();
            (
                format!("The invoice made from it is not valid: {}.", words.join("; ")),
                "Put that right and run it again.",
            )
        }
        Error::DuplicateNumber(_) => {
            (error.to_string(), "If that is the same sale, resolve this. If not, file this one by hand.")
        }
        _ => (error.to_string(), "Put that right and run it again."),
    };
    Problem::new(error.slug(), message, next_step)
}

struct Facts<'a>(&'a Engine);

#[async_trait]
impl Notebook for Facts<'_> {
    async fn recall(&self, name: &str) -> Option<String> {
        let name = name.to_owned();
        self.0.read(move |_, tx| Ok(tx.source_fact(&name)?)).await.ok().flatten()
    }

    async fn keep(&self, name: &str, value: &str) {
        let (name, value) = (name.to_owned(), value.to_owned());
        if let Err(error) = self.0.write(move |_, tx| Ok(tx.keep_source_fact(&name, &value)?)).await {
            tracing::warn!(%error, "a source's fact could not be kept");
        }
    }
}

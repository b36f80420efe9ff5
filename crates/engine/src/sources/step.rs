//! One step for one document: calls first, and then one transaction.

use std::{collections::BTreeSet, time::Duration};

use async_trait::async_trait;
use kwit_core::{
    Finding, Invoice, Problem, State,
    billing::{FactCache, Original, Source, Stop},
    waits::{self, Backoff, after, between},
};
use kwit_documents::IntakeOptions;
use kwit_store::{SourceRecord, SourceState, Tx};
use serde_json::Value;

use super::{PATIENCE, enter, job::Job};
use crate::{Engine, Error, Format, Result, Submission, intake::CheckedSubmission};

const RETRY: Backoff = Backoff::seconds(1, 600);
const FINDINGS_QUOTED: usize = 5;

/// What a step found out.
pub(super) enum StepResult {
    File(CheckedSubmission, Value),
    Stopped(Stop),
    /// Its invoice has no number from the network yet.
    Undelivered,
    Finished {
        written_back: bool,
    },
}

impl Engine {
    pub(super) async fn step(&self, mut job: Job, lease: i64) -> Result<()> {
        let result = self.consider(&mut job).await?;
        let files = matches!(result, StepResult::File(..));
        let commit = move |engine: &Engine, tx: &mut Tx<'_>| {
            let (name, mut record) = (job.record.document.link(), job.record);
            let link = tx.lock_link(&name)?;
            tx.release_link(&name, lease)?;
            if let StepResult::Stopped(Stop::Throttled(until)) = result {
                return Ok(tx.pause_link(&name, until)?);
            }
            // An event, a person or another worker has changed the document meanwhile, and that change
            // wins.
            let stored = tx.source_document(&name, &record.document.id)?.map(|it| it.version);
            if stored != Some(record.version) || link.map(|it| it.version) != Some(job.link.version) {
                return Ok(());
            }
            let former = record.document.state;
            engine.conclude(tx, &mut record, result)?;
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
    pub(super) async fn consider(&self, job: &mut Job) -> Result<StepResult> {
        let source = self.source(&job.record.document.source)?;
        if job.record.document.voided
            && let Some(stop) = voided_after_filing(source.title(), job)
        {
            return Ok(StepResult::Stopped(stop));
        }
        let (document, link, task) = (&mut job.record.document, &job.link.link, &job.task);
        if let Some(invoice) = &job.invoice {
            document.invoice_id = Some(invoice.id);
            let unwanted = !source.writes_back(link) || invoice.state == State::Resolved;
            // A number that rests on a person's word alone can be taken back, and would then stay wrong.
            return Ok(match invoice.network_id.as_ref().filter(|_| invoice.has_proven_number()) {
                _ if unwanted || document.written_back => {
                    StepResult::Finished { written_back: document.written_back }
                }
                Some(number) => match source.write_back(link, task, number, self.now()).await {
                    Ok(()) => StepResult::Finished { written_back: true },
                    Err(stop) => StepResult::Stopped(stop),
                },
                None => StepResult::Undelivered,
            });
        }
        // Its invoice was rejected or cancelled. Only a person has it filed again.
        if document.state == SourceState::Taken {
            return Ok(StepResult::Finished { written_back: false });
        }
        // It has been read, and only looks whether its original has got through.
        if document.state == SourceState::Waiting && matches!(task.original, Original::Pending) {
            return Ok(StepResult::Stopped(Stop::AwaitsOriginal));
        }

        // One that is voided is read too, since the source may know that it has been filed.
        let prepared = source.prepare(link, task, &StoredFacts(self), self.now()).await;
        document.number = prepared.number.or(document.number.take());
        document.issue_date = prepared.issue_date.or(document.issue_date);
        let filing = match prepared.outcome {
            Ok(_) | Err(Stop::AwaitsOriginal) if document.voided => {
                return Ok(StepResult::Stopped(voided_unfiled(source.title())));
            }
            Ok(filing) => filing,
            Err(stop) => return Ok(StepResult::Stopped(stop)),
        };
        let options = IntakeOptions {
            client: Some(document.client.clone()),
            channel: Some(source.channel()),
            external_id: Some(document.id.clone()),
            metadata: Some([("source".to_owned(), document.source.clone())].into()),
            ..IntakeOptions::default()
        };
        let submission = Submission { bytes: filing.invoice, format: Format::Json, options, name: None };
        let checked = self.check_one(submission).await?;
        Ok(match (&job.corrected, checked.facts()) {
            // A person may have handed in a mended original, of which the source knows nothing.
            (Some(original), Some(facts))
                if original.buyer.tax_id != facts.buyer.tax_id || original.currency != facts.currency =>
            {
                StepResult::Stopped(original_differs(original))
            }
            _ => StepResult::File(checked, filing.memo),
        })
    }

    pub(super) fn conclude(
        &self,
        tx: &mut Tx<'_>,
        record: &mut SourceRecord,
        result: StepResult,
    ) -> Result<()> {
        let now = tx.now();
        match result {
            StepResult::File(checked, memo) => match self.admit_checked(tx, checked)? {
                Ok(taken) => {
                    enter(record, SourceState::Taken, None, now);
                    (record.document.invoice_id, record.memo) = (Some(taken.invoice.id), Some(memo));
                    let link = tx.link(&record.document.link())?;
                    let source = self.source(&record.document.source)?;
                    record.due_at =
                        link.filter(|it| source.writes_back(&it.link)).map(|_| self.next_check(record));
                }
                Err(error) => {
                    let source = self.source(&record.document.source)?;
                    let problem =
                        doubted(&error, source, &record.document.id).unwrap_or_else(|| refused(&error));
                    enter(record, SourceState::Blocked, Some(problem), now);
                }
            },
            StepResult::Undelivered => {
                enter(record, SourceState::Taken, None, now);
                record.due_at = Some(self.next_check(record));
            }
            StepResult::Finished { written_back } => {
                enter(record, SourceState::Taken, None, now);
                record.document.written_back = written_back;
            }
            StepResult::Stopped(Stop::Skip(problem)) => {
                enter(record, SourceState::Skipped, Some(*problem), now);
                record.memo = None;
            }
            StepResult::Stopped(Stop::Person(problem)) => {
                // A document stays taken when its number cannot be written back, and stays resolved when
                // it is voided.
                let state = match record.document.state {
                    state @ (SourceState::Taken | SourceState::Resolved) => state,
                    _ => SourceState::Blocked,
                };
                enter(record, state, Some(*problem), now);
                record.care_at = Some(now);
            }
            StepResult::Stopped(Stop::Later(problem)) => {
                record.due_at = Some(after(now, RETRY.wait(record.failures, self.jitter())));
                record.care_at = record.care_at.or(Some(after(now, PATIENCE)));
                (record.failures, record.document.problem) =
                    (record.failures.saturating_add(1), Some(*problem));
            }
            StepResult::Stopped(Stop::AwaitsOriginal) => {
                let message = "The invoice that this credit note corrects has not been accepted yet.";
                let problem =
                    Problem::new("awaits-original", message, "See to that invoice; this one follows.");
                // Whatever held it up before is over.
                if record.document.problem.as_ref().is_some_and(|it| it.code != problem.code) {
                    record.care_at = Some(after(now, PATIENCE));
                }
                enter(record, SourceState::Waiting, Some(problem), now);
                // Each wait is twice the last, which began with the last save.
                let wait = waits::poll(between(record.document.updated_at, now) * 4, self.jitter());
                record.due_at = Some(after(now, wait));
            }
            StepResult::Stopped(Stop::Throttled(until)) => record.due_at = Some(until),
        }
        Ok(())
    }

    fn next_check(&self, record: &SourceRecord) -> jiff::Timestamp {
        let age = between(record.document.created_at, self.now());
        after(self.now(), waits::poll(age, self.jitter()).max(Duration::from_secs(1)))
    }
}

/// `None` while nothing here shows that it may have been filed.
fn voided_after_filing(source: &str, job: &Job) -> Option<Stop> {
    const UNDO: &str = "If it is filed, file a correction that undoes it. Then resolve this.";
    let (when, next_step) = match &job.invoice {
        _ if job.record.document.state == SourceState::Resolved => {
            ("after it had been dealt with outside Kwit".to_owned(), UNDO)
        }
        Some(invoice) => (
            format!("after it had become invoice {}, which Kwit does not withdraw", invoice.number),
            "If the invoice has not left yet, cancel it and run this again. Otherwise file a correction that undoes it, and resolve this.",
        ),
        None if job.maybe_filed => {
            ("and may have been filed after the backup that this store was restored from".to_owned(), UNDO)
        }
        None => return None,
    };
    let message = format!("It was voided in {source} {when}.");
    Some(Stop::Person(Box::new(Problem::new("voided-after-filing", message, next_step))))
}

fn voided_unfiled(source: &str) -> Stop {
    let message = format!("It was voided in {source} and has not been filed.");
    Stop::Skip(Box::new(Problem::new("voided", message, "Nothing to do.")))
}

fn original_differs(original: &Invoice) -> Stop {
    Stop::Person(Box::new(Problem::new(
        "original-differs",
        format!("Invoice {} was filed with another buyer or currency than this would have.", original.number),
        "File the correction by hand, and resolve this.",
    )))
}

/// `None` unless doubts are all that stands in the invoice's way.
fn doubted(error: &Error, source: &dyn Source, document: &str) -> Option<Problem> {
    let Error::InvalidInvoice(findings) = error else { return None };
    let doubts: Vec<_> = findings.iter().filter(|it| it.is_doubt()).collect();
    if doubts.is_empty() || findings.iter().any(Finding::is_fatal) {
        return None;
    }
    let words: Vec<_> = doubts.iter().take(FINDINGS_QUOTED).map(|it| cause(it)).collect();
    let rules = Vec::from_iter(doubts.iter().map(|it| it.rule.as_str()).collect::<BTreeSet<_>>());
    let message = format!("The invoice made from it is almost surely wrong: {}.", words.join("; "));
    Some(Problem::new("doubt", message, source.how_to_allow(document, &rules.join(","))))
}

/// A finding's message, without the advice on flags that do not reach a source's documents.
fn cause(finding: &Finding) -> &str {
    finding.message.split("; if the invoice is right as it is").next().unwrap_or_default()
}

fn refused(error: &Error) -> Problem {
    let (message, next_step) = match error {
        Error::InvalidInvoice(findings) => {
            let errors = findings.iter().filter(|it| it.is_error()).take(FINDINGS_QUOTED);
            let words: Vec<_> = errors.map(cause).collect();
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

struct StoredFacts<'a>(&'a Engine);

#[async_trait]
impl FactCache for StoredFacts<'_> {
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

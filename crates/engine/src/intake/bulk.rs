//! Taking in a run of entries, a chunk at a time, so that memory does not grow with the run.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join;
use kwit_core::{Channel, Doubt, Finding, TaxId};

use super::{
    CheckedChunk, Entry, Intake, Submission, Upload,
    check::{CheckFailure, CheckResult, Checked},
    postponed::{Next, Postponed},
};
use crate::{Error, Result, runtime::offload};

type Entries = Box<dyn Iterator<Item = (usize, Entry)> + Send>;

/// Entries that are read, with their places.
struct ReadChunk {
    entries: Vec<(usize, Entry)>,
    /// Checking uses a submission up, and only then shows whether it has to wait.
    copies: Vec<Submission>,
}

/// Entries that are checked, with their places and names.
#[derive(Default)]
struct Chunk {
    names: Vec<(usize, String)>,
    checked: CheckedChunk,
}

/// What became of one entry of an upload.
pub struct EntryResult {
    /// Its position among the entries, from 0.
    pub place: usize,
    pub name: String,
    pub result: Intake,
}

/// What became of each entry of an upload.
pub struct Results<'a> {
    upload: &'a Upload,
    entries: Option<Entries>,
    /// Three chunks are in hand at a time: one is read, one is checked and one is stored.
    read: Option<ReadChunk>,
    ahead: Option<Chunk>,
    postponed: Postponed,
    /// The sellers and numbers of the entries that have been refused for a doubt.
    doubted: BTreeSet<(TaxId, String)>,
    tracing: Option<Tracing>,
}

/// For a caller that may hand the same entries in again after a crash, and keeps a record of the refused ones.
struct Tracing {
    origin_of: Box<dyn Fn(usize) -> String + Send + Sync>,
    /// By place, until they are asked for.
    channels: BTreeMap<usize, Channel>,
}

impl Upload {
    /// Takes in `entries`, which may block, as their results are asked for.
    pub fn take(&self, entries: impl Iterator<Item = Entry> + Send + 'static) -> Results<'_> {
        let entries = Box::new(entries.enumerate().fuse());
        Results {
            upload: self,
            entries: Some(entries),
            read: None,
            ahead: None,
            postponed: Postponed::default(),
            doubted: BTreeSet::new(),
            tracing: None,
        }
    }
}

impl Results<'_> {
    /// `origin_of` names where the entry at a place came from. The same content from the same origin is the
    /// same invoice, even if a person has cancelled that meanwhile.
    #[must_use]
    pub fn traced(self, origin_of: impl Fn(usize) -> String + Send + Sync + 'static) -> Self {
        Self { tracing: Some(Tracing { origin_of: Box::new(origin_of), channels: BTreeMap::new() }), ..self }
    }

    /// The network that a traced entry is for, even if it was refused. It is given once.
    pub fn channel_of(&mut self, place: usize) -> Option<Channel> {
        self.tracing.as_mut()?.channels.remove(&place)
    }

    fn trace(&mut self, place: usize, outcome: &mut CheckResult) {
        let Some(Tracing { origin_of, channels }) = &mut self.tracing else { return };
        let channel = match outcome {
            Ok(checked) => {
                checked.idempotency_key = Some(format!("{} {}", origin_of(place), checked.content_hash));
                checked.document().map(|it| it.facts.channel)
            }
            Err(failure) => failure.channel,
        };
        channels.extend(channel.map(|channel| (place, channel)));
    }

    /// Stores the next chunk, checking the one after it meanwhile, and gives its results. Those of
    /// entries that refer to other invoices come last. `None` at the end. An error ends the run; what
    /// was stored before it stays.
    pub async fn next(&mut self) -> Result<Option<Vec<EntryResult>>> {
        let chunk = match self.ahead.take() {
            None => self.check_next().await?,
            ahead => ahead,
        };
        let Some(Chunk { names, checked }) = chunk else { return self.next_postponed().await };
        let known_as: Vec<_> = checked.0.iter().map(|it| known_as(it.as_ref().ok()?)).collect();
        let (stored, ahead) = join(self.upload.store(checked), self.check_next()).await;
        let stored = stored?;
        for (name, result) in known_as.into_iter().zip(&stored) {
            match (name, result) {
                (Some(name), Err(Error::InvalidInvoice(_))) => drop(self.doubted.insert(name)),
                (Some(name), Ok(_)) => drop(self.doubted.remove(&name)),
                _ => {}
            }
        }
        let results = names.into_iter().zip(stored);
        self.ahead = ahead?;
        Ok(Some(results.map(|((place, name), result)| EntryResult { place, name, result }).collect()))
    }

    async fn next_postponed(&mut self) -> Result<Option<Vec<EntryResult>>> {
        Ok(match self.postponed.next()? {
            Next::Take(chunk, submissions) => {
                let mut checked = self.upload.check(submissions).await?;
                checked.0.iter_mut().flatten().for_each(|it| self.doubt_if_orphaned(it));
                chunk.iter().zip(&mut checked.0).for_each(|(waiting, it)| self.trace(waiting.place, it));
                let results = self.upload.store(checked).await?;
                Some(self.postponed.settle(chunk, results))
            }
            Next::ShipmentReport(results) => Some(results),
            Next::Done => None,
        })
    }

    /// With its original refused, a correction would be filed unchecked, and for nothing that the network has.
    fn doubt_if_orphaned(&self, checked: &mut Checked) {
        let Some((seller, _)) = known_as(checked) else { return };
        let references =
            checked.references().into_iter().filter(|it| !it.is_required && it.network_id.is_none());
        let mut numbers = references.filter_map(|it| it.number);
        if let Some(number) = numbers.find(|it| self.doubted.contains(&(seller.clone(), it.clone()))) {
            let message = format!("this refers to invoice {number}, which was refused in the same upload");
            checked.findings.push(Finding::doubt(Doubt::OriginalRefused, message));
        }
    }

    async fn check_next(&mut self) -> Result<Option<Chunk>> {
        let read = match self.read.take() {
            None => read_next(&mut self.entries).await?,
            read => read,
        };
        let Some(ReadChunk { entries: read, copies }) = read else { return Ok(None) };
        let (checked, next) = join(self.upload.check(copies), read_next(&mut self.entries)).await;
        self.read = next?;
        let (mut outcomes, mut chunk) = (checked?.0.into_iter(), Chunk::default());
        for (place, Entry { name, submission }) in read {
            let outcome = match submission {
                Ok(submission) => {
                    let mut outcome = outcomes.next().ok_or(Error::Internal("a submission had no result"))?;
                    if let Some(order) = outcome.as_ref().ok().and_then(|checked| checked.order()) {
                        self.postponed.add(order, place, name, submission)?;
                        continue;
                    }
                    self.trace(place, &mut outcome);
                    outcome
                }
                Err(error) => Err(CheckFailure { channel: None, error }),
            };
            chunk.names.push((place, name));
            chunk.checked.0.push(outcome);
        }
        Ok(Some(chunk))
    }
}

/// It leaves `source` empty once that has ended.
async fn read_next(source: &mut Option<Entries>) -> Result<Option<ReadChunk>> {
    let Some(mut rest) = source.take() else { return Ok(None) };
    let read = move || {
        let (mut entries, mut bytes) = (Vec::new(), 0);
        while entries.len() < Upload::CHUNK_INVOICES && bytes < Upload::CHUNK_BYTES {
            let Some((place, entry)) = rest.next() else { break };
            bytes += entry.submission.as_ref().map_or(0, |it| it.bytes.len());
            entries.push((place, entry));
        }
        let copies =
            entries.iter().filter_map(|(_, entry)| entry.submission.as_ref().ok().cloned()).collect();
        (!entries.is_empty()).then_some((rest, ReadChunk { entries, copies }))
    };
    let chunk;
    (*source, chunk) = offload(read).await?.unzip();
    Ok(chunk)
}

fn known_as(checked: &Checked) -> Option<(TaxId, String)> {
    Some((checked.document()?.facts.seller.clone(), checked.number().to_owned()))
}

//! Taking in a run of entries, a chunk at a time, so that memory does not grow with the run.

use futures_util::future::join;

use super::{CheckedChunk, Entry, Intake, Upload};
use crate::{Error, Result, system::offload};

/// Entries that are checked. Those that could not be read have their error, and the rest are in
/// `checked`, in order.
struct Chunk {
    names: Vec<(String, Option<Error>)>,
    checked: CheckedChunk,
}

/// What became of each entry of an upload.
pub struct Results<'a> {
    upload: &'a Upload,
    entries: Option<Box<dyn Iterator<Item = Entry> + Send>>,
    ahead: Option<Chunk>,
}

impl Upload {
    /// Takes in `entries`, which may block, as their results are asked for.
    pub fn take(&self, entries: impl Iterator<Item = Entry> + Send + 'static) -> Results<'_> {
        Results { upload: self, entries: Some(Box::new(entries.fuse())), ahead: None }
    }
}

impl Results<'_> {
    /// Stores the next chunk, checking the one after it meanwhile, and gives each entry's name and
    /// result. `None` at the end. An error ends the run; what was stored before it stays.
    pub async fn next(&mut self) -> Result<Option<Vec<(String, Intake)>>> {
        let chunk = match self.ahead.take() {
            None => self.check_next().await?,
            ahead => ahead,
        };
        let Some(Chunk { names, checked }) = chunk else { return Ok(None) };
        let (stored, ahead) = join(self.upload.store(checked), self.check_next()).await;
        let mut stored = stored?.into_iter();
        self.ahead = ahead?;
        let lost = || Err(Error::Internal("a submission had no result"));
        let result_of = |(name, unread): (String, Option<Error>)| {
            (name, unread.map_or_else(|| stored.next().unwrap_or_else(lost), Err))
        };
        Ok(Some(names.into_iter().map(result_of).collect()))
    }

    async fn check_next(&mut self) -> Result<Option<Chunk>> {
        let Some(mut entries) = self.entries.take() else { return Ok(None) };
        let read = move || {
            let (mut names, mut submissions, mut bytes) = (Vec::new(), Vec::new(), 0);
            while names.len() < Upload::CHUNK_INVOICES && bytes < Upload::CHUNK_BYTES {
                let Some(Entry { name, submission }) = entries.next() else { break };
                bytes += submission.as_ref().map_or(0, |it| it.bytes.len());
                names.push((name, submission.map(|it| submissions.push(it)).err()));
            }
            (entries, names, submissions)
        };
        let (entries, names, submissions) = offload(read).await?;
        if names.is_empty() {
            return Ok(None);
        }
        self.entries = Some(entries);
        Ok(Some(Chunk { names, checked: self.upload.check(submissions).await? }))
    }
}

//! The files of an upload, which wait on disk since together they may have 100 MB.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
    sync::{Arc, Mutex, PoisonError},
};

/// One of the files that lie end to end in a temporary file. Reading it blocks.
#[derive(Clone)]
pub(super) struct SpooledFile {
    pub name: String,
    spool: Arc<Mutex<File>>,
    range: Range<u64>,
}

impl SpooledFile {
    /// `places` has each file's name, and where it is in `spool`.
    pub fn all_in(spool: File, places: Vec<(String, Range<u64>)>) -> Vec<Self> {
        let spool = Arc::new(Mutex::new(spool));
        places.into_iter().map(|(name, range)| Self { name, spool: Arc::clone(&spool), range }).collect()
    }

    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// Writes its first `most` bytes to `target`.
    pub fn copy_to<W: Write>(&self, mut target: W, most: u64) -> io::Result<W> {
        let mut spool = self.spool.lock().unwrap_or_else(PoisonError::into_inner);
        spool.seek(SeekFrom::Start(self.range.start))?;
        io::copy(&mut (&mut *spool).take(most.min(self.size())), &mut target).map(|_| target)
    }
}

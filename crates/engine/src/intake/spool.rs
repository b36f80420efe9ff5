//! Bytes that an upload needs again later, kept on disk so that memory does not grow with it.

use std::io::{Read, Seek, SeekFrom, Write};

use tempfile::SpooledTempFile;

use super::Upload;
use crate::{Error, Result};

const UNUSABLE: Error = Error::Internal("a temporary file cannot be written or read; see to TMPDIR");

pub(super) struct Spool(SpooledTempFile);

/// Where some bytes are in a [`Spool`].
#[derive(Clone, Copy)]
pub(super) struct SpoolRange {
    offset: u64,
    pub length: usize,
}

impl Default for Spool {
    fn default() -> Self {
        Self(SpooledTempFile::new(Upload::CHUNK_BYTES))
    }
}

impl Spool {
    pub fn put(&mut self, bytes: &[u8]) -> Result<SpoolRange> {
        let offset = self.0.seek(SeekFrom::End(0)).map_err(|_| UNUSABLE)?;
        self.0.write_all(bytes).map_err(|_| UNUSABLE)?;
        Ok(SpoolRange { offset, length: bytes.len() })
    }

    pub fn get(&mut self, extent: SpoolRange) -> Result<Vec<u8>> {
        let mut bytes = vec![0; extent.length];
        self.0
            .seek(SeekFrom::Start(extent.offset))
            .and_then(|_| self.0.read_exact(&mut bytes))
            .map_err(|_| UNUSABLE)?;
        Ok(bytes)
    }
}

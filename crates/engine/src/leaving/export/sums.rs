//! The list of hashes that `sha256sum -c` reads, and the temporary file that such a list grows in.

use std::io::{Read, Seek, Write};

use aws_lc_rs::digest::{Context, SHA256};
use bytes::Bytes;
use kwit_core::Sha256;
use tempfile::SpooledTempFile;

use super::FilePart;
use crate::{Error, Result};

const PART_BYTES: usize = 1_000_000;

const UNUSABLE: Error = Error::Internal("a temporary file cannot be written or read; see to TMPDIR");

/// Bytes that are first all written, and then read back in parts. Only a short list stays in memory.
pub(super) struct Backlog {
    file: SpooledTempFile,
    is_being_read: bool,
}

impl Default for Backlog {
    fn default() -> Self {
        Self { file: SpooledTempFile::new(PART_BYTES), is_being_read: false }
    }
}

impl Backlog {
    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).map_err(|_| UNUSABLE)
    }

    /// Empty at the end.
    pub fn next_part(&mut self) -> Result<Bytes> {
        if !std::mem::replace(&mut self.is_being_read, true) {
            self.file.rewind().map_err(|_| UNUSABLE)?;
        }
        let mut bytes = Vec::new();
        (&mut self.file).take(PART_BYTES as u64).read_to_end(&mut bytes).map_err(|_| UNUSABLE)?;
        Ok(bytes.into())
    }
}

#[derive(Default)]
pub(super) struct Sums {
    /// Of the file that has begun and not ended.
    open: Option<Context>,
    lines: Backlog,
}

impl Sums {
    pub fn add(&mut self, parts: &[FilePart]) -> Result<()> {
        let mut lines = String::new();
        for part in parts {
            self.open.get_or_insert_with(|| Context::new(&SHA256)).update(&part.bytes);
            if let Some(whole) = self.open.take_if(|_| part.ends_file) {
                let hash = whole
                    .finish()
                    .as_ref()
                    .try_into()
                    .map_err(|_| Error::Internal("a hash has the wrong length"))?;
                lines += &format!("{}  {}\n", Sha256(hash), part.name);
            }
        }
        self.lines.push(lines.as_bytes())
    }

    pub fn next_part(&mut self) -> Result<Bytes> {
        self.lines.next_part()
    }
}

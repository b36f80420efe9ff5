//! Writing a ZIP from front to back, so that it can be sent while it is made.

use std::io::Write;

use flate2::{Compression, write::DeflateEncoder};
use jiff::Timestamp;
use rawzip::{CompressionMethod, ZipArchiveWriter, time::UtcDateTime};

use crate::{Error, Result, runtime::SharedBuffer};

/// One entry.
pub(super) struct File {
    pub name: String,
    pub modified_at: Timestamp,
    pub bytes: bytes::Bytes,
}

pub(super) struct Zip {
    writer: ZipArchiveWriter<SharedBuffer>,
    buffer: SharedBuffer,
    /// Kept from file to file, since setting one up costs more than packing an invoice.
    encoder: DeflateEncoder<Vec<u8>>,
}

impl Zip {
    pub fn new() -> Self {
        let (buffer, encoder) =
            (SharedBuffer::default(), DeflateEncoder::new(Vec::new(), Compression::default()));
        Self { writer: ZipArchiveWriter::new(buffer.clone()), buffer, encoder }
    }

    /// Gives the part of the archive that holds these files.
    pub fn add(&mut self, files: &[File]) -> Result<Vec<u8>> {
        files.iter().try_for_each(|file| self.write(file)).map_err(failed)?;
        Ok(self.buffer.take())
    }

    /// Gives the last part, which lists the files.
    pub fn finish(self) -> Result<Vec<u8>> {
        self.writer.finish().map_err(failed)?;
        Ok(self.buffer.take())
    }

    fn write(&mut self, file: &File) -> Result<(), rawzip::Error> {
        let (mut entry, config) = self
            .writer
            .new_file(&file.name)
            .compression_method(CompressionMethod::Deflate)
            .last_modified(UtcDateTime::from_unix(file.modified_at.as_second()))
            .start()?;
        let mut data = config.wrap(&mut self.encoder);
        data.write_all(&file.bytes)?;
        let (_, sums) = data.finish()?;
        entry.write_all(&self.encoder.reset(Vec::new())?)?;
        entry.finish(sums).map(drop)
    }
}

fn failed(_: rawzip::Error) -> Error {
    Error::Internal("a ZIP could not be written")
}

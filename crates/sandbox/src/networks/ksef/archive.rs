//! Reads a batch's archive from its stored parts, one file at a time. The parts are the only
//! copy of a batch's documents: they are far smaller, and are seldom read again.

use std::io::{self, BufReader, Read, Seek, Write};

use aws_lc_rs::digest::{Context, SHA256};
use flate2::read::MultiGzDecoder;
use tempfile::SpooledTempFile;

use super::batch::{BatchFile, Compression};
use super::crypto::{Cipher, base64, sha256};
use super::session::Session;
use crate::error::{Error, Result};
use crate::store::Tx;

const KEPT_IN_MEMORY: usize = 8 << 20;
/// Ten times the largest invoice that any limit allows. Past it, the archive is not unpacked.
const MAX_FILE: u64 = 100_000_000;

pub(super) enum ArchiveError {
    /// The session's final status.
    Status(u16),
    Internal(Error),
}

const MISDECLARED: ArchiveError = ArchiveError::Status(405);
const UNREADABLE: ArchiveError = ArchiveError::Status(430);
const UNDECRYPTABLE: ArchiveError = ArchiveError::Status(435);

impl<E: Into<Error>> From<E> for ArchiveError {
    fn from(error: E) -> Self {
        Self::Internal(error.into())
    }
}

pub(super) struct Entry<'a> {
    pub name: &'a str,
    pub hash: String,
    /// Cut off one byte past the limit.
    pub bytes: &'a [u8],
}

/// Passes every file of the archive to `each`, until it returns `false`.
pub(super) fn read(
    tx: &Tx,
    session: &Session,
    limit: usize,
    mut each: impl FnMut(Entry) -> Result<bool, ArchiveError>,
) -> Result<(), ArchiveError> {
    let (package, cipher) = session.package.as_ref().zip(session.cipher.as_ref()).ok_or(UNDECRYPTABLE)?;
    let archive = BufReader::new(join(tx, session.id, &package.file, cipher)?);
    let mut bytes = Vec::new();
    let mut show = |name: &str, file: &mut dyn Read| {
        let hash = load(file, limit, &mut bytes).map_err(|_| UNREADABLE)?;
        each(Entry { name, hash, bytes: &bytes })
    };
    match package.file.compression_type.unwrap_or(Compression::Zip) {
        Compression::Zip => {
            let mut zip = zip::ZipArchive::new(archive).map_err(|_| UNREADABLE)?;
            for index in 0..zip.len() {
                let mut file = zip.by_index(index).map_err(|_| UNREADABLE)?;
                let name = file.name().map_err(|_| UNREADABLE)?.into_owned();
                if file.is_file() && !show(&name, &mut file)? {
                    break;
                }
            }
        }
        Compression::TarGz => {
            let mut tar = tar::Archive::new(BufReader::with_capacity(1 << 18, MultiGzDecoder::new(archive)));
            for file in tar.entries().map_err(|_| UNREADABLE)? {
                let mut file = file.map_err(|_| UNREADABLE)?;
                let name = String::from_utf8_lossy(&file.path_bytes()).into_owned();
                if file.header().entry_type().is_file() && !show(&name, &mut file)? {
                    return Ok(());
                }
            }
            // The gzip checksum comes after the end of the tar.
            io::copy(&mut tar.into_inner().take(MAX_FILE), &mut io::sink()).map_err(|_| UNREADABLE)?;
        }
    }
    Ok(())
}

/// The bytes of one invoice of a batch that has been read before.
pub(super) fn extract(tx: &Tx, session: &Session, ordinal: u32) -> Result<Vec<u8>> {
    let mut found = Vec::new();
    revisit(tx, session, |seen, bytes| {
        if seen == ordinal {
            found = bytes.to_vec();
        }
        Ok(seen < ordinal)
    })?;
    Ok(found)
}

/// Passes every invoice of a closed batch to `each`, with its ordinal, until it returns `false`.
pub(super) fn revisit(
    tx: &Tx,
    session: &Session,
    mut each: impl FnMut(u32, &[u8]) -> Result<bool>,
) -> Result<()> {
    let mut seen = 0;
    let result = read(tx, session, MAX_FILE as usize, |entry| {
        seen += 1;
        Ok(each(seen, entry.bytes)?)
    });
    match result {
        Ok(()) => Ok(()),
        Err(ArchiveError::Internal(error)) => Err(error),
        Err(ArchiveError::Status(_)) => Err(io::Error::other("a stored batch is damaged").into()),
    }
}

fn join(tx: &Tx, session: i64, file: &BatchFile, cipher: &Cipher) -> Result<SpooledTempFile, ArchiveError> {
    let mut archive = SpooledTempFile::new(KEPT_IN_MEMORY);
    let mut digest = Context::new(&SHA256);
    for part in &file.file_parts {
        let encrypted = tx.value::<Vec<u8>>(
            "SELECT body FROM ksef_parts WHERE session = ? AND ordinal = ?",
            (session, part.ordinal_number),
        )?;
        let encrypted = encrypted.filter(|bytes| sha256(bytes) == part.file_hash.0).ok_or(MISDECLARED)?;
        let plain = cipher.decrypt(encrypted).ok_or(UNDECRYPTABLE)?;
        digest.update(&plain);
        archive.write_all(&plain)?;
    }
    if archive.stream_position()? != file.file_size || base64(digest.finish()) != file.file_hash.0 {
        return Err(MISDECLARED);
    }
    archive.rewind()?;
    Ok(archive)
}

/// Reads up to one byte past `limit` into `bytes`, and hashes the whole file.
fn load(file: &mut dyn Read, limit: usize, bytes: &mut Vec<u8>) -> io::Result<String> {
    let mut file = file.take(MAX_FILE);
    bytes.clear();
    file.by_ref().take(limit as u64 + 1).read_to_end(bytes)?;
    let mut digest = Context::new(&SHA256);
    digest.update(bytes);
    if bytes.len() > limit {
        let mut rest = [0; 8192];
        while let length @ 1.. = file.read(&mut rest)? {
            digest.update(&rest[..length]);
        }
    }
    if file.limit() == 0 {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(base64(digest.finish()))
}

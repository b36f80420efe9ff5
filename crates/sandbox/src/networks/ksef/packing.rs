//! Writes an export's archive, and cuts it into encrypted parts.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Read, Seek, Write};

use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;

use super::batch::Compression;
use super::crypto::{Cipher, sha256};
use super::handler::Handler;
use super::invoice::Invoice;
use super::session::Session;
use super::{KsefEffect, archive, query};
use crate::error::Result;
use crate::store::Tx;

const KEPT_IN_MEMORY: usize = 8 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    pub size: usize,
    pub hash: String,
    pub encrypted_size: usize,
    pub encrypted_hash: String,
}

enum Packer {
    Zip(Box<zip::ZipWriter<SpooledTempFile>>),
    TarGz(Box<tar::Builder<BufWriter<GzEncoder<SpooledTempFile>>>>),
}

impl Packer {
    fn new(compression: Compression) -> Self {
        let file = SpooledTempFile::new(KEPT_IN_MEMORY);
        match compression {
            Compression::Zip => Self::Zip(Box::new(zip::ZipWriter::new(file))),
            Compression::TarGz => {
                let gzip = GzEncoder::new(file, flate2::Compression::fast());
                Self::TarGz(Box::new(tar::Builder::new(BufWriter::new(gzip))))
            }
        }
    }

    fn add(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Zip(zip) => {
                zip.start_file(name, zip::write::SimpleFileOptions::default().compression_level(Some(1)))?;
                zip.write_all(bytes)
            }
            Self::TarGz(tar) => {
                let mut header = tar::Header::new_ustar();
                header.set_size(bytes.len() as u64);
                header.set_mode(0o644);
                header.set_uid(0);
                header.set_gid(0);
                header.set_mtime(0);
                tar.append_data(&mut header, name, bytes)
            }
        }
    }

    fn finish(self) -> io::Result<SpooledTempFile> {
        let mut file = match self {
            Self::Zip(zip) => zip.finish()?,
            Self::TarGz(tar) => tar.into_inner()?.into_inner()?.finish()?,
        };
        file.rewind()?;
        Ok(file)
    }
}

/// The accepted invoices with these ids, and their metadata.
pub(super) fn archive(
    handler: &mut Handler,
    ids: &[i64],
    compression: Compression,
    with_documents: bool,
) -> Result<SpooledTempFile> {
    let (tx, mut packer, mut rows) = (handler.tx, Packer::new(compression), Vec::new());
    // By session and place in it, so that each batch is unpacked once.
    let mut batched: BTreeMap<i64, BTreeMap<u32, File>> = BTreeMap::new();
    for &id in ids {
        let Some(invoice) = Invoice::get(tx, id)? else { continue };
        rows.extend(query::describe(handler, &invoice)?.map(|row| row.to_string()));
        let Some(file) = with_documents.then(|| File::of(handler, &invoice)).flatten() else { continue };
        match tx.value::<Vec<u8>>("SELECT body FROM ksef_bodies WHERE invoice = ?", [id])? {
            Some(body) => file.write(&mut packer, &body)?,
            None => drop(batched.entry(invoice.session).or_default().insert(invoice.ordinal, file)),
        }
    }
    for (session, mut files) in batched {
        let Some(session) = Session::get(tx, session)? else { continue };
        archive::revisit(tx, &session, |ordinal, body| {
            files.remove(&ordinal).map_or(Ok(()), |file| file.write(&mut packer, body))?;
            Ok(!files.is_empty())
        })?;
    }
    packer.add("_metadata.json", format!(r#"{{"invoices":[{}]}}"#, rows.join(",")).as_bytes())?;
    Ok(packer.finish()?)
}

/// An invoice's entry in the archive.
struct File {
    name: String,
    altered: bool,
}

impl File {
    /// `None` if a fault leaves it out.
    fn of(handler: &mut Handler, invoice: &Invoice) -> Option<Self> {
        let (number, facts) = invoice.filed()?;
        handler.faults.invoice_number = Some(facts.number.clone());
        (!handler.faults.fires(&KsefEffect::OmitFromExport)).then(|| Self {
            name: format!("{number}.xml"),
            altered: handler.faults.fires(&KsefEffect::AlterInExport),
        })
    }

    fn write(&self, packer: &mut Packer, body: &[u8]) -> io::Result<()> {
        packer.add(&self.name, &[body, if self.altered { b"\n" } else { b"" }].concat())
    }
}

pub(super) fn split(
    tx: &Tx,
    export: i64,
    mut archive: SpooledTempFile,
    cipher: &Cipher,
    part_bytes: usize,
) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for ordinal in 1_u32.. {
        let mut plain = Vec::new();
        if Read::by_ref(&mut archive).take(part_bytes as u64).read_to_end(&mut plain)? == 0 {
            break;
        }
        let (size, hash) = (plain.len(), sha256(&plain));
        let encrypted = cipher.encrypt(plain)?;
        tx.execute("INSERT INTO ksef_export_parts VALUES (?, ?, ?)", (export, ordinal, &encrypted))?;
        parts.push(Part { size, hash, encrypted_size: encrypted.len(), encrypted_hash: sha256(&encrypted) });
    }
    Ok(parts)
}

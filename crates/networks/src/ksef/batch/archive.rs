//! Packs a batch: a tar.gz, cut into parts that are encrypted one by one.
//!
//! The same members and key always give the same parts, so lost ones can be made again. Memory
//! holds one part; earlier ones wait, encrypted, in a nameless temporary file.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    sync::Mutex,
};

use aws_lc_rs::digest;
use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use futures_util::{StreamExt, TryStreamExt, stream};
use kwit_core::connector::{Documents, Halt, Member};
use serde_json::{Value, json};

use crate::{
    ksef::{
        crypto::{SessionKey, base64, hash_of},
        problems,
    },
    offload::offload,
};

const PART_BYTES: usize = 8_000_000;
/// KSeF takes 50 parts. This fits them even if nothing compresses, with room for tar's headers.
pub const MAX_BYTES: u64 = 40 * PART_BYTES as u64;
/// Documents are loaded this many bytes at a time, the next ones while some are packed.
const LOAD_BYTES: u64 = 500_000;
const LOADS_AT_ONCE: usize = 3;

pub struct Archive {
    size: u64,
    hash: String,
    parts: Vec<Part>,
    spool: Option<Mutex<File>>,
}

struct Part {
    size: usize,
    hash: String,
    place: Place,
}

enum Place {
    Memory(Bytes),
    Spool { offset: u64 },
}

impl Archive {
    pub async fn pack(documents: &dyn Documents, members: &[Member], key: &SessionKey) -> Result<Self, Halt> {
        let mut packer = Packer::new(key.clone(), PART_BYTES);
        let (mut rest, mut loads) = (members, Vec::new());
        while !rest.is_empty() {
            let mut bytes = 0;
            let fitting = rest.iter().take_while(|member| {
                bytes += u64::from(member.size);
                bytes <= LOAD_BYTES
            });
            let (now, later) = rest.split_at(fitting.count().max(1));
            loads.push(async move {
                documents.load(&now.iter().map(|member| member.id).collect::<Vec<_>>()).await
            });
            rest = later;
        }
        let mut loads = stream::iter(loads).buffered(LOADS_AT_ONCE);
        while let Some(loaded) = loads.try_next().await? {
            packer = offload(move || packer.add(&loaded).map(|()| packer)).await?.map_err(failed)?;
        }
        offload(move || packer.finish()).await?.map_err(failed)
    }

    /// The `batchFile` of the request that opens the session.
    pub fn declaration(&self) -> Value {
        let part = |(part, ordinal): (&Part, u32)| json!({"ordinalNumber": ordinal, "fileSize": part.size, "fileHash": part.hash});
        let parts: Vec<_> = self.parts.iter().zip(1..).map(part).collect();
        json!({"fileSize": self.size, "fileHash": self.hash, "compressionType": "TarGz", "fileParts": parts})
    }

    pub fn part_count(&self) -> usize {
        self.parts.len()
    }

    /// The encrypted part, counted from 1.
    pub fn part(&self, ordinal: usize) -> Result<Bytes, Halt> {
        let read = || {
            let part = self.parts.get(ordinal.wrapping_sub(1)).ok_or(io::ErrorKind::NotFound)?;
            let offset = match &part.place {
                Place::Memory(bytes) => return Ok(bytes.clone()),
                Place::Spool { offset } => *offset,
            };
            let mut spool =
                self.spool.as_ref().and_then(|spool| spool.lock().ok()).ok_or(io::ErrorKind::NotFound)?;
            let mut bytes = vec![0; part.size];
            spool.seek(SeekFrom::Start(offset))?;
            spool.read_exact(&mut bytes)?;
            Ok(bytes.into())
        };
        read().map_err(failed)
    }
}

fn failed(error: io::Error) -> Halt {
    problems::local_fault(&format!("packing the batch failed ({error})"))
}

struct Packer {
    tar: tar::Builder<io::BufWriter<GzEncoder<Splitter>>>,
    files: usize,
}

impl Packer {
    fn new(key: SessionKey, part_bytes: usize) -> Self {
        let splitter = Splitter {
            key,
            part_bytes,
            plain: Vec::new(),
            digest: digest::Context::new(&digest::SHA256),
            size: 0,
            parts: Vec::new(),
            spool: None,
        };
        // Tar writes in small pieces, and each call into the compressor has its price.
        let gzip = io::BufWriter::with_capacity(256 * 1024, GzEncoder::new(splitter, Compression::new(2)));
        Self { tar: tar::Builder::new(gzip), files: 0 }
    }

    fn add(&mut self, documents: &[Bytes]) -> io::Result<()> {
        for document in documents {
            self.files += 1;
            let mut header = tar::Header::new_ustar();
            header.set_size(document.len() as u64);
            header.set_mode(0o644);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(0);
            self.tar.append_data(&mut header, format!("{:05}.xml", self.files), &document[..])?;
        }
        Ok(())
    }

    fn finish(self) -> io::Result<Archive> {
        let mut splitter = self.tar.into_inner()?.into_inner()?.finish()?;
        let last = splitter.seal()?;
        splitter.parts.push(Part {
            size: last.len(),
            hash: hash_of(&last),
            place: Place::Memory(last.into()),
        });
        let Splitter { size, digest, parts, spool, .. } = splitter;
        Ok(Archive { size, hash: base64(digest.finish()), parts, spool: spool.map(Mutex::new) })
    }
}

/// Takes the compressed stream and cuts it.
struct Splitter {
    key: SessionKey,
    part_bytes: usize,
    plain: Vec<u8>,
    digest: digest::Context,
    size: u64,
    parts: Vec<Part>,
    spool: Option<File>,
}

impl Splitter {
    fn seal(&mut self) -> io::Result<Vec<u8>> {
        self.key.encrypt(std::mem::take(&mut self.plain)).map_err(io::Error::other)
    }
}

impl Write for Splitter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A full part is sealed only once more follows, so the last is never empty.
        if self.plain.len() == self.part_bytes && !bytes.is_empty() {
            let sealed = self.seal()?;
            let spool = match &mut self.spool {
                Some(spool) => spool,
                none => none.insert(tempfile::tempfile()?),
            };
            let place = Place::Spool { offset: spool.stream_position()? };
            spool.write_all(&sealed)?;
            self.parts.push(Part { size: sealed.len(), hash: hash_of(&sealed), place });
        }
        let taken = &bytes[..bytes.len().min(self.part_bytes - self.plain.len())];
        self.plain.extend_from_slice(taken);
        self.digest.update(taken);
        self.size += taken.len() as u64;
        Ok(taken.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ksef::auth::fixtures::{Fixtures, KeyKind};

    const KEY: SessionKey = SessionKey { key: [0x11; 32], iv: [0x22; 16] };

    fn documents() -> Vec<Bytes> {
        (0..40_u8).map(|n| format!("<Faktura>{}</Faktura>", hash_of(&[n])).into()).collect()
    }

    fn pack(at_a_time: usize) -> Archive {
        let mut packer = Packer::new(KEY, 500);
        documents().chunks(at_a_time).for_each(|some| packer.add(some).unwrap());
        packer.finish().unwrap()
    }

    #[test]
    fn packing_again_gives_the_parts_that_were_declared() {
        let (first, again) = (pack(40), pack(7));
        assert!(first.part_count() > 2);
        assert_eq!(first.declaration(), again.declaration());
        for (part, ordinal) in first.parts.iter().zip(1..) {
            assert_eq!(hash_of(&again.part(ordinal).unwrap()), part.hash);
        }
        assert!(first.part(0).is_err() && first.part(first.part_count() + 1).is_err());
    }

    #[test]
    #[ignore = "needs openssl and tar"]
    fn openssl_and_tar_get_the_documents_back() {
        let (archive, bench) = (pack(40), Fixtures::with_certificate(KeyKind::P256));
        for ordinal in 1..=archive.part_count() {
            bench.write("part", archive.part(ordinal).unwrap());
            let (key, iv) = ("11".repeat(32), "22".repeat(16));
            bench.run(&format!("openssl enc -d -aes-256-cbc -K {key} -iv {iv} -in part >> whole.tgz"));
        }
        bench.run("openssl dgst -sha256 -binary whole.tgz | openssl base64 > hash; wc -c < whole.tgz > size");
        assert_eq!(bench.text("hash").trim(), archive.hash);
        assert_eq!(bench.text("size").trim(), archive.size.to_string());
        bench.run("tar -xzf whole.tgz && cat 0*.xml > all");
        assert_eq!(bench.text("all").as_bytes(), documents().concat());
    }
}

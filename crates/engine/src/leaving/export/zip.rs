//! An export as one ZIP, which is sent while it is made.
//!
//! A ZIP ends with a directory of its files. The crates for ZIPs keep that in memory, where a large client's
//! would take hundreds of megabytes, so this writer keeps it in a temporary file.

use std::io::Write;

use bytes::{BufMut, Bytes};
use flate2::{Compression, Crc, write::DeflateEncoder};
use futures_util::{Stream, stream};
use jiff::{Timestamp, tz::TimeZone};

use super::{ClientExport, FilePart, sums::Backlog};
use crate::{Error, Result, runtime::WhenBusy};

const FAILED: Error = Error::Internal("a ZIP could not be written");

/// Version 4.5 of the format, which has 64-bit offsets and counts.
const VERSION: u16 = 45;
const MADE_ON_UNIX: u16 = 3 << 8 | VERSION;
const SIZES_FOLLOW_DATA: u16 = 1 << 3;
const DEFLATE: u16 = 8;
const PLAIN_FILE: u32 = 0o100_644 << 16;

impl ClientExport {
    /// Plain ASCII, with its extension.
    pub fn zip_name(&self) -> String {
        format!("{}_{}.zip", self.client.name, self.summary.begun_at.strftime("%Y-%m-%d"))
    }

    /// After an error it ends without its directory, so that no program takes it for a ZIP.
    pub fn into_zip(self) -> impl Stream<Item = Result<Bytes>> + Send + 'static {
        stream::try_unfold(Some((self, Zip::new(0))), async |state| {
            let Some((mut export, mut zip)) = state else { return Ok(None) };
            while let Some(parts) = export.next_parts().await? {
                let work = export.work_on(&parts);
                let bytes;
                let pack = move || zip.add(&parts).map(|bytes| (zip, bytes));
                (zip, bytes) = export.engine.on_validator(work, WhenBusy::Wait, pack).await??;
                if !bytes.is_empty() {
                    return Ok(Some((bytes, Some((export, zip)))));
                }
            }
            let part = zip.directory.next_part()?;
            Ok(Some(if part.is_empty() { (zip.end(), None) } else { (part, Some((export, zip))) }))
        })
    }
}

struct Zip {
    /// How many bytes of files have been given out.
    offset: u64,
    open: Option<OpenFile>,
    /// Kept from file to file, since setting one up costs more than packing an invoice.
    encoder: DeflateEncoder<Vec<u8>>,
    directory: Backlog,
    directory_size: u64,
    files: u64,
}

struct OpenFile {
    offset: u64,
    crc: Crc,
    size: u64,
    packed_size: u64,
}

impl Zip {
    fn new(offset: u64) -> Self {
        let encoder = DeflateEncoder::new(Vec::new(), Compression::default());
        Self { offset, open: None, encoder, directory: Backlog::default(), directory_size: 0, files: 0 }
    }

    fn add(&mut self, parts: &[FilePart]) -> Result<Bytes> {
        let (mut out, mut entries) = (Vec::new(), Vec::new());
        for part in parts {
            let mut file = self.open.take().unwrap_or_else(|| {
                let offset = self.offset + out.len() as u64;
                out.put_slice(b"PK\x03\x04");
                put_header(&mut out, part, [0; 3], 0);
                out.put_slice(part.name.as_bytes());
                OpenFile { offset, crc: Crc::new(), size: 0, packed_size: 0 }
            });
            self.encoder.write_all(&part.bytes).map_err(|_| FAILED)?;
            let packed = match part.ends_file {
                true => self.encoder.reset(Vec::new()).map_err(|_| FAILED)?,
                false => std::mem::take(self.encoder.get_mut()),
            };
            out.put_slice(&packed);
            file.crc.update(&part.bytes);
            file.size += part.bytes.len() as u64;
            file.packed_size += packed.len() as u64;
            if part.ends_file {
                file.end(part, &mut out, &mut entries)?;
                self.files += 1;
            } else {
                self.open = Some(file);
            }
        }
        self.directory.push(&entries)?;
        self.directory_size += entries.len() as u64;
        self.offset += out.len() as u64;
        Ok(out.into())
    }

    /// What follows the directory, and says where that is.
    fn end(&self) -> Bytes {
        let mut out = Vec::new();
        let files = u16::try_from(self.files).unwrap_or(u16::MAX);
        let [size, offset] =
            [self.directory_size, self.offset].map(|it| u32::try_from(it).unwrap_or(u32::MAX));
        if files == u16::MAX || size == u32::MAX || offset == u32::MAX {
            const REST_OF_RECORD: u64 = 44;
            out.put_slice(b"PK\x06\x06");
            out.put_u64_le(REST_OF_RECORD);
            out.put_u16_le(MADE_ON_UNIX);
            out.put_u16_le(VERSION);
            // Here and below, the zeros are the numbers of disks.
            out.put_bytes(0, 8);
            [self.files, self.files, self.directory_size, self.offset]
                .into_iter()
                .for_each(|it| out.put_u64_le(it));
            out.put_slice(b"PK\x06\x07");
            out.put_bytes(0, 4);
            out.put_u64_le(self.offset + self.directory_size);
            const DISKS: u32 = 1;
            out.put_u32_le(DISKS);
        }
        out.put_slice(b"PK\x05\x06");
        out.put_bytes(0, 4);
        [files, files].into_iter().for_each(|it| out.put_u16_le(it));
        [size, offset].into_iter().for_each(|it| out.put_u32_le(it));
        const COMMENT_LENGTH: u16 = 0;
        out.put_u16_le(COMMENT_LENGTH);
        out.into()
    }
}

impl OpenFile {
    /// Writes what follows its data, and its entry in the directory.
    fn end(self, part: &FilePart, out: &mut Vec<u8>, directory: &mut Vec<u8>) -> Result<()> {
        let short = |size: u64| {
            let fits = u32::try_from(size).ok().filter(|&size| size < u32::MAX);
            fits.ok_or(Error::Internal("a table of 4 GB or more does not go into a ZIP"))
        };
        let sums = [self.crc.sum(), short(self.packed_size)?, short(self.size)?];
        out.put_slice(b"PK\x07\x08");
        sums.into_iter().for_each(|it| out.put_u32_le(it));

        let (offset, mut extra) = (u32::try_from(self.offset).unwrap_or(u32::MAX), Vec::new());
        if offset == u32::MAX {
            // The field for 64-bit values, with its length.
            extra.put_slice(&[1, 0, 8, 0]);
            extra.put_u64_le(self.offset);
        }
        directory.put_slice(b"PK\x01\x02");
        directory.put_u16_le(MADE_ON_UNIX);
        put_header(directory, part, sums, extra.len() as u16);
        // No comment, the first disk, and no claim to be text.
        directory.put_bytes(0, 6);
        directory.put_u32_le(PLAIN_FILE);
        directory.put_u32_le(offset);
        directory.put_slice(part.name.as_bytes());
        directory.put_slice(&extra);
        Ok(())
    }
}

/// The fields that stand both before a file's data and in the directory. `sums` are its CRC and its two sizes.
fn put_header(out: &mut Vec<u8>, part: &FilePart, sums: [u32; 3], extra_length: u16) {
    [VERSION, SIZES_FOLLOW_DATA, DEFLATE].into_iter().for_each(|it| out.put_u16_le(it));
    out.put_u32_le(dos_time(part.modified_at));
    sums.into_iter().for_each(|it| out.put_u32_le(it));
    out.put_u16_le(part.name.len() as u16);
    out.put_u16_le(extra_length);
}

fn dos_time(at: Timestamp) -> u32 {
    let it = TimeZone::UTC.to_datetime(at);
    let [month, day, hour, minute, second] =
        [it.month(), it.day(), it.hour(), it.minute(), it.second()].map(|it| it as u32);
    ((it.year().clamp(1980, 2107) - 1980) as u32) << 25
        | month << 21
        | day << 16
        | hour << 11
        | minute << 5
        | (second / 2)
}

#[cfg(test)]
mod tests {
    use std::{io::Read, os::unix::fs::FileExt};

    use super::*;

    /// It begins just short of 4 GB into a sparse file, and has more files than 16 bits count.
    #[test]
    fn another_reader_finds_every_file_of_a_large_archive() {
        const START: u64 = u32::MAX as u64 - 1000;
        const FILES: usize = 66_000;
        let part = |number: usize, text: &str, ends_file| FilePart {
            name: format!("f/{number}"),
            modified_at: Timestamp::UNIX_EPOCH,
            bytes: text.to_owned().into(),
            ends_file,
        };
        let mut zip = Zip::new(START);
        let mut bytes = zip.add(&[part(0, "ze", false)]).unwrap().to_vec();
        bytes.extend(zip.add(&[part(0, "ro", false), part(0, "", true)]).unwrap());
        bytes.extend(zip.add(&Vec::from_iter((1..FILES).map(|it| part(it, &it.to_string(), true)))).unwrap());
        while let Some(part) = zip.directory.next_part().ok().filter(|it| !it.is_empty()) {
            bytes.extend(part);
        }
        bytes.extend(zip.end());
        let file = tempfile::tempfile().unwrap();
        file.write_all_at(&bytes, START).unwrap();

        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let archive = rawzip::ZipArchive::from_file(file, &mut buffer).unwrap();
        let (mut entries, mut count) = (archive.entries(&mut buffer), 0);
        while let Some(listed) = entries.next_entry().unwrap() {
            assert_eq!(listed.file_path().as_ref(), format!("f/{count}").as_bytes());
            if count % 1000 == 0 {
                let (entry, mut text) = (archive.get_entry(listed.wayfinder()).unwrap(), String::new());
                let unpacked = flate2::read::DeflateDecoder::new(entry.reader());
                entry.verifying_reader(unpacked).read_to_string(&mut text).unwrap();
                assert_eq!(text, if count == 0 { "zero".to_owned() } else { count.to_string() });
            }
            count += 1;
        }
        assert_eq!((count, archive.entries_hint()), (FILES, FILES as u64));
    }
}

//! Reading a ZIP or a JSON Lines file, one invoice at a time.
//!
//! All that can refuse an archive as a whole is found when it is opened, so that nothing of it has
//! been stored by then. From there on a fault is one entry's own.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
};

use flate2::read::DeflateDecoder;
use kwit_documents::{IntakeOptions, MAX_WRITTEN_BYTES};
use rawzip::{CompressionMethod, FileReader, ZipArchive, ZipArchiveEntryWayfinder};

use super::{Format, Submission};
use crate::{Error, Result};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const MAX_NAME_BYTES: usize = 1024;
/// Holds the longest record that a ZIP's directory can have.
const DIRECTORY_BUFFER: usize = 256 * 1024;
const CLUTTER: [&str; 6] = ["__MACOSX", ".DS_Store", ".localized", ".directory", "Thumbs.db", "desktop.ini"];

/// How much an archive may hold.
#[derive(Debug, Clone, Copy)]
pub struct ArchiveLimits {
    pub entries: usize,
    pub entry_bytes: u64,
    pub unpacked_bytes: u64,
}

impl ArchiveLimits {
    pub fn entry_too_large(self) -> Error {
        too_large(format!("An invoice may have at most {} MB.", self.entry_bytes.div_ceil(1_000_000)))
    }

    /// For what comes over HTTP.
    pub const UPLOAD: Self =
        Self { entries: 10_000, entry_bytes: MAX_WRITTEN_BYTES as u64, unpacked_bytes: 500_000_000 };
    /// For a file of the operator's own, which may hold any number of invoices.
    pub const LOCAL: Self = Self { entries: usize::MAX, unpacked_bytes: u64::MAX, ..Self::UPLOAD };
}

/// One invoice of an upload, or why it could not be read.
#[derive(Debug)]
pub struct Entry {
    /// Its path in a ZIP, or such as `line 3`.
    pub name: String,
    pub submission: Result<Submission>,
}

/// An iterator of an archive's entries, in order. Opening and iterating both block.
pub struct Archive {
    source: Container,
    places: std::vec::IntoIter<Place>,
    hidden: Vec<String>,
    limits: ArchiveLimits,
    options: IntakeOptions,
}

enum Container {
    Zip(ZipArchive<FileReader>),
    Lines(File),
}

/// Where an entry is, and how long it is said to be.
struct Place {
    name: String,
    size: u64,
    at: Position,
}

enum Position {
    Packed(ZipArchiveEntryWayfinder, CompressionMethod),
    Offset(u64),
}

impl Archive {
    /// Tells the two kinds apart by their first bytes. Every entry gets `options`.
    pub fn open(mut file: File, limits: ArchiveLimits, options: IntakeOptions) -> Result<Self> {
        let mut head = Vec::new();
        file.rewind().and_then(|()| file.by_ref().take(1024).read_to_end(&mut head)).map_err(unreadable)?;
        let mut hidden = Vec::new();
        let (source, places) = if head.starts_with(b"PK") {
            list_zip(file, limits, &mut hidden)?
        } else {
            let text = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&head);
            expect_lines(text.trim_ascii_start())?;
            let places = list_lines(&file, (head.len() - text.len()) as u64, limits)?;
            (Container::Lines(file), places)
        };
        if let Some(first) = hidden.first().filter(|_| places.is_empty()) {
            return Err(invalid(format!("The ZIP holds only hidden files, such as `{first}`.")));
        }
        if places.is_empty() {
            return Err(invalid("The upload holds no invoices."));
        }
        Ok(Self { source, places: places.into_iter(), hidden, limits, options })
    }

    /// A ZIP's hidden files, which are not among its entries. Clutter is in neither.
    pub fn hidden(&self) -> &[String] {
        &self.hidden
    }

    /// Whether a file or folder of this name is one that an operating system leaves about.
    pub fn is_clutter(name: &str) -> bool {
        name.starts_with("._") || CLUTTER.iter().any(|junk| name.eq_ignore_ascii_case(junk))
    }

    fn read(&mut self, place: &Place) -> Result<Submission> {
        if place.size > self.limits.entry_bytes {
            return Err(self.limits.entry_too_large());
        }
        let options = self.options.clone();
        match (&mut self.source, &place.at) {
            (Container::Zip(zip), &Position::Packed(wayfinder, method)) => {
                let bytes = unpack(zip, wayfinder, method)?;
                Ok(Submission { format: Format::of(&bytes), bytes, options, name: Some(place.name.clone()) })
            }
            (Container::Lines(file), &Position::Offset(offset)) => {
                let bytes = file.seek(SeekFrom::Start(offset)).and_then(|_| exactly(place.size, file));
                Ok(Submission {
                    bytes: bytes.map_err(unreadable)?,
                    format: Format::Json,
                    options,
                    name: None,
                })
            }
            _ => Err(Error::Internal("an entry is not of its archive's kind")),
        }
    }
}

impl Iterator for Archive {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        let place = self.places.next()?;
        Some(Entry { submission: self.read(&place), name: place.name })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.places.size_hint()
    }
}

impl ExactSizeIterator for Archive {}

fn list_zip(file: File, limits: ArchiveLimits, hidden: &mut Vec<String>) -> Result<(Container, Vec<Place>)> {
    let damaged = || invalid("The ZIP is damaged or cut short.");
    let mut buffer = vec![0; DIRECTORY_BUFFER];
    let zip = ZipArchive::from_file(file, &mut buffer).map_err(|_| damaged())?;
    let (mut places, mut listed, mut packed, mut unpacked) = (Vec::new(), 0_u64, 0_u64, 0_u64);
    let mut directory = zip.entries(&mut buffer);
    while let Some(record) = directory.next_entry().map_err(|_| damaged())? {
        listed += 1;
        let name = String::from_utf8_lossy(record.file_path().as_ref()).replace('\\', "/");
        if name.ends_with('/') || name.split('/').any(Archive::is_clutter) {
            continue;
        }
        let is_hidden = name.split('/').any(|part| part.starts_with('.') && !matches!(part, "." | ".."));
        let name = name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned();
        if is_hidden {
            hidden.extend((hidden.len() < limits.entries).then_some(name));
            continue;
        }
        let size = record.uncompressed_size_hint();
        packed = packed.saturating_add(record.compressed_size_hint());
        unpacked = unpacked.saturating_add(size);
        if unpacked > limits.unpacked_bytes {
            return Err(too_large(format!("A ZIP may unpack to at most {} bytes.", limits.unpacked_bytes)));
        }
        let at = Position::Packed(record.wayfinder(), record.compression_method());
        add(&mut places, Place { name, size, at }, limits)?;
    }
    // Entries that share their bytes would have them read again and again.
    if packed > zip.end_offset() || listed < zip.entries_hint() {
        return Err(damaged());
    }
    Ok((Container::Zip(zip), places))
}

/// Never inflates past the size in the directory, so the sum of those bounds the whole archive.
fn unpack(
    zip: &ZipArchive<FileReader>,
    wayfinder: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
) -> Result<Vec<u8>> {
    let damaged = || invalid("The entry is damaged, or protected by a password.");
    let entry = zip.get_entry(wayfinder).map_err(|_| damaged())?;
    let plain: Box<dyn Read> = match method {
        CompressionMethod::Store => Box::new(entry.reader()),
        CompressionMethod::Deflate => Box::new(DeflateDecoder::new(entry.reader())),
        CompressionMethod::Aes => return Err(invalid("The entry is protected by a password.")),
        _ => return Err(invalid("The entry is packed by a method other than Deflate.")),
    };
    let mut checked = entry.verifying_reader(plain);
    let bytes = exactly(wayfinder.uncompressed_size_hint(), &mut checked).map_err(|_| damaged())?;
    match checked.read(&mut [0]) {
        Ok(0) => Ok(bytes),
        _ => Err(damaged()),
    }
}

fn exactly(size: u64, from: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; usize::try_from(size).map_err(io::Error::other)?];
    from.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Names what was sent instead, since each of its lines would otherwise get a problem.
fn expect_lines(text: &[u8]) -> Result<()> {
    let first_line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let found = match first_line.trim_ascii_end() {
        b"{" => "JSON spread over several lines",
        [] | [b'{', ..] => return Ok(()),
        [b'[', ..] => "a JSON array",
        [b'<', ..] => "a single XML file",
        [b'-', b'-', ..] => "a form; send the file itself as the body",
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => "UTF-16 text; save it as UTF-8",
        [0x1F, 0x8B, ..] => "a gzip file",
        _ => "neither",
    };
    Err(invalid(format!("An upload is a ZIP, or JSON Lines with one invoice on each line. This is {found}.")))
}

fn list_lines(mut file: &File, mut offset: u64, limits: ArchiveLimits) -> Result<Vec<Place>> {
    file.seek(SeekFrom::Start(offset)).map_err(unreadable)?;
    let (mut text, mut places, mut line) = (BufReader::new(file), Vec::new(), Vec::new());
    for number in 1_u64.. {
        line.clear();
        let kept = text.by_ref().take(limits.entry_bytes + 2).read_until(b'\n', &mut line);
        let mut length = kept.map_err(unreadable)?;
        if length == 0 {
            break;
        }
        let skipped = if line.ends_with(b"\n") { 0 } else { text.skip_until(b'\n').map_err(unreadable)? };
        length += skipped;
        let size = if skipped > 0 { length } else { line.trim_ascii_end().len() } as u64;
        if size > 0 {
            let place = Place { name: format!("line {number}"), size, at: Position::Offset(offset) };
            add(&mut places, place, limits)?;
        }
        offset += length as u64;
    }
    Ok(places)
}

fn add(places: &mut Vec<Place>, place: Place, limits: ArchiveLimits) -> Result<()> {
    if places.len() >= limits.entries {
        return Err(too_large(format!("An upload may have at most {} entries.", limits.entries)));
    }
    places.push(place);
    Ok(())
}

fn invalid(message: impl Into<String>) -> Error {
    Error::invalid("invalid-archive", message)
}

fn too_large(message: String) -> Error {
    Error::invalid("payload-too-large", message)
}

fn unreadable(error: io::Error) -> Error {
    invalid(format!("The file cannot be read: {error}."))
}

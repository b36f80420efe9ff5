//! The invoices behind the paths on a command line, and other files that it names.

mod facts;
mod folder;
pub mod pdf;
mod skipped;
mod twins;

use std::{
    cell::LazyCell,
    fs::File,
    io::{self, Read, Seek},
    iter::once,
    path::{Path, PathBuf},
};

use anyhow::Result;
use kwit_documents::is_pdf;
use kwit_engine::{Archive, ArchiveLimits, Entry, Error, Format, IntakeOptions, Submission};

pub use self::{
    facts::facts,
    folder::EXTENSIONS,
    skipped::{Reason, Skipped},
    twins::Twins,
};
use self::{folder::Sort, skipped::Skip};
use crate::exit::usage;

pub const LIMITS: ArchiveLimits = ArchiveLimits::LOCAL;
pub const UNREADABLE: &str = "unreadable-file";
pub const ARCHIVES: [&str; 3] = ["zip", "jsonl", "ndjson"];

/// The paths on a command line.
#[derive(Clone)]
pub struct Inputs {
    paths: Vec<PathBuf>,
    receipts: Option<PathBuf>,
    options: IntakeOptions,
}

enum Found {
    /// Named on the command line, or part of an archive. It always gets a row.
    Given(Entry),
    /// A PDF in a folder, which is taken only for the invoice inside it.
    Hybrid(Entry),
    Skipped(Skip),
}

type Finds = Box<dyn Iterator<Item = Found> + Send>;

impl Inputs {
    /// A path that does not exist is an error before anything is read. The folder `receipts` is skipped.
    pub fn new(paths: Vec<PathBuf>, receipts: Option<&Path>, options: IntakeOptions) -> Result<Self> {
        for path in paths.iter().filter(|path| !is_stdin(path)) {
            path.metadata().map_err(|error| usage(format!("{}: {error}", path.display())))?;
        }
        Ok(Self { paths, receipts: receipts.and_then(|folder| folder.canonicalize().ok()), options })
    }

    /// Every invoice, in order and one at a time. The other files are added to `skipped`.
    pub fn entries(self, skipped: Skipped) -> impl Iterator<Item = Entry> + Send {
        self.finds().filter_map(move |found| found.into_entry(&skipped))
    }

    /// The same, but a hybrid PDF gives way to an XML or JSON file that holds the same invoice.
    pub fn entries_to_send(self, skipped: Skipped) -> impl Iterator<Item = Entry> + Send {
        // It takes a second reading, so it waits for the first PDF. A pipe cannot be read twice.
        let mut again = self.clone();
        again.paths.retain(|path| !is_stdin(path) && (path.is_dir() || path.is_file()));
        let twins = LazyCell::new(move || Twins::among(again.entries(Skipped::default())));
        let twin_of = move |entry: &Entry| {
            let pdf = entry.submission.as_ref().ok().filter(|it| is_pdf(&it.bytes))?;
            twins.of(pdf).map(|name| Reason::SameInvoice(name.to_owned()))
        };
        self.finds().filter_map(move |found| {
            let twin = match &found {
                Found::Given(entry) | Found::Hybrid(entry) => twin_of(entry),
                Found::Skipped(_) => None,
            };
            let found = match (found, twin) {
                (Found::Given(entry), Some(reason)) => Found::Given(Entry {
                    submission: Err(Error::invalid(reason.code(), reason.message())),
                    ..entry
                }),
                (Found::Hybrid(entry), Some(reason)) => Found::Skipped(Skip { file: entry.name, reason }),
                (found, _) => found,
            };
            found.into_entry(&skipped)
        })
    }

    fn finds(self) -> impl Iterator<Item = Found> + Send {
        let Self { paths, receipts, options } = self;
        paths.into_iter().flat_map(move |path| -> Finds {
            if !path.is_dir() || is_stdin(&path) {
                return of_file(&path, &options);
            }
            let options = options.clone();
            Box::new(folder::list(path, receipts.clone()).flat_map(move |(path, sort)| match sort {
                Sort::Wanted if has_extension(&path, &["pdf"]) => of_pdf(&path, &options),
                Sort::Wanted => of_file(&path, &options),
                Sort::Skipped(reason) => skip(&path, reason),
                Sort::Unreadable(error) => one(&path, Err(error)),
            }))
        })
    }
}

impl Found {
    fn into_entry(self, skipped: &Skipped) -> Option<Entry> {
        match self {
            Self::Given(entry) | Self::Hybrid(entry) => return Some(entry),
            Self::Skipped(skip) => skipped.add(skip),
        }
        None
    }
}

pub fn none_found(skipped: usize) -> anyhow::Error {
    let count = if skipped > 0 { format!(" ({skipped} skipped)") } else { String::new() };
    usage(format!(
        "there are no invoices there{count}. In a folder, Kwit looks for .xml, .json, .jsonl and .zip files, and for PDFs with an invoice inside"
    ))
}

fn of_file(path: &Path, options: &IntakeOptions) -> Finds {
    let file = match open(path) {
        Ok(file) => file,
        Err(error) => return one(path, Err(unreadable(&error))),
    };
    if !has_extension(path, &ARCHIVES) {
        return one(path, submission(path, file, options));
    }
    let archive = match Archive::open(file, LIMITS, options.clone()) {
        Ok(archive) => archive,
        Err(error) => return one(path, Err(error)),
    };
    let outer = path.display().to_string();
    let hidden = |name| Found::Skipped(Skip { file: format!("{outer}:{name}"), reason: Reason::Hidden });
    let hidden: Vec<_> = archive.hidden().iter().map(hidden).collect();
    let entries =
        archive.map(move |entry| Found::Given(Entry { name: format!("{outer}:{}", entry.name), ..entry }));
    Box::new(hidden.into_iter().chain(entries))
}

fn of_pdf(path: &Path, options: &IntakeOptions) -> Finds {
    let opened = File::open(path).and_then(|mut file| {
        let kind = pdf::kind(&file)?;
        file.rewind().map(|()| (kind, file))
    });
    let submission = match opened {
        Ok((pdf::Kind::Plain, _)) => return skip(path, Reason::PlainPdf),
        Ok((pdf::Kind::NotPdf, _)) => return skip(path, Reason::NotPdf),
        Ok((pdf::Kind::Hybrid, file)) => submission(path, file, options),
        Ok((pdf::Kind::Damaged, _)) => Err(damaged_pdf()),
        Err(error) => Err(unreadable(&error)),
    };
    Box::new(once(Found::Hybrid(Entry { name: path.display().to_string(), submission })))
}

pub fn damaged_pdf() -> Error {
    Error::invalid(
        UNREADABLE,
        "The PDF seems to have an invoice inside, but is damaged or encrypted, or the invoice is not CII.",
    )
}

/// The one invoice in `file`. Of `path`, only the name counts.
pub fn submission(path: &Path, file: File, options: &IntakeOptions) -> kwit_engine::Result<Submission> {
    let bytes = read_bounded(file).map_err(|error| match error.kind() {
        io::ErrorKind::FileTooLarge => Error::invalid("payload-too-large", error.to_string()),
        _ => unreadable(&error),
    })?;
    let format = if has_extension(path, &["json"]) { Format::Json } else { Format::of(&bytes) };
    let name = path.file_name().filter(|_| !is_stdin(path)).map(|name| name.to_string_lossy().into_owned());
    Ok(Submission { bytes, format, options: options.clone(), name })
}

/// A whole file, or standard input for `-`.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    open(path).and_then(read_bounded).map_err(|error| usage(format!("{}: {error}", path.display())))
}

/// UTF-8, or whatever a byte-order mark says.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read_bytes(path)?).0.into_owned())
}

fn open(path: &Path) -> io::Result<File> {
    if !is_stdin(path) {
        return File::open(path);
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut io::stdin().take(LIMITS.entry_bytes + 1), &mut copy)?;
    copy.rewind().map(|()| copy)
}

fn read_bounded(file: File) -> io::Result<Vec<u8>> {
    let most = LIMITS.entry_bytes;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize + 1);
    if file.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("The file has more than {most} bytes."),
        ));
    }
    Ok(bytes)
}

fn one(path: &Path, submission: kwit_engine::Result<Submission>) -> Finds {
    Box::new(once(Found::Given(Entry { name: path.display().to_string(), submission })))
}

fn skip(path: &Path, reason: Reason) -> Finds {
    Box::new(once(Found::Skipped(Skip { file: path.display().to_string(), reason })))
}

pub fn unreadable(error: &impl std::fmt::Display) -> Error {
    Error::invalid(UNREADABLE, format!("The file cannot be read: {error}."))
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn has_extension(path: &Path, any_of: &[&str]) -> bool {
    path.extension()
        .is_some_and(|extension| any_of.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted)))
}

//! The invoices behind the paths on a command line, and other files that it names.

use std::{
    fs::File,
    io::{self, Read, Seek},
    path::{Path, PathBuf},
};

use anyhow::Result;
use kwit_engine::{Archive, ArchiveLimits, Entry, Error, Format, IntakeOptions, Submission};
use walkdir::{DirEntry, WalkDir};

use crate::exit::usage;

pub const NONE_FOUND: &str =
    "there are no invoices there. In a folder, Kwit looks for .xml, .json, .jsonl and .zip files";

const LIMITS: ArchiveLimits = ArchiveLimits::LOCAL;
const IN_FOLDERS: [&str; 5] = ["xml", "json", "jsonl", "ndjson", "zip"];

type Entries = Box<dyn Iterator<Item = Entry> + Send>;

/// Every invoice under `paths`, in order and one at a time. A path that does not exist is an error
/// before anything is read. The folder `except` is passed over.
pub fn entries(
    paths: Vec<PathBuf>,
    except: Option<&Path>,
    options: IntakeOptions,
) -> Result<impl Iterator<Item = Entry> + Send + use<>> {
    for path in paths.iter().filter(|path| !is_stdin(path)) {
        path.metadata().map_err(|error| usage(format!("{}: {error}", path.display())))?;
    }
    let except = except.and_then(|folder| folder.canonicalize().ok());
    Ok(paths.into_iter().flat_map(move |path| -> Entries {
        if !path.is_dir() || is_stdin(&path) {
            return of_file(&path, &options);
        }
        let (except, options) = (except.clone(), options.clone());
        let is_wanted = move |entry: &DirEntry| match entry.file_type().is_dir() {
            _ if entry.depth() == 0 => true,
            _ if entry.file_name().as_encoded_bytes().starts_with(b".")
                || entry.file_name() == "__MACOSX" =>
            {
                false
            }
            true => except.is_none() || entry.path().canonicalize().ok() != except,
            false => has_extension(entry.path(), &IN_FOLDERS),
        };
        let walk =
            WalkDir::new(&path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted);
        Box::new(walk.flat_map(move |entry| match entry {
            Ok(entry) if entry.file_type().is_file() => of_file(entry.path(), &options),
            Ok(_) => Box::new(std::iter::empty()),
            Err(error) => one(error.path().unwrap_or(&path), Err(unreadable(&error))),
        }))
    }))
}

fn of_file(path: &Path, options: &IntakeOptions) -> Entries {
    let file = match open(path) {
        Ok(file) => file,
        Err(error) => return one(path, Err(unreadable(&error))),
    };
    if !has_extension(path, &["zip", "jsonl", "ndjson"]) {
        return one(path, submission(path, file, options));
    }
    let outer = path.display().to_string();
    match Archive::open(file, LIMITS, options.clone()) {
        Ok(archive) => {
            Box::new(archive.map(move |entry| Entry { name: format!("{outer}:{}", entry.name), ..entry }))
        }
        Err(error) => one(path, Err(error)),
    }
}

fn submission(path: &Path, file: File, options: &IntakeOptions) -> kwit_engine::Result<Submission> {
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

fn one(path: &Path, submission: kwit_engine::Result<Submission>) -> Entries {
    Box::new(std::iter::once(Entry { name: path.display().to_string(), submission }))
}

fn unreadable(error: &impl std::fmt::Display) -> Error {
    Error::invalid("unreadable-file", format!("The file cannot be read: {error}."))
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

fn has_extension(path: &Path, any_of: &[&str]) -> bool {
    path.extension()
        .is_some_and(|extension| any_of.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted)))
}

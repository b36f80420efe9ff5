//! Which of a folder's files may hold invoices.

use std::path::{Path, PathBuf};

use kwit_engine::{Archive, Error};
use walkdir::{DirEntry, WalkDir};

use super::{has_extension, skipped::Reason, unreadable};

pub const EXTENSIONS: [&str; 6] = ["xml", "json", "jsonl", "ndjson", "pdf", "zip"];

pub(super) enum Sort {
    Wanted,
    Skipped(Reason),
    /// It may hold invoices, so it is an error and is not skipped.
    Unreadable(Error),
}

/// Everything under `root` but the system's clutter, in name order. A folder that is skipped is
/// listed once, without its files. `receipts` is a canonical path.
pub(super) fn list(root: PathBuf, receipts: Option<PathBuf>) -> impl Iterator<Item = (PathBuf, Sort)> {
    let mut walk = WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter();
    std::iter::from_fn(move || {
        loop {
            let (path, sort) = match walk.next()? {
                Ok(entry) if entry.depth() == 0 => continue,
                Ok(entry) => {
                    let sort = sort_entry(&entry, receipts.as_deref());
                    if entry.file_type().is_dir() && (sort.is_some() || is_clutter(entry.path())) {
                        walk.skip_current_dir();
                    }
                    (entry.into_path(), sort)
                }
                Err(error) => (error.path().unwrap_or(&root).to_owned(), Some(sort_error(&error))),
            };
            if let Some(sort) = sort.filter(|_| path == root || !is_clutter(&path)) {
                return Some((path, sort));
            }
        }
    })
}

/// `None` for a folder to go into.
fn sort_entry(entry: &DirEntry, receipts: Option<&Path>) -> Option<Sort> {
    let (path, kind) = (entry.path(), entry.file_type());
    let reason = if is_hidden(path) {
        Reason::Hidden
    } else if kind.is_dir() {
        let is_receipts = receipts.is_some() && path.canonicalize().ok().as_deref() == receipts;
        return is_receipts.then_some(Sort::Skipped(Reason::Receipts));
    } else if !kind.is_file() {
        Reason::NotAFile
    } else if !has_extension(path, &EXTENSIONS) {
        Reason::OtherExtension
    } else {
        return Some(Sort::Wanted);
    };
    Some(Sort::Skipped(reason))
}

/// A broken link with no extension may stand for a folder of invoices on a disk that is not there.
fn sort_error(error: &walkdir::Error) -> Sort {
    let is_other_file =
        |path: &Path| !path.is_dir() && path.extension().is_some() && !has_extension(path, &EXTENSIONS);
    match error.path().filter(|_| error.depth() > 0) {
        Some(path) if is_hidden(path) => Sort::Skipped(Reason::Hidden),
        Some(_) if error.loop_ancestor().is_some() => Sort::Skipped(Reason::LinkLoop),
        Some(path) if is_other_file(path) => Sort::Skipped(Reason::OtherExtension),
        _ => Sort::Unreadable(unreadable(error)),
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_clutter(path: &Path) -> bool {
    path.file_name().is_some_and(|name| Archive::is_clutter(&name.to_string_lossy()))
}

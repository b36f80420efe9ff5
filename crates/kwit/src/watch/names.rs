//! What a file's name says about it, and what its results are called. Names are bytes, since they need not be UTF-8.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

use kwit_core::Sha256;
use kwit_engine::{Archive, Area};

use super::layout::RESULTS;
use crate::inputs::{EXTENSIONS, has_extension};

const REASONS: &str = ".reasons.txt";
const TEMPORARY: [&str; 8] = ["tmp", "temp", "part", "partial", "filepart", "crdownload", "swp", "$$$"];
/// A name has at most 255 bytes, and a result's suffix must fit behind it.
const LONGEST_STEM: usize = 240;
const CUT_STEM: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NameKind {
    /// Kwit's own, or the system's clutter.
    Unseen,
    /// Hidden, or one that programs use while they write.
    Temporary,
    Invoice,
    Other,
}

pub fn as_path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

pub fn kind(name: &[u8]) -> NameKind {
    let is_own =
        [Area::Taking, Area::Taken, Area::Refused].iter().any(|area| area.path()[0].as_bytes() == name)
            || name == RESULTS.as_bytes()
            || name.ends_with(REASONS.as_bytes());
    let (path, stem) = (as_path(name), Path::new(as_path(name).file_stem().unwrap_or_default()));
    if is_own || Archive::is_clutter(&path.to_string_lossy()) {
        NameKind::Unseen
    } else if matches!(name, [b'.' | b'~', ..] | [.., b'~'])
        || has_extension(path, &TEMPORARY)
        || has_extension(stem, &TEMPORARY)
    {
        NameKind::Temporary
    } else if has_extension(path, &EXTENSIONS) {
        NameKind::Invoice
    } else {
        NameKind::Other
    }
}

pub fn is_pdf(name: &[u8]) -> bool {
    has_extension(as_path(name), &["pdf"])
}

pub fn is_lines(name: &[u8]) -> bool {
    has_extension(as_path(name), &["jsonl", "ndjson"])
}

/// The name with `suffix` behind it. One that is too long for that is cut, and gets a hash to keep it apart.
pub fn with_suffix(name: &[u8], suffix: &str) -> Vec<u8> {
    let stem = if name.len() <= LONGEST_STEM { name.to_vec() } else { cut(name).into_bytes() };
    [&stem, suffix.as_bytes()].concat()
}

pub fn reasons(name: &[u8]) -> Vec<u8> {
    with_suffix(name, REASONS)
}

/// An archive's entry as a name that is safe in any folder, on Windows too.
pub fn of_entry(entry: &str) -> String {
    let safe = entry.replace(|c: char| c.is_control() || "/\\:*?\"<>|".contains(c), "_");
    let safe = Some(safe.trim_start_matches('.')).filter(|it| !it.is_empty()).unwrap_or("_");
    if safe.len() <= CUT_STEM { safe.to_owned() } else { cut(safe.as_bytes()) }
}

fn cut(name: &[u8]) -> String {
    let text = String::from_utf8_lossy(name);
    format!("{}~{:.16}", &text[..text.floor_char_boundary(CUT_STEM)], Sha256::of(name).to_string())
}

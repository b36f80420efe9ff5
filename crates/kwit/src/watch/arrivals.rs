//! The files that lie in the folder itself, and which of them are ready to be taken.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, ErrorKind, Read},
    time::{Duration, Instant},
};

use kwit_core::Problem;
use kwit_engine::{FileFacts, Format, IgnoredFile, IgnoredFiles};
use rustix::fs::FileType;

use super::{
    dir::{Dir, Meta},
    names::{self, NameKind},
    whole::is_whole,
};
use crate::inputs::{self, LIMITS, Reason, pdf};

// These waits are in multiples of `settle`.
/// A hybrid PDF waits for the XML or JSON that may follow it.
const PDF_WAIT: u32 = 3;
/// Files wait for those still being written, so that they travel together and a correction meets its original.
const GATHERING: u32 = 5;
const UNFINISHED_PATIENCE: u32 = 10;
/// After this, a cause that the file's own times do not show is looked for again.
const VERDICT_LIFE: u32 = 30;
const TEMPORARY_PATIENCE: u32 = 300;

const IGNORED_NAMED: usize = 20;
const SUBFOLDER_DEPTH: u32 = 3;

pub struct Arrivals {
    settle: Duration,
    seen: BTreeMap<Vec<u8>, Seen>,
    /// The stamps of the stuck files that a person has dismissed. They are not taken even if they come free.
    pub dismissed: BTreeMap<Vec<u8>, String>,
}

struct Seen {
    meta: Meta,
    /// By this node's own clock, since a share's may differ and a copy keeps an old time.
    unchanged_since: Instant,
    verdict: Verdict,
    judged_at: Instant,
}

enum Verdict {
    Unsettled,
    Ready,
    Unfinished,
    Temporary,
    Ignored(String),
    /// It needs a person, and stays where it is.
    Stuck(Box<Problem>),
}

/// A file that needs a person before it can be picked up.
pub struct Stuck<'a> {
    pub name: &'a [u8],
    pub stamp: &'a str,
    pub problem: Problem,
}

impl Arrivals {
    pub fn new(settle: Duration) -> Self {
        Self { settle, seen: BTreeMap::new(), dismissed: BTreeMap::new() }
    }

    pub fn scan(&mut self, root: &Dir) -> io::Result<()> {
        let (names, mut seen) = (root.list()?, BTreeMap::new());
        for name in names.into_iter().filter(|name| names::kind(name) != NameKind::Unseen) {
            let Some(meta) = root.meta(&name)? else { continue };
            let is_same = |was: &Seen| was.meta == meta || was.meta.kind == meta.kind && meta.kind.is_dir();
            let now = Instant::now();
            let mut it = self.seen.remove(&name).filter(is_same).unwrap_or(Seen {
                meta,
                unchanged_since: now,
                verdict: Verdict::Unsettled,
                judged_at: now,
            });
            if self.is_due(&it) {
                let is_left_behind = it.unchanged_since.elapsed() >= self.settle * TEMPORARY_PATIENCE;
                (it.verdict, it.judged_at) = (judge(root, &name, it.meta.kind, is_left_behind), now);
            }
            seen.insert(name, it);
        }
        self.seen = seen;
        Ok(())
    }

    /// The names and stamps of the files to take now.
    pub fn ready(&self) -> Vec<(Vec<u8>, String)> {
        let stem = |name| names::as_path(name).file_stem();
        let unfinished = self.seen.iter().filter(|(name, it)| {
            matches!(it.verdict, Verdict::Unsettled | Verdict::Unfinished)
                && names::kind(name) == NameKind::Invoice
                && !names::is_pdf(name)
        });
        let unfinished: BTreeSet<_> = unfinished.map(|(name, _)| stem(name)).collect();
        let (mut ready, mut is_more_coming, mut longest) = (Vec::new(), false, Duration::ZERO);
        for (name, it) in &self.seen {
            let age = it.unchanged_since.elapsed();
            match it.verdict {
                _ if self.dismissed.get(name) == Some(&it.meta.stamp) => {}
                Verdict::Ready if names::is_pdf(name) && age < self.settle * PDF_WAIT => {
                    is_more_coming = true
                }
                Verdict::Ready if names::is_pdf(name) && unfinished.contains(&stem(name)) => {}
                Verdict::Ready => {
                    ready.push((name.clone(), it.meta.stamp.clone()));
                    longest = longest.max(age);
                }
                Verdict::Unsettled => is_more_coming |= names::kind(name) != NameKind::Other,
                Verdict::Unfinished => is_more_coming |= age < self.settle * GATHERING,
                _ => {}
            }
        }
        if is_more_coming && longest < self.settle * GATHERING { Vec::new() } else { ready }
    }

    pub fn stuck(&self) -> impl Iterator<Item = Stuck<'_>> {
        self.seen.iter().filter_map(|(name, it)| {
            let problem = match &it.verdict {
                Verdict::Stuck(problem) => (**problem).clone(),
                Verdict::Unfinished if it.unchanged_since.elapsed() >= self.settle * UNFINISHED_PATIENCE => {
                    Problem::new(
                        "file-unfinished",
                        "The file is empty or stops before its end, and is no longer growing.",
                        "If its program is still writing, wait. Otherwise export it again, or delete it.",
                    )
                }
                _ => return None,
            };
            Some(Stuck { name, stamp: &it.meta.stamp, problem })
        })
    }

    pub fn note_unmovable(&mut self, name: &[u8], error: &io::Error) {
        if let Some(it) = self.seen.get_mut(name) {
            let message = format!("Kwit cannot move the file: {error}.");
            let next_step =
                "Close it in other programs, and let Kwit's user move other users' files in this folder.";
            (it.verdict, it.judged_at) = (stuck("file-unmovable", message, next_step), Instant::now());
        }
    }

    /// Whether a file that was stuck has since changed, gone, or turned out to hold no invoice.
    pub fn has_moved_on(&self, name: &[u8], stamp: &str) -> bool {
        self.seen
            .get(name)
            .is_none_or(|it| it.meta.stamp != stamp || matches!(it.verdict, Verdict::Ignored(_)))
    }

    pub fn ignored(&self) -> IgnoredFiles {
        let mut ignored = IgnoredFiles::default();
        for (name, it) in &self.seen {
            let Verdict::Ignored(reason) = &it.verdict else { continue };
            ignored.count += 1;
            if ignored.files.len() < IGNORED_NAMED {
                ignored.files.push(IgnoredFile {
                    name: String::from_utf8_lossy(name).into_owned(),
                    reason: reason.clone(),
                });
            }
        }
        ignored
    }

    fn is_due(&self, it: &Seen) -> bool {
        match it.verdict {
            Verdict::Unsettled => it.unchanged_since.elapsed() >= self.settle,
            Verdict::Ready => false,
            Verdict::Ignored(_) if !it.meta.kind.is_dir() => false,
            _ => it.judged_at.elapsed() >= self.settle * VERDICT_LIFE,
        }
    }
}

/// Of a file that is not picked up, as far as it can be read.
pub fn facts_of(root: &Dir, name: &[u8]) -> FileFacts {
    let mut bytes = Vec::new();
    let _ = root.read(name).and_then(|file| file.take(LIMITS.entry_bytes).read_to_end(&mut bytes));
    inputs::facts(&bytes, Format::of(&bytes))
}

/// Whatever seems to hold an invoice and will not be taken needs a person, or its deadline would pass unseen.
fn judge(root: &Dir, name: &[u8], kind: FileType, is_left_behind: bool) -> Verdict {
    let holds_invoice = || facts_of(root, name).number.is_some();
    match (names::kind(name), kind) {
        (NameKind::Temporary, _) if !is_left_behind => Verdict::Temporary,
        (NameKind::Temporary, FileType::RegularFile) if holds_invoice() => stuck(
            "file-misnamed",
            "The file holds an invoice, and has long had a hidden or temporary name.",
            "Give it its final name, or delete it.",
        ),
        (NameKind::Temporary, _) => Verdict::Ignored("Its name is hidden or temporary.".to_owned()),
        (_, FileType::Directory) if has_invoice_files(root, name, SUBFOLDER_DEPTH) => stuck(
            "files-in-subfolder",
            "This subfolder seems to hold invoices, and Kwit takes none from subfolders.",
            "Move them up into the watched folder. If they are not to be filed, dismiss this.",
        ),
        (_, FileType::Directory) => Verdict::Ignored("It is a subfolder.".to_owned()),
        (_, FileType::Symlink) => stuck(
            "file-is-a-link",
            "It is a link, and Kwit follows none in a watched folder.",
            "Delete it, and drop a copy of the file itself.",
        ),
        (NameKind::Invoice, FileType::RegularFile) => {
            judge_content(root, name).unwrap_or_else(|error| match error.kind() {
                // It has gone or shrunk since it was listed.
                ErrorKind::NotFound | ErrorKind::UnexpectedEof => Verdict::Unsettled,
                _ => stuck(
                    "unreadable-file",
                    format!("The file cannot be read: {error}."),
                    "Let Kwit's user read it.",
                ),
            })
        }
        (_, FileType::RegularFile) if holds_invoice() => stuck(
            "file-misnamed",
            "The file holds an invoice, but its name does not end in .xml or .json.",
            "Rename it, or delete it.",
        ),
        (_, FileType::RegularFile) => Verdict::Ignored(Reason::OtherExtension.message()),
        _ => Verdict::Ignored(Reason::NotAFile.message()),
    }
}

fn judge_content(root: &Dir, name: &[u8]) -> io::Result<Verdict> {
    let file = root.read(name)?;
    Ok(if !is_whole(&file, name)? {
        Verdict::Unfinished
    } else if names::is_pdf(name) && matches!(pdf::kind(&file)?, pdf::Kind::Plain) {
        Verdict::Ignored(Reason::PlainPdf.message())
    } else {
        Verdict::Ready
    })
}

fn has_invoice_files(parent: &Dir, name: &[u8], depth: u32) -> bool {
    let Ok(Some(dir)) = parent.find(&[name]) else { return false };
    dir.list().unwrap_or_default().iter().any(|name| match names::kind(name) {
        NameKind::Invoice => !names::is_pdf(name),
        NameKind::Other => depth > 1 && has_invoice_files(&dir, name, depth - 1),
        _ => false,
    })
}

fn stuck(code: &str, message: impl Into<String>, next_step: &str) -> Verdict {
    Verdict::Stuck(Box::new(Problem::new(code, message, next_step)))
}

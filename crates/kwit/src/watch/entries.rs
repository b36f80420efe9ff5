//! Reading the invoices out of claimed files, one at a time.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::{self, ErrorKind, Seek},
    iter::once,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use kwit_core::{ClientId, Id, Problem};
use kwit_documents::is_pdf;
use kwit_engine::{Archive, Draft, Entry, Error, FileEntry, FileOutcome, Format, IntakeOptions, Submission};

use super::{
    claims::Claim,
    dir::{Dir, stamp_of},
    names,
};
use crate::inputs::{self, ARCHIVES, LIMITS, Reason, Twins, has_extension, pdf};

type Contents = Box<dyn Iterator<Item = (Option<String>, kwit_engine::Result<Submission>)> + Send>;

/// What the reading, which runs ahead on another thread, leaves for the one who gets the results.
#[derive(Default)]
pub struct Trail {
    /// By their places in the upload.
    pub handed_in: BTreeMap<usize, FileEntry>,
    pub skipped: Vec<(FileEntry, FileOutcome)>,
    /// The files that were read to the end and did not change meanwhile.
    pub finished: BTreeSet<Id>,
    pub failure: Option<io::Error>,
}

#[derive(Clone)]
pub struct Reader {
    root: Dir,
    claims: Arc<[Claim]>,
    options: IntakeOptions,
    trail: Arc<Mutex<Trail>>,
}

impl Reader {
    pub fn new(root: &Dir, claims: &[Claim], options: &IntakeOptions) -> Self {
        Self { root: root.clone(), claims: claims.into(), options: options.clone(), trail: Arc::default() }
    }

    pub fn trail(&self) -> MutexGuard<'_, Trail> {
        self.trail.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For a look ahead, which leaves no trail.
    pub fn preview(&self, wanted: fn(&[u8]) -> bool) -> impl Iterator<Item = Entry> {
        let claims = self.claims.iter().filter(|it| wanted(&it.file.name)).cloned().collect();
        let reader = Self { claims, trail: Arc::default(), ..self.clone() };
        reader.all().map(|(entry, submission)| Entry { name: entry.dropped.shown_name(), submission })
    }

    /// The entries to hand in. A hybrid PDF gives way to its twin.
    pub fn entries(&self, twins: Option<Twins>) -> impl Iterator<Item = Entry> + Send + 'static {
        let (reader, mut places) = (self.clone(), 0..);
        self.clone().all().filter_map(move |(mut entry, submission)| {
            if let Ok(it) = &submission {
                (entry.facts, entry.is_pdf) = (inputs::facts(&it.bytes, it.format), is_pdf(&it.bytes));
                if let Some(twin) = twins.as_ref().filter(|_| entry.is_pdf).and_then(|twins| twins.of(it)) {
                    let reason = Reason::SameInvoice(twin.to_owned());
                    let problem = Problem::new(reason.code(), reason.message(), "See that file's results.");
                    reader.trail().skipped.push((entry, FileOutcome::Skipped(problem)));
                    return None;
                }
            }
            let submission = submission.and_then(|it| check_client(&it).map(|()| it));
            reader.trail().handed_in.insert(places.next()?, entry);
            Some(Entry { name: String::new(), submission })
        })
    }

    fn all(self) -> impl Iterator<Item = (FileEntry, kwit_engine::Result<Submission>)> + Send {
        (0..self.claims.len()).flat_map(move |index| {
            let (reader, claim) = (self.clone(), self.claims[index].clone());
            let opened = reader.open(&claim).map_err(|error| reader.trail().failure = Some(error)).ok();
            opened.map(|(file, contents)| reader.of_one(claim, file, contents)).into_iter().flatten()
        })
    }

    /// It ends early if the file changes, so that no invoice is put together from two contents.
    fn of_one(
        self,
        claim: Claim,
        file: Option<File>,
        contents: Contents,
    ) -> impl Iterator<Item = (FileEntry, kwit_engine::Result<Submission>)> + Send {
        let (mut contents, mut stems) = (contents.enumerate(), BTreeSet::new());
        let next = move || loop {
            let content = contents.next();
            if file.as_ref().is_some_and(|file| stamp_of(file).ok().as_ref() != Some(&claim.file.stamp)) {
                return None;
            }
            let Some((place, (name, submission))) = content else {
                self.trail().finished.insert(claim.file.id);
                return None;
            };
            let names = name.map(|name| {
                let mut stem = names::of_entry(&name);
                while !stems.insert(stem.to_lowercase()) {
                    stem = names::of_entry(&format!("{stem}~{}", place + 1));
                }
                (name, stem)
            });
            if !claim.settled.contains(&place) {
                let (dropped, may_grow) = (claim.file.clone(), names::is_lines(&claim.file.name));
                let entry =
                    FileEntry { dropped, place, names, is_pdf: false, may_grow, facts: Default::default() };
                return Some((entry, submission));
            }
        };
        std::iter::from_fn(next).fuse()
    }

    /// An error is a passing one of the disk. A fault of the file is among its contents.
    fn open(&self, claim: &Claim) -> io::Result<(Option<File>, Contents)> {
        let (name, path) = (&claim.file.name, names::as_path(&claim.file.name));
        let one = |submission| -> Contents { Box::new(once((None, submission))) };
        let dir = self.root.find(&claim.file.subfolder())?.ok_or(ErrorKind::NotFound)?;
        let mut file = match dir.read(name) {
            Err(error)
                if error.kind() == ErrorKind::PermissionDenied
                    || dir.meta(name)?.is_some_and(|it| !it.kind.is_file()) =>
            {
                return Ok((None, one(Err(inputs::unreadable(&error)))));
            }
            file => file?,
        };
        let (kept, options) = (Some(file.try_clone()?), self.options.clone());
        if has_extension(path, &ARCHIVES) {
            return Ok(match Archive::open(file, LIMITS, options) {
                Ok(archive) => (kept, Box::new(archive.map(|entry| (Some(entry.name), entry.submission)))),
                Err(refusal) => (kept, one(Err(refusal))),
            });
        }
        let no_invoice = |reason: Reason| Err(Error::invalid(reason.code(), reason.message()));
        let submission = match names::is_pdf(name).then(|| pdf::kind(&file)).transpose()? {
            Some(pdf::Kind::Plain) => no_invoice(Reason::PlainPdf),
            Some(pdf::Kind::NotPdf) => no_invoice(Reason::NotPdf),
            Some(pdf::Kind::Damaged) => Err(inputs::damaged_pdf()),
            Some(pdf::Kind::Hybrid) | None => {
                file.rewind()?;
                match inputs::submission(path, file, &options) {
                    Err(error) if error.slug() == inputs::UNREADABLE => {
                        return Err(io::Error::other(error.to_string()));
                    }
                    submission => submission,
                }
            }
        };
        Ok((kept, one(submission)))
    }
}

/// Files are handed in as the operator's, so one that could choose its client would act with any client's credential.
fn check_client(Submission { bytes, format, options, .. }: &Submission) -> kwit_engine::Result<()> {
    if *format != Format::Json || options.route.is_some() {
        return Ok(());
    }
    // Intake refuses what cannot be read.
    let Ok(draft) = Draft::parse(bytes) else { return Ok(()) };
    let (asked, own) = (draft.options(), options.client.clone().unwrap_or_else(ClientId::local));
    if asked.route.is_some() || asked.client.as_ref().is_some_and(|named| *named != own) {
        return Err(kwit_engine::not_this_folders(&own));
    }
    Ok(())
}

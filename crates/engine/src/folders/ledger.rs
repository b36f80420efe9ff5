//! A watcher's books: which files it has picked up, and what became of each invoice in them.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use kwit_core::{Channel, ClientId, Doubt, Finding, Id, Problem, TaxId};
use kwit_documents::IntakeOptions;
use kwit_store::{Area, DroppedFile, FileRecord, FileState, Slot, TrackedFile, Tx, WatchedFile, Written};

use crate::{Engine, Error, Intake, Result, intake::client_of_seller};

/// Other clients' writes wait for a transaction, so it takes no more files than this.
const AT_ONCE: usize = 200;
/// How many refusals of one archive are spelled out beside it.
const REFUSALS_LISTED: usize = 1000;
/// Of a number that comes from a refused file, and so has passed no check.
const NUMBER_CHARACTERS: usize = 256;
const CLIENT_DISABLED: &str = "client-disabled";

/// The books of one folder. Only the watcher that holds the folder's lock keeps them.
#[derive(Clone)]
pub struct FolderLedger {
    pub(super) engine: Engine,
    pub(super) folder: Id,
    path: String,
    options: IntakeOptions,
}

/// What can be read of an invoice without checking it.
#[derive(Debug, Clone, Default)]
pub struct FileFacts {
    pub channel: Option<Channel>,
    pub seller: Option<TaxId>,
    pub number: Option<String>,
    pub issue_date: Option<Date>,
}

/// One invoice of a dropped file.
#[derive(Debug, Clone)]
pub struct FileEntry {
    pub dropped: DroppedFile,
    /// Among the file's invoices, from 0.
    pub place: usize,
    /// In an archive: its name there, and what its results are named after.
    pub names: Option<(String, String)>,
    pub is_pdf: bool,
    /// Whether more invoices may still be added to the end of the file.
    pub may_grow: bool,
    pub facts: FileFacts,
}

pub enum FileOutcome {
    HandedIn(Box<Intake>),
    Skipped(Problem),
    /// It cannot be picked up.
    Waiting(Problem),
}

/// How far an earlier round got with a file.
#[derive(Debug, Clone, Default)]
pub struct FileProgress {
    /// `None` if nothing of it has been recorded.
    pub recorded: Option<DroppedFile>,
    /// The places of the invoices that must not be handed in again.
    pub settled: BTreeSet<usize>,
    /// Whether it waits, and only for clients that are still disabled.
    pub is_held_up: bool,
}

/// Where a file belongs, now that it has been read.
pub struct Placement {
    pub dropped: DroppedFile,
    pub refusals: Vec<WatchedFile>,
}

impl Engine {
    /// `options` are those of the folder's settings.
    pub fn folder_ledger(&self, folder: Id, path: String, options: IntakeOptions) -> FolderLedger {
        FolderLedger { engine: self.clone(), folder, path, options }
    }
}

impl FileEntry {
    fn id(&self) -> Id {
        Id::named(&format!("{} {}", self.dropped.id, self.place))
    }
}

impl FolderLedger {
    pub fn folder(&self) -> Id {
        self.folder
    }

    /// A file of which nothing has been recorded.
    pub fn new_file(&self, id: Id, name: &[u8], stamp: String, area: Area) -> DroppedFile {
        let (folder, folder_path) = (self.folder, self.path.clone());
        DroppedFile { id, folder, folder_path, name: name.to_vec(), stamp, area, slot: Slot::Pending }
    }

    pub async fn progress(&self, files: &[Id]) -> Result<Vec<FileProgress>> {
        self.read_each(files, |tx, &file| {
            let Some(recorded) = tx.dropped_file(file)? else { return Ok(FileProgress::default()) };
            let states = tx.states_in_file(file)?;
            let mut waiting = states.iter().filter(|it| it.1 == FileState::Waiting).peekable();
            Ok(FileProgress {
                is_held_up: recorded.slot != Slot::Pending
                    && waiting.peek().is_some()
                    && waiting.all(|it| it.2),
                settled: states.iter().filter(|it| !it.1.needs_care()).map(|it| it.0).collect(),
                recorded: Some(recorded),
            })
        })
        .await
    }

    /// For each, the other file that has its name now.
    pub async fn owners_of_names(&self, files: &[DroppedFile]) -> Result<Vec<Option<DroppedFile>>> {
        self.read_each(files, |tx, file| Ok(tx.owner_of_name(file)?)).await
    }

    /// The XML and JSON invoices with these numbers that came through the folder.
    pub async fn possible_twins(&self, numbers: &[String]) -> Result<Vec<WatchedFile>> {
        let folder = self.folder;
        let found = self.read_each(numbers, move |tx, number| Ok(tx.possible_twins(folder, number)?)).await?;
        Ok(found.into_iter().flatten().map(|it| it.file).collect())
    }

    pub async fn tracked(&self) -> Result<Vec<TrackedFile>> {
        let folder = self.folder;
        self.engine.read(move |_, tx| Ok(tx.tracked_files(folder)?)).await
    }

    /// Recording the same again changes nothing, so it may be repeated after a crash.
    pub async fn record(&self, mut outcomes: Vec<(FileEntry, FileOutcome)>) -> Result<()> {
        while !outcomes.is_empty() {
            let some: Vec<_> = outcomes.drain(..outcomes.len().min(AT_ONCE)).collect();
            self.write(move |ledger, tx| {
                let known =
                    tx.watched_files_with_ids(&some.iter().map(|it| it.0.id()).collect::<Vec<_>>())?;
                let mut known: BTreeMap<_, _> = known.into_iter().map(|it| (it.file.id, it)).collect();
                for (entry, outcome) in some {
                    let mut record = ledger.new_record(tx, entry, outcome)?;
                    if let Some(was) = known.remove(&record.file.id) {
                        if !was.file.state.needs_care() && record.file.state.needs_care() {
                            continue;
                        }
                        carry_over(&mut record, was);
                    }
                    tx.save_file(&record)?;
                }
                Ok(())
            })
            .await?;
        }
        Ok(())
    }

    /// Gives each file its name and its area. One that waits stays where it is.
    pub async fn place(&self, files: Vec<DroppedFile>) -> Result<Vec<Placement>> {
        let place = |tx: &mut Tx<'_>, mut dropped: DroppedFile| {
            let states = tx.states_in_file(dropped.id)?;
            let area = if states.iter().any(|it| it.1 == FileState::Waiting) {
                Area::Taking
            } else if states.iter().all(|it| matches!(it.1, FileState::Taken | FileState::Skipped)) {
                Area::Taken
            } else {
                Area::Refused
            };
            tx.place_file(&dropped, area)?;
            dropped.area = area;
            if dropped.slot == Slot::Pending {
                dropped.slot = Slot::Own;
            }
            let refusals = if area == Area::Refused {
                tx.refusals_in_file(dropped.id, REFUSALS_LISTED)?
            } else {
                Vec::new()
            };
            Ok(Placement { dropped, refusals: refusals.into_iter().map(|it| it.file).collect() })
        };
        self.write(move |_, tx| files.into_iter().map(|it| place(tx, it)).collect()).await
    }

    /// Stops tracking the files. Those of their invoices that need care get `state`.
    pub async fn close(&self, files: &[Id], state: FileState) -> Result<()> {
        for files in files.chunks(AT_ONCE).map(<[Id]>::to_vec) {
            self.write(move |_, tx| Ok(files.iter().try_for_each(|&file| tx.close_file(file, state))?))
                .await?;
        }
        Ok(())
    }

    /// Stops tracking refused files that need no more care, and have been put away.
    pub async fn put_away(&self, files: &[DroppedFile]) -> Result<()> {
        for files in files.chunks(AT_ONCE).map(<[DroppedFile]>::to_vec) {
            self.write(move |_, tx| {
                for file in files {
                    tx.place_file(&file, Area::Closed)?;
                    tx.close_file(file.id, FileState::Removed)?;
                }
                Ok(())
            })
            .await?;
        }
        Ok(())
    }

    pub(super) async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self, &mut Tx<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let ledger = self.clone();
        self.engine.write(move |_, tx| tx.lock_folder(&ledger.path).map(|()| work(&ledger, tx))?).await
    }

    async fn read_each<A: Clone + Send + 'static, T: Send + 'static>(
        &self,
        items: &[A],
        read: impl Fn(&mut Tx<'_>, &A) -> Result<T> + Copy + Send + 'static,
    ) -> Result<Vec<T>> {
        let mut all = Vec::with_capacity(items.len());
        for some in items.chunks(AT_ONCE).map(<[A]>::to_vec) {
            let found =
                self.engine.read(move |_, tx| some.iter().map(|it| read(tx, it)).collect::<Result<Vec<_>>>());
            all.extend(found.await?);
        }
        Ok(all)
    }

    fn new_record(&self, tx: &mut Tx<'_>, entry: FileEntry, outcome: FileOutcome) -> Result<FileRecord> {
        let (id, now) = (entry.id(), tx.now());
        let FileEntry { dropped, place, names, is_pdf, may_grow, mut facts } = entry;
        let (mut invoice_id, mut findings) = (None, Vec::new());
        let mut owner = None;
        let (state, problem) = match outcome {
            FileOutcome::Skipped(problem) => (FileState::Skipped, Some(problem)),
            FileOutcome::Waiting(problem) => (FileState::Waiting, Some(problem)),
            FileOutcome::HandedIn(intake) => match *intake {
                Ok(taken) => {
                    let it = taken.invoice;
                    (invoice_id, owner) = (Some(it.id), Some(it.client));
                    facts = FileFacts {
                        channel: Some(it.channel),
                        seller: it.seller.tax_id,
                        number: Some(it.number),
                        issue_date: Some(it.issue_date),
                    };
                    (FileState::Taken, None)
                }
                Err(error) if error.is_ours() => return Err(error),
                Err(error) => {
                    let (state, problem) = refusal(&error);
                    if let Error::InvalidInvoice(found) = error {
                        findings = found.into_iter().map(without_other_clients).collect();
                    }
                    (state, Some(problem))
                }
            },
        };
        let channel = facts.channel.or(self.options.channel);
        let client = match owner {
            Some(client) => client,
            None => self.likely_client(tx, &facts, channel)?,
        };
        let deadline = || self.engine.calendar(channel?)?.deadline(facts.issue_date?);
        let deadline_at = deadline().filter(|_| state.needs_care()).map(|it| it.deadline_at);
        let (entry, entry_stem) = names.unzip();
        Ok(FileRecord {
            key: 0,
            file: WatchedFile {
                id,
                client,
                folder: self.folder,
                name: dropped.shown_name(),
                entry,
                path: dropped.shown_path(),
                state,
                channel,
                seller: facts.seller,
                number: facts.number.map(|it| it.chars().take(NUMBER_CHARACTERS).collect()),
                issue_date: facts.issue_date,
                invoice_id,
                problem,
                findings,
                deadline_at,
                decided_by: None,
                note: None,
                created_at: now,
                updated_at: now,
            },
            dropped,
            place,
            entry_stem,
            is_pdf,
            told: 0,
            wants_retry: false,
            is_tracked: state.needs_care() || may_grow && place == 0,
            is_followed: state != FileState::Waiting,
            seen: None,
            written: Written::default(),
        })
    }

    /// Whose invoice it would have been, or else `local`.
    fn likely_client(
        &self,
        tx: &mut Tx<'_>,
        facts: &FileFacts,
        channel: Option<Channel>,
    ) -> Result<ClientId> {
        let named = match (&self.options.client, self.options.route) {
            (Some(client), _) => Some(client.clone()),
            (None, None) => None,
            (None, Some(_)) => match facts.seller.as_ref().map(|it| client_of_seller(tx, channel, it)) {
                Some(Err(error)) if error.is_ours() => return Err(error),
                found => found.and_then(Result::ok),
            },
        };
        let known = named.map(|name| tx.client(&name)).transpose()?.flatten();
        Ok(known.map_or_else(ClientId::local, |it| it.name))
    }
}

/// For a file that was checked again.
fn carry_over(record: &mut FileRecord, was: FileRecord) {
    let code = |it: &FileRecord| it.file.problem.as_ref().map(|problem| problem.code.clone());
    record.told = if code(record) == code(&was) { was.told } else { 0 };
    (record.file.created_at, record.written) = (was.file.created_at, was.written);
    (record.file.decided_by, record.file.note) = (was.file.decided_by, was.file.note);
}

/// The refusal of a file that chooses a client for itself, in a folder that is `own`'s.
pub fn not_this_folders(own: &ClientId) -> Error {
    let message = format!(
        "This folder takes only the invoices of client `{own}`. Leave `client` and `route` out of the file."
    );
    Error::invalid("other-client", message)
}

fn refusal(error: &Error) -> (FileState, Problem) {
    let (state, next_step) = match error.slug() {
        CLIENT_DISABLED => (FileState::Waiting, "Enable the client. Kwit then takes the file by itself."),
        "unknown-client" | "ambiguous-client" => {
            (FileState::Refused, "Put the clients right and retry the file, or mend it and drop it again.")
        }
        _ => (
            FileState::Refused,
            "Mend the file and drop it again. If it is not to be filed, delete it or dismiss it.",
        ),
    };
    (state, Problem::new(error.slug(), error.to_string(), next_step))
}

/// The folder is checked as the operator's, but its client reads the reasons.
fn without_other_clients(mut finding: Finding) -> Finding {
    if finding.rule == Doubt::SellerOfOtherClient.as_str() && finding.is_error() {
        finding.message =
            "the seller is not this client's, so the file may be in the wrong folder".to_owned();
    }
    finding
}

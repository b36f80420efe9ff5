//! What is kept of one invoice of a dropped file, and how it is read and written.

use jiff::{Timestamp, civil::Date};
use kwit_core::{Channel, ClientId, Finding, Id, InvoiceId, Problem, TaxId, words};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Result, Tx,
    db::{Json, Row, Value, insert_sql},
};

words! {
    /// What became of a dropped file, or of one entry of an archive.
    pub enum FileState {
        /// It is an invoice now.
        Taken = "taken",
        /// It is a hybrid PDF whose invoice came as XML or JSON too.
        Skipped = "skipped",
        /// It has a fault, and is on the care list.
        Refused = "refused",
        /// It cannot be taken yet, and is on the care list. Kwit takes it once the cause is gone.
        Waiting = "waiting",
        /// It was refused, and a later file or invoice has taken its place.
        Replaced = "replaced",
        /// It was refused, and has been deleted or moved away.
        Removed = "removed",
        /// A person has taken it off the care list.
        Dismissed = "dismissed",
    }
}

words! {
    /// The part of a watched folder that a file is in.
    pub enum Area {
        Dropped = "dropped",
        Taking = "taking",
        Taken = "taken",
        Refused = "refused",
        /// It was refused, and needs no more care.
        Closed = "closed",
    }
}

words! {
    /// Whether a file and its results are under its own name, which belongs to the latest file that had it.
    pub enum Slot {
        /// It has not been given the name yet.
        Pending = "pending",
        Own = "own",
        Earlier = "earlier",
    }
}
stored_as_text!(FileState, Area, Slot);

impl FileState {
    pub fn needs_care(self) -> bool {
        matches!(self, Self::Refused | Self::Waiting)
    }
}

impl Area {
    /// The subfolder for the files whose name a later one has taken.
    pub const EARLIER: &str = "earlier";

    /// Its path within the watched folder, in parts.
    pub fn path(self) -> &'static [&'static str] {
        match self {
            Self::Dropped => &[],
            Self::Taking => &[".kwit", "taking"],
            Self::Taken => &["taken"],
            Self::Refused => &["refused"],
            Self::Closed => &["refused", "closed"],
        }
    }
}

/// A file in a watched folder, or one entry of an archive there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct WatchedFile {
    pub id: Id,
    pub client: ClientId,
    /// The id of the watched folder.
    pub folder: Id,
    pub name: String,
    /// Its path in a ZIP, or such as `line 3`.
    pub entry: Option<String>,
    /// Where Kwit last had the file.
    pub path: String,
    pub state: FileState,
    /// These four are null where the file does not tell.
    pub channel: Option<Channel>,
    pub seller: Option<TaxId>,
    pub number: Option<String>,
    pub issue_date: Option<Date>,
    pub invoice_id: Option<InvoiceId>,
    pub problem: Option<Problem>,
    pub findings: Vec<Finding>,
    /// The legal deadline of an invoice that was not taken.
    pub deadline_at: Option<Timestamp>,
    pub decided_by: Option<String>,
    pub note: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// One dropping of a file. The same file dropped again, or changed, is another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DroppedFile {
    pub id: Id,
    pub folder: Id,
    pub folder_path: String,
    pub name: Vec<u8>,
    /// Its size and time, which show a change.
    pub stamp: String,
    pub area: Area,
    pub slot: Slot,
}

/// Which results have been handed over.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Written {
    /// How many times results were written.
    pub turn: u32,
    /// What the last result said, in short.
    pub result: Option<String>,
    /// What the last number and PDF were of, likewise.
    pub copy: Option<String>,
    pub has_receipt: bool,
}

#[derive(Debug, Clone)]
pub struct FileRecord {
    pub key: i64,
    pub file: WatchedFile,
    pub dropped: DroppedFile,
    /// Among the file's invoices, from 0.
    pub place: usize,
    /// What the results of an archive's entry are named after.
    pub entry_stem: Option<String>,
    pub is_pdf: bool,
    pub told: u32,
    pub wants_retry: bool,
    /// Whether the file is checked for changes.
    pub is_tracked: bool,
    /// Whether more results may have to be written.
    pub is_followed: bool,
    /// The invoice's version, and whether it had its receipt, when results were last written. `None`
    /// until they have been considered at all.
    pub seen: Option<(u32, bool)>,
    pub written: Written,
}

impl DroppedFile {
    /// Names that differ only in case are one name on Windows and its shares.
    pub fn folded_name(&self) -> String {
        str::from_utf8(&self.name)
            .map_or_else(|_| self.name.escape_ascii().to_string(), str::to_owned)
            .to_lowercase()
    }

    pub fn shown_name(&self) -> String {
        String::from_utf8_lossy(&self.name).into_owned()
    }

    /// Where it lies within the watched folder, in parts.
    pub fn subfolder(&self) -> Vec<String> {
        let mut parts: Vec<_> = self.area.path().iter().map(|&part| part.to_owned()).collect();
        match (self.area, self.slot) {
            (Area::Taking | Area::Closed, _) => parts.push(self.id.to_string()),
            (_, Slot::Earlier) => parts.extend([Area::EARLIER.to_owned(), self.id.to_string()]),
            _ => {}
        }
        parts
    }

    pub fn shown_path(&self) -> String {
        [vec![self.folder_path.clone()], self.subfolder(), vec![self.shown_name()]].concat().join("/")
    }
}

pub(super) const DROPPED: &str = "file, folder, folder_path, name, stamp, area, slot";

/// With [`DROPPED`] before them and `folded_name`, `code` and `care_at` after them, they are a whole row.
const OWN: &str = "id, client, entry, state, channel, seller, number, issue_date, invoice, problem, findings, \
    deadline_at, decided_by, note, created_at, updated_at, place, entry_stem, is_pdf, told, wants_retry, is_tracked, \
    is_followed, seen_version, seen_receipt, written";

pub(super) fn read_dropped(row: &mut Row<'_>) -> Result<DroppedFile> {
    Ok(DroppedFile {
        id: row.take()?,
        folder: row.take()?,
        folder_path: row.take()?,
        name: row.take()?,
        stamp: row.take()?,
        area: row.take()?,
        slot: row.take()?,
    })
}

fn read(row: &mut Row<'_>) -> Result<FileRecord> {
    let (key, dropped) = (row.take()?, read_dropped(row)?);
    Ok(FileRecord {
        key,
        file: WatchedFile {
            folder: dropped.folder,
            name: dropped.shown_name(),
            path: dropped.shown_path(),
            id: row.take()?,
            client: row.take()?,
            entry: row.take()?,
            state: row.take()?,
            channel: row.take()?,
            seller: row.take()?,
            number: row.take()?,
            issue_date: row.take()?,
            invoice_id: row.take()?,
            problem: row.json()?,
            findings: row.json()?,
            deadline_at: row.take()?,
            decided_by: row.take()?,
            note: row.take()?,
            created_at: row.take()?,
            updated_at: row.take()?,
        },
        dropped,
        place: row.take()?,
        entry_stem: row.take()?,
        is_pdf: row.take()?,
        told: row.take()?,
        wants_retry: row.take()?,
        is_tracked: row.take()?,
        is_followed: row.take()?,
        seen: Some((row.take()?, row.take()?)).filter(|&(version, _)| version > 0),
        written: row.json()?,
    })
}

impl Tx<'_> {
    pub(crate) fn files_where(&mut self, condition: &str, params: &[Value<'_>]) -> Result<Vec<FileRecord>> {
        self.rows(&format!("SELECT key, {DROPPED}, {OWN} FROM watched_files WHERE {condition}"), params, read)
    }

    /// Adds it, or replaces the row with its id.
    pub fn save_file(&mut self, record: &FileRecord) -> Result<()> {
        let (FileRecord { file: it, dropped, .. }, now) = (record, self.now());
        let columns = format!("{DROPPED}, {OWN}, folded_name, code, care_at");
        let updates: Vec<_> = columns.split(", ").map(|name| format!("{name} = excluded.{name}")).collect();
        let sql = format!(
            "{} ON CONFLICT (id) DO UPDATE SET {}",
            insert_sql("watched_files", &columns),
            updates.join(", ")
        );
        let (seen_version, seen_receipt) = record.seen.unwrap_or_default();
        let (code, care_at) =
            (it.problem.as_ref().map(|it| &it.code), it.state.needs_care().then_some(it.created_at));
        #[rustfmt::skip]
        self.run(&sql, params![
            dropped.id, dropped.folder, dropped.folder_path, dropped.name, dropped.stamp, dropped.area, dropped.slot,
            it.id, it.client, it.entry, it.state, it.channel, it.seller, it.number, it.issue_date, it.invoice_id,
            Json(&it.problem), Json(&it.findings), it.deadline_at, it.decided_by, it.note, it.created_at, now,
            record.place, record.entry_stem, record.is_pdf, record.told, record.wants_retry, record.is_tracked,
            record.is_followed, seen_version, seen_receipt, Json(&record.written), dropped.folded_name(), code, care_at,
        ])?;
        Ok(())
    }
}

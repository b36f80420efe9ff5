//! Finding dropped files, and noting where they are and which results they have had.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{ClientId, Id, waits::before};

use super::{
    Area, DroppedFile, FileRecord, FileState, Slot,
    record::{DROPPED, read_dropped},
};
use crate::{
    Page, Paging, Result, Tx,
    db::{Conditions, Json, List, ToValue},
    invoices::STATES,
};

/// How long a file that needs nothing more is remembered.
const KEPT: Duration = Duration::from_secs(90 * 24 * 3600);
const FORGOTTEN_AT_ONCE: usize = 2000;

/// Which files a list shows. All that is given must match.
#[derive(Debug, Clone, Default)]
pub struct FileFilter {
    pub client: Option<ClientId>,
    pub folder: Option<Id>,
    pub state: Option<FileState>,
}

/// A file that is checked for changes.
#[derive(Debug, Clone)]
pub struct TrackedFile {
    pub dropped: DroppedFile,
    pub needs_care: bool,
    pub wants_retry: bool,
    pub since: Timestamp,
}

impl Tx<'_> {
    pub fn watched_file(&mut self, id: Id) -> Result<Option<FileRecord>> {
        Ok(self.files_where("id = ?1", params![id])?.pop())
    }

    /// Those that exist, in no particular order.
    pub fn watched_files_with_ids(&mut self, ids: &[Id]) -> Result<Vec<FileRecord>> {
        self.files_where("id {in ?1}", params![List(ids)])
    }

    /// Newest first.
    pub fn watched_files(&mut self, filter: &FileFilter, paging: &Paging) -> Result<Page<FileRecord>> {
        let (before, mut only) = (paging.key()?.unwrap_or(i64::MAX), Conditions::default());
        only.add("key < ?", [before.to_value()]);
        filter.client.iter().for_each(|client| only.add("client = ?", [client.to_value()]));
        filter.folder.iter().for_each(|folder| only.add("folder = ?", [folder.to_value()]));
        filter.state.iter().for_each(|state| only.add("state = ?", [state.to_value()]));
        let condition = format!("{} ORDER BY key DESC LIMIT {}", only.sql(), paging.rows());
        Ok(paging.page(self.files_where(&condition, &only.params)?, |record| record.key.to_string()))
    }

    /// `None` until one of its invoices has been recorded.
    pub fn dropped_file(&mut self, file: Id) -> Result<Option<DroppedFile>> {
        self.row(
            &format!("SELECT {DROPPED} FROM watched_files WHERE file = ?1 LIMIT 1"),
            params![file],
            read_dropped,
        )
    }

    /// The place and state of each of its invoices, and whether that one's client is disabled.
    pub fn states_in_file(&mut self, file: Id) -> Result<Vec<(usize, FileState, bool)>> {
        self.rows(
            "SELECT place, state, disabled FROM watched_files f JOIN clients c ON c.name = f.client WHERE file = ?1",
            params![file],
            |row| Ok((row.take()?, row.take()?, row.take()?)),
        )
    }

    /// The first of a file's invoices that need care.
    pub fn refusals_in_file(&mut self, file: Id, limit: usize) -> Result<Vec<FileRecord>> {
        self.files_where("file = ?1 AND care_at IS NOT NULL ORDER BY place LIMIT ?2", params![file, limit])
    }

    /// The other file that has the name now.
    pub fn owner_of_name(&mut self, new: &DroppedFile) -> Result<Option<DroppedFile>> {
        let sql = format!(
            "SELECT {DROPPED} FROM watched_files WHERE folder = ?1 AND folded_name = ?2 AND slot = ?3 AND file <> ?4
             LIMIT 1"
        );
        self.row(&sql, params![new.folder, new.folded_name(), Slot::Own, new.id], read_dropped)
    }

    /// A file that has not had its name yet takes it from the one that has.
    pub fn place_file(&mut self, file: &DroppedFile, area: Area) -> Result<()> {
        if file.slot == Slot::Pending {
            self.run(
                "UPDATE watched_files SET slot = ?4 WHERE folder = ?1 AND folded_name = ?2 AND slot = ?3",
                params![file.folder, file.folded_name(), Slot::Own, Slot::Earlier],
            )?;
        }
        let slot = if file.slot == Slot::Pending { Slot::Own } else { file.slot };
        self.run(
            "UPDATE watched_files SET area = ?2, slot = ?3, wants_retry = 0 WHERE file = ?1",
            params![file.id, area, slot],
        )
    }

    pub fn tracked_files(&mut self, folder: Id) -> Result<Vec<TrackedFile>> {
        let sql = format!(
            "SELECT {DROPPED}, COUNT(care_at), MAX(wants_retry), MIN(created_at) FROM watched_files
             WHERE folder = ?1 AND is_tracked = 1 GROUP BY {DROPPED}"
        );
        self.rows(&sql, params![folder], |row| {
            let dropped = read_dropped(row)?;
            Ok(TrackedFile { dropped, needs_care: row.take()?, wants_retry: row.take()?, since: row.take()? })
        })
    }

    /// Stops tracking the file, and gives `state` to those of its invoices that need care.
    pub fn close_file(&mut self, file: Id, state: FileState) -> Result<()> {
        self.run(
            "UPDATE watched_files SET state = ?2, care_at = NULL, is_followed = 0, updated_at = ?3
             WHERE file = ?1 AND care_at IS NOT NULL",
            params![file, state, self.now()],
        )?;
        self.run("UPDATE watched_files SET is_tracked = 0 WHERE file = ?1", params![file])?;
        // One that was never picked up leaves no record, and one whose intake was cut off never had the name.
        self.run("DELETE FROM watched_files WHERE file = ?1 AND area = ?2", params![file, Area::Dropped])?;
        self.run(
            "UPDATE watched_files SET slot = ?3 WHERE file = ?1 AND slot = ?2",
            params![file, Slot::Pending, Slot::Earlier],
        )
    }

    /// The folder's invoices under this number that did not come as PDFs, and that stand or may be mended.
    pub fn possible_twins(&mut self, folder: Id, number: &str) -> Result<Vec<FileRecord>> {
        self.files_where(
            "number = ?1 AND folder = ?2 AND is_pdf = 0 AND area <> ?3
             AND (care_at IS NOT NULL OR invoice IS NOT NULL)",
            params![number, folder, Area::Dropped],
        )
    }

    /// Those after the key `after` whose results may be behind their invoices, in the order of their keys.
    pub fn files_owed_results(&mut self, folder: Id, after: i64, limit: usize) -> Result<Vec<FileRecord>> {
        let condition = format!(
            "key IN (
                 SELECT f.key FROM watched_files f LEFT JOIN invoices i ON i.id = f.invoice {STATES}
                 WHERE f.folder = ?1 AND f.is_followed = 1 AND f.key > ?2 AND f.slot <> ?3
                     AND (f.seen_version <> COALESCE(o.version, v.version, 1)
                         OR f.seen_receipt <> COALESCE(o.receipt_ready, v.receipt_ready, 0))
                 ORDER BY f.key LIMIT ?4
             ) ORDER BY key"
        );
        self.files_where(&condition, params![folder, after, Slot::Pending, limit])
    }

    /// The keys of the files that had all their results, and whose invoices have since come to need care.
    pub fn files_with_late_news(&mut self, folder: Id) -> Result<Vec<i64>> {
        self.column(
            "SELECT f.key FROM outbox o CROSS JOIN invoices i CROSS JOIN watched_files f
             WHERE o.care_at <= ?1 AND o.state IN ('accepted', 'rejected') AND i.key = o.invoice AND f.invoice = i.id
                 AND f.folder = ?2 AND f.is_followed = 0 AND f.seen_version <> o.version",
            params![self.now(), folder],
        )
    }

    pub fn follow_files(&mut self, keys: &[i64]) -> Result<()> {
        self.run("UPDATE watched_files SET is_followed = 1 WHERE key {in ?1}", params![List(keys)])
    }

    /// Saves only what concerns its results.
    pub fn save_written(&mut self, record: &FileRecord) -> Result<()> {
        let (version, receipt) = record.seen.unwrap_or_default();
        self.run(
            "UPDATE watched_files SET is_followed = ?2, seen_version = ?3, seen_receipt = ?4, written = ?5 WHERE key = ?1",
            params![record.key, record.is_followed, version, receipt, Json(&record.written)],
        )
    }

    /// Whether a file of the folder needs care, or may get more results.
    pub fn folder_has_work(&mut self, folder: Id) -> Result<bool> {
        let sql = "SELECT 1 FROM watched_files WHERE folder = ?1 AND (is_followed = 1 OR care_at IS NOT NULL) LIMIT 1";
        self.any(sql, params![folder])
    }

    /// Forgets some old files that need nothing more, and says whether there may be others.
    pub fn forget_old_files(&mut self) -> Result<bool> {
        self.any(
            "DELETE FROM watched_files WHERE key IN (
                 SELECT key FROM watched_files WHERE updated_at < ?1 AND care_at IS NULL AND is_followed = 0
                     AND is_tracked = 0 LIMIT ?2
             ) RETURNING key",
            params![before(self.now(), KEPT), FORGOTTEN_AT_ONCE],
        )
    }
}

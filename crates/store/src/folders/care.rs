//! The dropped files that need a person, the alerts that are owed about them, and what may have mended them.

use jiff::{Timestamp, civil::Date};
use kwit_core::{CareKind, ClientId, Id, TaxId};

use super::{FileRecord, FileState, Slot};
use crate::{CareFilter, Result, Tx, db::Row, monitoring};

/// The last alert that a file in care is owed. `?1` is now.
const STAGE: &str = "CASE WHEN deadline_at <= ?1 THEN 2 ELSE 1 END";

/// Files that one alert can tell of.
#[derive(Debug, Clone)]
pub struct FileAlarm {
    pub client: ClientId,
    pub code: String,
    pub is_late: bool,
    pub deadline_at: Option<Timestamp>,
}

/// Something that came after a refused file, and has its name or its number.
#[derive(Debug, Clone)]
pub struct Successor {
    pub client: ClientId,
    pub seller: Option<TaxId>,
    pub number: Option<String>,
    pub issue_date: Option<Date>,
    /// Whether it is a file of the same name.
    pub has_name: bool,
    /// Whether it is an invoice that Kwit did not have when the file was refused.
    pub is_new_invoice: bool,
}

fn read_successor(row: &mut Row<'_>) -> Result<(Id, Successor)> {
    Ok((
        row.take()?,
        Successor {
            client: row.take()?,
            seller: row.take()?,
            number: row.take()?,
            issue_date: row.take()?,
            has_name: row.take()?,
            is_new_invoice: row.take()?,
        },
    ))
}

impl Tx<'_> {
    /// By deadline and then by key, from after that pair.
    pub fn files_in_care(
        &mut self,
        filter: &CareFilter,
        after: Option<(i64, i64)>,
        limit: usize,
    ) -> Result<Vec<FileRecord>> {
        if filter.kind.is_some_and(|kind| kind != CareKind::File) {
            return Ok(Vec::new());
        }
        let (urgency, key) = after.unwrap_or((i64::MIN, 0));
        self.files_where(
            &format!(
                "care_at <= ?1 AND client = COALESCE(?2, client) AND code = COALESCE(?3, code)
                 AND ({by_deadline}, key) > (?4, ?5) ORDER BY {by_deadline}, key LIMIT ?6",
                by_deadline = monitoring::urgency("deadline_at")
            ),
            params![self.now(), filter.client, filter.code, urgency, key, limit],
        )
    }

    pub(crate) fn file_care_counts(
        &mut self,
        only: Option<&ClientId>,
    ) -> Result<Vec<(ClientId, CareKind, u64)>> {
        // `|| ''` keeps the planner on the few files in care, here and below.
        self.rows(
            "SELECT client || '', COUNT(*) FROM watched_files WHERE care_at <= ?1 AND client = COALESCE(?2, client) GROUP BY 1",
            params![self.now(), only],
            |row| Ok((row.take()?, CareKind::File, row.take()?)),
        )
    }

    pub fn file_alarms(&mut self) -> Result<Vec<FileAlarm>> {
        let sql = format!(
            "SELECT client, code, {STAGE}, MIN(deadline_at) FROM watched_files
             WHERE care_at <= ?1 AND told < {STAGE} GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"
        );
        self.rows(&sql, params![self.now()], |row| {
            Ok(FileAlarm {
                client: row.take()?,
                code: row.take()?,
                is_late: row.take::<i64>()? == 2,
                deadline_at: row.take()?,
            })
        })
    }

    /// Says how many files it tells of.
    pub fn mark_file_alarm_told(&mut self, alarm: &FileAlarm) -> Result<u64> {
        let sql = format!(
            "UPDATE watched_files SET told = ?4 WHERE care_at <= ?1 AND client || '' = ?2 AND code = ?3
             AND told < ?4 AND {STAGE} = ?4 RETURNING key"
        );
        let stage = 1 + i64::from(alarm.is_late);
        Ok(self.column::<i64>(&sql, params![self.now(), alarm.client, alarm.code, stage])?.len() as u64)
    }

    /// For the folder's refused files, by their ids: the file that has taken the name, later files that were taken
    /// with the number, and later invoices with it, however those were handed in.
    pub fn successors_of_refused(&mut self, folder: Id) -> Result<Vec<(Id, Successor)>> {
        let refused = "r.folder = ?1 AND r.is_tracked = 1 AND r.state = ?2";
        let of_file = "r.id, l.client, l.seller, l.number, l.issue_date";
        let sql = format!(
            "SELECT {of_file}, 1, 0 FROM watched_files r CROSS JOIN watched_files l
             WHERE {refused} AND r.slot = ?3 AND l.folder = r.folder AND l.folded_name = r.folded_name AND l.slot = ?4
                 AND l.place = r.place AND (r.entry IS NULL OR l.entry = r.entry)
             UNION ALL
             SELECT {of_file}, CASE WHEN l.folded_name = r.folded_name THEN 1 ELSE 0 END, 0
             FROM watched_files r CROSS JOIN watched_files l
             WHERE {refused} AND l.number = r.number AND l.folder = r.folder AND l.key > r.key AND l.file <> r.file
                 AND (l.invoice IS NOT NULL OR l.folded_name = r.folded_name AND l.slot = ?4)
             UNION ALL
             SELECT r.id, i.client, i.seller, i.number, i.issue_date, 0, 1 FROM watched_files r CROSS JOIN invoices i
             WHERE {refused} AND i.number = r.number AND i.created_at > r.created_at"
        );
        self.rows(&sql, params![folder, FileState::Refused, Slot::Earlier, Slot::Own], read_successor)
    }

    /// Whether the name has served for an invoice that its latest file does not hold, as with a program that
    /// always writes to one name.
    pub fn name_is_reused(&mut self, record: &FileRecord) -> Result<bool> {
        // `|| ''` keeps the planner on the index of numbers.
        self.any(
            "SELECT 1 FROM watched_files e WHERE folder = ?1 AND folded_name = ?2 AND slot = ?3 AND invoice IS NOT NULL
             AND NOT EXISTS (
                 SELECT 1 FROM watched_files l
                 WHERE l.number = e.number AND l.folder = ?1 AND l.folded_name || '' = ?2 AND l.slot = ?4
             ) LIMIT 1",
            params![record.dropped.folder, record.dropped.folded_name(), Slot::Earlier, Slot::Own],
        )
    }
}

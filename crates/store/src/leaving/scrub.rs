//! Clearing SQLite's files of the bytes of deleted rows, while other connections go on writing.
//!
//! `secure_delete` overwrites a row as it is deleted. But when SQLite moves rows between pages, their old copies
//! can stay in the unused middle of a page, and the log has older copies of whole pages. So the middle of every
//! page is overwritten, a few pages at a time, and then the log is emptied. `VACUUM` does as much, but stops all
//! writers until it has copied the whole file, so it is used only where the other way is not enough.

use std::{ops::Range, path::Path, time::Duration};

use crate::{
    Error, Result,
    db::{Connection, Intent, Sqlite},
};

const PAGES_A_STEP: i64 = 256;

/// In a larger file, a page that begins with the number of another could be taken for a page of a tree.
const MOST_PAGES: i64 = 1 << 25;

/// Emptying the log stops writers while it waits for readers. So it waits only briefly, and is tried again.
const LOG_PATIENCE_MILLISECONDS: u32 = 100;
const LOG_REST: Duration = Duration::from_millis(200);
const LOG_TRIES: u32 = 100;

pub(crate) struct Scrub {
    connection: Sqlite,
    stage: Stage,
}

enum Stage {
    Rewrite,
    Pages(Range<i64>),
    Log { tries: u32 },
}

impl Scrub {
    pub fn begin(path: &Path) -> Result<Self> {
        let mut connection = Sqlite::open(path, Intent::Write)?;
        let mut number = |sql| Ok::<i64, Error>(connection.column(sql, &[])?.pop().unwrap_or(0));
        let pages = number("PRAGMA page_count")?;
        let can_go_by_page = pages < MOST_PAGES
            && number("PRAGMA auto_vacuum")? == 0
            && number("SELECT sqlite_compileoption_used('ENABLE_DBPAGE_VTAB')")? == 1;
        // The first page has only the schema. Pages that are added from now on never held the deleted rows.
        let stage = if can_go_by_page && connection.has_always_overwritten()? {
            Stage::Pages(2..pages + 1)
        } else {
            Stage::Rewrite
        };
        Ok(Self { connection, stage })
    }

    /// Does a part of the work, which blocks the caller. `None` once it is all done.
    pub fn step(mut self) -> Result<Option<Self>> {
        self.stage = match self.stage {
            Stage::Rewrite => {
                self.connection.script("PRAGMA temp_store = FILE; VACUUM")?;
                self.connection.note_always_overwritten()?;
                Stage::Log { tries: 0 }
            }
            Stage::Pages(Range { start, end }) if start < end => {
                let next = end.min(start + PAGES_A_STEP);
                self.clear_pages(start..next)?;
                Stage::Pages(next..end)
            }
            Stage::Pages(_) => Stage::Log { tries: 0 },
            Stage::Log { tries } => {
                if self.empty_log()? {
                    return Ok(None);
                }
                if tries == LOG_TRIES {
                    return Err(Error::Database(
                        "another process, such as a backup, is still reading its log".into(),
                    ));
                }
                std::thread::sleep(LOG_REST);
                Stage::Log { tries: tries + 1 }
            }
        };
        Ok(Some(self))
    }

    /// Looks first without the write lock, which leaves other writers their turn.
    fn clear_pages(&mut self, numbers: Range<i64>) -> Result<()> {
        let mut stale = Vec::new();
        self.connection.begin(Intent::Read)?;
        for number in numbers {
            stale.extend(self.cleared(number)?.map(|_| number));
        }
        self.connection.commit()?;
        if stale.is_empty() {
            return Ok(());
        }
        self.connection.begin(Intent::Write)?;
        for number in stale {
            if let Some(page) = self.cleared(number)? {
                self.connection
                    .run("UPDATE sqlite_dbpage SET data = ?2 WHERE pgno = ?1", params![number, page])?;
            }
        }
        self.connection.commit()
    }

    /// The page with its middle overwritten, if there was anything in it.
    fn cleared(&mut self, number: i64) -> Result<Option<Vec<u8>>> {
        let found =
            self.connection.column("SELECT data FROM sqlite_dbpage WHERE pgno = ?1", params![number])?.pop();
        Ok(found.and_then(|mut page: Vec<u8>| {
            let range = unused_middle(&page)?;
            let middle = page.get_mut(range).filter(|middle| middle.iter().any(|&byte| byte != 0))?;
            middle.fill(0);
            Some(page)
        }))
    }

    fn empty_log(&mut self) -> Result<bool> {
        self.connection.script(&format!("PRAGMA busy_timeout = {LOG_PATIENCE_MILLISECONDS}"))?;
        // This copies most of it, and stops nobody.
        self.connection.column::<i64>("PRAGMA wal_checkpoint(PASSIVE)", &[])?;
        Ok(self.connection.column::<bool>("PRAGMA wal_checkpoint(TRUNCATE)", &[])? == [false])
    }
}

/// What lies between a B-tree page's list of cells and the cells themselves, as SQLite's file format lays it out.
/// `None` for any other kind of page.
fn unused_middle(page: &[u8]) -> Option<Range<usize>> {
    let number_at = |at: usize| Some(usize::from(u16::from_be_bytes(*page.get(at..)?.first_chunk()?)));
    let header = match page.first()? {
        2 | 5 => 12,
        10 | 13 => 8,
        _ => return None,
    };
    let (cells, content) = (number_at(3)?, number_at(5)?);
    Some(header + 2 * cells..if content == 0 { 65_536 } else { content })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found_in_files(folder: &Path, text: &[u8]) -> usize {
        let files =
            std::fs::read_dir(folder).unwrap().map(|entry| std::fs::read(entry.unwrap().path()).unwrap());
        files.map(|bytes| bytes.windows(text.len()).filter(|it| *it == text).count()).sum()
    }

    /// Two owners' rows of all sizes are mixed, and those of one are deleted.
    fn scrub_after(setup: &str) -> bool {
        const KEPT: &str = "SELECT SUM(LENGTH(body)) FROM t WHERE body NOT GLOB '*[^STAY]*'";
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kwit.db");
        let mut connection = Sqlite::open(&path, Intent::Write).unwrap();
        connection.script(setup).unwrap();
        connection
            .script("CREATE TABLE t (key {key}, name TEXT, body TEXT); CREATE INDEX i ON t (name); BEGIN")
            .unwrap();
        for row in 0..8000_u32 {
            let dice = kwit_core::Sha256::of(&row.to_be_bytes());
            let owner = if dice.0[0] < 128 { "GONE" } else { "STAY" };
            let body = owner.repeat(usize::from(dice.0[1]) * if dice.0[2] < 4 { 40 } else { 1 });
            connection
                .run("INSERT INTO t (name, body) VALUES (?1, ?2)", params![format!("{owner}{dice}"), body])
                .unwrap();
        }
        connection.script("COMMIT; DELETE FROM t WHERE name LIKE 'GONE%'").unwrap();
        let kept: Vec<i64> = connection.column(KEPT, &[]).unwrap();
        drop(connection);
        assert!(found_in_files(folder.path(), b"GONE") > 0, "deleting alone has left nothing to scrub");

        // While another connection is open, closing the scrub's own does not remove the log.
        let mut other = Sqlite::open(&path, Intent::Read).unwrap();
        let mut scrub = Scrub::begin(&path).ok();
        let rewrites = matches!(scrub.as_ref().unwrap().stage, Stage::Rewrite);
        while let Some(rest) = scrub {
            scrub = rest.step().unwrap();
        }
        assert_eq!(found_in_files(folder.path(), b"GONE"), 0);
        assert_eq!(other.column::<String>("PRAGMA integrity_check", &[]).unwrap(), ["ok"]);
        assert_eq!(other.column::<i64>(KEPT, &[]).unwrap(), kept);
        assert!(other.has_always_overwritten().unwrap());
        rewrites
    }

    #[test]
    fn copies_in_the_middle_of_pages_go_without_rewriting_the_file() {
        assert!(!scrub_after(""));
    }

    #[test]
    fn a_file_of_an_earlier_release_is_rewritten() {
        assert!(scrub_after("PRAGMA user_version = 0; PRAGMA secure_delete = OFF"));
    }
}

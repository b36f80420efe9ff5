//! Clearing SQLite's files of the bytes of deleted rows.
//!
//! Every connection has `secure_delete` on, so a row is overwritten as it is deleted or moved. What is left to do is
//! to empty the log, which has older copies of whole pages.

use std::{path::Path, time::Duration};

use crate::{
    Error, Result,
    db::{Connection, Intent, Sqlite},
};

/// Emptying the log stops writers while it waits for readers. So it waits only briefly, and is tried again.
const PATIENCE_MILLISECONDS: u32 = 100;
const REST: Duration = Duration::from_millis(200);
const TRIES: u32 = 100;

/// It blocks the caller.
pub(crate) fn scrub(path: &Path) -> Result<()> {
    let mut connection = Sqlite::open(path, Intent::Write)?;
    if !connection.has_always_overwritten()? {
        // Old rows may then be anywhere in the file. This stops all writers, but is needed only once.
        connection.script("PRAGMA temp_store = FILE; VACUUM")?;
        connection.note_always_overwritten()?;
    }
    connection.script(&format!("PRAGMA busy_timeout = {PATIENCE_MILLISECONDS}"))?;
    for _ in 0..TRIES {
        // This copies most of the log, and stops nobody.
        connection.column::<i64>("PRAGMA wal_checkpoint(PASSIVE)", &[])?;
        let is_busy = connection.column::<bool>("PRAGMA wal_checkpoint(TRUNCATE)", &[])? != [false];
        if !is_busy {
            return Ok(());
        }
        std::thread::sleep(REST);
    }
    Err(Error::Database("another process, such as a backup, is still reading its log".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found_in_files(folder: &Path, text: &[u8]) -> usize {
        let files =
            std::fs::read_dir(folder).unwrap().map(|entry| std::fs::read(entry.unwrap().path()).unwrap());
        files.map(|bytes| bytes.windows(text.len()).filter(|it| *it == text).count()).sum()
    }

    /// Two owners' rows of all sizes are mixed, some grow, and one owner's are deleted. Says whether the file shrank.
    fn scrub_after(setup: &str) -> bool {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kwit.db");
        let mut connection = Sqlite::open(&path, Intent::Write).unwrap();
        connection.script(setup).unwrap();
        connection
            .script("CREATE TABLE t (key {key}, name TEXT, body TEXT); CREATE INDEX i ON t (name); BEGIN")
            .unwrap();
        for row in 0..4000_u32 {
            let dice = kwit_core::Sha256::of(&row.to_be_bytes());
            let owner = if dice.0[0] < 128 { "GONE" } else { "STAY" };
            let body = owner.repeat(usize::from(dice.0[1]) * if dice.0[2] < 4 { 40 } else { 1 });
            connection
                .run("INSERT INTO t (name, body) VALUES (?1, ?2)", params![format!("{owner}{dice}"), body])
                .unwrap();
        }
        connection.script("COMMIT; UPDATE t SET body = body || body WHERE key % 3 = 0").unwrap();
        connection.script("DELETE FROM t WHERE name LIKE 'GONE%'").unwrap();
        let pages: Vec<i64> = connection.column("PRAGMA page_count", &[]).unwrap();
        assert!(found_in_files(folder.path(), b"GONE") > 0, "deleting alone has left nothing to scrub");

        // While this connection is open, closing the scrub's own does not remove the log.
        scrub(&path).unwrap();
        assert_eq!(found_in_files(folder.path(), b"GONE"), 0);
        assert!(found_in_files(folder.path(), b"STAY") > 0 && connection.has_always_overwritten().unwrap());
        connection.column::<i64>("PRAGMA page_count", &[]).unwrap() < pages
    }

    /// It also guards the choice of SQLite: 3.40, for one, leaves copies of the rows that it moves between pages.
    #[test]
    fn nothing_is_left_although_the_file_is_not_rewritten() {
        assert!(!scrub_after(""));
    }

    #[test]
    fn a_file_of_an_earlier_release_is_rewritten() {
        assert!(scrub_after("PRAGMA user_version = 0; PRAGMA secure_delete = OFF"));
    }
}

//! The embedded engine.

use std::{borrow::Cow, fs, os::unix::fs::OpenOptionsExt, path::Path, time::Duration};

use jiff::Timestamp;
use rusqlite::types::{Assign, ValueRef};

use super::{Connection, DatabaseTime, Intent, Row, Value, spell};
use crate::{Error, Result};

/// Another process's transaction is waited for in this many steps of a millisecond. SQLite's own
/// longer sleeps would starve this process beside a busy one.
const BUSY_STEPS: i32 = 30_000;

pub(crate) struct Sqlite {
    connection: rusqlite::Connection,
    /// Whether commits are set to wait for the disk.
    syncs: bool,
}

impl Sqlite {
    pub fn open(path: &Path, intent: Intent) -> Result<Self> {
        if intent != Intent::Read {
            // Invoices are not encrypted, and the folder may be anyone's. The log gets the same mode. An existing
            // file is not opened, since closing it would drop this process's locks. SQLite reports any failure.
            let _ = fs::File::options().write(true).create_new(true).mode(0o600).open(path);
        }
        let mut connection = rusqlite::Connection::open(path)?;
        connection.busy_handler(Some(wait_while_busy))?;
        // A change of journal mode does not call the busy handler, and two processes may well
        // create the file together.
        let mut step = 0;
        while let Err(error) = connection.execute_batch("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL")
        {
            step += 1;
            if error.sqlite_error_code() != Some(rusqlite::ErrorCode::DatabaseBusy) || !wait_while_busy(step)
            {
                return Err(error.into());
            }
        }
        // FULL syncs the log at every commit, which is what a 202 promises. The log is folded in
        // every 32 MB, so an index page that many commits touch is copied once.
        connection.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
             PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 67108864",
        )?;
        // A reader's cache is emptied by every commit, so a large one would only cost memory.
        let cache_kilobytes = if intent == Intent::Write { 6_000 } else { 1_000 };
        connection.execute_batch(&format!("PRAGMA cache_size = -{cache_kilobytes}"))?;
        // Deleted rows are overwritten, so that erasing a client need not rewrite the whole file.
        connection.execute_batch("PRAGMA secure_delete = ON")?;
        let mut opened = Self::configured(connection)?;
        if intent == Intent::Write
            && opened.column::<i64>("SELECT 1 FROM sqlite_schema LIMIT 1", &[])?.is_empty()
        {
            opened.note_always_overwritten()?;
        }
        Ok(opened)
    }

    /// Whether no row was ever deleted from this file without being overwritten, as Kwit 0.1 did.
    pub fn has_always_overwritten(&mut self) -> Result<bool> {
        Ok(self.column::<bool>("PRAGMA user_version", &[])? == [true])
    }

    pub fn note_always_overwritten(&mut self) -> Result<()> {
        self.script("PRAGMA user_version = 1")
    }

    pub fn in_memory() -> Result<Self> {
        Self::configured(rusqlite::Connection::open_in_memory()?)
    }

    fn configured(connection: rusqlite::Connection) -> Result<Self> {
        connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY")?;
        // Plans then do not depend on the values bound, so a statement is compiled only once.
        connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.set_prepared_statement_cache_capacity(256);
        Ok(Self { connection, syncs: true })
    }

    fn prepared(&self, sql: &str) -> Result<rusqlite::CachedStatement<'_>> {
        // The one writer needs no row locks.
        let sql = sql.trim_end_matches("{lock}").trim_end_matches("{skip_locked}");
        if !sql.contains('{') {
            return Ok(self.connection.prepare_cached(sql)?);
        }
        let sql = spell(sql, "{in ", "IN (SELECT value FROM json_each(", "))").replace("{find}", "instr");
        let sql = spell(&sql, "{outbox_of ", "LEFT JOIN outbox o ON o.invoice = ", "");
        Ok(self.connection.prepare_cached(&sql)?)
    }
}

impl Connection for Sqlite {
    fn begin(&mut self, intent: Intent) -> Result<Option<DatabaseTime>> {
        if intent != Intent::Read && self.syncs != (intent >= Intent::Write) {
            // NORMAL keeps the log whole too, and the next FULL commit syncs all that came before it.
            let level = if self.syncs { "NORMAL" } else { "FULL" };
            self.connection.execute_batch(&format!("PRAGMA synchronous = {level}"))?;
            self.syncs = !self.syncs;
        }
        self.run(if intent == Intent::Read { "BEGIN" } else { "BEGIN IMMEDIATE" }, &[])?;
        Ok(None)
    }

    fn time(&mut self) -> Result<Option<DatabaseTime>> {
        Ok(None)
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        // AUTOINCREMENT, so that the key of a deleted row is never given out again.
        let sql = sql.replace("{key}", "INTEGER PRIMARY KEY AUTOINCREMENT").replace("{bytes}", "BLOB");
        // Only this spelling makes the key the row's own, without a second index.
        Ok(self.connection.execute_batch(&sql.replace("BIGINT PRIMARY KEY", "INTEGER PRIMARY KEY"))?)
    }

    fn run(&mut self, sql: &str, params: &[Value<'_>]) -> Result<()> {
        self.prepared(sql)?.execute(rusqlite::params_from_iter(params))?;
        Ok(())
    }

    fn append(&mut self, sql: &str, row: &[Value<'_>]) -> Result<()> {
        self.run(sql, row)
    }

    fn query(
        &mut self,
        sql: &str,
        params: &[Value<'_>],
        each: &mut dyn FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.prepared(sql)?;
        let mut rows = statement.query(rusqlite::params_from_iter(params))?;
        while let Some(row) = rows.next()? {
            each(Row::new(&|column| match row.get_ref(column).ok()? {
                ValueRef::Null => Some(Value::Null),
                ValueRef::Integer(number) => Some(Value::Int(number)),
                ValueRef::Text(text) => {
                    str::from_utf8(text).ok().map(|text| Value::Text(Cow::Borrowed(text)))
                }
                ValueRef::Blob(bytes) => Some(Value::Bytes(Cow::Borrowed(bytes))),
                ValueRef::Real(_) => None,
            }))?;
        }
        Ok(())
    }

    fn insert(&mut self, sql: &'static str, params: &[Value<'_>]) -> Result<i64> {
        // With RETURNING, SQLite would first copy every page that the row touches to a journal.
        self.run(sql, params).map(|()| self.connection.last_insert_rowid())
    }

    fn next_keys(&mut self, table: &str, count: usize) -> Result<Vec<i64>> {
        Ok((self.last_key(table)? + 1..).take(count).collect())
    }

    fn last_key(&mut self, table: &str) -> Result<i64> {
        Ok(self.column("SELECT seq FROM sqlite_sequence WHERE name = ?1", params![table])?.pop().unwrap_or(0))
    }

    fn set_last_key(&mut self, table: &str, key: i64) -> Result<()> {
        self.run("DELETE FROM sqlite_sequence WHERE name = ?1", params![table])?;
        self.run("INSERT INTO sqlite_sequence VALUES (?1, ?2)", params![table, key])
    }

    fn columns(&mut self, table: &str) -> Result<Vec<String>> {
        self.column("SELECT name FROM pragma_table_info(?1) ORDER BY cid", params![table])
    }

    fn complete_before(&mut self) -> Result<Option<Timestamp>> {
        Ok(None)
    }

    fn place(&mut self) -> Result<Option<String>> {
        // Not the inode, which some file systems number anew at each mount, and a restored file may get again.
        let born = self.connection.path().and_then(|path| fs::metadata(path).ok()?.created().ok());
        Ok(born.and_then(|at| Timestamp::try_from(at).ok()).map(|at| format!("{at:.3}")))
    }

    fn keep_others_out(&mut self) -> Result<bool> {
        // With a write-ahead log, each open connection has a shared lock on the file, even while it is idle.
        self.connection.busy_timeout(Duration::ZERO)?;
        match self.connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT") {
            Err(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy) => Ok(false),
            locked => Ok(locked.map(|()| true)?),
        }
    }

    fn exclude(&mut self, _name: &str) -> Result<()> {
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        self.run("COMMIT", &[])
    }

    fn roll_back(&mut self) {
        // After a full disk SQLite has rolled back by itself, and says so with an error.
        let _ = self.run("ROLLBACK", &[]);
    }
}

fn wait_while_busy(step: i32) -> bool {
    std::thread::sleep(Duration::from_millis(1));
    step < BUSY_STEPS
}

impl rusqlite::ToSql for Value<'_> {
    fn to_sql(&self, assign: Assign<'_>) -> rusqlite::Result<()> {
        let json;
        let value = match self {
            Self::Null => ValueRef::Null,
            Self::Int(number) => ValueRef::Integer(*number),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
            Self::Bytes(bytes) => ValueRef::Blob(bytes),
            Self::List(values) => {
                let item = |value: &Value<'_>| match value {
                    Value::Int(number) => serde_json::Value::from(*number),
                    value => value.as_text().into(),
                };
                json = values.iter().map(item).collect::<serde_json::Value>().to_string();
                ValueRef::Text(json.as_bytes())
            }
        };
        value.to_sql(assign)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string())
    }
}

//! The state of every simulated network, in one SQLite database.

use std::path::Path;
use std::time::Duration;

use aws_lc_rs::{digest, hmac};
use rusqlite::types::FromSql;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, Transaction, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

const VERSION: i64 = 1;
/// Another process holds the lock for as long as it takes to unpack a batch.
const LOCK_WAIT: Duration = Duration::from_secs(120);

pub(crate) struct Store(Connection);

impl Store {
    /// `network_schemas` create the networks' tables where they are missing.
    pub fn open(file: Option<&Path>, seed: u64, network_schemas: &[&str]) -> Result<Self> {
        // An empty name is a private database that stays in memory until it outgrows the page
        // cache, and then spills to an unnamed file.
        let mut connection = Connection::open(file.unwrap_or(Path::new("")))?;
        connection.set_prepared_statement_cache_capacity(64);
        if file.is_some() {
            connection.busy_timeout(LOCK_WAIT)?;
            switch_to_wal(&connection)?;
            connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA cache_size = -8000")?;
        } else {
            connection.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA cache_size = -8000")?;
        }
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        match transaction.query_row("PRAGMA user_version", [], |row| row.get(0))? {
            0 => {
                transaction.execute_batch(include_str!("schema.sql"))?;
                transaction.pragma_update(None, "user_version", VERSION)?;
                let salt = digest::digest(&digest::SHA256, &seed.to_be_bytes());
                transaction.execute("INSERT INTO world VALUES (?, FALSE)", [salt.as_ref()])?;
            }
            VERSION => {}
            _ => return Err(Error::Version),
        }
        for schema in network_schemas {
            transaction.execute_batch(schema)?;
        }
        transaction.commit()?;
        Ok(Self(connection))
    }

    pub fn copy_to(&self, file: &Path) -> Result<()> {
        self.0.execute("VACUUM INTO ?", [file.to_string_lossy()])?;
        Ok(())
    }

    pub fn transact<T>(&mut self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        let transaction = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let (salt, recording): ([u8; 32], bool) = transaction
            .prepare_cached("SELECT salt, recording FROM world")?
            .query_row([], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let tx = Tx { transaction, secret: hmac::Key::new(hmac::HMAC_SHA256, &salt), recording };
        let value = work(&tx)?;
        tx.transaction.commit()?;
        Ok(value)
    }
}

/// SQLite ignores the busy timeout for this pragma, so it is retried here in case several processes
/// create the file at the same time.
fn switch_to_wal(connection: &Connection) -> rusqlite::Result<()> {
    let switch = || connection.execute_batch("PRAGMA journal_mode = WAL");
    for _ in 0..500 {
        match switch() {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                std::thread::sleep(Duration::from_millis(10));
            }
            done => return done,
        }
    }
    switch()
}

pub(crate) struct Tx<'a> {
    transaction: Transaction<'a>,
    secret: hmac::Key,
    pub recording: bool,
}

impl Tx<'_> {
    /// Bytes that follow from the seed and `text`: the source of every reference and signature.
    pub fn derive(&self, text: &str) -> hmac::Tag {
        hmac::sign(&self.secret, text.as_bytes())
    }

    pub fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.transaction.prepare_cached(sql)?.execute(params)?)
    }

    pub fn row<T>(&self, sql: &str, params: impl Params) -> Result<Option<T>>
    where
        T: for<'r> TryFrom<&'r rusqlite::Row<'r>, Error = rusqlite::Error>,
    {
        Ok(self.transaction.prepare_cached(sql)?.query_row(params, |row| T::try_from(row)).optional()?)
    }

    pub fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.row::<(T,)>(sql, params)?.map(|(value,)| value))
    }

    pub fn next_id(&self, table: &'static str) -> Result<i64> {
        Ok(self.value(&format!("SELECT coalesce(max(id), 0) + 1 FROM {table}"), [])?.unwrap_or(1))
    }

    /// Passes the records that `sql` selects to `each`, one at a time, until it returns `false`.
    pub fn scan<T: DeserializeOwned>(
        &self,
        sql: &str,
        params: impl Params,
        mut each: impl FnMut(T) -> Result<bool>,
    ) -> Result<()> {
        let mut statement = self.transaction.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            if !each(serde_json::from_str(&row.get::<_, String>(0)?)?)? {
                break;
            }
        }
        Ok(())
    }

    pub fn records<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        let mut records = Vec::new();
        self.scan(sql, params, |record| {
            records.push(record);
            Ok(true)
        })?;
        Ok(records)
    }

    pub fn record<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.value::<String>(sql, params)?.map(|json| serde_json::from_str(&json)).transpose()?)
    }

    pub fn get<T: DeserializeOwned>(&self, table: &'static str, id: i64) -> Result<Option<T>> {
        self.record(&format!("SELECT record FROM {table} WHERE id = ?"), [id])
    }

    pub fn put(&self, table: &'static str, id: i64, record: &impl Serialize) -> Result<()> {
        let sql = format!("INSERT OR REPLACE INTO {table} (id, record) VALUES (?, ?)");
        self.execute(&sql, (id, serde_json::to_string(record)?)).map(drop)
    }

    pub fn setting<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.record("SELECT record FROM settings WHERE name = ?", [name])
    }

    pub fn set(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, serde_json::to_string(value)?))
            .map(drop)
    }

    pub fn unset(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM settings WHERE name = ?", [name]).map(drop)
    }

    pub fn record_exchanges(&self, on: bool) -> Result<()> {
        self.execute("UPDATE world SET recording = ?", [on]).map(drop)
    }

    /// Empties everything but the key pairs. The new salt voids all earlier tokens and references.
    pub fn reset(&self) -> Result<()> {
        let tables: Vec<String> = self.records(
            "SELECT json_quote(name) FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('world', 'keys')",
            [],
        )?;
        for table in tables {
            self.transaction.execute(&format!("DELETE FROM {table}"), [])?;
        }
        self.execute("UPDATE world SET salt = ?", [self.derive("reset").as_ref()]).map(drop)
    }
}

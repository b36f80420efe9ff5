//! The database itself: both drivers, the pool, migrations, encryption, compression, paging, backups
//! and moves.
//!
//! Queries are written with `?1` placeholders, in SQL that both engines read alike, plus these
//! marks: `{lock}` and `{skip_locked}` after a `SELECT`, `column {in ?1}` for a [`List`], `{find}(text, part)`
//! for a position, `{outbox_of key}` to join an invoice's row in `outbox` as `o`, and `{key}`
//! and `{bytes}` in a migration.
//!
//! Some queries write `account + 0` or `client || ''`. That gives the same value, but stops the query
//! planner from using the column's index where another index is far narrower. It is the one hint
//! that both engines obey.

#[macro_use]
mod macros;

mod backup;
mod conditions;
mod folding;
mod migrations;
mod packed;
mod paging;
mod place;
mod pool;
mod postgres;
mod queue;
mod share;
mod sqlite;
mod transfer;
mod upgrade;
mod value;
mod vault;

use std::time::Instant;

use jiff::Timestamp;

#[cfg(test)]
pub(crate) use self::migrations::tables;

pub use self::{
    backup::back_up,
    packed::Packed,
    paging::{Page, Paging},
    share::ConnectionShare,
    transfer::{Contents, Moved, MovedTable, has_store, move_store, survey},
    upgrade::{OldInvoice, Readers, Upgrade},
    vault::SecretKey,
};
pub(crate) use self::{
    conditions::Conditions,
    folding::{SearchedId, folded},
    migrations::MigrationStep,
    packed::Unpacked,
    pool::{Job, Pool, run_together},
    postgres::{Postgres, Server},
    sqlite::Sqlite,
    value::{FromValue, Json, List, Row, ToValue, Value},
    vault::Vault,
};
use crate::Result;

stored_as_text!(
    kwit_core::Channel,
    kwit_core::ClientId,
    kwit_core::Id,
    kwit_core::InvoiceId,
    kwit_core::Proof,
    kwit_core::State,
    kwit_core::breaker::Access,
    jiff::civil::Date,
);

/// Whether a transaction may write.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Intent {
    Read,
    /// Its commit does not wait for the disk, so a power cut may undo it.
    WriteUnsynced,
    Write,
    /// A write with no other under way.
    WriteAlone,
}

/// A reading of the database's own clock, taken at some moment since `asked`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct DatabaseTime {
    pub time: Timestamp,
    pub asked: Instant,
}

/// One connection to either engine.
pub(crate) trait Connection: Send {
    /// Gives the [time](Self::time) at which the transaction began.
    fn begin(&mut self, intent: Intent) -> Result<Option<DatabaseTime>>;

    /// `None` unless the database has a clock that all nodes share.
    fn time(&mut self) -> Result<Option<DatabaseTime>>;

    /// Runs statements that have no placeholders and no result.
    fn script(&mut self, sql: &str) -> Result<()>;

    /// Runs a statement with no result. It may be held back until the next query or the commit,
    /// which then reports its error.
    fn run(&mut self, sql: &str, params: &[Value<'_>]) -> Result<()>;

    /// Runs an `INSERT` whose `VALUES` are just its placeholders, in order. Rows that are appended with
    /// no other statement in between may go as one statement for each table.
    fn append(&mut self, sql: &str, row: &[Value<'_>]) -> Result<()>;

    fn query(
        &mut self,
        sql: &str,
        params: &[Value<'_>],
        each: &mut dyn FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()>;

    /// The first column of every row.
    fn column<T: FromValue>(&mut self, sql: &str, params: &[Value<'_>]) -> Result<Vec<T>>
    where
        Self: Sized,
    {
        let mut all = Vec::new();
        self.query(sql, params, &mut |mut row| row.take().map(|one| all.push(one)))?;
        Ok(all)
    }

    /// Inserts one row, and gives its generated `key`.
    fn insert(&mut self, sql: &'static str, params: &[Value<'_>]) -> Result<i64>;

    /// Keys for new rows of `table`, in ascending order. They hold until the next call.
    fn next_keys(&mut self, table: &str, count: usize) -> Result<Vec<i64>>;

    /// The highest key that `table` has ever given out, or 0.
    fn last_key(&mut self, table: &str) -> Result<i64>;

    fn set_last_key(&mut self, table: &str, key: i64) -> Result<()>;

    /// The names of its columns, or none if there is no such table.
    fn columns(&mut self, table: &str) -> Result<Vec<String>>;

    /// When the oldest write began that is still open, or else now. `None` if writes commit in the order
    /// in which they began.
    fn complete_before(&mut self) -> Result<Option<Timestamp>>;

    /// What tells this database from a copy of it, and outlasts a rename. `None` if nothing does.
    fn place(&mut self) -> Result<Option<String>>;

    /// Keeps every other connection out until this one closes. False if there is another already.
    fn keep_others_out(&mut self) -> Result<bool>;

    /// Keeps other writers that ask for `name` waiting until this transaction ends.
    fn exclude(&mut self, name: &str) -> Result<()>;

    fn commit(&mut self) -> Result<()>;

    fn roll_back(&mut self);
}

/// An `INSERT` with a placeholder for each of `columns`, which has commas between them.
pub(crate) fn insert_sql(table: &str, columns: &str) -> String {
    let places: Vec<_> = (1..=columns.split(',').count()).map(|place| format!("?{place}")).collect();
    format!("INSERT INTO {table} ({columns}) VALUES ({})", places.join(", "))
}

/// Writes each use of a mark that has an argument, such as `{in ?1}`, as `open`, the argument and `close`.
fn spell(sql: &str, mark: &str, open: &str, close: &str) -> String {
    let mut parts = sql.split(mark);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |spelt, part| spelt + open + &part.replacen('}', close, 1))
}

//! The database itself: both drivers, the pool, migrations, encryption, paging and backups.
//!
//! Queries are written with `?1` placeholders, in SQL that both engines read alike, plus these
//! marks: `{lock}` and `{skip_locked}` after a `SELECT`, and `{key}` and `{bytes}` in a migration.
//!
//! Some queries write `account + 0` or `client || ''`. That gives the same value, but stops the query
//! planner from using the column's index where another index is far narrower. It is the one hint
//! that both engines obey.

#[macro_use]
mod macros;

mod backup;
mod conditions;
mod migrations;
mod paging;
mod pool;
mod postgres;
mod sqlite;
mod value;
mod vault;

use jiff::Timestamp;

pub(crate) use self::{
    backup::copy_marked,
    conditions::Conditions,
    pool::{Job, Pool, run_together},
    postgres::Postgres,
    sqlite::Sqlite,
    value::{FromValue, Json, Row, ToValue, Value},
    vault::Vault,
};
pub use self::{
    paging::{Page, Paging},
    vault::SecretKey,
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
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intent {
    Read,
    Write,
}

/// One connection to either engine.
pub(crate) trait Connection: Send {
    /// Gives the database's time, if it has a clock that all nodes share.
    fn begin(&mut self, intent: Intent) -> Result<Option<Timestamp>>;

    /// Runs statements that have no placeholders and no result.
    fn script(&mut self, sql: &str) -> Result<()>;

    /// Runs a statement with no result. It may be held back until the next query or the commit,
    /// which then reports its error.
    fn run(&mut self, sql: &'static str, params: &[Value<'_>]) -> Result<()>;

    fn query(
        &mut self,
        sql: &str,
        params: &[Value<'_>],
        each: &mut dyn FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()>;

    /// Inserts one row, and gives its generated `key`.
    fn insert(&mut self, sql: &'static str, params: &[Value<'_>]) -> Result<i64>;

    /// Keeps other writers that ask for `name` waiting until this transaction ends.
    fn exclude(&mut self, name: &str) -> Result<()>;

    fn commit(&mut self) -> Result<()>;

    fn roll_back(&mut self);
}

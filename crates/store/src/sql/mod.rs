//! All that differs between SQLite and PostgreSQL.
//!
//! Queries are written with `?1` placeholders, in SQL that both engines read alike, plus these
//! marks: `{lock}` and `{skip_locked}` after a `SELECT`, and `{key}` and `{bytes}` in a migration.

mod conditions;
mod pool;
mod postgres;
mod sqlite;
mod value;

use jiff::Timestamp;

pub(crate) use self::{
    conditions::Conditions,
    pool::{Job, Pool, run_together},
    postgres::Postgres,
    sqlite::Sqlite,
    value::{FromValue, Json, Row, ToValue, Value},
};
use crate::Result;

/// The values for a query's placeholders, in order.
macro_rules! params {
    ($($value:expr),* $(,)?) => {
        &[$($crate::sql::ToValue::to_value(&$value)),*]
    };
}

/// Stores types as the text that they display as and parse from.
macro_rules! stored_as_text {
    ($($name:ty),+ $(,)?) => {$(
        impl $crate::sql::ToValue for $name {
            fn to_value(&self) -> $crate::sql::Value<'_> {
                $crate::sql::Value::Text(self.to_string().into())
            }
        }

        impl $crate::sql::FromValue for $name {
            fn from_value(value: $crate::sql::Value<'_>) -> Option<Self> {
                value.as_text()?.parse().ok()
            }
        }
    )+};
}

/// Declares the type of one table's row keys.
macro_rules! row_key {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub i64);

        impl $crate::sql::ToValue for $name {
            fn to_value(&self) -> $crate::sql::Value<'_> {
                $crate::sql::Value::Int(self.0)
            }
        }

        impl $crate::sql::FromValue for $name {
            fn from_value(value: $crate::sql::Value<'_>) -> Option<Self> {
                i64::from_value(value).map(Self)
            }
        }
    };
}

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

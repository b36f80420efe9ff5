//! A transaction, and the helpers that every query is written with.

use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;
use kwit_core::State;

use crate::{
    AccountKey, Error, Result,
    db::{Connection, FromValue, Row, Value, Vault},
    invoices::ReadAhead,
    webhooks::NewEvent,
};

/// One transaction. Its methods are the store's queries.
pub struct Tx<'a> {
    pub(crate) connection: &'a mut dyn Connection,
    pub(crate) vault: &'a Vault,
    now: Timestamp,
    /// Changes to the counts by account, state and lot, written once at the end.
    pub(crate) tallies: BTreeMap<(AccountKey, State, i64), i64>,
    /// Written last, since their order needs a lock that all accounts share.
    pub(crate) events: Vec<NewEvent>,
    /// Keys that have been set aside for new invoices.
    pub(crate) spare_keys: VecDeque<i64>,
    pub(crate) read_ahead: ReadAhead,
}

impl<'a> Tx<'a> {
    pub(crate) fn new(connection: &'a mut dyn Connection, vault: &'a Vault, now: Timestamp) -> Self {
        let (tallies, events, spare_keys, read_ahead) = Default::default();
        Self { connection, vault, now, tallies, events, spare_keys, read_ahead }
    }

    /// The instant at which the transaction began.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    pub(crate) fn finish(&mut self) -> Result<()> {
        self.write_tallies()?;
        self.write_events()
    }

    pub(crate) fn run(&mut self, sql: &str, params: &[Value<'_>]) -> Result<()> {
        self.connection.run(sql, params)
    }

    /// Inserts one of many rows. See [`Connection::append`].
    pub(crate) fn append(&mut self, sql: &str, row: &[Value<'_>]) -> Result<()> {
        self.connection.append(sql, row)
    }

    pub(crate) fn rows<T>(
        &mut self,
        sql: &str,
        params: &[Value<'_>],
        mut read: impl FnMut(&mut Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.connection.query(sql, params, &mut |mut row| read(&mut row).map(|one| all.push(one)))?;
        Ok(all)
    }

    /// For a query that gives at most one row.
    pub(crate) fn row<T>(
        &mut self,
        sql: &str,
        params: &[Value<'_>],
        read: impl FnMut(&mut Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.rows(sql, params, read)?.pop())
    }

    /// The first column of every row.
    pub(crate) fn column<T: FromValue>(&mut self, sql: &str, params: &[Value<'_>]) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.take())
    }

    /// For a query that gives one value or none.
    pub(crate) fn value<T: FromValue>(&mut self, sql: &str, params: &[Value<'_>]) -> Result<Option<T>> {
        Ok(self.column::<Option<T>>(sql, params)?.pop().flatten())
    }

    /// For a query that always gives one value.
    pub(crate) fn sure_value<T: FromValue>(&mut self, sql: &str, params: &[Value<'_>]) -> Result<T> {
        self.value(sql, params)?.ok_or(Error::Corrupt("a row that must be there"))
    }

    /// Whether a query, or the `RETURNING` of a change, gives any row.
    pub(crate) fn any(&mut self, sql: &str, params: &[Value<'_>]) -> Result<bool> {
        Ok(!self.rows(sql, params, |_| Ok(()))?.is_empty())
    }
}

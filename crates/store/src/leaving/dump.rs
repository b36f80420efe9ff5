//! The whole store as text, so that tests can search it for what an erasure has left.

use std::collections::BTreeMap;

use crate::{Result, Tx, db::Value};

impl Tx<'_> {
    /// The rows of each table that the database itself lists. It holds them all in memory.
    pub fn dump(&mut self) -> Result<BTreeMap<String, Vec<String>>> {
        let list = match self.connection.columns("sqlite_schema")?.is_empty() {
            true => "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()",
            false => "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
        };
        let mut tables = BTreeMap::new();
        for table in self.column::<String>(list, &[])? {
            let columns = self.connection.columns(&table)?;
            let mut rows = self.rows(&format!("SELECT * FROM {table}"), &[], |row| {
                columns.iter().map(|column| Ok(format!("{column}={} ", text(row.value()?)))).collect()
            })?;
            rows.sort();
            tables.insert(table, rows);
        }
        Ok(tables)
    }
}

fn text(value: Value<'_>) -> String {
    match value {
        Value::Null | Value::List(_) => String::new(),
        Value::Int(number) => number.to_string(),
        Value::Text(text) => text.into_owned(),
        Value::Bytes(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
    }
}

//! Moving a whole store to another database.
//!
//! At no time can both be opened. The target is marked as arriving before anything is copied, the source
//! is marked as moved once the copy is verified, and only then is the target's mark taken off. A move that
//! was cut short at any point is finished by running it again.

use std::{fs::File, os::unix::fs::OpenOptionsExt};

use jiff::Timestamp;
use kwit_core::{ClientId, Sha256};
use serde::Serialize;

use super::{
    Connection, Intent, Postgres, Row, Sqlite, Value, Vault, insert_sql, migrations::tables, place::PLACE,
};
use crate::{Error, Location, Result, SecretKey, Tx};

/// Names of settings. The first two hold the id of a move, and the third is for people.
const ARRIVING: &str = "arriving_by";
const MOVED: &str = "moved_by";
const MOVED_TO: &str = "moved_to";

/// The copy commits after this many bytes, so that neither database needs a log as large as the store.
const COMMIT_BYTES: usize = 16_000_000;

/// What a database holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Contents {
    /// No store, or one that nobody has put anything in.
    Empty,
    InUse,
    /// Part or all of a store, from a move that has not finished.
    Arriving,
    /// A store that has been moved to the database of this name.
    MovedTo(String),
}

/// What a move has copied and verified.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Moved {
    /// Empty if an earlier run had done that, and this one only finished.
    pub tables: Vec<MovedTable>,
}

#[derive(Debug, Clone, Serialize)]
pub struct MovedTable {
    pub name: &'static str,
    pub rows: u64,
}

/// How many rows there are, and the sum of their hashes, which does not depend on their order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Digest {
    rows: u64,
    sum: u128,
}

/// One connection, with no pool around it.
struct Database {
    connection: Box<dyn Connection>,
    vault: Vault,
}

/// Looks at a database without creating or upgrading a store in it. It blocks the caller.
pub fn survey(location: &Location) -> Result<Contents> {
    look(location, Contents::Empty, |tx| tx.contents())
}

/// Likewise, whether a store has been created there, however little it holds.
pub fn has_store(location: &Location) -> Result<bool> {
    look(location, false, |tx| Ok(!tx.connection.columns("migrations")?.is_empty()))
}

fn look<T>(location: &Location, if_missing: T, work: impl FnOnce(&mut Tx<'_>) -> Result<T>) -> Result<T> {
    match location {
        Location::Sqlite(path) if !path.exists() => Ok(if_missing),
        _ => Database::open(location, Intent::Read).and_then(|mut it| it.transact(Intent::Read, work)),
    }
    .map_err(|error| match error {
        Error::Database(cause) => Error::Unusable(location.name(), cause),
        error => error,
    })
}

/// Copies a store of the latest format to an empty database, verifies the copy and retires the original.
/// `progress` is told of the rows copied or verified so far, and of how many. It blocks the caller.
pub fn move_store(from: &Location, to: &Location, progress: &dyn Fn(u64, u64)) -> Result<Moved> {
    if let Location::Sqlite(path) = to {
        // For its owner only, since it may be outside the data folder.
        let created = File::options().append(true).create(true).mode(0o600).open(path);
        created.map_err(|error| Error::Unusable(to.name(), error.to_string()))?;
    }
    let (mut source, mut target) = (Database::alone(from)?, Database::alone(to)?);
    let done_by = source.transact(Intent::Read, |tx| tx.setting(MOVED))?;
    let (arriving_by, contents) =
        target.transact(Intent::Read, |tx| Ok((tx.setting(ARRIVING)?, tx.contents()?)))?;
    let mut moved = Moved::default();
    if done_by.is_none() || done_by != arriving_by {
        source.transact(Intent::Read, |tx| tx.check_not_moved())?;
        let own_id = source.transact(Intent::Read, |tx| tx.move_id())?;
        // An unfinished move of another store may be the only usable copy of that store.
        if contents != Contents::Empty && arriving_by.as_ref() != Some(&own_id) {
            return Err(Error::TargetNotEmpty(to.name()));
        }
        target.begin_arrival(&own_id)?;
        moved = copy_and_verify(&mut source, &mut target, progress)?;
        source.transact(Intent::Write, |tx| {
            tx.run(
                "INSERT INTO settings VALUES (?1, ?2), (?3, ?4)",
                params![MOVED, own_id, MOVED_TO, to.name()],
            )
        })?;
    }
    // Without its old place, it is not taken for a copy.
    target.transact(Intent::Write, |tx| {
        tx.run("DELETE FROM settings WHERE name IN (?1, ?2)", params![ARRIVING, PLACE])
    })?;
    Ok(moved)
}

fn copy_and_verify(
    source: &mut Database,
    target: &mut Database,
    progress: &dyn Fn(u64, u64),
) -> Result<Moved> {
    let (tables, mut total, mut done) = (tables(), 0, 0);
    for table in &tables {
        let count = format!("SELECT COUNT(*) FROM {table}");
        total += 2 * source.transact(Intent::Read, |tx| tx.sure_value::<u64>(&count, &[]))?;
    }
    let mut advance = || {
        done += 1;
        progress(done, total);
    };
    let mut moved = Moved::default();
    for name in tables {
        let columns = source.transact(Intent::Read, |tx| tx.connection.columns(name))?;
        let (insert, mut bytes) = (insert_sql(name, &columns.join(", ")), 0);
        target.connection.begin(Intent::Write)?;
        let copied = source.scan(name, &columns, |row| {
            target.connection.append(&insert, row)?;
            advance();
            bytes += row.iter().map(Value::size).sum::<usize>();
            if bytes >= COMMIT_BYTES {
                bytes = 0;
                target.connection.commit()?;
                target.connection.begin(Intent::Write)?;
            }
            Ok(())
        })?;
        // Cursors are keys, so those of deleted rows must not be given out again.
        if columns.first().is_some_and(|column| column == "key") {
            let last = source.transact(Intent::Read, |tx| tx.connection.last_key(name))?;
            target.connection.set_last_key(name, last)?;
        }
        target.connection.commit()?;
        let arrived = target.scan(name, &columns, |_| {
            advance();
            Ok(())
        })?;
        if arrived != copied {
            return Err(Error::CopyDiffers { table: name, copied: copied.rows, arrived: arrived.rows });
        }
        moved.tables.push(MovedTable { name, rows: copied.rows });
    }
    Ok(moved)
}

impl Database {
    fn open(location: &Location, intent: Intent) -> Result<Self> {
        let connection: Box<dyn Connection> = match location {
            Location::Sqlite(path) => Box::new(Sqlite::open(path, intent)?),
            Location::Postgres(url) => Box::new(Postgres::patient(url.expose())?),
            Location::Memory => Box::new(Sqlite::in_memory()?),
        };
        // Sealed values are copied as they are, so this key opens nothing.
        Ok(Self { connection, vault: Vault::new(&SecretKey::generate()?)? })
    }

    fn alone(location: &Location) -> Result<Self> {
        let mut database = Self::open(location, Intent::Write)?;
        if database.connection.keep_others_out()? { Ok(database) } else { Err(Error::InUse(location.name())) }
    }

    fn transact<T>(&mut self, intent: Intent, work: impl FnOnce(&mut Tx<'_>) -> Result<T>) -> Result<T> {
        let now = self.connection.begin(intent)?.map_or_else(Timestamp::now, |it| it.time);
        let result = work(&mut Tx::new(self.connection.as_mut(), &self.vault, now));
        result
            .and_then(|value| self.connection.commit().map(|()| value))
            .inspect_err(|_| self.connection.roll_back())
    }

    /// Leaves the latest tables, with nothing in them but the mark.
    fn begin_arrival(&mut self, id: &str) -> Result<()> {
        self.transact(Intent::Write, |tx| {
            while let super::MigrationStep::Converted(_) = tx.migrate(super::Readers::FOR_EMPTY_STORE)? {}
            for table in tables().into_iter().rev() {
                tx.connection.script(&format!("DELETE FROM {table}"))?;
            }
            tx.run("INSERT INTO settings VALUES (?1, ?2)", params![ARRIVING, id])
        })
    }

    fn scan(
        &mut self,
        table: &str,
        columns: &[String],
        mut each: impl FnMut(&[Value<'_>]) -> Result<()>,
    ) -> Result<Digest> {
        let rest = match table {
            "settings" => format!("WHERE name <> '{ARRIVING}'"),
            // A credential that is lent must be there before those that borrow it.
            "credentials" => "ORDER BY uses IS NOT NULL".to_owned(),
            _ => String::new(),
        };
        let (sql, mut digest) =
            (format!("SELECT {} FROM {table} {rest}", columns.join(", ")), Digest::default());
        let mut visit = |mut row: Row<'_>| {
            let values = columns.iter().map(|_| row.value()).collect::<Result<Vec<_>>>()?;
            digest.add(&values);
            each(&values)
        };
        // Nobody else can write, so it needs no transaction, which a slow target would keep idle for too long.
        self.connection.query(&sql, &[], &mut visit)?;
        Ok(digest)
    }
}

impl Digest {
    fn add(&mut self, row: &[Value<'_>]) {
        let mut bytes = Vec::with_capacity(row.iter().map(|value| value.size() + 9).sum());
        for value in row {
            let (tag, number, rest) = match value {
                Value::Null | Value::List(_) => (0, 0, &[][..]),
                Value::Int(number) => (1, *number, &[][..]),
                Value::Text(text) => (2, text.len() as i64, text.as_bytes()),
                Value::Bytes(rest) => (3, rest.len() as i64, &rest[..]),
            };
            bytes.push(tag);
            bytes.extend(number.to_be_bytes());
            bytes.extend(rest);
        }
        let hash = Sha256::of(&bytes).0.first_chunk().copied().unwrap_or_default();
        (self.rows, self.sum) = (self.rows + 1, self.sum.wrapping_add(u128::from_be_bytes(hash)));
    }
}

impl Tx<'_> {
    /// Refuses a store that has been moved, or that a move has not finished with.
    pub(crate) fn check_not_moved(&mut self) -> Result<()> {
        match (self.setting(ARRIVING)?, self.setting(MOVED_TO)?) {
            (Some(_), _) => Err(Error::MoveUnfinished),
            (None, Some(name)) => Err(Error::Moved(name)),
            (None, None) => Ok(()),
        }
    }

    fn contents(&mut self) -> Result<Contents> {
        if self.format()? == 0 {
            return Ok(Contents::Empty);
        }
        match self.check_not_moved() {
            Err(Error::MoveUnfinished) => return Ok(Contents::Arriving),
            Err(Error::Moved(name)) => return Ok(Contents::MovedTo(name)),
            checked => checked?,
        }
        // Sent invoices have an account. Every released format has these tables.
        let in_use = self.any(
            "SELECT 1 FROM accounts UNION ALL SELECT 1 FROM credentials UNION ALL SELECT 1 FROM api_keys
             UNION ALL SELECT 1 FROM inbox UNION ALL SELECT 1 FROM webhooks UNION ALL SELECT 1 FROM source_links
             UNION ALL SELECT 1 FROM clients WHERE name <> ?1 OR seller_defaults IS NOT NULL LIMIT 1",
            params![ClientId::local()],
        )?;
        Ok(if in_use { Contents::InUse } else { Contents::Empty })
    }

    /// The same for each run of one store's move. The key's check is sealed with a random nonce, so no
    /// unrelated store has it.
    fn move_id(&mut self) -> Result<String> {
        let check =
            self.setting(super::migrations::KEY_CHECK)?.ok_or(Error::Corrupt("the secret key's check"))?;
        Ok(Sha256::of(check.as_bytes()).to_string())
    }

    pub(super) fn setting(&mut self, name: &str) -> Result<Option<String>> {
        if self.connection.columns("settings")?.is_empty() {
            return Ok(None);
        }
        self.value("SELECT value FROM settings WHERE name = ?1", params![name])
    }
}

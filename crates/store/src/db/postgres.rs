//! The engine for several nodes.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use bytes::BytesMut;
use futures_util::{FutureExt, StreamExt};
use jiff::Timestamp;
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::runtime::Runtime;
use tokio_postgres::{
    Client, Config, NoTls, Statement,
    config::{Host, SslMode},
    types::{IsNull, ToSql, Type, to_sql_checked},
};

use super::{Connection, FromValue, Intent, Row, Value, spell};
use crate::{Error, Result};

/// The longest wait for the server, so that a dead link gives an error and not a hang.
const PATIENCE: Duration = Duration::from_secs(60);

/// A migration may have to read a large table.
const SCRIPT_PATIENCE: Duration = Duration::from_secs(3600);

/// Statements with no result are held back, and go out together with the next query or the commit.
/// They go sooner once there are this many, or their values have this many bytes.
const PIPELINE: usize = 1000;
const PIPELINE_BYTES: usize = 2_000_000;

/// Plans are made anew after this, since one that suits an empty table can be ruinous a moment later.
const PLANS_KEPT: Duration = Duration::from_secs(1);

/// A node that is frozen inside a transaction must not keep its locks from the others, and a 202
/// needs a synced commit whatever the server's default.
///
/// Each query is written to walk through an index, as it does on SQLite, so the other kinds of plan are ruled out.
const SESSION: &str = "
    SET idle_in_transaction_session_timeout = '10s';
    SET client_min_messages = warning;
    SET jit = off;
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET enable_hashjoin = off;
    SET enable_mergejoin = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// Every connection shares this lock, so whoever has it alone has the store alone.
const STORE_LOCK: &str = "hashtext('kwit'), hashtext(COALESCE(current_schema(), ''))";

const CLOCK: &str = "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)";

/// A connection that is opened on first use, and again after it breaks.
pub(crate) struct Postgres {
    config: Config,
    link: Option<Link>,
}

struct Link {
    client: Client,
    statements: HashMap<String, Statement>,
    pipelined: Vec<(Statement, Vec<Value<'static>>)>,
    /// The rows that have been appended since the last other statement: each `INSERT` with its columns.
    appended: Vec<(String, Vec<Vec<Value<'static>>>)>,
    held_bytes: usize,
    planned_at: Instant,
    /// Drives the socket while this connection's thread waits on it.
    runtime: Runtime,
}

impl Postgres {
    pub fn new(url: &str) -> Result<Self> {
        let mut config: Config = url.parse()?;
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(Duration::from_secs(5));
        }
        config.application_name("kwit");
        Ok(Self { config, link: None })
    }

    /// The server and database of a URL, without its password.
    pub fn name(url: &str) -> String {
        let Ok(config) = url.parse::<Config>() else { return "postgres://".to_owned() };
        let host = match config.get_hosts().first() {
            Some(Host::Tcp(host)) => host.clone(),
            Some(Host::Unix(folder)) => folder.display().to_string(),
            None => String::new(),
        };
        let port = config.get_ports().first().map(|port| format!(":{port}")).unwrap_or_default();
        format!("postgres://{host}{port}/{}", config.get_dbname().unwrap_or_default())
    }

    /// The link of the transaction under way. It is never reopened here, since the rest of the
    /// transaction would then run outside it.
    fn link(&mut self) -> Result<&mut Link> {
        self.link.as_mut().ok_or_else(|| Error::Database("the connection was lost".into()))
    }

    fn begin_on_link(&mut self, intent: Intent) -> Result<Option<Timestamp>> {
        if self.link.is_none() {
            self.link = Some(Link::open(&self.config)?);
        }
        if self.link()?.planned_at.elapsed() > PLANS_KEPT {
            self.link()?.planned_at = Instant::now();
            self.run("DISCARD PLANS", &[])?;
        }
        if intent == Intent::Read {
            self.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", &[])?;
            return Ok(self.column(&format!("SELECT {CLOCK}"), &[])?.pop());
        }
        self.run("BEGIN ISOLATION LEVEL READ COMMITTED", &[])?;
        if intent == Intent::WriteUnsynced {
            self.run("SET LOCAL synchronous_commit = off", &[])?;
        }
        // The lock's number tells `complete_before` when this began. The time is read after it is taken.
        Ok(self.column(&format!("SELECT {CLOCK} FROM pg_advisory_xact_lock_shared({CLOCK})"), &[])?.pop())
    }

    fn column<T: FromValue>(&mut self, sql: &str, params: &[Value<'_>]) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.query(sql, params, &mut |mut row| row.take().map(|one| all.push(one)))?;
        Ok(all)
    }
}

impl Connection for Postgres {
    fn begin(&mut self, intent: Intent) -> Result<Option<Timestamp>> {
        // An idle link may have died with a restart of the server; a fresh one tells.
        let was_open = self.link.is_some();
        self.begin_on_link(intent).or_else(|error| {
            self.link = None;
            if was_open { self.begin_on_link(intent) } else { Err(error) }
        })
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        let sql = sql
            .replace("{key}", "BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY")
            .replace("{bytes}", "BYTEA");
        let link = self.link()?;
        link.flush()?;
        wait_for(SCRIPT_PATIENCE, &link.runtime, link.client.batch_execute(&sql))
    }

    fn run(&mut self, sql: &str, params: &[Value<'_>]) -> Result<()> {
        let link = self.link()?;
        link.end_appending()?;
        let statement = link.prepared(sql)?;
        link.pipelined.push((statement, params.iter().cloned().map(Value::into_owned).collect()));
        link.hold(params)
    }

    fn append(&mut self, sql: &str, row: &[Value<'_>]) -> Result<()> {
        let link = self.link()?;
        let place = link.appended.iter().position(|(known, _)| known == sql).unwrap_or_else(|| {
            link.appended.push((sql.to_owned(), vec![Vec::new(); row.len()]));
            link.appended.len() - 1
        });
        let columns = link.appended[place].1.iter_mut();
        columns.zip(row).for_each(|(column, value)| column.push(value.clone().into_owned()));
        link.hold(row)
    }

    fn query(
        &mut self,
        sql: &str,
        params: &[Value<'_>],
        each: &mut dyn FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let link = self.link()?;
        let statement = link.prepared(sql)?;
        let rows = link.after_pipeline(async |client| client.query_raw(&statement, params).await)?;
        // A chunk at a time, so that a whole table can pass through.
        let mut chunks = std::pin::pin!(rows.ready_chunks(256));
        while let Some(chunk) = wait(&link.runtime, chunks.next().map(Ok))? {
            for row in chunk {
                let row = row?;
                each(Row::new(&|column| cell(&row, column)))?;
            }
        }
        Ok(())
    }

    fn insert(&mut self, sql: &'static str, params: &[Value<'_>]) -> Result<i64> {
        self.column(&format!("{sql} RETURNING key"), params)?.pop().ok_or(Error::Corrupt("a new row's key"))
    }

    fn next_keys(&mut self, table: &str, count: usize) -> Result<Vec<i64>> {
        let sql =
            "SELECT nextval(sequence) FROM CAST(pg_get_serial_sequence(?1, 'key') AS regclass) sequence,
            generate_series(1, CAST(?2 AS BIGINT)) ORDER BY 1";
        self.column(sql, params![table, count])
    }

    fn last_key(&mut self, table: &str) -> Result<i64> {
        let sql =
            "SELECT COALESCE(pg_sequence_last_value(CAST(pg_get_serial_sequence(?1, 'key') AS regclass)), 0)";
        Ok(self.column(sql, params![table])?.pop().unwrap_or(0))
    }

    fn set_last_key(&mut self, table: &str, key: i64) -> Result<()> {
        self.run(
            "SELECT setval(pg_get_serial_sequence(?1, 'key'), ?2, ?3 <> 0)",
            params![table, key.max(1), key > 0],
        )
    }

    fn columns(&mut self, table: &str) -> Result<Vec<String>> {
        let sql = "SELECT CAST(attname AS TEXT) FROM pg_attribute
            WHERE attrelid = to_regclass(?1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
        self.column(sql, params![table])
    }

    fn complete_before(&mut self) -> Result<Option<Timestamp>> {
        // The time is read first, so a write that takes its lock too late to be seen has a later one.
        let now: Vec<Timestamp> = self.column(&format!("SELECT {CLOCK}"), &[])?;
        // Locks with one number are those of writes. This store's connections are known by `STORE_LOCK`, which has two.
        let open = "WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ShareLock')
            SELECT CAST(classid AS BIGINT) << 32 | CAST(objid AS BIGINT) FROM locks WHERE objsubid = 1 AND pid IN (
                SELECT pid FROM locks WHERE objsubid = 2 AND (database, classid, objid) =
                    (SELECT database, classid, objid FROM locks WHERE objsubid = 2 AND pid = pg_backend_pid()))";
        Ok(self.column(open, &[])?.into_iter().chain(now).min())
    }

    fn keep_others_out(&mut self) -> Result<bool> {
        self.begin(Intent::Read)?;
        let is_alone: Vec<bool> =
            self.column(&format!("SELECT CAST(pg_try_advisory_lock({STORE_LOCK}) AS INT)"), &[])?;
        self.commit().map(|()| is_alone == [true])
    }

    fn exclude(&mut self, name: &str) -> Result<()> {
        self.run("SELECT pg_advisory_xact_lock(hashtextextended(?1, 0))", &[Value::Text(name.into())])
    }

    fn commit(&mut self) -> Result<()> {
        // The COMMIT of a failed transaction rolls back without an error, but the statement that failed gives one.
        self.run("COMMIT", &[])?;
        self.link()?.flush()
    }

    fn roll_back(&mut self) {
        if let Some(link) = &mut self.link {
            (link.pipelined, link.appended) = Default::default();
        }
        if self.link().and_then(|link| wait(&link.runtime, link.client.batch_execute("ROLLBACK"))).is_err() {
            self.link = None;
        }
    }
}

impl Link {
    fn open(config: &Config) -> Result<Self> {
        let failed = |error: &dyn std::error::Error| Error::Database(error.to_string());
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|e| failed(&e))?;
        let client = if config.get_ssl_mode() == SslMode::Require {
            let tls = rustls::ClientConfig::with_platform_verifier().map_err(|e| failed(&e))?;
            let (client, socket) =
                wait(&runtime, config.connect(tokio_postgres_rustls::MakeRustlsConnect::new(tls)))?;
            runtime.spawn(socket);
            client
        } else {
            let (client, socket) = wait(&runtime, config.connect(NoTls))?;
            runtime.spawn(socket);
            client
        };
        wait(
            &runtime,
            client.batch_execute(&format!("{SESSION}; SELECT pg_advisory_lock_shared({STORE_LOCK})")),
        )?;
        let (statements, pipelined, appended) = Default::default();
        Ok(Self {
            client,
            statements,
            pipelined,
            appended,
            held_bytes: 0,
            planned_at: Instant::now(),
            runtime,
        })
    }

    fn prepared(&mut self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        }
        // The outbox is mostly empty, and as a plain join it would be planned as a scan for each row. That takes
        // minutes once a batch is in it. `OFFSET 0` keeps it a look-up by key, whatever the statistics say.
        let look_up = ("LEFT JOIN LATERAL (SELECT * FROM outbox WHERE invoice = ", " OFFSET 0) o ON TRUE");
        let text = spell(&spell(sql, "{outbox_of ", look_up.0, look_up.1), "{in ", "= ANY(", ")")
            .replace('?', "$")
            .replace("{lock}", "FOR UPDATE")
            .replace("{skip_locked}", "FOR UPDATE SKIP LOCKED")
            .replace("{find}", "strpos");
        let statement = wait(&self.runtime, self.client.prepare(&text))?;
        self.statements.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }

    /// Notes that `values` are held back, and sends all that is if it has become much.
    fn hold(&mut self, values: &[Value<'_>]) -> Result<()> {
        self.held_bytes += values.iter().map(Value::size).sum::<usize>();
        if self.pipelined.len() < PIPELINE && self.held_bytes < PIPELINE_BYTES {
            Ok(())
        } else {
            self.flush()
        }
    }

    /// Turns the appended rows into one statement for each table, with an array for each column.
    fn end_appending(&mut self) -> Result<()> {
        for (sql, columns) in std::mem::take(&mut self.appended) {
            let of_one = self.prepared(&sql)?;
            if columns.iter().all(|column| column.len() == 1) {
                self.pipelined.push((of_one, columns.into_iter().flatten().collect()));
                continue;
            }
            let parts =
                sql.split_once("VALUES").and_then(|(head, rest)| Some((head, rest.split_once(')')?.1)));
            let (head, tail) = parts.ok_or(Error::Corrupt("an INSERT"))?;
            let arrays =
                (1..).zip(of_one.params()).map(|(place, kind)| format!("CAST(?{place} AS {kind}[])"));
            let arrays = arrays.collect::<Vec<_>>().join(", ");
            let of_many = self.prepared(&format!("{head} SELECT * FROM UNNEST({arrays}) {tail}"))?;
            self.pipelined.push((of_many, columns.into_iter().map(Value::List).collect()));
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.after_pipeline(async |_| Ok(()))
    }

    /// Sends what is held back and then `last`, all in one round trip.
    fn after_pipeline<T>(&mut self, last: impl AsyncFnOnce(&Client) -> Reply<T>) -> Result<T> {
        self.end_appending()?;
        let pipelined = std::mem::take(&mut self.pipelined);
        self.held_bytes = 0;
        let mut replies = Vec::with_capacity(pipelined.len());
        for (statement, params) in &pipelined {
            // The first poll queues the request. If it fails already, nothing after it may be sent.
            let mut reply = Box::pin(self.client.execute_raw(statement, params));
            if reply.as_mut().now_or_never().transpose()?.is_none() {
                replies.push(reply);
            }
        }
        let earlier = async {
            for reply in replies {
                reply.await?;
            }
            Ok(())
        };
        // Joined, and not raced, so that the first error is reported and not one that follows from it.
        let both = async { tokio::join!(earlier, last(&self.client)) };
        wait(&self.runtime, both.map(|(earlier, last): (Reply<()>, _)| earlier.and(last)))
    }
}

type Reply<T> = Result<T, tokio_postgres::Error>;

fn wait<T>(runtime: &Runtime, call: impl Future<Output = Reply<T>>) -> Result<T> {
    wait_for(PATIENCE, runtime, call)
}

fn wait_for<T>(patience: Duration, runtime: &Runtime, call: impl Future<Output = Reply<T>>) -> Result<T> {
    let answer = runtime.block_on(async { tokio::time::timeout(patience, call).await });
    Ok(answer.map_err(|_| Error::Database("the server did not answer".into()))??)
}

fn cell(row: &tokio_postgres::Row, column: usize) -> Option<Value<'_>> {
    let value = match *row.columns().get(column)?.type_() {
        Type::INT8 => row.try_get::<_, Option<i64>>(column).ok()?.map(Value::Int),
        Type::INT4 => row.try_get::<_, Option<i32>>(column).ok()?.map(|number| Value::Int(number.into())),
        Type::BYTEA => row.try_get::<_, Option<&[u8]>>(column).ok()?.map(|bytes| Value::Bytes(bytes.into())),
        _ => row.try_get::<_, Option<&str>>(column).ok()?.map(|text| Value::Text(text.into())),
    };
    Some(value.unwrap_or(Value::Null))
}

impl ToSql for Value<'_> {
    fn to_sql(
        &self,
        kind: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            // A placeholder beside a literal number is taken to be 32 bits wide.
            Self::Int(number) if *kind == Type::INT4 => i32::try_from(*number)?.to_sql_checked(kind, out),
            Self::Int(number) => number.to_sql_checked(kind, out),
            Self::Text(text) => text.as_ref().to_sql_checked(kind, out),
            Self::Bytes(bytes) => bytes.as_ref().to_sql_checked(kind, out),
            Self::List(values) => values.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        // The server's detail line is left out, since it quotes the values of a row.
        Self::Database(match (error.as_db_error(), std::error::Error::source(&error)) {
            (Some(server), _) => server.message().to_owned(),
            (None, Some(cause)) => format!("{error}: {cause}"),
            (None, None) => error.to_string(),
        })
    }
}

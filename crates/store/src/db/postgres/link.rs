//! One session with the server. It holds statements back, so that many share a round trip.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use futures_util::{FutureExt, StreamExt};
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::runtime::Runtime;
use tokio_postgres::{Client, Config, NoTls, Statement, config::SslMode};

use super::values::cell;
use crate::{
    Error, Result,
    db::{Row, Value, spell},
};

/// The longest wait for the server, so that a dead link gives an error and not a hang.
const PATIENCE: Duration = Duration::from_secs(60);

/// Statements with no result are held back, and go out together with the next query or the commit.
/// They go sooner once there are this many, or their values have this many bytes.
const PIPELINE: usize = 1000;
const PIPELINE_BYTES: usize = 2_000_000;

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
pub(super) const STORE_LOCK: &str = "hashtext('kwit'), hashtext(COALESCE(current_schema(), ''))";

/// A migration may have to read a large table.
const SCRIPT_PATIENCE: Duration = Duration::from_secs(3600);

/// Plans are made anew after this, since one that suits an empty table can be ruinous a moment later.
const PLANS_KEPT: Duration = Duration::from_secs(1);

pub(super) struct Link {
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

impl Link {
    pub fn open(config: &Config) -> Result<Self> {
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

    pub fn run(&mut self, sql: &str, params: &[Value<'_>]) -> Result<()> {
        self.end_appending()?;
        let statement = self.prepared(sql)?;
        self.pipelined.push((statement, params.iter().cloned().map(Value::into_owned).collect()));
        self.hold(params)
    }

    pub fn append(&mut self, sql: &str, row: &[Value<'_>]) -> Result<()> {
        let place = self.appended.iter().position(|(known, _)| known == sql).unwrap_or_else(|| {
            self.appended.push((sql.to_owned(), vec![Vec::new(); row.len()]));
            self.appended.len() - 1
        });
        let columns = self.appended[place].1.iter_mut();
        columns.zip(row).for_each(|(column, value)| column.push(value.clone().into_owned()));
        self.hold(row)
    }

    pub fn query(
        &mut self,
        sql: &str,
        params: &[Value<'_>],
        each: &mut dyn FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let statement = self.prepared(sql)?;
        let rows = self.after_pipeline(async |client| client.query_raw(&statement, params).await)?;
        // A chunk at a time, so that a whole table can pass through.
        let mut chunks = std::pin::pin!(rows.ready_chunks(256));
        while let Some(chunk) = wait(&self.runtime, chunks.next().map(Ok))? {
            for row in chunk {
                let row = row?;
                each(Row::new(&|column| cell(&row, column)))?;
            }
        }
        Ok(())
    }

    pub fn script(&mut self, sql: &str) -> Result<()> {
        self.flush()?;
        wait_for(SCRIPT_PATIENCE, &self.runtime, self.client.batch_execute(sql))
    }

    pub fn roll_back(&mut self) -> Result<()> {
        (self.pipelined, self.appended) = Default::default();
        wait(&self.runtime, self.client.batch_execute("ROLLBACK"))
    }

    pub fn drop_old_plans(&mut self) -> Result<()> {
        if self.planned_at.elapsed() <= PLANS_KEPT {
            return Ok(());
        }
        self.planned_at = Instant::now();
        self.run("DISCARD PLANS", &[])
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

    pub fn flush(&mut self) -> Result<()> {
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

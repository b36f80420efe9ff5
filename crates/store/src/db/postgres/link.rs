//! Statements on one session. They are held back, so that many share a round trip.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{FutureExt, StreamExt};
use tokio_postgres::{Client, Statement};

use super::{
    Server,
    session::{Reply, Session},
    values::cell,
    watchdog::Patience,
};
use crate::{
    Error, Result,
    db::{Row, Value, spell},
};

/// Statements with no result are held back, and go out together with the next query or the commit.
/// They go sooner once there are this many, or their values have this many bytes.
const PIPELINE: usize = 1000;
const PIPELINE_BYTES: usize = 2_000_000;

/// Plans are made anew after this, since one that suits an empty table can be ruinous a moment later.
const PLANS_KEPT: Duration = Duration::from_secs(1);

pub(super) struct Link {
    session: Session,
    statements: HashMap<String, Statement>,
    pipelined: Vec<(Statement, Vec<Value<'static>>)>,
    /// The rows that have been appended since the last other statement: each `INSERT` with its columns.
    appended: Vec<(String, Vec<Vec<Value<'static>>>)>,
    held_bytes: usize,
    planned_at: Instant,
}

impl Link {
    pub fn open(server: &Arc<Server>, patience: Patience) -> Result<Self> {
        let session = Session::open(server, patience)?;
        let (statements, pipelined, appended) = Default::default();
        Ok(Self { session, statements, pipelined, appended, held_bytes: 0, planned_at: Instant::now() })
    }

    pub fn set_patience(&mut self, patience: Patience) {
        self.session.patience = patience;
    }

    pub fn is_suspect(&self) -> bool {
        self.session.is_suspect()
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
        while let Some(chunk) = self.session.wait(chunks.next().map(Ok))? {
            for row in chunk {
                let row = row?;
                each(Row::new(&|column| cell(&row, column)))?;
            }
        }
        Ok(())
    }

    pub fn script(&mut self, sql: &str) -> Result<()> {
        self.flush()?;
        self.session.wait(self.session.client.batch_execute(sql))
    }

    pub fn roll_back(&mut self) -> Result<()> {
        (self.pipelined, self.appended) = Default::default();
        self.session.wait(self.session.client.batch_execute("ROLLBACK"))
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
        let statement = self.session.wait(self.session.client.prepare(&text))?;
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
            let mut reply = Box::pin(self.session.client.execute_raw(statement, params));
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
        let both = async { tokio::join!(earlier, last(&self.session.client)) };
        self.session.wait(both.map(|(earlier, last): (Reply<()>, _)| earlier.and(last)))
    }
}

//! One session with the server, and waiting for its answers.

use std::{cell::Cell, sync::Arc, time::Instant};

use tokio::{runtime::Runtime, time::timeout};
use tokio_postgres::Client;

use super::{
    server::Server,
    watchdog::{Patience, SESSION_ID, watch},
};
use crate::{Error, Result};

/// A node that is frozen inside a transaction must not keep its locks from the others, nor one that has
/// vanished its sessions. A 202 needs a synced commit whatever the server's default.
///
/// Each query is written to walk through an index, as it does on SQLite, so the other kinds of plan are ruled out.
const SETTINGS: &str = "
    SET idle_in_transaction_session_timeout = '10s';
    SET tcp_keepalives_idle = 30;
    SET tcp_keepalives_interval = 10;
    SET tcp_keepalives_count = 3;
    SET client_min_messages = warning;
    SET jit = off;
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET enable_hashjoin = off;
    SET enable_mergejoin = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// Every connection shares this lock, so whoever has it alone has the store alone.
pub(super) const STORE_LOCK: &str = "hashtext('kwit'), hashtext(COALESCE(current_schema(), ''))";

pub(super) type Reply<T> = Result<T, tokio_postgres::Error>;

pub(super) struct Session {
    pub client: Client,
    server: Arc<Server>,
    id: String,
    pub patience: Patience,
    opened_at: Instant,
    /// Once a wait has been given up, the fate of what was sent is unknown and nothing more may follow it.
    is_given_up: Cell<bool>,
    /// Drives the socket while this connection's thread waits on it.
    runtime: Runtime,
}

impl Session {
    pub fn open(server: &Arc<Server>, patience: Patience) -> Result<Self> {
        server.may_connect()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Error::Database(error.to_string()))?;
        let tried_at = Instant::now();
        let greet = async {
            let (client, socket) = server.connect().await?;
            tokio::spawn(socket);
            let sql = format!("SELECT {SESSION_ID} FROM pg_stat_activity WHERE pid = pg_backend_pid()");
            let id = client.query_typed(&sql, &[]).await?.first().map(|row| row.try_get(0)).transpose()?;
            Reply::Ok((client, id))
        };
        let Ok(greeted) = runtime.block_on(async { timeout(server.connect_limit(), greet).await }) else {
            // Dropping it would wait for a look-up of the server's name.
            runtime.shutdown_background();
            return Err(server.note_silence(tried_at));
        };
        server.note_answer();
        let (client, id) = greeted?;
        let session = Self {
            client,
            server: Arc::clone(server),
            id: id.ok_or_else(|| Error::Database("the server does not list this session".into()))?,
            patience,
            opened_at: Instant::now(),
            is_given_up: Cell::new(false),
            runtime,
        };
        let set_up = format!("{SETTINGS}; SELECT pg_advisory_lock_shared({STORE_LOCK})");
        session.wait(session.client.batch_execute(&set_up))?;
        Ok(session)
    }

    /// Whether this or another connection has stalled since this one was opened.
    pub fn is_suspect(&self) -> bool {
        self.is_given_up.get() || self.server.has_stalled_since(self.opened_at)
    }

    pub fn wait<T>(&self, call: impl Future<Output = Reply<T>>) -> Result<T> {
        if self.is_given_up.get() {
            return Err(Error::Database("the connection was given up".into()));
        }
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                reply = call => Ok(reply?),
                error = watch(&self.server, &self.id, self.patience) => {
                    self.is_given_up.set(true);
                    Err(error)
                }
            }
        })
    }
}

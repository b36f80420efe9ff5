//! Tells a statement that takes long from one that will never be answered.
//!
//! A timeout cannot do that. So whenever a wait lasts, a second connection asks the server what the
//! first one's session is doing.

use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};
use tokio_postgres::Client;

use super::server::{APPLICATION, Server};
use crate::Error;

const CHECK_EVERY: Duration = Duration::from_secs(2);

/// A session that has been idle this long while Kwit waits for it has lost a request or a reply.
const LOST_AFTER: Duration = Duration::from_millis(1900);
/// A session that has been idle this long with a lock is not waited for.
const ABANDONED_AFTER: Duration = Duration::from_secs(5);

/// With its start, since a process id can be given out again.
pub(super) const SESSION_ID: &str = "pid || ' ' || EXTRACT(EPOCH FROM backend_start)";

/// How long a statement is waited for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Patience {
    /// While the server says that it is at work. A process that was frozen in mid-statement says so too.
    at_work: Duration,
    /// For the second connection, if that is longer than a connection is given anyway.
    silence: Duration,
    waits_for_idle_locks: bool,
}

impl Patience {
    /// For statements that a request may be waiting for.
    pub const USUAL: Self =
        Self { at_work: Duration::from_secs(60), silence: Duration::ZERO, waits_for_idle_locks: false };

    /// For migrations and moves, which may read a large table and keep the server busy.
    pub const LONG: Self = Self {
        at_work: Duration::from_secs(3600),
        silence: Duration::from_secs(30),
        waits_for_idle_locks: true,
    };
}

enum Finding {
    AtWork,
    Lost,
    GivenUp(&'static str),
}

/// Ends only when the wait for `session` is to be given up.
pub(super) async fn watch(server: &Server, session: &str, patience: Patience) -> Error {
    let started = Instant::now();
    loop {
        sleep(CHECK_EVERY).await;
        let tried_at = Instant::now();
        let is_overdue = tried_at - started >= patience.at_work;
        let check = async {
            let (client, socket) = server.connect().await?;
            let examined = async move { examine(&client, session, patience, is_overdue).await };
            // The socket ends once the client is dropped, and says goodbye to the server.
            tokio::join!(examined, socket).0
        };
        match timeout(server.connect_limit().max(patience.silence), check).await {
            Ok(Ok(Finding::AtWork)) => {}
            Ok(Ok(Finding::Lost)) => {
                server.note_stalled_connection();
                return Error::Database("the connection has stalled".into());
            }
            Ok(Ok(Finding::GivenUp(cause))) => return Error::Database(cause.into()),
            // The server is there, but has no connection to spare.
            Ok(Err(refusal)) if refusal.as_db_error().is_some() && !is_overdue => {}
            Ok(Err(_)) | Err(_) => return server.note_silence(tried_at),
        }
    }
}

/// Ends a session that is given up, so that it keeps no locks.
async fn examine(
    client: &Client,
    session: &str,
    patience: Patience,
    is_overdue: bool,
) -> Result<Finding, tokio_postgres::Error> {
    // The session, and those whose locks it waits for, directly or not.
    let sql = format!(
        "WITH RECURSIVE chain (pid) AS (
             SELECT pid FROM pg_stat_activity WHERE {SESSION_ID} = $1
             UNION SELECT unnest(pg_blocking_pids(pid)) FROM chain
         )
         SELECT pid, COALESCE({SESSION_ID} = $1, FALSE),
             COALESCE(application_name = '{APPLICATION}' AND usename = session_user AND state = 'active', FALSE),
             CASE WHEN state LIKE 'idle%' OR wait_event_type = 'Client'
                 THEN CAST(EXTRACT(EPOCH FROM clock_timestamp() - state_change) AS FLOAT8) END
         FROM chain JOIN pg_stat_activity USING (pid)"
    );
    let end = async |pid: i32| client.execute("SELECT pg_terminate_backend($1)", &[&pid]).await;
    let (mut own, mut finding) = (None, Finding::AtWork);
    for row in client.query(&sql, &[&session]).await? {
        let (pid, is_own, is_kwit_in_mid_statement) = (row.try_get(0)?, row.try_get(1)?, row.try_get(2)?);
        let idle = row.try_get::<_, Option<f64>>(3)?.unwrap_or(0.0);
        if is_own {
            own = Some(pid);
            if idle >= LOST_AFTER.as_secs_f64() {
                finding = Finding::Lost;
            }
        } else if idle >= ABANDONED_AFTER.as_secs_f64() {
            if is_kwit_in_mid_statement {
                // The server's own timeout ends only the sessions that are between two statements.
                end(pid).await?;
            } else if !patience.waits_for_idle_locks {
                finding = Finding::GivenUp("an idle session holds a lock that is needed");
            }
        }
    }
    let Some(own) = own else { return Ok(Finding::Lost) };
    if is_overdue {
        finding = Finding::GivenUp("a statement took too long");
    }
    if !matches!(finding, Finding::AtWork) {
        end(own).await?;
    }
    Ok(finding)
}

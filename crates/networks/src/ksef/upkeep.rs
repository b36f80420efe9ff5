//! Closes idle online sessions and archives the receipts of finished ones.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    connector::Halt,
    waits::{self, after, between},
};

use super::{
    api::{Client, replies::Session},
    online,
    state::RetiredSession,
    upo,
};

/// Long enough that an hour's 108 opens can never run out through idling.
const IDLE_FOR: Duration = Duration::from_secs(300);
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
/// By then KSeF has closed the session itself, and each invoice has its own receipt.
const GIVE_UP_AFTER: Duration = Duration::from_secs(3 * 24 * 3600);
/// So that a heap of old sessions holds up no invoice.
const SESSIONS_PER_TURN: usize = 4;

pub async fn run(client: &mut Client<'_>) -> Result<Option<Timestamp>, Halt> {
    let now = client.now();
    let idle_at = |client: &Client<'_>| client.state.open.as_ref().map(|open| after(open.used_at, IDLE_FOR));
    if idle_at(client).is_some_and(|at| at <= now) {
        client.state.retire_open(now);
    }

    let due = client.state.retired.iter().filter(|session| session.due_at <= now);
    let due: Vec<_> = due.take(SESSIONS_PER_TURN).cloned().collect();
    for mut session in due {
        let finished = finish(client, &mut session).await;
        client.state.retired.retain(|other| other.reference != session.reference);
        let now = client.now();
        let wait = waits::poll(between(session.since, now) * 2, client.account.random.fraction());
        session.due_at = match finished {
            Ok(true) => continue,
            Err(Halt::WaitUntil(at) | Halt::Throttled(at)) => at,
            // Only after a look, since no node may have run in all that time.
            Ok(false) | Err(Halt::Unavailable(_)) if between(session.since, now) >= GIVE_UP_AFTER => {
                let session = session.reference;
                tracing::warn!(
                    session,
                    "a session's UPO is given up; if another holder opened it, that needs Introspection"
                );
                continue;
            }
            _ => after(now, wait.max(SHORTEST_WAIT)),
        };
        client.state.retired.push(session);
        if let Err(halt @ (Halt::Credential { .. } | Halt::Interrupted)) = finished {
            return Err(halt);
        }
    }
    Ok(client.state.retired.iter().map(|session| session.due_at).chain(idle_at(client)).min())
}

/// Takes the session as far as it will go, and says whether nothing is left to do.
async fn finish(client: &mut Client<'_>, retired: &mut RetiredSession) -> Result<bool, Halt> {
    if !retired.closed {
        online::close(client, &retired.reference).await?;
        retired.closed = true;
    }
    let session = client.session(&retired.reference).await?;
    retired.closed = session.status.code != Session::OPEN;
    if session.upo_pages().is_empty() {
        return Ok(session.is_final() && session.status.code != Session::PROCESSED);
    }
    upo::archive_session(client, &retired.reference, &session).await.map(|_| true)
}

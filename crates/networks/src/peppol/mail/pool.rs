//! The open connections to each relay, which all sellers with one login share.
//!
//! Reuse leaves no mail in doubt: a connection that the relay has closed fails at the next mail's first
//! command, long before its dot.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures_util::future::join_all;
use kwit_core::{
    Sha256,
    connector::{Halt, STEP_TIME},
};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout_at},
};

use crate::mail::{Relay, Submission};

/// Postfix allows one client 50.
const MOST: usize = 32;
/// Long enough for the gap between two turns.
const KEPT_IDLE: Duration = Duration::from_secs(5);
/// How often a relay that has refused a connection is asked for one more.
const WIDEN_EVERY: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Pools(Mutex<BTreeMap<Sha256, Arc<Pool>>>);

struct Pool {
    /// One for each connection that may be in use. They are handed out in the order of asking.
    permits: Arc<Semaphore>,
    /// Each open connection holds a clone, and so they are counted.
    open: Arc<()>,
    state: Mutex<State>,
}

struct State {
    /// The latest last.
    idle: Vec<Idle>,
    permits: usize,
    resized_at: Instant,
}

struct Idle {
    submission: Submission,
    label: Label,
    since: Instant,
}

struct Label {
    /// The domain that Kwit greeted with. It shows in each mail's headers, so no other's may use it.
    greeted_as: String,
    _counted: Arc<()>,
}

/// A connection in use. Dropping it hangs up.
pub struct Connection {
    pub submission: Submission,
    pub is_reused: bool,
    label: Label,
    pool: Arc<Pool>,
    _permit: OwnedSemaphorePermit,
}

impl Pools {
    /// An idle connection, or else a new one. `None` if all that the relay allows stay in use.
    pub async fn take<F: Future<Output = Result<Submission, Halt>>>(
        &self,
        relay: &Relay,
        greeted_as: &str,
        may_reuse: bool,
        open: impl Fn() -> F,
    ) -> Result<Option<Connection>, Halt> {
        let pool = self.all().entry(login(relay)).or_insert_with(Pool::new).clone();
        pool.widen_if_due();
        loop {
            let waiting = timeout_at(Instant::now() + STEP_TIME, pool.permits.clone().acquire_owned());
            let Ok(Ok(permit)) = waiting.await else { return Ok(None) };
            let (submission, label, is_reused) = match pool.reuse(greeted_as, may_reuse) {
                Some(Idle { submission, label, .. }) => (submission, label, true),
                None => match open().await {
                    Ok(submission) => {
                        let label = Label { greeted_as: greeted_as.to_owned(), _counted: pool.open.clone() };
                        (submission, label, false)
                    }
                    Err(Halt::Unavailable(_)) if pool.narrows() => {
                        permit.forget();
                        continue;
                    }
                    Err(halt) => return Err(halt),
                },
            };
            return Ok(Some(Connection { submission, is_reused, label, pool, _permit: permit }));
        }
    }

    /// Closes the connections that have been idle too long, and says how soon `own` has another such.
    pub async fn hang_up_idle(&self, own: Option<&Relay>) -> Option<Duration> {
        let (own, mut stale, mut next) = (own.map(login), Vec::new(), None);
        self.all().retain(|name, pool| {
            // Another account's relay is normally that account's to see to. It gets no QUIT, which it
            // might be slow to answer.
            let is_own = Some(*name) == own;
            let (mut state, kept) = (pool.state(), if is_own { KEPT_IDLE } else { 2 * KEPT_IDLE });
            let expired = state.idle.extract_if(.., |idle| idle.since.elapsed() >= kept);
            stale.extend(expired.filter(|_| is_own).map(|idle| idle.submission.quit()));
            if is_own {
                next = state.idle.first().map(|idle| kept.saturating_sub(idle.since.elapsed()));
            }
            !state.idle.is_empty() || Arc::strong_count(pool) > 1
        });
        join_all(stale).await;
        next
    }

    fn all(&self) -> MutexGuard<'_, BTreeMap<Sha256, Arc<Pool>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The password is part of the name, so that nobody gets a connection that another has logged in on.
fn login(Relay { host, port, tls, login }: &Relay) -> Sha256 {
    let login = login.as_ref().map(|it| it.fingerprint().to_string());
    Sha256::of(format!("{:?}", (host, port, tls, login)).as_bytes())
}

impl Pool {
    fn new() -> Arc<Self> {
        let state = Mutex::new(State { idle: Vec::new(), permits: MOST, resized_at: Instant::now() });
        Arc::new(Self { permits: Arc::new(Semaphore::new(MOST)), open: Arc::default(), state })
    }

    /// If it has none to give, it makes room for a new one.
    fn reuse(&self, greeted_as: &str, may_reuse: bool) -> Option<Idle> {
        let mut state = self.state();
        let fits = |idle: &Idle| idle.label.greeted_as == greeted_as && idle.since.elapsed() < KEPT_IDLE;
        match state.idle.iter().rposition(fits).filter(|_| may_reuse) {
            Some(place) => return Some(state.idle.remove(place)),
            None if !state.idle.is_empty() && self.open_count() >= state.permits => {
                drop(state.idle.remove(0))
            }
            None => {}
        }
        None
    }

    /// A relay that refuses a connection while it serves others has reached its limit, whether it says
    /// 421 or just hangs up.
    fn narrows(&self) -> bool {
        let (mut state, open) = (self.state(), self.open_count());
        if state.permits == 1 || open == 0 {
            return false;
        }
        // The caller gives up its own permit.
        let spare = self.permits.forget_permits((state.permits - 1).saturating_sub(open));
        (state.permits, state.resized_at) = (state.permits - 1 - spare, Instant::now());
        true
    }

    fn widen_if_due(&self) {
        let mut state = self.state();
        if state.permits < MOST && state.resized_at.elapsed() >= WIDEN_EVERY {
            (state.permits, state.resized_at) = (state.permits + 1, Instant::now());
            self.permits.add_permits(1);
        }
    }

    fn open_count(&self) -> usize {
        Arc::strong_count(&self.open) - 1
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Connection {
    /// Keeps it for the next mail. No mail may be under way on it.
    pub fn put_back(self) {
        let Self { submission, label, pool, .. } = self;
        pool.state().idle.push(Idle { submission, label, since: Instant::now() });
    }
}

//! The one loop that claims work as it comes due: accounts, webhooks and sources' documents.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use kwit_core::waits::between;
use kwit_store::Tx;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::{Engine, Result};

/// The wait after the store has failed.
const AFTER_STORE_FAULT: Duration = Duration::from_secs(1);

/// The wait when the work that is due is locked, or another node has claimed it first.
const AFTER_LOST_RACE: Duration = Duration::from_millis(10);

/// One kind of work that nodes take from the store under a lease.
pub(crate) trait WorkQueue: Sync + 'static {
    /// Names the queue in the log.
    const NAME: &'static str;

    /// A piece of work that this node has leased.
    type Claim: Send + 'static;

    /// When the next piece of work is due, if there is any.
    fn next_due(engine: &Engine, tx: &mut Tx<'_>) -> Result<Option<Timestamp>>;

    /// Leases a piece that is due. `None` if there is none to be had after all.
    fn claim(engine: &Engine, tx: &mut Tx<'_>) -> Result<Option<Self::Claim>>;

    /// Ends once this node has done something, since the call, that may have made work due.
    fn woken(engine: &Engine) -> impl Future<Output = ()> + Send;

    /// How often an idle node looks for work that another process has queued.
    fn idle_poll(engine: &Engine) -> Duration {
        engine.config.idle_poll
    }
}

/// Does the queue's work, `at_once` pieces at a time. After `stop` it claims no more, and returns
/// once the pieces under way are done.
pub(crate) async fn work_through<Q: WorkQueue, F: Future<Output = ()>>(
    engine: &Engine,
    at_once: usize,
    stop: &CancellationToken,
    work: impl FnMut(Q::Claim) -> F,
) {
    let claims = stream::unfold((), |()| async { Some((next_claim::<Q>(engine, stop).await?, ())) });
    claims.for_each_concurrent(at_once, work).await;
}

/// Waits for work to come due. `None` after `stop`.
async fn next_claim<Q: WorkQueue>(engine: &Engine, stop: &CancellationToken) -> Option<Q::Claim> {
    while !stop.is_cancelled() {
        // Made before the store is asked, so that a change in between is not missed.
        let woken = Q::woken(engine);
        let wait = match try_claim::<Q>(engine).await {
            Ok(Ok(claim)) => return Some(claim),
            Ok(Err(wait)) => wait,
            Err(error) => {
                tracing::warn!(queue = Q::NAME, %error, "no work can be claimed");
                AFTER_STORE_FAULT
            }
        };
        tokio::select! {
            biased;
            () = stop.cancelled() => {}
            () = woken => {}
            () = sleep(wait) => {}
        }
    }
    None
}

/// A claim, or how long to wait before asking again.
async fn try_claim<Q: WorkQueue>(engine: &Engine) -> Result<Result<Q::Claim, Duration>> {
    // It reads first, so that an idle node never takes the write lock.
    let wait = engine.read(|engine, tx| Ok(Q::next_due(engine, tx)?.map(|at| between(tx.now(), at))));
    let wait = wait.await?.unwrap_or(Duration::MAX);
    if !wait.is_zero() {
        return Ok(Err(wait.min(Q::idle_poll(engine))));
    }
    Ok(engine.write(Q::claim).await?.ok_or(AFTER_LOST_RACE))
}

//! The worker for copies. It leases one client's lane for a short turn, so that clients take turns.

use std::time::Duration;

use jiff::Timestamp;
use kwit_store::{Lane, LaneLease, Tx};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::{
    Engine, Result,
    runtime::{WorkQueue, work_through},
};

/// Most of them only wait for a relay, and each that has its own has one connection.
const LANES_AT_ONCE: usize = 256;
/// A turn begins no further copy after this long.
const TURN: Duration = Duration::from_secs(2);
const SHORTEST_IDLE_POLL: Duration = Duration::from_secs(1);
/// A busy node changes invoices all the time, and asking after each change would slow it down.
const AFTER_CHANGE: Duration = Duration::from_millis(50);
const AFTER_OWN_FAULT: Duration = Duration::from_secs(10);

/// The lanes that have a copy due.
struct Lanes;

/// A lane while this node has it.
pub(super) struct Turn<'a> {
    pub engine: &'a Engine,
    pub lease: LaneLease,
    /// How long nobody takes the lane afterwards.
    pub pause: Duration,
    ends_at: Instant,
    stop: &'a CancellationToken,
}

impl WorkQueue for Lanes {
    const NAME: &'static str = "copies";
    type Claim = LaneLease;

    fn next_due(_: &Engine, tx: &mut Tx<'_>) -> Result<Option<Timestamp>> {
        Ok(match tx.next_copy_due()? {
            Some(at) if at <= tx.now() => tx.next_lane_due()?.map(|(_, at)| at),
            later => later,
        })
    }

    fn claim(engine: &Engine, tx: &mut Tx<'_>) -> Result<Option<LaneLease>> {
        let Some((name, _)) = tx.next_lane_due()?.filter(|&(_, at)| at <= tx.now()) else { return Ok(None) };
        Ok(tx.lease_lane(&name, engine.config.lease)?)
    }

    fn woken(engine: &Engine) -> impl Future<Output = ()> + Send {
        let mut changes = engine.changed.subscribe();
        async move {
            tokio::select! {
                biased;
                () = engine.wake_copies.notified() => {}
                _ = changes.changed() => sleep(AFTER_CHANGE).await,
            }
        }
    }

    fn idle_poll(engine: &Engine) -> Duration {
        engine.config.idle_poll.max(SHORTEST_IDLE_POLL)
    }
}

impl Engine {
    /// Sends the copies that are due until `stop`, and then finishes those under way.
    pub(crate) async fn send_copies(&self, stop: &CancellationToken) {
        if let Err(error) = self.retest_all_setups().await {
            tracing::warn!(%error, "copies that wait for a relay were not tried again");
        }
        work_through::<Lanes, _>(self, LANES_AT_ONCE, stop, |lease| Box::pin(self.work_lane(lease, stop)))
            .await;
    }

    async fn work_lane(&self, lease: LaneLease, stop: &CancellationToken) {
        let (name, ends_at) = (lease.name.clone(), Instant::now() + TURN);
        let mut turn = Turn { engine: self, lease: lease.clone(), pause: Duration::ZERO, ends_at, stop };
        let work = async {
            match name.lane {
                Lane::Mail => turn.mail_copies().await,
                Lane::Channel => turn.hand_copies_over().await,
            }
        };
        let done = tokio::select! {
            biased;
            done = work => done,
            never = self.keep_lane(lease) => never,
        };
        if let Err(error) = done {
            tracing::warn!(client = %name.client, %error, "a copy is left for later");
            turn.pause = AFTER_OWN_FAULT;
        }
        let Turn { lease, pause, .. } = turn;
        if let Err(error) = self.write(move |_, tx| Ok(tx.release_lane(&lease, pause)?)).await {
            tracing::warn!(client = %name.client, %error, "a client's copies are left until their lease ends");
        }
        self.wake_copies.notify_one();
    }

    /// Never ends.
    async fn keep_lane(&self, lease: LaneLease) -> Result<()> {
        loop {
            sleep(self.config.lease / 3).await;
            let lease = lease.clone();
            if let Err(error) =
                self.write(move |engine, tx| Ok(tx.renew_lane(&lease, engine.config.lease)?)).await
            {
                tracing::warn!(%error, "a lease could not be renewed");
            }
        }
    }
}

impl Turn<'_> {
    /// Begins its time anew, after it has waited for a seat.
    pub fn restart(&mut self) {
        self.ends_at = Instant::now() + TURN;
    }

    pub fn may_go_on(&self) -> bool {
        self.pause.is_zero() && Instant::now() < self.ends_at && !self.stop.is_cancelled()
    }
}

//! The worker for copies. It leases one client's lane for a short turn, so that clients take turns.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use jiff::Timestamp;
use kwit_core::{ClientId, CopyState, Problem, mail::MailFault, waits::after};
use kwit_store::{CopyRecord, Lane, LaneLease, LaneName, Tx};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::mailing::record_fault;
use crate::{
    Engine, Result,
    runtime::{FairSemaphore, Share, WorkQueue, work_through},
};

/// Those that wait for one kind of seat must not crowd out the others, so it is the seats that set the limit.
const LANES_AT_ONCE: usize = 20_000;
/// A list of lanes is not read again for this long, for each lane on it.
const LIST_KEPT: Duration = Duration::from_micros(100);
/// A turn begins no further copy after this long.
const TURN: Duration = Duration::from_secs(2);
const SHORTEST_IDLE_POLL: Duration = Duration::from_secs(1);
/// A busy node changes invoices all the time, and asking after each change would slow it down.
const AFTER_CHANGE: Duration = Duration::from_millis(50);
const AFTER_OWN_FAULT: Duration = Duration::from_secs(10);

/// The lanes that have a copy due.
struct Lanes;

/// What this node's turns share.
pub(crate) struct CopyWork {
    open: Mutex<OpenLanes>,
    pub(super) shared_relay: FairSemaphore<ClientId>,
    pub(super) own_relays: FairSemaphore<ClientId>,
    pub(super) second_channels: FairSemaphore<ClientId>,
}

/// As last read, without those that have been claimed since. One reading serves many claims.
#[derive(Default)]
struct OpenLanes {
    lanes: VecDeque<(LaneName, Timestamp)>,
    /// While it is not read again.
    kept: Range<Timestamp>,
}

impl Default for CopyWork {
    fn default() -> Self {
        let seats = |count: usize| FairSemaphore::new(1, count - 1);
        Self {
            open: Mutex::default(),
            shared_relay: seats(8),
            own_relays: seats(256),
            second_channels: seats(16),
        }
    }
}

impl CopyWork {
    fn open(&self) -> MutexGuard<'_, OpenLanes> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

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

    fn next_due(engine: &Engine, tx: &mut Tx<'_>) -> Result<Option<Timestamp>> {
        let (mut open, now) = (engine.copy_work.open(), tx.now());
        let first = open.lanes.front().map(|&(_, at)| at);
        if first.is_some_and(|at| at <= now) {
            return Ok(first);
        }
        match tx.next_copy_due()? {
            Some(at) if at <= now && !open.kept.contains(&now) => {
                open.lanes = tx.open_lanes()?.into();
                open.kept = now..after(now, LIST_KEPT * u32::try_from(open.lanes.len()).unwrap_or(0));
                Ok(open.lanes.front().map(|&(_, at)| at))
            }
            Some(at) if at <= now => Ok(Some(open.kept.end)),
            later => Ok(later),
        }
    }

    fn claim(engine: &Engine, tx: &mut Tx<'_>) -> Result<Option<LaneLease>> {
        while let Some((name, _)) = engine.copy_work.open().lanes.pop_front_if(|(_, at)| *at <= tx.now()) {
            if let Some(lease) = tx.lease_lane(&name, engine.config.lease)? {
                return Ok(Some(lease));
            }
        }
        Ok(None)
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
    /// Its time begins once it has the seat. `None` if the node stops first.
    pub async fn take_seat(&mut self, seats: &FairSemaphore<ClientId>) -> Option<Share<ClientId>> {
        let seat = self.stop.run_until_cancelled(seats.acquire(self.lease.name.client.clone(), 1)).await;
        self.ends_at = Instant::now() + TURN;
        seat
    }

    /// A copy that Kwit itself fails on goes to the back, and in the end to the care list, so that it holds up no other.
    pub async fn put_back_on_error(&self, seen: CopyRecord, done: Result<()>) -> Result<()> {
        if done.is_err() {
            let problem = Problem::new(
                "internal-error",
                "Kwit could not make the copy.",
                "Look for the cause in Kwit's log.",
            );
            let fault = match seen.copy.state {
                CopyState::Sending => MailFault::Unconfirmed(Problem::mail_unconfirmed()),
                _ => MailFault::Deferred(problem),
            };
            self.engine.change(move |engine, tx| record_fault(engine, tx, &seen, fault)).await?;
        }
        done
    }

    pub fn may_go_on(&self) -> bool {
        self.pause.is_zero() && Instant::now() < self.ends_at && !self.stop.is_cancelled()
    }
}

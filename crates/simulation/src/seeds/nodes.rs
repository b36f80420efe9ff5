//! Nodes that crash and freeze. A node is one future, so a crash drops it and a freeze stops
//! polling it.

use std::{
    future::poll_fn,
    pin::pin,
    sync::{Arc, Mutex, MutexGuard},
    task::Poll,
    time::Duration,
};

use jiff::Timestamp;
use kwit_engine::{Engine, Networks, Role};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::{dice::Dice, mail_witness::MailWitness, record::Log, witness::Witness};
use crate::World;

/// Far more than any sound run takes. Past it, a node is spinning.
const MOST_POLLS: u32 = 3_000_000;

/// Where a node is struck. All but the first lie between "attempt recorded" and "result recorded".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Point {
    Anywhere,
    /// The attempts are on record, and the last quota check is still to come.
    Recorded,
    /// That check has passed, and the request is not written yet.
    Cleared,
    Written,
    /// The call has ended, and the limiter is being told.
    Answered,
    /// The connector has reported, and nothing of that is stored yet.
    Reported,
}

impl Point {
    pub const ALL: [Self; 6] =
        [Self::Anywhere, Self::Recorded, Self::Cleared, Self::Written, Self::Answered, Self::Reported];

    /// The chance of a blow at each `await` there. Some points have many.
    fn risk(self) -> f64 {
        match self {
            Self::Anywhere => 0.000_5,
            Self::Recorded | Self::Answered => 0.008,
            Self::Written | Self::Reported => 0.025,
            Self::Cleared => 0.06,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Blow {
    pub node: usize,
    pub point: Point,
    pub crash: bool,
    pub at: Timestamp,
    /// Until the node is started again, or thaws.
    pub lasts: Duration,
}

/// What all the nodes of a run share.
pub struct Cluster {
    pub world: World,
    pub dice: Dice,
    /// Multiplies every risk.
    roughness: f64,
    calm_at: Timestamp,
    log: Mutex<Log>,
    /// Each node's present life.
    engines: Mutex<Vec<Engine>>,
}

/// One life of one node.
pub struct Life {
    pub cluster: Arc<Cluster>,
    node: usize,
    coming: Mutex<Option<Blow>>,
}

impl Cluster {
    pub fn new(world: World, dice: Dice, nodes: usize, storm: Duration) -> Arc<Self> {
        let (roughness, calm_at) = (dice.pick(&[0.0, 1.0, 1.0, 3.0]), world.now() + storm);
        let engines = Mutex::new(vec![world.engine.clone(); nodes]);
        Arc::new(Self { world, dice, roughness, calm_at, log: Mutex::default(), engines })
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap()
    }

    /// The engine of whichever node a caller happens to reach.
    pub fn any_engine(&self) -> Engine {
        self.dice.pick(&self.engines.lock().unwrap())
    }

    /// Keeps a node alive. It returns only if the node spins or stops by itself.
    pub async fn keep_alive(self: Arc<Self>, node: usize) {
        let (never, mut polls) = (CancellationToken::new(), 0);
        loop {
            let life = Arc::new(Life { cluster: self.clone(), node, coming: Mutex::new(None) });
            let engine = self.world.engine_through(|networks| {
                let watch = |inner| Arc::new(Witness { inner, life: life.clone() }) as _;
                Networks {
                    connectors: networks.connectors.into_iter().map(watch).collect(),
                    mailer: networks
                        .mailer
                        .map(|inner| Arc::new(MailWitness { inner, life: life.clone() }) as _),
                    ..networks
                }
            });
            self.engines.lock().unwrap()[node] = engine.clone();
            let down_for = {
                let mut delivery = pin!(engine.deliver(Role::Server, &never));
                loop {
                    let blow = poll_fn(|context| {
                        polls += 1;
                        if polls > MOST_POLLS || delivery.as_mut().poll(context).is_ready() {
                            return Poll::Ready(None);
                        }
                        life.is_struck(Point::Anywhere);
                        life.coming
                            .lock()
                            .unwrap()
                            .take()
                            .map_or(Poll::Pending, |blow| Poll::Ready(Some(blow)))
                    });
                    match blow.await {
                        None => return,
                        Some(blow) if blow.crash => break blow.lasts,
                        Some(blow) => sleep(blow.lasts).await,
                    }
                }
            };
            sleep(down_for).await;
        }
    }

    /// Breaks the cycle from an engine, through its witness, back to the cluster.
    pub fn disband(&self) {
        self.engines.lock().unwrap().clear();
    }
}

impl Life {
    /// Tempts fate. After `true`, the caller must make no progress in this poll.
    pub fn is_struck(&self, point: Point) -> bool {
        let Cluster { world, dice, roughness, calm_at, .. } = &*self.cluster;
        let mut coming = self.coming.lock().unwrap();
        if coming.is_none() && dice.chance(point.risk() * roughness) && world.now() < *calm_at {
            let (crash, lease) = (dice.chance(0.4), world.setup.config.lease.as_secs() as u32);
            let lasts = dice.seconds(if crash || dice.chance(0.2) { 0..=lease } else { lease..=5 * lease });
            let blow = Blow { node: self.node, point, crash, at: world.now(), lasts };
            self.cluster.log().blows.push(blow);
            *coming = Some(blow);
        }
        coming.is_some()
    }
}

//! How much gets through KSeF's production limits, and how soon.
//!
//! Time here passes only on the wire and in waits, so these figures show the planner and the
//! limiter. What the processor and the disk add is for the benchmarks to show.

use std::{collections::BTreeMap, fmt, ops::Range, time::Duration};

use jiff::Timestamp;
use kwit_core::{State, waits::between};
use kwit_engine::{Format, IntakeOptions, Submission, TenantScope, Upload};
use tokio::time::{Instant, sleep, sleep_until};

use crate::{SELLER, Setup, World, fa3, in_virtual_time, nip};

const HOUR: Duration = Duration::from_secs(3600);
const SECOND: Duration = Duration::from_secs(1);

pub struct Backlog {
    /// In each hour.
    pub accepted: Vec<u64>,
    /// How many calls were answered with 429.
    pub throttled: u32,
}

/// From intake until the sandbox's ledger has the invoice.
#[derive(Debug)]
pub struct Waits {
    pub invoices: usize,
    pub median: Duration,
    pub p99: Duration,
    pub most: Duration,
    pub throttled: u32,
}

#[derive(Debug, Clone, Copy)]
pub enum Shape {
    /// Each invoice at a random instant.
    Steady,
    /// Each hour's invoices in 1 to 20 bursts of up to five seconds, at random instants.
    Bursty,
}

/// What 99% of invoices wait at most.
pub fn promised_wait(per_hour: u32) -> Duration {
    SECOND * if per_hour < 100 { 2 } else { 90 }
}

/// One taxpayer whose queue is topped up to `depth` invoices every second.
pub fn endless_backlog(depth: u64, hours: u32) -> Backlog {
    in_virtual_time(async {
        let world = world().await;
        let (_node, start) = (world.start(), Instant::now());
        let (mut handed_in, mut accepted) = (0, Vec::new());
        for hour in 1..=hours {
            while start.elapsed() < HOUR * hour {
                let short = depth.saturating_sub(count(&world, State::Queued).await);
                upload(&world, handed_in..handed_in + short).await;
                handed_in += short;
                sleep(SECOND).await;
            }
            accepted.push(count(&world, State::Accepted).await - accepted.iter().sum::<u64>());
        }
        Backlog { accepted, throttled: world.sandbox.totals().unwrap().throttled }
    })
}

/// One taxpayer's invoices, handed in one by one in `auto` mode.
pub fn arrivals(per_hour: u32, shape: Shape, hours: u32) -> Waits {
    let mut random = fastrand::Rng::with_seed(per_hour.into());
    let mut times = Vec::new();
    for hour in 0..hours {
        let bursts = match shape {
            Shape::Steady => per_hour,
            Shape::Bursty => random.u32(1..=20),
        };
        let bursts: Vec<_> = (0..bursts).map(|_| (HOUR.mul_f64(random.f64()), random.f64() * 5.0)).collect();
        for &(start, seconds) in bursts.iter().cycle().take(per_hour as usize) {
            times.push(HOUR * hour + start + SECOND.mul_f64(seconds * random.f64()));
        }
    }
    in_virtual_time(async {
        let world = world().await;
        let _node = world.start();
        let taken_in = trickle(&world, times.into_iter().map(|at| (at, SELLER)).collect()).await;
        waits(&world, &taken_in).await
    })
}

/// The waits of all the other taxpayers, logged in, who each hand in an invoice in the half minute
/// after one has handed in a backlog.
pub fn beside_a_backlog(taxpayers: usize, backlog: u64) -> Waits {
    in_virtual_time(async {
        let world = world().await;
        let _node = world.start();
        let others: Vec<_> = (1..taxpayers).map(nip).collect();
        for seller in others.iter().map(String::as_str).chain([SELLER]) {
            world.hand_in(fa3(seller, "FIRST", world.today()), IntakeOptions::default()).await.unwrap();
        }
        drain(&world).await;
        // By then their sessions are closed, and their tokens still good.
        sleep(SECOND * 400).await;
        upload(&world, 0..backlog).await;
        let spread = others
            .iter()
            .zip(0..)
            .map(|(seller, place)| (SECOND * 30 * place / taxpayers as u32, &seller[..]));
        let taken_in = trickle(&world, spread.collect()).await;
        waits(&world, &taken_in).await
    })
}

async fn world() -> World {
    World::new(Setup { latency: Duration::from_millis(50), ..Setup::default() }).await
}

async fn count(world: &World, state: State) -> u64 {
    world.engine.monitoring(&TenantScope::Operator).summary(None, false).await.unwrap().states[&state]
}

async fn upload(world: &World, serials: Range<u64>) {
    let (upload, today) = (world.engine.intake(&TenantScope::Operator).begin_upload(false), world.today());
    let submission = |serial| {
        let bytes = fa3(SELLER, &format!("BULK/{serial}"), today);
        Submission { bytes, format: Format::Xml, options: IntakeOptions::default(), name: None }
    };
    for first in serials.clone().step_by(Upload::CHUNK_INVOICES) {
        let chunk = (first..serials.end).take(Upload::CHUNK_INVOICES).map(submission).collect();
        let stored = upload.store(upload.check(chunk).await.unwrap()).await.unwrap();
        assert!(stored.iter().all(Result::is_ok));
    }
    upload.finish().await.unwrap();
}

/// Hands in an invoice at each time from now, and gives when each number was taken in.
async fn trickle(world: &World, mut arrivals: Vec<(Duration, &str)>) -> BTreeMap<String, Timestamp> {
    arrivals.sort_unstable();
    let (start, mut taken_in) = (Instant::now(), BTreeMap::new());
    for (serial, (at, seller)) in arrivals.into_iter().enumerate() {
        sleep_until(start + at).await;
        let bytes = fa3(seller, &format!("FV/{serial}"), world.today());
        let invoice = world.hand_in(bytes, IntakeOptions::default()).await.unwrap().invoice;
        taken_in.insert(invoice.number, invoice.created_at);
    }
    taken_in
}

async fn drain(world: &World) {
    let start = Instant::now();
    loop {
        let states =
            world.engine.monitoring(&TenantScope::Operator).summary(None, false).await.unwrap().states;
        if states.values().sum::<u64>() == states[&State::Accepted] {
            return;
        }
        assert!(start.elapsed() < HOUR * 2, "not all were accepted: {states:?}");
        sleep(SECOND).await;
    }
}

async fn waits(world: &World, taken_in: &BTreeMap<String, Timestamp>) -> Waits {
    drain(world).await;
    let copies = world.sandbox.ledger().unwrap().copies;
    let wait = |copy: &kwit_sandbox::DocumentCopy| {
        Some(between(*taken_in.get(copy.number.as_ref()?)?, copy.taken_at))
    };
    let mut waits: Vec<_> = copies.iter().filter_map(wait).collect();
    assert_eq!(waits.len(), taken_in.len(), "each invoice is taken in once");
    waits.sort_unstable();
    let percentile = |percent: usize| waits[(waits.len() * percent).div_ceil(100) - 1];
    Waits {
        invoices: waits.len(),
        median: percentile(50),
        p99: percentile(99),
        most: percentile(100),
        throttled: world.sandbox.totals().unwrap().throttled,
    }
}

impl fmt::Display for Waits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [median, p99, most] = [self.median, self.p99, self.most].map(|wait| wait.as_secs_f64());
        write!(f, "{} invoices, median {median:.1} s, 99% {p99:.1} s, all {most:.1} s, ", self.invoices)?;
        write!(f, "{} answers of 429", self.throttled)
    }
}

//! Kwit's clock is set, and the networks' is not.

use std::sync::{Arc, Mutex};

use jiff::SignedDuration;
use kwit_core::{Channel, Clock, Environment, State, Uptime};
use kwit_engine::{CareFilter, Paging};
use kwit_sandbox::{Effect, Fault, KsefEffect, KsefRoute};
use kwit_store::{QuotaName, SecretKey, Store, testing::Database};
use tokio::time::{Instant, sleep};

use super::*;

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
const STEPS: [i64; 6] = [60, 3600, 86_400, -60, -3600, -86_400];

async fn world() -> World {
    let mut setup = Setup::default();
    setup.config.idle_poll = SECOND;
    World::new(setup).await
}

/// How long 40 invoices take, which is more than a minute's quota.
async fn time_for_a_backlog(step: i64, at: Duration) -> Duration {
    let (world, mut ids) = (world().await, Vec::new());
    for number in 0..40 {
        ids.push(world.submit(&number.to_string(), Mode::Online).await);
    }
    let (_node, start) = (world.start(), Instant::now());
    sleep(at).await;
    world.set_clock(SignedDuration::from_secs(step));
    for id in ids {
        assert_eq!(world.verdict(id, MINUTE * 5).await.invoice.state, State::Accepted, "a step of {step} s");
    }
    let ledger = world.sandbox.ledger().unwrap();
    assert!(ledger.calls.iter().all(|call| call.throttle.is_none()), "a step of {step} s earned a 429");
    assert_eq!(ledger.copies.len(), 40);
    start.elapsed()
}

#[tokio::test(start_paused = true)]
async fn a_backlog_keeps_its_pace() {
    let usual = time_for_a_backlog(0, SECOND).await;
    assert!(usual > MINUTE);
    // In the middle of a turn, and while the account waits for its quota.
    for at in [Duration::from_millis(1415), SECOND * 20] {
        for step in STEPS {
            let taken = time_for_a_backlog(step, at).await;
            assert!(taken.abs_diff(usual) < SECOND * 10, "{taken:?} after a step of {step} s at {at:?}");
        }
    }
}

/// Each of these makes an invoice wait for about half a minute.
#[tokio::test(start_paused = true)]
async fn a_pause_a_retry_wait_and_a_breaker_keep_their_length() {
    let faults = [
        Fault::new(Effect::Throttle { retry_after: 30 }).on(KsefRoute::SendInvoice),
        Fault::new(KsefEffect::InvoiceStatus { code: 550 }),
        Fault::new(Effect::FirewallBlock),
    ];
    for (fault, step) in faults.iter().flat_map(|fault| STEPS.map(|step| (fault, step))) {
        let world = world().await;
        world.sandbox.script(fault.clone().once()).unwrap();
        let (_node, id) = (world.start(), world.submit("1", Mode::Online).await);
        sleep(SECOND * 10).await;
        world.set_clock(SignedDuration::from_secs(step));
        for (wait, state) in [(15, State::Queued), (20, State::Accepted)] {
            sleep(SECOND * wait).await;
            assert_eq!(world.invoice(id).await.invoice.state, state, "{fault:?} and a step of {step} s");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_dead_nodes_lease_keeps_its_length() {
    for step in STEPS {
        let world = world().await;
        let (node, id) = (world.start(), world.submit("1", Mode::Online).await);
        sleep(Duration::from_millis(15)).await;
        drop(node);
        world.set_clock(SignedDuration::from_secs(step));
        let _node = kwit_simulation::Node::start(world.another_engine());
        for (wait, state) in [(55, State::Queued), (15, State::Accepted)] {
            sleep(SECOND * wait).await;
            assert_eq!(world.invoice(id).await.invoice.state, state, "a step of {step} s");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_care_list_and_the_deadline_stay() {
    for step in STEPS {
        let world = world().await;
        world.sandbox.script(Fault::new(KsefEffect::InvoiceStatus { code: 450 })).unwrap();
        let (_node, id) = (world.start(), world.submit("1", Mode::Online).await);
        let deadline = world.verdict(id, MINUTE).await.invoice.deadline_at;
        world.set_clock(SignedDuration::from_secs(step));
        let care = world.engine.care(ALL).list(CareFilter::default(), Paging::default()).await.unwrap();
        assert_eq!(Vec::from_iter(care.items.iter().map(|it| it.deadline_at)), [deadline], "{step} s");
    }
}

/// A machine whose time moves only when it is told to.
struct Machine(Mutex<(Timestamp, Uptime)>);

impl Clock for Machine {
    fn now(&self) -> Timestamp {
        self.0.lock().unwrap().0
    }

    fn steady(&self) -> Duration {
        self.0.lock().unwrap().1.elapsed
    }

    fn uptime(&self) -> Option<Uptime> {
        Some(self.0.lock().unwrap().1.clone())
    }
}

impl Machine {
    fn pass(&self, seconds: u32) {
        self.set_clock(seconds.into());
        self.0.lock().unwrap().1.elapsed += SECOND * seconds;
    }

    fn set_clock(&self, step: i64) {
        self.0.lock().unwrap().0 += SignedDuration::from_secs(step);
    }

    fn reboot(&self) {
        self.0.lock().unwrap().1 = Uptime { boot: "second".into(), elapsed: Duration::ZERO };
    }
}

#[tokio::test]
async fn processes_shift_once_between_them_and_across_restarts() {
    let (database, key) = (Database::sqlite(), SecretKey::generate().unwrap());
    let uptime = Uptime { boot: "first".into(), elapsed: MINUTE };
    let machine = Arc::new(Machine(Mutex::new((Setup::default().start, uptime))));
    let open = async || {
        let upgrade = kwit_store::testing::NO_UPGRADE;
        Store::open(&database.location, Environment::Sandbox, &key, machine.clone(), upgrade).await.unwrap()
    };
    let name =
        || QuotaName { channel: Channel::PlKsef, context: "".into(), egress: "".into(), group: "".into() };
    let seconds_left = async |store: &Store| {
        let until = store.read(move |tx| tx.quota(&name())).await.unwrap().unwrap().paused_until.unwrap();
        until.duration_since(store.now()).as_secs()
    };

    let (one, other) = (open().await, open().await);
    let pause = one.write(move |tx| {
        let quota = tx.lock_quota(&name(), &[])?;
        tx.pause_quota(quota.key, tx.now() + SECOND * 1000)
    });
    pause.await.unwrap();
    let mut left = 1000;
    for step in STEPS {
        machine.pass(10);
        machine.set_clock(step);
        left -= 10;
        assert_eq!(tokio::join!(seconds_left(&one), seconds_left(&other)), (left, left), "{step} s");
    }
    drop((one, other));

    for step in STEPS {
        machine.pass(10);
        machine.set_clock(step);
        // After a step back, the time for which Kwit was stopped is not counted.
        left -= if step > 0 { 10 } else { 0 };
        assert_eq!(seconds_left(&open().await).await, left, "{step} s while stopped");
    }

    // After a reboot only the wall clock tells how long the machine was down.
    machine.reboot();
    machine.set_clock(-3600);
    assert_eq!(seconds_left(&open().await).await, left);
    machine.pass(100);
    assert_eq!(seconds_left(&open().await).await, left - 100);
}

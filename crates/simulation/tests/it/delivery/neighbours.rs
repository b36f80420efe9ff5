//! What sellers and clients share, and what each has to itself. The seeds judge how long a healthy client waits.

use kwit_core::{ClientId, breaker::BreakerScope, waits::between};
use kwit_engine::{AlertFilter, AlertKind, ClientSettings, Paging, WaitReason};
use kwit_simulation::{SELLER, nip, romanian, token_credential};
use tokio::time::sleep;

use super::*;

const ERROR: Effect = Effect::HttpError { status: 500, html: false, after_effect: false };

async fn client(world: &World, name: &str) -> IntakeOptions {
    let client: ClientId = name.parse().unwrap();
    world.engine.clients(ALL).create(client.clone(), ClientSettings::default()).await.unwrap();
    IntakeOptions { client: Some(client), ..IntakeOptions::default() }
}

async fn reason(world: &World, id: InvoiceId) -> Option<WaitReason> {
    world.invoice(id).await.waiting.map(|it| it.reason)
}

async fn open_breakers(world: &World, client: Option<ClientId>) -> Vec<BreakerScope> {
    world.engine.monitoring(ALL).status(client).await.unwrap().breakers.iter().map(|it| it.scope).collect()
}

async fn breaker_alerts(world: &World) -> Vec<Option<ClientId>> {
    let alerts =
        world.engine.monitoring(ALL).alerts(AlertFilter::default(), Paging::default()).await.unwrap();
    alerts
        .items
        .into_iter()
        .filter(|it| it.kind == AlertKind::BreakerOpen)
        .map(|it| it.about.client)
        .collect()
}

#[tokio::test(start_paused = true)]
async fn a_seller_that_fails_alone_spends_its_tries_and_only_its_client_hears_of_it() {
    let world = world().await;
    let (_node, other) = (world.start(), client(&world, "other").await);
    world.sandbox.script(Fault::new(ERROR).on(Route::SendInvoice).for_context(nip(1))).unwrap();
    let failing = submit_for(&world, &nip(1), "FV/1").await;

    let (mut serial, mut reasons, mut breakers) = (0, Vec::new(), Vec::new());
    while state(&world, failing).await != State::DeadLetter {
        serial += 1;
        assert!(serial < 400, "it never spends its tries");
        let healthy = world.hand_in(fa3(SELLER, &format!("OK/{serial}"), world.today()), other.clone());
        accepted_within(&world, healthy.await.unwrap().invoice.id, SECOND * 5).await;
        reasons.extend(reason(&world, failing).await);
        breakers.extend(open_breakers(&world, None).await);
        assert_eq!(open_breakers(&world, other.client.clone()).await, []);
        sleep(SECOND * 25).await;
    }
    assert!(
        reasons.contains(&WaitReason::SellerFaults) && reasons.contains(&WaitReason::Retry),
        "{reasons:?}"
    );
    assert!(!breakers.is_empty() && breakers.iter().all(|&scope| scope == BreakerScope::Seller));
    assert_eq!(breaker_alerts(&world).await, [Some(ClientId::local())]);
}

#[tokio::test(start_paused = true)]
async fn a_true_outage_opens_one_breaker_at_once_and_costs_no_try() {
    let mut setup = Setup::default();
    // The first try that is spent would be the last.
    setup.config.retry_waits = Vec::new();
    let world = World::new(setup).await;
    let _node = world.start();
    for seller in 0..30 {
        accepted_within(&world, submit_for(&world, &nip(seller), "FV/1").await, MINUTE).await;
    }
    let (start, lasting) = (world.now(), jiff::SignedDuration::from_hours(1));
    world.sandbox.script(Fault::new(ERROR).lasting(lasting)).unwrap();
    let mut ids = Vec::new();
    for seller in 0..30 {
        ids.push(submit_for(&world, &nip(seller), "FV/2").await);
    }
    sleep(SECOND * 5).await;
    assert!(open_breakers(&world, None).await.contains(&BreakerScope::Host));
    sleep(MINUTE * 30).await;
    assert!(!open_breakers(&world, None).await.contains(&BreakerScope::Seller));
    assert_eq!(reason(&world, ids[29]).await, Some(WaitReason::Outage));

    for id in ids {
        accepted_within(&world, id, HOUR).await;
    }
    assert!(between(start, world.now()) < HOUR + MINUTE * 5);
    assert_eq!(breaker_alerts(&world).await, [None]);
    let failed = world.sandbox.ledger().unwrap().calls.iter().filter(|call| !call.faults.is_empty()).count();
    assert!(failed < 1000, "{failed} calls met the outage");
}

#[tokio::test(start_paused = true)]
async fn faults_cost_no_try_until_another_sellers_call_has_worked() {
    let mut setup = Setup::default();
    setup.config.retry_waits = vec![SECOND];
    let world = World::new(setup).await;
    let _node = world.start();
    world.sandbox.script(Fault::new(ERROR).on(Route::SendInvoice).times(4)).unwrap();
    let id = world.submit("FV/1", Mode::Online).await;
    assert_eq!(accepted_within(&world, id, HOUR).await.attempts.len(), 5);
}

#[tokio::test(start_paused = true)]
async fn a_firewall_that_dislikes_some_sellers_holds_up_no_other() {
    let world = world().await;
    let _node = world.start();
    for seller in (1..4).map(nip) {
        world
            .sandbox
            .script(Fault::new(Effect::FirewallBlock).on(Route::SendInvoice).for_context(&seller))
            .unwrap();
        submit_for(&world, &seller, "FV/1").await;
    }
    for serial in 0..12 {
        sleep(SECOND * 13).await;
        accepted_within(&world, world.submit(&format!("OK/{serial}"), Mode::Online).await, SECOND * 2).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_seller_whose_login_keeps_failing_shows_the_cause_and_raises_an_alert() {
    let world = world().await;
    let _node = world.start();
    world.sandbox.script(Fault::new(ERROR).on(Route::TokenLogin).for_context(SELLER)).unwrap();
    let id = world.submit("FV/1", Mode::Online).await;
    sleep(MINUTE * 3).await;
    assert_eq!(state_and_code(&world, id).await, (State::Queued, "network-fault".to_owned()));
    assert_eq!(breaker_alerts(&world).await, [Some(ClientId::local())]);
}

#[tokio::test(start_paused = true)]
async fn all_sellers_go_soon_after_the_probe_that_works() {
    let world = World::new(Setup { latency: SECOND / 10, ..Setup::default() }).await;
    let (_node, other) = (world.start(), client(&world, "other").await);
    world.sandbox.script(Fault::new(ERROR).lasting(jiff::SignedDuration::from_secs(10))).unwrap();
    let (start, mut ids) = (world.now(), Vec::new());
    for seller in 0..20 {
        ids.push(submit_for(&world, &nip(seller), "FV/1").await);
    }
    sleep(SECOND * 5).await;
    // The faults of one client's sellers are no news of an outage for the others.
    assert_eq!(open_breakers(&world, Some(ClientId::local())).await, [BreakerScope::Host]);
    assert_eq!(open_breakers(&world, other.client).await, []);
    for id in ids {
        accepted_within(&world, id, HOUR).await;
    }
    assert!(between(start, world.now()) < SECOND * 50, "{}", world.now());
}

#[tokio::test(start_paused = true)]
async fn a_crowd_logs_in_at_the_pace_of_the_quota_with_the_nearest_deadline_first() {
    const SELLERS: usize = 200;
    let world = world().await;
    let yesterday = world.today().yesterday().unwrap();
    let mut ids = Vec::new();
    for seller in 0..SELLERS {
        let issued = if seller < SELLERS / 2 { world.today() } else { yesterday };
        ids.push(world.hand_in(fa3(&nip(seller), "FV/1", issued), online()).await.unwrap().invoice.id);
    }
    assert_eq!(reason(&world, ids[0]).await, Some(WaitReason::NoWorker));
    let _node = world.start();
    sleep(SECOND * 3).await;
    assert_eq!(reason(&world, ids[SELLERS / 2 - 1]).await, Some(WaitReason::SharedQuota));
    let mut accepted_at = Vec::new();
    for id in ids {
        accepted_at.push(accepted_within(&world, id, MINUTE).await.invoice.accepted_at);
    }

    // The first few are through before there is a line.
    let (later, sooner) = accepted_at.split_at(SELLERS / 2);
    let last_of_the_sooner = sooner.iter().max().unwrap();
    let early = later.iter().filter(|&at| at < last_of_the_sooner).count();
    assert!(early <= 2 * world.setup.config.concurrency, "{early} went before their turn");

    let ledger = world.sandbox.ledger().unwrap();
    let logins: Vec<_> = ledger.calls.iter().filter(|it| it.group.as_deref() == Some("anonymous")).collect();
    let pace = logins.len() as f64 / between(logins[0].at, logins[logins.len() - 1].at).as_secs_f64();
    assert!(
        logins.len() <= SELLERS * 5 + 32 && pace >= 54.0 * 0.9,
        "{} calls, {pace} a second",
        logins.len()
    );
    assert_eq!(world.sandbox.totals().unwrap().throttled, 0);
}

#[tokio::test(start_paused = true)]
async fn clients_take_turns_at_anafs_quota_for_the_address() {
    let mut setup = Setup::default();
    // It leaves 50 calls a minute.
    setup.config.headroom = 0.95;
    let world = World::new(setup).await;
    let (_node, other) = (world.start(), client(&world, "other").await);
    let invoice = |seller, number: &str| romanian::invoice(&romanian::cif(seller), number, world.today());
    for seller in 0..150 {
        world.hand_in(invoice(seller, "N-1").into_bytes(), IntakeOptions::default()).await.unwrap();
    }
    sleep(SECOND * 10).await;
    let id = world.hand_in(invoice(999, "N-2").into_bytes(), other).await.unwrap().invoice.id;
    sleep(SECOND).await;
    assert_eq!(reason(&world, id).await, Some(WaitReason::SharedQuota));
    sleep(MINUTE).await;
    assert_ne!(state(&world, id).await, State::Queued);
}

#[tokio::test(start_paused = true)]
async fn a_backlog_is_blocked_and_resumed_in_steps() {
    let mut setup = Setup::default();
    setup.config.environment = kwit_core::Environment::Test;
    let world = World::new(setup).await;
    let count = async |state| world.engine.monitoring(ALL).summary(None, false).await.unwrap().states[&state];
    for serial in 0..600 {
        world.submit(&format!("FV/{serial}"), Mode::Auto).await;
    }
    let credentials = world.engine.credentials(ALL);
    credentials.put(None, token_credential(SELLER)).await.unwrap();
    assert_eq!(count(State::Queued).await, 600);

    // A worker finishes what a crash has left.
    let id = credentials.list(None, Paging::default()).await.unwrap().items[0].id;
    let cut_short = async { while count(State::Blocked).await == 0 {} };
    tokio::select! {
        biased;
        () = cut_short => {}
        _ = credentials.remove(id) => panic!("it was done in one step"),
    }
    assert!(count(State::Queued).await > 0);
    let node = world.start();
    sleep(SECOND).await;
    assert_eq!(count(State::Blocked).await, 600);
    node.stop().await;
    credentials.put(None, token_credential(SELLER)).await.unwrap();

    let refusal = world.sandbox.script(Fault::new(Effect::LoginStatus { code: 450 })).unwrap();
    let _node = world.start();
    sleep(SECOND * 5).await;
    assert_eq!(count(State::Blocked).await, 600);

    world.sandbox.clear_fault(refusal).unwrap();
    let id = credentials.list(None, Paging::default()).await.unwrap().items[0].id;
    credentials.test(id).await.unwrap();
    sleep(MINUTE).await;
    assert_eq!(count(State::Accepted).await, 600);
}

#[tokio::test(start_paused = true)]
async fn an_invoice_says_what_it_waits_for() {
    let world = world().await;
    let _node = world.start();
    let mut last = None;
    for serial in 0..30 {
        last = Some(world.submit(&format!("FV/{serial}"), Mode::Online).await);
    }
    let last = last.unwrap();
    assert_eq!(reason(&world, last).await, Some(WaitReason::Turn));
    sleep(SECOND * 20).await;
    let waiting = world.invoice(last).await.waiting.unwrap();
    assert!(waiting.reason == WaitReason::Quota && waiting.until > Some(world.now()), "{waiting:?}");
    assert_eq!(accepted_within(&world, last, MINUTE * 2).await.waiting, None);

    script_once(&world, Effect::Throttle { retry_after: 600 }, Route::SendInvoice);
    let paused = world.submit("FV/PAUSED", Mode::Online).await;
    sleep(MINUTE).await;
    let waiting = world.invoice(paused).await.waiting.unwrap();
    assert!(
        waiting.reason == WaitReason::Pause && waiting.until > Some(world.now() + MINUTE * 8),
        "{waiting:?}"
    );
}

#[tokio::test(start_paused = true)]
async fn more_slow_clients_than_workers_hold_up_no_other() {
    let mut setup = Setup::default();
    // The channel then has eight workers.
    setup.config.concurrency = 2;
    let world = World::new(setup).await;
    let _node = world.start();
    accepted_within(&world, world.submit("OK/first", Mode::Online).await, MINUTE).await;
    for seller in 1..=24 {
        let slow = Fault::new(Effect::SlowReply { by: jiff::SignedDuration::from_secs(25) });
        world.sandbox.script(slow.on(Route::SendInvoice).for_context(nip(seller))).unwrap();
        let options = client(&world, &format!("slow-{seller}")).await;
        for serial in 0..5 {
            world
                .hand_in(fa3(&nip(seller), &format!("FV/{serial}"), world.today()), options.clone())
                .await
                .unwrap();
        }
    }
    for serial in 0..10 {
        accepted_within(&world, world.submit(&format!("OK/{serial}"), Mode::Online).await, SECOND * 5).await;
        sleep(SECOND * 7).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_client_logs_in_at_once_beside_another_clients_crowd() {
    let world = World::new(Setup { latency: SECOND / 25, ..Setup::default() }).await;
    let (_node, other) = (world.start(), client(&world, "other").await);
    for seller in 1..=120 {
        submit_for(&world, &nip(seller), "FV/1").await;
    }
    sleep(SECOND / 2).await;
    let taken = world.hand_in(fa3(SELLER, "OK/1", world.today()), other).await.unwrap();
    accepted_within(&world, taken.invoice.id, SECOND * 2).await;
}

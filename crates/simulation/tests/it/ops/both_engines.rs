//! The queries behind all this, on SQLite and on PostgreSQL, in real time.

use jiff::Timestamp;
use kwit_core::{Environment, State};
use kwit_engine::{CareKind, Config, DeliveryState, EventFilter, EventKind, Replay};
use kwit_sandbox::{Announcement, KsefRoute as Route, Outage};
use kwit_simulation::token_credential;
use kwit_store::{SecretKey, Store, on_both_engines, testing::Database};

use super::*;

on_both_engines!(care_and_alerts, webhooks_and_events, outages_and_overview, rarely_reached_queries);

async fn world(database: &Database, environment: Environment) -> World {
    let config = Config { idle_poll: SECOND / 20, webhooks_allow_private: true, ..Config::new(environment) };
    World::new(Setup {
        location: database.location.clone(),
        start: Timestamp::now(),
        config,
        ..Setup::default()
    })
    .await
}

async fn until(condition: impl AsyncFn() -> bool) {
    let start = Instant::now();
    while !condition().await {
        assert!(start.elapsed() < MINUTE, "it never happened");
        sleep(SECOND / 20).await;
    }
}

async fn care_and_alerts(database: Database) {
    let world = world(&database, Environment::Test).await;
    let (engine, acme) = (&world.engine, new_client(&world, "acme").await);
    let credential = engine.credentials(ALL).put(None, token_credential(SELLER)).await.unwrap().id;
    world.sandbox.script(Fault::new(Effect::LoginStatus { code: 450 }).once()).unwrap();
    engine.credentials(ALL).test(credential).await.unwrap();
    let mut expected = vec![format!("credential-{credential}")];
    for (client, days) in [("acme", 0), ("local", 20), ("acme", 40)] {
        let id = submit(&world, client, "A".repeat(days + 1).as_str(), days_ago(&world, days as i64)).await;
        expected.insert(1, format!("invoice-{id}"));
    }

    let (mut listed, mut paging) = (Vec::new(), Some(Paging::first(1)));
    while let Some(wanted) = paging {
        let page = engine.care(ALL).list(CareFilter::default(), wanted).await.unwrap();
        listed.extend(page.items.into_iter().map(|entry| entry.id));
        paging = page.next.map(|cursor| Paging { cursor: Some(cursor), limit: Some(1) });
    }
    assert_eq!(listed, expected);
    let count = async |tenant: &TenantScope, filter| {
        engine.care(tenant).list(filter, Paging::default()).await.unwrap().items.len()
    };
    assert_eq!(count(&TenantScope::Client(acme.clone()), CareFilter::default()).await, 2);
    assert_eq!(count(ALL, CareFilter { kind: Some(CareKind::Blocked), ..Default::default() }).await, 3);
    assert_eq!(count(ALL, CareFilter { code: Some("no-credential".into()), ..Default::default() }).await, 2);
    let counts = engine.care(ALL).counts(None).await.unwrap();
    assert_eq!((counts.total, counts.clients[&acme], counts.kinds[&CareKind::Credential]), (4, 2, 1));

    let _nodes = [engine, &world.another_engine()].map(Attendant::alone);
    for (kind, raised) in
        [(AlertKind::CareNeeded, 2), (AlertKind::DeadlinePassed, 2), (AlertKind::CredentialRefused, 1)]
    {
        until(async || alerts(&world, kind).await.len() == raised).await;
    }
    let retried = engine.care(ALL).retry(CareFilter::default(), decision()).await.unwrap();
    assert_eq!((retried.retried, retried.skipped), (2, 2));
    assert_eq!(count(ALL, CareFilter { kind: Some(CareKind::Late), ..Default::default() }).await, 1);
}

async fn webhooks_and_events(database: Database) {
    let (world, receivers) = (world(&database, Environment::Sandbox).await, Receivers::default());
    let (engine, acme) = (&world.engine, new_client(&world, "acme").await);
    cancelled(&world, "acme", "early").await;
    let kept = engine.webhooks(ALL).events(EventFilter::default(), Paging::default()).await.unwrap().cursor;
    let (own, all) = (hook(&world, "own", "acme").await.about.id, hook(&world, "all", "*").await.about.id);
    engine.webhooks(ALL).rotate_secret(own).await.unwrap();
    let _nodes = [engine, &world.another_engine()].map(|engine| Attendant::start(engine, &receivers));
    receivers.answer(|request| status(if request.url == url("all") { 200 } else { 500 }));
    for (client, number) in [("acme", "A"), ("local", "B"), ("local", "C")] {
        cancelled(&world, client, number).await;
    }
    let log =
        async |id, state| engine.webhooks(ALL).deliveries(id, state, Paging::default()).await.unwrap().items;
    until(async || log(all, Some(DeliveryState::Delivered)).await.len() == 3).await;
    until(async || log(own, Some(DeliveryState::Pending)).await.iter().any(|it| !it.tries.is_empty())).await;
    assert_eq!(receivers.heard_by("all").len(), 3);

    receivers.answer(|_| status(200));
    let replays = [
        (own, Replay::default(), 1),
        (own, Replay { since: Some(Timestamp::UNIX_EPOCH), delivery: None }, 2),
        (all, Replay { delivery: Some(log(all, None).await[0].id.clone()), since: None }, 1),
    ];
    for (id, replay, queued) in replays {
        assert_eq!(engine.webhooks(ALL).replay(id, replay).await.unwrap().queued, queued);
    }
    until(async || {
        log(own, Some(DeliveryState::Delivered)).await.len() == 2 && receivers.heard_by("all").len() == 4
    })
    .await;
    assert_eq!(log(own, Some(DeliveryState::Failed)).await, []);

    let filter = EventFilter { client: Some(ClientId::local()), kind: Some(EventKind::InvoiceCancelled) };
    let from = async |cursor| {
        engine.webhooks(ALL).events(filter.clone(), Paging { cursor: Some(cursor), limit: Some(1) }).await
    };
    let first = from(kept).await.unwrap();
    let second = from(first.next.unwrap()).await.unwrap();
    assert!(first.items[0].data.get().contains("\"B\"") && second.items[0].data.get().contains("\"C\""));
    assert!(second.next.is_none() && from(second.cursor).await.unwrap().items.is_empty());
    assert_eq!(from("x".to_owned()).await.unwrap_err().slug(), "bad-cursor");

    assert_eq!(engine.webhooks(ALL).list(Some(acme), Paging::default()).await.unwrap().items.len(), 1);
    engine.webhooks(ALL).remove(own).await.unwrap();
    assert_eq!(engine.webhooks(ALL).list(None, Paging::default()).await.unwrap().items[0].id, all);
}

async fn outages_and_overview(database: Database) {
    let world = world(&database, Environment::Sandbox).await;
    let (engine, node) = (&world.engine, world.start());
    let accepted = submit(&world, "local", "accepted late", days_ago(&world, 14)).await;
    assert_eq!(world.verdict(accepted, MINUTE).await.invoice.state, State::Accepted);
    world
        .sandbox
        .script(Fault::new(Effect::Throttle { retry_after: 900_000_000 }).on(Route::SendInvoice))
        .unwrap();
    let waiting = world.submit("waiting", Mode::Online).await;
    until(async || alerts(&world, AlertKind::Throttled).await.len() == 1).await;
    node.stop().await;

    let start = Some(world.now() - HOUR * 24 * 15);
    world
        .sandbox
        .announce(Announcement { category: Outage::Failure, start, end: None, event_id: None })
        .unwrap();
    let _duties = Attendant::alone(engine);
    for id in [accepted, waiting] {
        until(async || world.invoice(id).await.invoice.extended_deadline_at.is_some()).await;
    }
    until(async || !alerts(&world, AlertKind::BacklogAtRisk).await.is_empty()).await;

    let nearest = engine.monitoring(ALL).nearest_deadlines(None, 5).await.unwrap();
    assert_eq!(Vec::from_iter(nearest.iter().map(|it| it.id)), [waiting]);
    for (client, expected) in [("local", 1), ("acme", 0)] {
        let intervals = engine.monitoring(ALL).throughput(client.parse().ok()).await.unwrap().intervals;
        assert_eq!((intervals.len(), intervals[94].accepted + intervals[95].accepted), (96, expected));
    }
    let metrics = engine.monitoring(ALL).metrics().await.unwrap();
    assert!(metrics.contains(r#"kwit_announced_outage{environment="sandbox",channel="PL-KSEF"} 1"#));
}

/// Those that only days of waiting lead to. What they do is tested in virtual time.
async fn rarely_reached_queries(database: Database) {
    let (key, clock) = (SecretKey::generate().unwrap(), Arc::new(kwit_engine::SystemClock));
    let store =
        Store::open(&database.location, Environment::Test, &key, clock, kwit_store::testing::NO_UPGRADE)
            .await
            .unwrap();
    let more = store.write(|tx| {
        tx.give_up_deliveries(kwit_store::WebhookKey(1), tx.now())?;
        tx.release_jobs(kwit_core::Id::new(tx.now(), &kwit_engine::SystemRandom))?;
        tx.forget_old_alerts()?;
        tx.forget_old_throughput()?;
        tx.forget_old_idempotency_keys()?;
        tx.forget_old_events()
    });
    assert!(!more.await.unwrap());
}

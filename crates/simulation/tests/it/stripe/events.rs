//! Repeats, order, filters and Stripe's test mode.

use std::time::Duration;

use kwit_core::{ClientId, Environment};
use kwit_engine::{Config, SourceState::*, TenantScope};
use kwit_sandbox::{StripeEvent, StripeRoute as Route};
use kwit_simulation::Setup;
use kwit_store::{on_both_engines, testing::Database};
use serde_json::json;

use super::{ALL, STRIPE, Shop, decision, objects::*, serve, shows, stopped, with};

on_both_engines!(repeated_and_reversed_events_on_two_nodes_file_each_document_once);

async fn repeated_and_reversed_events_on_two_nodes_file_each_document_once(database: Database) {
    let mut setup =
        Setup { location: database.location.clone(), start: jiff::Timestamp::now(), ..Setup::default() };
    setup.config.idle_poll = Duration::from_millis(50);
    let shop = Shop::on(setup, json!({"write_back": true})).await;
    let _nodes = [shop.serve(), serve(shop.world.another_engine())];
    let invoice = shop.put(with(plain("in_1"), json!({"currency": "eur"}))).unwrap();
    let note = shop.put(with(half_back("cn_1", "in_1"), json!({"currency": "eur"}))).unwrap();
    let twin = StripeEvent { body: invoice.body.replace("evt_", "evt_twin") };
    shop.deliver(&note).await;
    futures_util::future::join_all(
        [&note, &invoice, &invoice, &twin, &note].map(|event| shop.deliver(event)),
    )
    .await;

    let engine = &shop.world.engine;
    for (id, path) in [("in_1", "invoices/in_1"), ("cn_1", "credit_notes/cn_1")] {
        let document = shop.until(id, |it| it.written_back).await;
        let filed = shop.world.invoice(document.invoice_id.unwrap()).await.invoice;
        assert_eq!(shop.metadata(path).await["ksef_number"], filed.network_id.unwrap());
        assert_eq!(filed.external_id.as_deref(), Some(id));
    }
    shop.deliver(&invoice).await;
    shop.retry("in_1").await;
    let (_, mut events) =
        engine.sources(ALL).document(ClientId::local(), STRIPE, "in_1".to_owned()).await.unwrap();
    events.sort_by_key(Vec::len);
    assert_eq!(events, [invoice.body.as_bytes(), twin.body.as_bytes()]);

    // The remaining queries, on this engine too.
    stopped(&shop.issue(with(plain("in_2"), json!({"total": 1}))).await, Blocked, "totals-differ");
    let caught = engine.sources(ALL).catch_up(ClientId::local(), STRIPE, Default::default()).await.unwrap();
    assert_eq!((caught.known, caught.unfinished.len()), (3, 1));
    engine.sources(ALL).await_documents(ClientId::local(), STRIPE).await.unwrap();
    assert_eq!(
        engine.monitoring(ALL).alerts(Default::default(), Default::default()).await.unwrap().items.len(),
        1
    );
    assert_eq!((shop.care().await.len(), engine.care(ALL).counts(None).await.unwrap().total), (1, 1));
    for (client, state, count) in [(None, None, 3), (Some(ClientId::local()), Some(Taken), 2)] {
        let listed = engine.sources(ALL).documents(
            STRIPE,
            kwit_engine::SourceFilter { client, state },
            Default::default(),
        );
        assert_eq!(listed.await.unwrap().items.len(), count);
    }
    stopped(&shop.issue(with(plain("in_2"), json!({"status": "void"}))).await, Skipped, "voided");
    assert_eq!(shop.sent(), ["cn_1", "in_1"]);
}

#[tokio::test(start_paused = true)]
async fn what_is_skipped_says_why_and_stays_so_until_it_is_run_again() {
    let shop = Shop::open(json!({"start_date": "2027-02-02"})).await;
    let _node = shop.serve();
    let changed = |id, changes| with(plain(id), changes);
    let subscription = json!({"metadata": {"KWIT_SKIP": "True"}});
    for (object, code) in [
        (changed("early", json!({"effective_at": at("2027-02-01T22:59:59Z")})), "before-start-date"),
        (to(plain("consumer"), "PL", None), "consumer"),
        (invoice("free", vec![discounted(line(1, 100, tax("pl23", 0)), 100)], 0, 0), "zero-total"),
        (changed("out", json!({"metadata": {"kwit_skip": "1"}})), "opted-out"),
        (changed("out_new", json!({"parent": {"subscription_details": subscription}})), "opted-out"),
        (old(changed("out", json!({"subscription_details": subscription}))), "opted-out"),
        (changed("theirs", json!({"issuer": {"type": "account"}})), "connected-account"),
        (half_back("cn", "consumer"), "original-skipped"),
    ] {
        stopped(&shop.issue(object).await, Skipped, code);
    }
    shop.file(changed("midnight", json!({"effective_at": at("2027-02-01T23:00:00Z")}))).await;
    assert!(shop.care().await.is_empty());

    shop.connect(json!({"file_consumers": true, "file_zero_totals": true})).await.unwrap();
    stopped(&shop.read("consumer").await, Skipped, "consumer");
    shows(&shop.accepted(&shop.retry("free").await).await, "P_15=0.00; P_12=23");
    shop.retry("consumer").await;
    shop.accepted(&shop.until("cn", |it| it.state == Taken).await).await;
    assert_eq!(shop.sent(), ["cn", "consumer", "free", "midnight"]);
}

#[tokio::test(start_paused = true)]
async fn a_late_event_does_not_file_what_has_since_been_voided_or_opted_out() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    let finalized = ["a", "b", "c"].map(|id| shop.put(plain(id)).unwrap());
    shop.issue(with(plain("a"), json!({"status": "void"}))).await;
    shop.put(with(plain("b"), json!({"status": "void"})));
    shop.put(with(plain("c"), json!({"metadata": {"kwit_skip": "true"}})));
    for (event, (id, code)) in finalized.iter().zip([("a", "voided"), ("b", "voided"), ("c", "opted-out")]) {
        shop.deliver(event).await;
        stopped(&shop.read(id).await, Skipped, code);
    }
}

#[tokio::test(start_paused = true)]
async fn production_takes_nothing_from_test_mode() {
    let config = Config { idle_poll: Duration::from_secs(120), ..Config::new(Environment::Production) };
    let shop = Shop::on(Setup { config, ..Setup::default() }, json!({"api_key": "rk_live_1"})).await;
    let _node = shop.serve();
    assert!(shop.connect(json!({})).await.unwrap_err().to_string().contains("test-mode key"));

    stopped(&shop.issue(plain("in_test")).await, Skipped, "test-mode");
    stopped(&shop.issue(half_back("cn_test", "in_unseen")).await, Skipped, "test-mode");
    stopped(&shop.retry("in_test").await, Skipped, "test-mode");
    assert_eq!(shop.calls(Route::StripeDocument), 0);
    shop.put(plain("in_listed"));
    shop.world.engine.sources(ALL).catch_up(ClientId::local(), STRIPE, Default::default()).await.unwrap();
    stopped(&shop.read("in_listed").await, Skipped, "test-mode");
    assert_eq!(shop.issue(with(plain("in_live"), json!({"livemode": true}))).await.state, Taken);
}

#[tokio::test(start_paused = true)]
async fn a_test_system_takes_nothing_from_live_mode() {
    for environment in [Environment::Test, Environment::Demo] {
        let config = Config { idle_poll: Duration::from_secs(120), ..Config::new(environment) };
        let shop = Shop::on(Setup { config, ..Setup::default() }, json!({})).await;
        let _node = shop.serve();
        assert!(
            shop.connect(json!({"api_key": "rk_live_1"})).await.unwrap_err().to_string().contains("live key")
        );

        let live = |id| with(plain(id), json!({"livemode": true}));
        stopped(&shop.issue(live("in_heard")).await, Skipped, "live-mode");
        shop.put(live("in_listed"));
        shop.world.engine.sources(ALL).catch_up(ClientId::local(), STRIPE, Default::default()).await.unwrap();
        stopped(&shop.read("in_listed").await, Skipped, "live-mode");
        assert_eq!(shop.issue(plain("in_test")).await.state, Taken);
    }
}

#[tokio::test(start_paused = true)]
async fn settings_that_cannot_work_are_refused_without_quoting_a_secret() {
    let shop = Shop::open(json!({})).await;
    for (changes, words) in [
        (json!({"start_date": null}), "start_date"),
        (json!({"api_key": "pk_hidden"}), "api_key"),
        (json!({"signing_secret": "whsec_ hidden"}), "signing_secret"),
        (json!({"consumers": true}), "consumers"),
        (json!({"seller": null}), "seller"),
        (json!({"seller": {"tax_id": "PL9999999999"}}), "name"),
        (json!({"untaxed": {"poland": "exempt"}}), "vat_exemption"),
        (json!({"untaxed": {"poland": "standard"}}), "untaxed"),
    ] {
        let error = shop.connect(changes).await.unwrap_err().to_string();
        assert!(error.contains(words) && !error.contains("hidden"), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_reaches_nothing_of_anothers() {
    let shop = Shop::open(json!({})).await;
    let (_node, engine) = (shop.serve(), &shop.world.engine);
    let id = shop.issue(with(plain("in_1"), json!({"total": 1}))).await.id;
    let (other, owner) = (&TenantScope::Client("other".parse().unwrap()), ClientId::local);
    for error in [
        engine.sources(other).connect(owner(), STRIPE, json!({})).await.err(),
        engine.sources(other).settings(owner(), STRIPE).await.err(),
        engine.sources(other).disconnect(owner(), STRIPE).await.err(),
        engine.sources(other).catch_up(owner(), STRIPE, Default::default()).await.err(),
        engine.sources(other).document(owner(), STRIPE, id.clone()).await.err(),
        engine.sources(other).retry(owner(), STRIPE, id.clone(), decision()).await.err(),
        engine.sources(other).resolve(owner(), STRIPE, id.clone(), decision()).await.err(),
    ] {
        assert_eq!(error.map(|it| it.slug()), Some("not-found"));
    }
    let listed = engine.sources(other).documents(STRIPE, Default::default(), Default::default());
    assert!(listed.await.unwrap().items.is_empty());
    assert!(engine.care(other).list(Default::default(), Default::default()).await.unwrap().items.is_empty());
    assert_eq!(engine.care(other).retry(Default::default(), decision()).await.unwrap().retried, 0);
    assert_eq!(shop.care().await.len(), 1);
}

//! Documents whose events never came.

use std::time::Duration;

use kwit_core::ClientId;
use kwit_engine::{AlertKind, CatchUp, SourceState::*};
use kwit_sandbox::{Effect, Fault, StripeRoute as Route};
use serde_json::json;
use tokio::time::sleep;

use super::{ALL, STRIPE, Shop, objects::*, serve, stopped, with};

/// Each found document as `id state`, sorted.
async fn catch_up(shop: &Shop, how: CatchUp) -> Vec<String> {
    let caught = shop.world.engine.sources(ALL).catch_up(ClientId::local(), STRIPE, how).await.unwrap();
    let mut found: Vec<_> = caught.documents.iter().map(|it| format!("{} {}", it.id, it.state)).collect();
    found.sort();
    found
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_foretells_and_a_real_one_files_once() {
    let shop = Shop::open(json!({"start_date": "2027-02-01"})).await;
    let (_node, engine) = (shop.serve(), &shop.world.engine);
    shop.file(plain("heard")).await;
    let others = [
        to(plain("consumer"), "PL", None),
        with(plain("wrong"), json!({"total": 1})),
        half_back("cn", "missed"),
    ];
    // The later pages hold what matters.
    let early = (0..120)
        .map(|i| with(plain(&format!("early{i}")), json!({"effective_at": at("2027-01-01T12:00:00Z")})));
    [plain("missed")].into_iter().chain(others).chain(early).for_each(|object| drop(shop.put(object)));

    let dry = CatchUp { dry_run: true, ..CatchUp::default() };
    assert_eq!(
        catch_up(&shop, dry).await,
        ["cn waiting", "consumer skipped", "missed taken", "wrong blocked"]
    );
    sleep(Duration::from_secs(600)).await;
    let noted = engine.sources(ALL).documents(STRIPE, Default::default(), Default::default()).await.unwrap();
    assert_eq!((noted.items.len(), shop.sent().len()), (1, 1));

    assert_eq!(catch_up(&shop, CatchUp::default()).await.len(), 4);
    engine.sources(ALL).await_documents(ClientId::local(), STRIPE).await.unwrap();
    assert_eq!(shop.sent(), ["cn", "heard", "missed"]);
    assert!(catch_up(&shop, CatchUp::default()).await.is_empty());

    shop.connect(json!({"start_date": "2027-02-01", "file_consumers": true})).await.unwrap();
    shop.read("wrong").await;
    assert!(catch_up(&shop, dry).await.is_empty());
    assert_eq!(catch_up(&shop, CatchUp { include_skipped: true, ..dry }).await, ["consumer taken"]);
}

#[tokio::test(start_paused = true)]
async fn later_runs_read_only_the_events_and_find_old_drafts_and_voids() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    shop.put(with(plain("slow"), json!({"status": "draft"})));
    shop.file(plain("filed")).await;
    sleep(Duration::from_secs(3 * 3600)).await;
    assert!(catch_up(&shop, CatchUp::default()).await.is_empty());

    shop.put(plain("slow"));
    shop.put(with(plain("filed"), json!({"status": "void"})));
    let before = shop.calls(Route::StripeList);
    assert_eq!(catch_up(&shop, CatchUp::default()).await, ["filed pending", "slow pending"]);
    assert_eq!(shop.calls(Route::StripeList) - before, 1);
    stopped(&shop.read("filed").await, Blocked, "voided-after-filing");
    shop.accepted(&shop.read("slow").await).await;
}

#[tokio::test(start_paused = true)]
async fn a_later_start_date_hides_no_voiding_of_what_was_filed() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    shop.file(plain("filed")).await;
    shop.connect(json!({"start_date": "2027-03-01"})).await.unwrap();
    for id in ["filed", "unknown"] {
        shop.put(with(plain(id), json!({"status": "void"})));
    }
    assert_eq!(catch_up(&shop, CatchUp::default()).await, ["filed pending"]);
    stopped(&shop.read("filed").await, Blocked, "voided-after-filing");
}

#[tokio::test(start_paused = true)]
async fn a_disabled_clients_documents_wait_until_it_is_enabled() {
    let shop = Shop::open(json!({})).await;
    let (_node, engine) = (shop.serve(), &shop.world.engine);
    let set_disabled = async |disabled| {
        let settings = kwit_engine::ClientSettings { disabled: Some(disabled), ..Default::default() };
        engine.clients(ALL).update(ClientId::local(), settings).await.unwrap();
    };
    set_disabled(true).await;
    let calls = shop.world.sandbox.totals().unwrap().calls;
    let refused = engine.sources(ALL).catch_up(ClientId::local(), STRIPE, CatchUp::default()).await;
    assert_eq!(
        (refused.unwrap_err().slug(), shop.world.sandbox.totals().unwrap().calls),
        ("client-disabled", calls)
    );
    shop.deliver(&shop.put(plain("heard")).unwrap()).await;
    sleep(Duration::from_secs(3600)).await;
    assert_eq!((shop.document("heard").await.state, shop.calls(Route::StripeTaxRate)), (Pending, 0));

    set_disabled(false).await;
    shop.accepted(&shop.read("heard").await).await;
}

#[tokio::test(start_paused = true)]
async fn servers_catch_up_once_an_hour_and_the_month_waits_for_that() {
    let shop = Shop::open(json!({"start_date": "2027-01-01"})).await;
    let (_nodes, engine) = ([shop.serve(), serve(shop.world.another_engine())], &shop.world.engine);
    shop.put(with(plain("missed"), json!({"effective_at": at("2027-01-31T12:00:00Z")})));
    let is_unchecked = async || {
        let report = engine.books(ALL).known_month_end(None, "2027-01".parse().unwrap()).await.unwrap();
        report.reasons.iter().any(|it| it.code == "source-not-checked")
    };
    sleep(Duration::from_secs(55 * 60)).await;
    assert!(is_unchecked().await && shop.sent().is_empty());
    sleep(Duration::from_secs(15 * 60)).await;
    assert!(!is_unchecked().await);
    assert_eq!(shop.sent(), ["missed"]);

    let before = shop.calls(Route::StripeList);
    shop.put(plain("later"));
    sleep(Duration::from_secs(10 * 3600)).await;
    assert_eq!(shop.sent(), ["later", "missed"]);
    assert!((9..=10).contains(&(shop.calls(Route::StripeList) - before)));
}

#[tokio::test(start_paused = true)]
async fn a_server_that_cannot_catch_up_says_so() {
    let refusal = Effect::Exception { code: 403, after_effect: false };
    for (effect, at_first, code) in
        [(refusal, 1, "stripe-key-refused"), (Effect::Refuse, 0, "network-unavailable")]
    {
        let shop = Shop::open(json!({})).await;
        let (_node, engine) = (shop.serve(), &shop.world.engine);
        let told_after = async |minutes: u64| {
            sleep(Duration::from_secs(minutes * 60)).await;
            let alerts = engine.monitoring(ALL).alerts(Default::default(), Default::default()).await.unwrap();
            let failures = alerts.items.into_iter().filter(|it| it.kind == AlertKind::CatchUpFailed);
            Vec::from_iter(failures.filter_map(|it| it.about.code))
        };
        assert_eq!(told_after(70).await, [""; 0]);
        shop.world.sandbox.script(Fault::new(effect).on(Route::StripeList)).unwrap();
        assert_eq!(told_after(70).await.len(), at_first);
        assert_eq!(told_after(300).await, [code]);
    }
}

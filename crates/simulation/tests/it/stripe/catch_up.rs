//! Documents whose events never came.

use std::time::Duration;

use kwit_core::ClientId;
use kwit_engine::{CatchUp, SourceState::*};
use kwit_sandbox::StripeRoute as Route;
use serde_json::json;
use tokio::time::sleep;

use super::{ALL, STRIPE, Shop, objects::*, stopped, with};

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

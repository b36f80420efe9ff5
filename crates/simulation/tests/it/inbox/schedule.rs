//! When Kwit asks, for what, and how.

use kwit_core::{Mode, State, connector::InboxRole, waits::between};

use super::*;

#[tokio::test(start_paused = true)]
async fn a_first_sync_reaches_back_a_year_through_cut_packages() {
    let world = world().await;
    supply(&world, "A", 90, DAY * 360);
    world.sandbox.script(small_exports(20)).unwrap();
    let (_node, started) = (world.start(), world.now());
    let status = settled(&world).await;
    assert_eq!((status.state, status.last_run_received), (SyncState::Idle, 90));
    assert!(status.complete_until >= Some(started));
    assert!(calls(&world, Route::ExportPart).len() > calls(&world, Route::StartExport).len());
    assert_complete(&world).await;
}

#[tokio::test(start_paused = true)]
async fn each_role_is_exported_no_more_often_than_every_quarter_of_an_hour() {
    let world = World::new(Setup { record_exchanges: true, ..Setup::default() }).await;
    let credential = NewCredential { sync_roles: Some(InboxRole::ALL.to_vec()), ..syncing(BUYER) };
    world.engine.credentials(ALL).put(None, credential).await.unwrap();
    let _node = world.start();
    sleep(HOUR * 2).await;
    let before = calls(&world, Route::StartExport).len();
    supply(&world, "A", 3, Duration::ZERO);
    sleep(HOUR * 2).await;

    let exchanges = world.sandbox.exchanges().unwrap();
    let requests = exchanges.iter().filter(|it| it.path == "/v2/invoices/exports").map(|it| &it.request_body);
    let exports: Vec<_> = requests.zip(calls(&world, Route::StartExport)).skip(before).collect();
    for subject in ["Subject1", "Subject2", "Subject3", "SubjectAuthorized"] {
        let own = exports.iter().filter(|(body, _)| body.as_ref().unwrap().contains(subject));
        let times: Vec<_> = own.map(|(_, at)| *at).collect();
        assert!(times.len() >= 7, "{subject}: {times:?}");
        assert!(
            times.windows(2).all(|pair| between(pair[0], pair[1]) >= MINUTE * 15),
            "{subject}: {times:?}"
        );
    }
    assert!(
        calls(&world, Route::QueryMetadata).is_empty() && calls(&world, Route::DownloadInvoice).is_empty()
    );
    assert!(received(&world).await.iter().all(|invoice| invoice.roles == [InboxRole::Buyer]));
    assert_complete(&world).await;
}

#[tokio::test(start_paused = true)]
async fn a_person_gets_a_few_by_query_and_more_by_export_and_earns_no_429() {
    let world = world().await;
    let _node = world.start();
    settled(&world).await;
    let spent = || [Route::StartExport, Route::DownloadInvoice].map(|route| calls(&world, route).len());
    let [exports, _] = spent();

    supply(&world, "few", 3, Duration::ZERO);
    assert_eq!((sync_now(&world).await.last_run_received, spent()), (3, [exports, 3]));
    supply(&world, "many", 12, Duration::ZERO);
    assert_eq!((sync_now(&world).await.last_run_received, spent()), (12, [exports + 1, 3]));

    for round in 0..45 {
        supply(&world, &round.to_string(), 3, Duration::ZERO);
        world.engine.inbox(ALL).sync_now(None, SyncOptions::default()).await.unwrap();
        sleep(SECOND * 20).await;
    }
    assert!(spent()[1] <= 29, "half of the downloads are left for sending");
    assert!(status(&world).await.next_run_at > Some(world.now() + MINUTE * 30), "it waits for quota");
    sleep(HOUR).await;
    assert_complete(&world).await;
}

#[tokio::test(start_paused = true)]
async fn the_cursor_waits_for_the_high_water_mark() {
    let world = world().await;
    let _node = world.start();
    settled(&world).await;
    world.sandbox.script(Fault::new(KsefEffect::StorageLags { by: span(MINUTE * 40) })).unwrap();
    supply(&world, "A", 2, Duration::ZERO);
    let filed_at = world.now();
    let status = sync_now(&world).await;
    assert_eq!((status.state, status.problem, status.last_run_received), (SyncState::Idle, None, 0));
    sleep(MINUTE * 35).await;
    assert!(received(&world).await.is_empty() && self::status(&world).await.complete_until <= Some(filed_at));
    sleep(MINUTE * 25).await;
    assert_complete(&world).await;
}

#[tokio::test(start_paused = true)]
async fn a_sweep_catches_a_straggler_and_a_person_can_reach_further() {
    let world = world().await;
    let _node = world.start();
    settled(&world).await;
    supply(&world, "late", 1, DAY * 3);
    supply(&world, "older than KSeF 2.0", 1, DAY * 500);
    sleep(HOUR).await;
    assert!(received(&world).await.is_empty());
    sleep(DAY).await;
    assert_eq!(received(&world).await[0].particulars.number.as_deref(), Some("late/1"));

    world.engine.inbox(ALL).sync_now(None, since(jiff::civil::date(2025, 9, 1))).await.unwrap();
    assert_eq!(settled(&world).await.last_run_received, 1);
    assert_complete(&world).await;
}

#[tokio::test(start_paused = true)]
async fn what_is_filed_while_sync_is_off_comes_when_it_is_on_again() {
    let world = world().await;
    let _node = world.start();
    settled(&world).await;
    world
        .engine
        .credentials(ALL)
        .put(None, NewCredential { sync: Some(false), ..token_credential(BUYER) })
        .await
        .unwrap();
    let exports = calls(&world, Route::StartExport).len();
    supply(&world, "A", 2, Duration::ZERO);
    sleep(HOUR).await;
    assert_eq!(calls(&world, Route::StartExport).len(), exports);
    assert_eq!(
        world.engine.inbox(ALL).sync_now(None, SyncOptions::default()).await.unwrap_err().slug(),
        "nothing-to-sync"
    );

    world.engine.credentials(ALL).put(None, syncing(BUYER)).await.unwrap();
    settled(&world).await;
    assert_eq!(calls(&world, Route::StartExport).len(), exports + 1);
    assert_complete(&world).await;
}

#[tokio::test(start_paused = true)]
async fn a_long_download_holds_up_no_sending_and_one_invoice_can_have_two_roles() {
    let world = world().await;
    supply(&world, "A", 1, DAY);
    let seller = NewCredential { sync_roles: Some(vec![InboxRole::Seller]), ..syncing(SELLER) };
    world.engine.credentials(ALL).put(None, seller).await.unwrap();
    let slow =
        Fault::new(Effect::SlowReply { by: span(SECOND * 25) }).on(Route::ExportPart).for_context(SELLER);
    let slow = world.sandbox.script(slow.once()).unwrap();
    let _node = world.start();
    while world.sandbox.fired(slow).unwrap() == 0 {
        sleep(SECOND / 2).await;
    }
    let id = world.submit("sent", Mode::Batch).await;
    assert_eq!(world.verdict(id, SECOND * 10).await.invoice.state, State::Accepted);

    sleep(MINUTE * 20).await;
    assert!(
        received(&world).await.iter().all(|invoice| invoice.roles == [InboxRole::Buyer, InboxRole::Seller])
    );
    assert_complete(&world).await;
}

#[tokio::test(start_paused = true)]
#[ignore = "needs ../shared and the Python peers"]
async fn every_request_fits_the_official_contract() {
    let world = world_of(Setup { record_exchanges: true, ..Setup::default() }).await;
    supply(&world, "A", 30, DAY * 150);
    world.sandbox.script(small_exports(10)).unwrap();
    let _node = world.start();
    settled(&world).await;
    supply(&world, "B", 2, Duration::ZERO);
    sync_now(&world).await;
    world.sandbox.script(Fault::new(KsefEffect::StorageLags { by: span(HOUR) })).unwrap();
    sync_now(&world).await;
    for route in [Route::StartExport, Route::ExportStatus, Route::QueryMetadata, Route::DownloadInvoice] {
        assert!(!calls(&world, route).is_empty(), "{route:?} was never called");
    }

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, serde_json::to_vec(&world.sandbox.exchanges().unwrap()).unwrap()).unwrap();
    let mut check = std::process::Command::new("python3");
    check.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    check.args(["peers/check_openapi.py", "../shared/contracts/ksef"]).arg(file.path());
    assert!(check.status().unwrap().success());
}

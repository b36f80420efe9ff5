//! One thing goes wrong, and nothing is lost or passed over in silence.

use kwit_core::{Mode, State, connector::InboxRole};

use super::*;

#[tokio::test(start_paused = true)]
async fn a_failed_export_or_download_is_made_good() {
    let world = world().await;
    let _node = world.start();
    settled(&world).await;
    let faults = [
        Fault::new(KsefEffect::ExportStatus { code: 210 }).once(),
        Fault::new(KsefEffect::ExportStatus { code: 415 }).once(),
        Fault::new(KsefEffect::ExportStatus { code: 550 }).once(),
        Fault::new(Effect::Exception { code: 21175, after_effect: false }).on(Route::ExportStatus).once(),
        Fault::new(Effect::Exception { code: 21182, after_effect: false }).on(Route::StartExport).once(),
        Fault::new(Effect::LoseReply).on(Route::StartExport).once(),
        Fault::new(KsefEffect::WithdrawKey).on(Route::StartExport).once(),
        Fault::new(Effect::Throttle { retry_after: 900 }).on(Route::StartExport).once(),
        Fault::new(KsefEffect::ExpireLink).on(Route::ExportPart).times(4),
        Fault::new(Effect::TruncateReply).on(Route::ExportPart).times(4),
        Fault::new(Effect::FirewallPage { after_effect: false }).on(Route::ExportPart).once(),
    ];
    for (round, fault) in faults.into_iter().enumerate() {
        let id = world.sandbox.script(fault.clone()).unwrap();
        supply(&world, &round.to_string(), 2, Duration::ZERO);
        sleep(MINUTE * 35).await;
        assert_eq!(Some(world.sandbox.fired(id).unwrap()), fault.count, "{fault:?}");
        assert_complete(&world).await;
    }
    assert!(alerts(&world).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_export_that_is_stuck_is_asked_for_again_within_the_hour() {
    let world = world().await;
    supply(&world, "A", 3, DAY * 360);
    world.sandbox.script(Fault::new(KsefEffect::SlowExport { duration: span(DAY) }).once()).unwrap();
    let _node = world.start();
    sleep(HOUR).await;
    assert_eq!(received(&world).await.len(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_package_that_expires_while_kwit_is_down_is_asked_for_again() {
    for (days, status) in [(4, 200), (8, 410)] {
        let world = world().await;
        supply(&world, "A", 3, DAY * 360);
        world.sandbox.script(Fault::new(KsefEffect::SlowExport { duration: span(MINUTE) }).once()).unwrap();
        let node = world.start();
        sleep(SECOND * 30).await;
        drop(node);
        sleep(DAY * days).await;
        let (_node, back_at) = (world.start(), world.now());
        settled(&world).await;
        let calls = world.sandbox.ledger().unwrap().calls;
        let after = calls.iter().filter(|call| call.at >= back_at);
        let mut exports =
            after.filter(|call| call.route == Route::ExportStatus || call.route == Route::StartExport);
        assert_eq!(exports.next().unwrap().status, Some(status));
        assert_eq!(exports.next().unwrap().route, Route::StartExport);
        assert_complete(&world).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_file_that_is_missing_or_fails_its_hash_is_reported_and_fetched_later() {
    for effect in [KsefEffect::AlterInExport, KsefEffect::OmitFromExport] {
        let world = world().await;
        supply(&world, "A", 5, DAY * 100);
        world.sandbox.script(Fault::new(effect).for_invoice("A/2")).unwrap();
        let _node = world.start();
        sleep(HOUR).await;
        let (status, copy) = (settled(&world).await, world.sandbox.ledger().unwrap().copies.remove(1));
        assert_eq!((received(&world).await.len(), status.complete_until), (4, Some(copy.final_at)));
        assert!(status.problem.unwrap().message.contains(&copy.ksef_number.unwrap()));
        assert_eq!(alerts(&world).await, ["invoices-missing"]);

        world.sandbox.clear_faults().unwrap();
        sleep(HOUR * 2).await;
        assert_eq!(settled(&world).await.problem, None);
        assert_complete(&world).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_sweep_that_ends_short_of_a_gap_does_not_close_it() {
    let world = world().await;
    supply(&world, "A", 1, HOUR);
    world.sandbox.script(Fault::new(KsefEffect::OmitFromExport).once()).unwrap();
    let _node = world.start();
    settled(&world).await;
    world.sandbox.script(Fault::new(KsefEffect::StorageLags { by: span(HOUR * 2) }).once()).unwrap();
    assert!(sync_now(&world).await.problem.is_some() && received(&world).await.is_empty());
    assert_eq!(sync_now(&world).await.problem, None);
    assert_complete(&world).await;
}

#[tokio::test(start_paused = true)]
async fn a_damaged_download_of_one_invoice_gives_way_to_an_export() {
    let world = world().await;
    let _node = world.start();
    settled(&world).await;
    let fault = world.sandbox.script(Fault::new(Effect::TruncateReply).on(Route::DownloadInvoice)).unwrap();
    supply(&world, "A", 2, Duration::ZERO);
    sync_now(&world).await;
    assert_eq!(world.sandbox.fired(fault).unwrap(), 1);
    assert_complete(&world).await;
}

#[tokio::test(start_paused = true)]
async fn a_full_package_of_one_instant_does_not_stop_the_cursor() {
    for (at_once, lost) in [(10, 0), (11, 1)] {
        let world = world().await;
        let crowd =
            Supply { count: at_once, ago: span(DAY * 2), ..Supply::of(document(&world, "crowd/{n}")) };
        world.sandbox.supply(&crowd).unwrap();
        supply(&world, "later", 3, DAY);
        world.sandbox.script(small_exports(10)).unwrap();
        let _node = world.start();
        let status = settled(&world).await;
        assert_eq!((status.last_run_received, alerts(&world).await.len()), (13, lost));
        assert_eq!(status.complete_until < Some(world.now() - DAY), lost > 0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_stalled_sync_raises_an_alert_and_stops_no_sending() {
    let refusal = Fault::new(Effect::LoginStatus { code: 415 }).once();
    let outage =
        Fault::new(Effect::HttpError { status: 503, html: true, after_effect: false }).on(Route::StartExport);
    for (fault, code) in [(refusal, "no-permission"), (outage, "network-fault")] {
        let world = World::new(Setup::default()).await;
        let seller = NewCredential { sync_roles: Some(vec![InboxRole::Seller]), ..syncing(SELLER) };
        world.engine.credentials(ALL).put(None, seller).await.unwrap();
        world.sandbox.script(fault).unwrap();
        let _node = world.start();
        let status = settled(&world).await;
        assert_eq!((status.state, status.problem.unwrap().code.as_str()), (SyncState::Stalled, code));
        assert_eq!(alerts(&world).await, [code]);
        let id = world.submit("sent", Mode::Online).await;
        assert_eq!(world.verdict(id, SECOND * 10).await.invoice.state, State::Accepted);

        world.sandbox.clear_faults().unwrap();
        sleep(MINUTE * 20).await;
        assert_eq!(settled(&world).await.problem, None);
        assert_complete(&world).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_range_that_ksef_refuses_gives_way_to_a_later_start() {
    let world = world().await;
    let _node = world.start();
    settled(&world).await;
    for route in [Route::QueryMetadata, Route::StartExport] {
        let refusal = Effect::Exception { code: 21405, after_effect: false };
        world.sandbox.script(Fault::new(refusal).on(route)).unwrap();
    }
    world.engine.inbox(ALL).sync_now(None, since(jiff::civil::date(2020, 1, 1))).await.unwrap();
    assert_eq!(settled(&world).await.state, SyncState::Stalled);

    supply(&world, "A", 1, Duration::ZERO);
    world.sandbox.clear_faults().unwrap();
    let queries = calls(&world, Route::QueryMetadata).len();
    world.engine.inbox(ALL).sync_now(None, since(world.today())).await.unwrap();
    assert_eq!(settled(&world).await.problem, None);
    assert_eq!(calls(&world, Route::QueryMetadata).len(), queries + 1);
    assert_complete(&world).await;
}

//! Random faults, crashes and requests on two nodes. `KWIT_INBOX_SEEDS=500` runs more.

use futures_util::FutureExt;
use kwit_simulation::Node;

use super::*;

fn any_fault(dice: &mut fastrand::Rng) -> Fault {
    let wait = span(SECOND * dice.u32(1..600));
    let on_the_way = [
        Effect::LoseRequest,
        Effect::LoseReply,
        Effect::TruncateReply,
        KsefEffect::ExpireLink.into(),
        Effect::ExpireAccessToken,
        Effect::Hang { duration: wait, after_effect: true },
        Effect::HttpError { status: 502, html: true, after_effect: dice.bool() },
        Effect::Throttle { retry_after: dice.u32(1..600) },
    ];
    let routes = [
        Route::StartExport,
        Route::ExportStatus,
        Route::ExportPart,
        Route::QueryMetadata,
        Route::DownloadInvoice,
    ];
    let on_exports = [
        KsefEffect::SlowExport { duration: wait },
        KsefEffect::StorageLags { by: wait },
        KsefEffect::ExportStatus { code: dice.choice([210, 415, 500, 550]).unwrap() },
        KsefEffect::OmitFromExport,
        KsefEffect::AlterInExport,
    ];
    let fault = match dice.bool() {
        true => Fault::new(dice.choice(on_the_way).unwrap()).on(dice.choice(routes).unwrap()),
        false => Fault::new(dice.choice(on_exports).unwrap()),
    };
    fault.times(dice.u32(1..5))
}

#[tokio::test(start_paused = true)]
async fn whatever_happens_the_inbox_ends_up_complete() {
    for seed in 1..=std::env::var("KWIT_INBOX_SEEDS").map_or(3, |seeds| seeds.parse().unwrap()) {
        println!("seed {seed}");
        let mut dice = fastrand::Rng::with_seed(seed);
        let world = world_of(Setup { seed, ..Setup::default() }).await;
        supply(&world, "old", 40, DAY * 300);
        world.sandbox.script(small_exports(dice.usize(8..30))).unwrap();
        let mut nodes = [world.start(), Node::start(world.another_engine())];
        for round in 0..25 {
            world.sandbox.script(any_fault(&mut dice)).unwrap();
            supply(&world, &round.to_string(), dice.u32(1..5), Duration::ZERO);
            if dice.bool() {
                world.engine.inbox(ALL).sync_now(None, SyncOptions::default()).await.unwrap();
            }
            // Short enough to fall between any two calls of a step.
            sleep(Duration::from_millis(dice.u64(1..700))).await;
            nodes[dice.usize(..2)] = Node::start(world.another_engine());
            sleep(SECOND * dice.u32(1..400)).await;

            let (until, have) = (status(&world).await.complete_until, received(&world).await);
            for copy in
                world.sandbox.ledger().unwrap().copies.iter().filter(|copy| Some(copy.final_at) < until)
            {
                let is_there = have.iter().any(|it| it.network_id == copy.ksef_number);
                assert!(is_there, "it claims to be complete until {until:?}, without {copy:?}");
            }
        }
        world.sandbox.clear_faults().unwrap();
        sleep(HOUR * 2).await;
        assert_eq!(sync_now(&world).await.problem, None);
        assert_complete(&world).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_crash_within_a_package_moves_no_cursor_and_stores_nothing_twice() {
    let world = world_of(Setup { start: "2026-03-01T08:00:00Z".parse().unwrap(), ..Setup::default() }).await;
    supply(&world, "A", 300, DAY);
    // Storing takes no virtual time, so the node is run one poll at a time.
    let stop = tokio_util::sync::CancellationToken::new();
    let mut node = Box::pin(world.engine.deliver(kwit_engine::Role::Server, &stop));
    while received(&world).await.is_empty() {
        assert!((&mut node).now_or_never().is_none());
        sleep(Duration::from_millis(1)).await;
    }
    drop(node);
    assert_eq!((received(&world).await.len(), status(&world).await.complete_until), (250, None));

    let _node = world.start();
    assert_eq!(settled(&world).await.last_run_received, 300);
    assert_eq!(calls(&world, Route::StartExport).len(), 1, "the export outlives the crash");
    assert_complete(&world).await;
}
